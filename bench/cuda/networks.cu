// The CUDA C++ twins of the kernels in twins/src/networks.rs, which says what each computes.
#include <cuda_fp16.h>
#include <float.h>

#include "reduce.cuh"

struct Patches {
    int width, height, size, pad, stride, columns, rows;
};

extern "C" __global__ void im2col(const float* __restrict__ image, Patches p, int n, float* __restrict__ out) {
    int index = blockIdx.x * blockDim.x + threadIdx.x;
    if (index >= n) return;
    int column = index % p.columns, row = index / p.columns % p.rows, channel = index / p.columns / p.rows;
    int to = (channel * p.size * p.size * p.rows + row) * p.columns + column;
    for (int i = 0; i < p.size; i++)
        for (int j = 0; j < p.size; j++) {
            int y = row * p.stride - p.pad + i, x = column * p.stride - p.pad + j;
            bool inside = y >= 0 && y < p.height && x >= 0 && x < p.width;
            out[to] = inside ? image[(channel * p.height + y) * p.width + x] : 0.0f;
            to += p.rows * p.columns;
        }
}

extern "C" __global__ void __launch_bounds__(256)
    layer_forward(const float* __restrict__ input, const float* __restrict__ weights, int hidden,
                  float* __restrict__ partial) {
    __shared__ float nodes[16], products[16][16];
    int x = threadIdx.x, y = threadIdx.y, by = blockIdx.y, row = 16 * by + y + 1;
    if (x == 0) nodes[y] = input[row];
    __syncthreads();
    products[y][x] = weights[row * (hidden + 1) + x + 1] * nodes[y];
    __syncthreads();
    for (int level = 1; level <= 4; level++) {
        int span = 1 << level;
        if (y % span == 0) products[y][x] += products[y + span / 2][x];
        __syncthreads();
    }
    if (y == 0) partial[by * hidden + x] = products[0][x];
}

extern "C" __global__ void online_softmax(const float* __restrict__ scores, int length, float scale,
                                          float* __restrict__ out, int rows) {
    int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
    if (row >= rows) return;
    const float* x = scores + row * length;
    int visible = row % length + 1;
    float largest = -FLT_MAX, sum = 0;
    for (int i = lane; i < visible; i += 32) {
        float next = fmaxf(largest, x[i]);
        sum = sum * expf(scale * (largest - next)) + expf(scale * (x[i] - next));
        largest = next;
    }
    float top = largest;
    for (int distance = 16; distance > 0; distance /= 2) top = fmaxf(top, __shfl_xor_sync(~0u, top, distance));
    float norm = 1.0f / warp_sum(sum * expf(scale * (largest - top)));
    for (int i = lane; i < visible; i += 32) out[row * length + i] = expf(scale * (x[i] - top)) * norm;
}

extern "C" __global__ void attend_values(const float* __restrict__ weights, const __half* __restrict__ cache, int last,
                                         int capacity, int size, int group, int width, __half* __restrict__ out) {
    int head = blockIdx.x;
    weights += head * capacity;
    for (int i = threadIdx.x; i < size; i += blockDim.x) {
        float sum = 0.0f;
        for (int t = 0; t <= last; t++) sum += weights[t] * __half2float(cache[t * width + head / group * size + i]);
        out[head * size + i] = __float2half(sum);
    }
}

extern "C" __global__ void softmax_backward(const float* __restrict__ probabilities, const float* __restrict__ upstream,
                                            float scale, float* __restrict__ out, int width, int rows) {
    int y = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
    if (y >= rows) return;
    const float *p = probabilities + y * width, *g = upstream + y * width;
    float dot = 0.0f;
    for (int x = lane; x < width; x += 32) dot += p[x] * g[x];
    dot = warp_sum(dot);
    for (int x = lane; x < width; x += 32) out[y * width + x] = scale * p[x] * (g[x] - dot);
}

extern "C" __global__ void encoder_backward(const float* __restrict__ upstream, const int* __restrict__ tokens,
                                            int length, int channels, float* __restrict__ by_token,
                                            float* __restrict__ by_position, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    int row = i / channels, c = i % channels;
    float gradient = upstream[i];
    atomicAdd(&by_token[tokens[row] * channels + c], gradient);
    atomicAdd(&by_position[row % length * channels + c], gradient);
}

extern "C" __global__ void layernorm_backward(const float* __restrict__ input, const float* __restrict__ weight,
                                              const float* __restrict__ moments, const float* __restrict__ upstream,
                                              float* __restrict__ d_input, float* __restrict__ d_weight,
                                              float* __restrict__ d_bias, int width, int rows) {
    int y = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
    if (y >= rows) return;
    const float *x = input + y * width, *g = upstream + y * width;
    float mean = moments[2 * y], scale = moments[2 * y + 1], plain = 0, weighted = 0;
    for (int i = lane; i < width; i += 32) {
        float d = weight[i] * g[i];
        plain += d;
        weighted += d * ((x[i] - mean) * scale);
    }
    plain = warp_sum(plain) / width;
    weighted = warp_sum(weighted) / width;
    for (int i = lane; i < width; i += 32) {
        float normal = (x[i] - mean) * scale;
        d_input[y * width + i] += (weight[i] * g[i] - plain - normal * weighted) * scale;
        atomicAdd(&d_weight[i], normal * g[i]);
        atomicAdd(&d_bias[i], g[i]);
    }
}
