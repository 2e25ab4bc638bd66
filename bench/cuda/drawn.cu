// The CUDA C++ twins of the kernels in twins/src/drawn.rs, which says what each computes.
#include <cuda_bf16.h>

#include "reduce.cuh"

extern "C" __global__ void syr2k(double alpha, const double* __restrict__ a, const double* __restrict__ b, int depth,
                                 double beta, double* __restrict__ c, int side) {
    int j = blockIdx.x * blockDim.x + threadIdx.x, i = blockIdx.y * blockDim.y + threadIdx.y;
    if (j >= side || i >= side) return;
    double sum = 0.0;
    for (int k = 0; k < depth; k++) sum += a[i * depth + k] * b[j * depth + k] + b[i * depth + k] * a[j * depth + k];
    c[i * side + j] = alpha * sum + beta * c[i * side + j];
}

extern "C" __global__ void __launch_bounds__(256) lu_tiles(const float* __restrict__ matrices, float* __restrict__ factors) {
    __shared__ float tile[16][16];
    int x = threadIdx.x, y = threadIdx.y, at = 256 * blockIdx.x + 16 * y + x;
    tile[y][x] = matrices[at];
    __syncthreads();
    for (int k = 0; k < 15; k++) {
        if (y > k && x == k) tile[y][k] /= tile[k][k];
        __syncthreads();
        if (y > k && x > k) tile[y][x] -= tile[y][k] * tile[k][x];
        __syncthreads();
    }
    factors[at] = tile[y][x];
}

extern "C" __global__ void bisect_eigenvalues(const double* __restrict__ diagonals, const double* __restrict__ squares,
                                              int size, double lowest, double highest, double precision,
                                              double* __restrict__ values, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    int rank = i % size, first = i - rank;
    double low = lowest, high = highest;
    while (high - low > precision) {
        double middle = 0.5 * (low + high), pivot = 1.0;
        int below = 0;
        for (int k = 0; k < size; k++) {
            pivot = diagonals[first + k] - middle - squares[first + k] / pivot;
            if (pivot < 0.0) below++;
        }
        if (below > rank) high = middle;
        else low = middle;
    }
    values[i] = 0.5 * (low + high);
}

extern "C" __global__ void adjust_weights(const float* __restrict__ inputs, int count, const float* __restrict__ errors,
                                          int units, float rate, float momentum, float* __restrict__ weights,
                                          float* __restrict__ changes) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= (count + 1) * units) return;
    int row = i / units, unit = i % units;
    float input = row == 0 ? 1.0f : inputs[row - 1];
    float change = rate * errors[unit] * input + momentum * changes[i];
    weights[i] += change;
    changes[i] = change;
}

extern "C" __global__ void gelu_backward(const float* __restrict__ input, const float* __restrict__ gradient,
                                         float* __restrict__ out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float x = input[i], t = tanhf(0.7978846f * (x + 0.044715f * x * x * x));
    float inner_slope = 0.7978846f * (1.0f + 3.0f * 0.044715f * x * x);
    out[i] = gradient[i] * 0.5f * (1.0f + t + x * (1.0f - t * t) * inner_slope);
}

extern "C" __global__ void residual_norm(const __nv_bfloat16* __restrict__ stream, const __nv_bfloat16* __restrict__ branch,
                                         const __nv_bfloat16* __restrict__ weights, const __nv_bfloat16* __restrict__ biases,
                                         __nv_bfloat16* __restrict__ sums, __nv_bfloat16* __restrict__ normed, int width,
                                         int height) {
    int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
    if (row >= height) return;
    int first = row * width;
    float total = 0.0f, squares = 0.0f;
    for (int k = lane; k < width; k += 32) {
        __nv_bfloat16 sum = __float2bfloat16(__bfloat162float(stream[first + k]) + __bfloat162float(branch[first + k]));
        sums[first + k] = sum;
        total += __bfloat162float(sum);
    }
    float mean = warp_sum(total) / width;
    for (int k = lane; k < width; k += 32) {
        float d = __bfloat162float(sums[first + k]) - mean;
        squares += d * d;
    }
    float scale = rsqrtf(warp_sum(squares) / width + 1e-5f);
    for (int k = lane; k < width; k += 32) {
        float unit = (__bfloat162float(sums[first + k]) - mean) * scale;
        normed[first + k] = __float2bfloat16(unit * __bfloat162float(weights[k]) + __bfloat162float(biases[k]));
    }
}

struct TreeNode {
    int keys[16], children[16];
};

extern "C" __global__ void btree_find(const TreeNode* __restrict__ nodes, int height, const int* __restrict__ records,
                                      const int* __restrict__ queries, int* __restrict__ answers, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    int key = queries[i], at = 0, least = 0;
    for (int level = 0; level < height; level++) {
        const TreeNode& node = nodes[at];
        int slot = 0;
        while (slot < 15 && node.keys[slot + 1] <= key) slot++;
        at = node.children[slot], least = node.keys[slot];
    }
    answers[i] = least == key ? records[at] : -1;
}

struct RimPoint {
    int dx, dy;
    float cosine, sine;
};

extern "C" __global__ void circle_scores(const float* __restrict__ slope_x, const float* __restrict__ slope_y,
                                         const RimPoint* __restrict__ rims, int circles, int points,
                                         float* __restrict__ scores, int width, int height) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    float best = 0.0f;
    for (int circle = 0; circle < circles; circle++) {
        float sum = 0.0f, squares = 0.0f;
        for (int k = 0; k < points; k++) {
            RimPoint point = rims[circle * points + k];
            int at = min(max(y + point.dy, 0), height - 1) * width + min(max(x + point.dx, 0), width - 1);
            float outward = slope_x[at] * point.cosine + slope_y[at] * point.sine;
            sum += outward;
            squares += outward * outward;
        }
        float mean = sum / points, variance = (squares - sum * mean) / (points - 1);
        best = fmaxf(best, mean * mean / variance);
    }
    scores[y * width + x] = best;
}

extern "C" __global__ void __launch_bounds__(256)
    match_template(const unsigned char* __restrict__ image, const float* __restrict__ pattern, float* __restrict__ scores,
                   int width, int height) {
    __shared__ unsigned char staged[23][23];
    int x = threadIdx.x, y = threadIdx.y, left = 16 * blockIdx.x, top = 16 * blockIdx.y;
    for (int i = 16 * y + x; i < 23 * 23; i += 256) {
        int px = left + i % 23, py = top + i / 23;
        staged[i / 23][i % 23] = px < width && py < height ? image[py * width + px] : 0;
    }
    __syncthreads();
    if (left + x >= width || top + y >= height) return;
    float product = 0.0f, sum = 0.0f, squares = 0.0f;
    for (int dy = 0; dy < 8; dy++)
        for (int dx = 0; dx < 8; dx++) {
            float pixel = staged[y + dy][x + dx];
            product += pixel * pattern[8 * dy + dx];
            sum += pixel;
            squares += pixel * pixel;
        }
    scores[(top + y) * width + left + x] = product / sqrtf(fmaxf(squares - sum * sum / 64.0f, 1.0f));
}

__device__ float2 times(float2 a, float2 b) { return make_float2(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }

extern "C" __global__ void ocean_spectrum(const float2* __restrict__ start, float step, float time,
                                          float2* __restrict__ spectrum, int width, int height) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    float kx = step * (x - 0.5f * (width - 1)), ky = step * (y - 0.5f * (height - 1));
    float2 turn;
    sincosf(time * sqrtf(9.81f * sqrtf(kx * kx + ky * ky)), &turn.y, &turn.x);
    float2 forward = times(start[y * width + x], turn);
    float2 backward = times(start[(height - 1 - y) * width + width - 1 - x], turn);
    spectrum[y * width + x] = make_float2(forward.x + backward.x, forward.y - backward.y);
}
