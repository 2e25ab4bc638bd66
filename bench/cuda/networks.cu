// The CUDA C++ twins of the kernels in twins/src/networks.rs, which says what each computes.
#include <cuda_bf16.h>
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

extern "C" __global__ void route_experts(const __half* __restrict__ logits, int experts, uint2* __restrict__ chosen,
                                         float2* __restrict__ gates, int n) {
    int token = blockIdx.x * blockDim.x + threadIdx.x;
    if (token >= n) return;
    const __half* row = logits + token * experts;
    int first = 0, second = 0;
    float top = -INFINITY, next = -INFINITY;
    for (int expert = 0; expert < experts; expert++) {
        float score = __half2float(row[expert]);
        if (score >= top) first = expert, top = score;
    }
    for (int expert = 0; expert < experts; expert++) {
        float score = __half2float(row[expert]);
        if (expert != first && score >= next) second = expert, next = score;
    }
    float gate = 1.0f / (1.0f + expf(next - top));
    chosen[token] = make_uint2(first, second);
    gates[token] = make_float2(gate, 1.0f - gate);
}

extern "C" __global__ void embedding_bag(const __half* __restrict__ table, const int* __restrict__ starts,
                                         const int* __restrict__ ids, __half* __restrict__ means, int width) {
    int bag = blockIdx.x, start = starts[bag], end = starts[bag + 1];
    for (int x = threadIdx.x; x < width; x += blockDim.x) {
        float sum = 0.0f;
        for (int k = start; k < end; k++) sum += __half2float(table[ids[k] * width + x]);
        means[bag * width + x] = __float2half(sum / max(end - start, 1));
    }
}

extern "C" __global__ void winograd_input(const float* __restrict__ input, int width, int height, float* __restrict__ out,
                                          int across, int down, int channels) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y, channel = blockIdx.z;
    if (x >= across || y >= down) return;
    float rows[4][4];
    for (int j = 0; j < 4; j++) {
        float p[4];
        for (int i = 0; i < 4; i++) {
            int px = 2 * x + i - 1, py = 2 * y + j - 1;
            p[i] = px >= 0 && px < width && py >= 0 && py < height ? input[(channel * height + py) * width + px] : 0.0f;
        }
        rows[j][0] = p[0] - p[2], rows[j][1] = p[1] + p[2], rows[j][2] = p[2] - p[1], rows[j][3] = p[1] - p[3];
    }
    int plane = across * down * channels, at = (channel * down + y) * across + x;
    for (int i = 0; i < 4; i++) {
        out[i * plane + at] = rows[0][i] - rows[2][i];
        out[(4 + i) * plane + at] = rows[1][i] + rows[2][i];
        out[(8 + i) * plane + at] = rows[2][i] - rows[1][i];
        out[(12 + i) * plane + at] = rows[1][i] - rows[3][i];
    }
}
