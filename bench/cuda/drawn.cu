// The CUDA C++ twins of the kernels in twins/src/drawn.rs, which says what each computes.
#include <cuda_bf16.h>

#include "reduce.cuh"

extern "C" __global__ void doitgen(const double* __restrict__ a, const double* __restrict__ matrix,
                                   double* __restrict__ out, int width, int height) {
    int p = blockIdx.x * blockDim.x + threadIdx.x, q = blockIdx.y * blockDim.y + threadIdx.y, r = blockIdx.z;
    if (p >= width || q >= height) return;
    double sum = 0.0;
    for (int s = 0; s < width; s++) sum += a[(r * height + q) * width + s] * matrix[s * width + p];
    out[(r * height + q) * width + p] = sum;
}

extern "C" __global__ void gram_schmidt(const double* __restrict__ unit, double* __restrict__ rows,
                                        double* __restrict__ components, int width, int height) {
    int i = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
    if (i >= height) return;
    double* row = rows + i * width;
    double along = 0.0;
    for (int k = lane; k < width; k += 32) along += row[k] * unit[k];
    along = warp_sum(along);
    for (int k = lane; k < width; k += 32) row[k] -= along * unit[k];
    if (lane == 0) components[i] = along;
}

extern "C" __global__ void haar_level(const float* __restrict__ signal, float* __restrict__ averages,
                                      float* __restrict__ details, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float even = signal[2 * i], odd = signal[2 * i + 1];
    averages[i] = (even + odd) * 0.70710678f;
    details[i] = (even - odd) * 0.70710678f;
}

extern "C" __global__ void recursive_blur(const unsigned char* __restrict__ image, int width, int height, float decay,
                                          float* __restrict__ out) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    if (x >= width) return;
    float level = image[x];
    for (int y = 0; y < height; y++) {
        level += decay * (image[y * width + x] - level);
        out[y * width + x] = level;
    }
    for (int y = height - 1; y >= 0; y--) {
        int at = y * width + x;
        level += decay * (image[at] - level);
        out[at] = 0.5f * (out[at] + level);
    }
}

extern "C" __global__ void __launch_bounds__(256)
    group_norm(const float* __restrict__ input, const float* __restrict__ weights, const float* __restrict__ biases,
               int channels, int channels_per_group, int area, float* __restrict__ out) {
    __shared__ float2 partial[8];
    int group = blockIdx.x, size = channels_per_group * area;
    const float* values = input + group * size;
    float sum = 0.0f, squares = 0.0f;
    for (int i = threadIdx.x; i < size; i += 256) {
        sum += values[i];
        squares += values[i] * values[i];
    }
    sum = warp_sum(sum), squares = warp_sum(squares);
    if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = make_float2(sum, squares);
    __syncthreads();
    sum = partial[0].x, squares = partial[0].y;
    for (int warp = 1; warp < 8; warp++) sum += partial[warp].x, squares += partial[warp].y;
    float mean = sum / size, scale = rsqrtf(squares / size - mean * mean + 1e-5f);
    int first = group * channels_per_group % channels;
    for (int i = threadIdx.x; i < size; i += 256) {
        int channel = first + i / area;
        out[group * size + i] = (values[i] - mean) * scale * weights[channel] + biases[channel];
    }
}

extern "C" __global__ void __launch_bounds__(256)
    bias_backward(const __nv_bfloat16* __restrict__ gradient, int width, int height, float* __restrict__ bias_gradient) {
    __shared__ float partial[8][32];
    int x = threadIdx.x, y = threadIdx.y, column = 32 * blockIdx.x + x;
    float sum = 0.0f;
    if (column < width)
        for (int row = y; row < height; row += 8) sum += __bfloat162float(gradient[row * width + column]);
    partial[y][x] = sum;
    __syncthreads();
    if (y == 0 && column < width) {
        float total = 0.0f;
        for (int k = 0; k < 8; k++) total += partial[k][x];
        bias_gradient[column] += total;
    }
}

extern "C" __global__ void __launch_bounds__(256) merge_sort_runs(unsigned* __restrict__ keys) {
    __shared__ unsigned staged[256];
    int t = threadIdx.x, i = blockIdx.x * 256 + t;
    staged[t] = keys[i];
    __syncthreads();
    for (int size = 1; size < 256; size *= 2) {
        unsigned key = staged[t];
        bool is_right = t & size;
        int other = (t & ~(size - 1)) ^ size, low = 0, high = size;
        while (low < high) {
            int middle = (low + high) >> 1;
            unsigned probe = staged[other + middle];
            if (probe < key || (is_right && probe == key)) low = middle + 1;
            else high = middle;
        }
        __syncthreads();
        staged[(t & ~size) + low] = key;
        __syncthreads();
    }
    keys[i] = staged[t];
}

extern "C" __global__ void backproject(const float* __restrict__ sinogram, int bins, const float2* __restrict__ directions,
                                       int views, float centre, float* __restrict__ image, int side) {
    int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    if (column >= side || row >= side) return;
    float x = column - centre, y = row - centre, sum = 0.0f;
    for (int k = 0; k < views; k++) {
        const float* view = sinogram + k * bins;
        float2 direction = directions[k];
        float place = x * direction.x + y * direction.y + 0.5f * bins;
        int bin = place;
        sum += view[bin] + (place - bin) * (view[bin + 1] - view[bin]);
    }
    image[row * side + column] = sum;
}

struct AsianCall {
    float spot, strike, drift, spread;
};

extern "C" __global__ void asian_calls(const AsianCall* __restrict__ options, const float* __restrict__ normals, int paths,
                                       int steps, float* __restrict__ values, int n) {
    int i = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
    if (i >= n) return;
    AsianCall option = options[i];
    float total = 0.0f;
    for (int path = lane; path < paths; path += 32) {
        float price = option.spot, sum = 0.0f;
        for (int step = 0; step < steps; step++) {
            price *= expf(option.drift + option.spread * normals[step * paths + path]);
            sum += price;
        }
        total += fmaxf(sum / steps - option.strike, 0.0f);
    }
    total = warp_sum(total);
    if (lane == 0) values[i] = total / paths;
}

extern "C" __global__ void classify_voxels(const unsigned char* __restrict__ field, unsigned level,
                                           const unsigned char* __restrict__ table, unsigned char* __restrict__ cubes,
                                           unsigned* __restrict__ counts, int width, int height, int depth) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y, z = blockIdx.z;
    if (x >= width || y >= height) return;
    int corners = 0;
    for (int k = 0; k < 8; k++) {
        int cx = min(x + (k & 1), width - 1), cy = min(y + (k >> 1 & 1), height - 1), cz = min(z + (k >> 2), depth - 1);
        corners |= (field[(cz * height + cy) * width + cx] < level) << k;
    }
    int voxel = (z * height + y) * width + x;
    cubes[voxel] = corners;
    counts[voxel] = table[corners];
}
