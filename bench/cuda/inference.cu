// The CUDA C++ twins of the kernels in twins/src/inference.rs, which says what each computes.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "reduce.cuh"

extern "C" __global__ void __launch_bounds__(256)
    gradient_norm(const __nv_bfloat16* __restrict__ gradients, int n, float* __restrict__ total) {
    float sum = 0.0f;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
        float x = __bfloat162float(gradients[i]);
        sum += x * x;
    }
    sum = block_sum(sum);
    if (threadIdx.x == 0) atomicAdd(total, sum);
}

extern "C" __global__ void __launch_bounds__(256)
    batchnorm_statistics(const float* __restrict__ input, int pixels, int channels, int batch, float* __restrict__ means,
                         float* __restrict__ scales) {
    __shared__ float2 partial[8];
    int channel = blockIdx.x;
    float sum = 0.0f, squares = 0.0f;
    for (int image = 0; image < batch; image++)
        for (int k = threadIdx.x; k < pixels; k += 256) {
            float x = input[(image * channels + channel) * pixels + k];
            sum += x;
            squares += x * x;
        }
    sum = warp_sum(sum), squares = warp_sum(squares);
    if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = make_float2(sum, squares);
    __syncthreads();
    if (threadIdx.x == 0) {
        for (int warp = 1; warp < 8; warp++) sum += partial[warp].x, squares += partial[warp].y;
        float count = batch * pixels, mean = sum / count;
        means[channel] = mean;
        scales[channel] = rsqrtf(squares / count - mean * mean + 1e-5f);
    }
}

__device__ float sigmoid(float x) { return 1.0f / (1.0f + expf(-x)); }

extern "C" __global__ void lstm_cell(const float* __restrict__ gates, const float* __restrict__ biases, int units,
                                     float* __restrict__ cells, float* __restrict__ hidden, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    int sample = i / units, unit = i % units;
    float gate[4];
    for (int k = 0; k < 4; k++) gate[k] = gates[(4 * sample + k) * units + unit] + biases[k * units + unit];
    float cell = sigmoid(gate[1]) * cells[i] + sigmoid(gate[0]) * tanhf(gate[2]);
    cells[i] = cell;
    hidden[i] = sigmoid(gate[3]) * tanhf(cell);
}

struct Region {
    int image;
    float left, top, right, bottom;
};

extern "C" __global__ void roi_align(const float* __restrict__ features, int width, int height, int channels,
                                     const Region* __restrict__ regions, int bins, int samples,
                                     float* __restrict__ pooled, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    int column = i % bins, row = i / bins % bins, channel = i / (bins * bins) % channels;
    Region region = regions[i / (bins * bins * channels)];
    const float* plane = features + (region.image * channels + channel) * height * width;
    float bin_width = (region.right - region.left) / bins, bin_height = (region.bottom - region.top) / bins;
    float sum = 0.0f;
    for (int sy = 0; sy < samples; sy++) {
        float y = region.top + bin_height * (row + (sy + 0.5f) / samples);
        int y0 = min((int)y, height - 1), y1 = min(y0 + 1, height - 1);
        for (int sx = 0; sx < samples; sx++) {
            float x = region.left + bin_width * (column + (sx + 0.5f) / samples);
            int x0 = min((int)x, width - 1), x1 = min(x0 + 1, width - 1);
            float fx = x - x0, fy = y - y0;
            float above = (1.0f - fx) * plane[y0 * width + x0] + fx * plane[y0 * width + x1];
            float below = (1.0f - fx) * plane[y1 * width + x0] + fx * plane[y1 * width + x1];
            sum += (1.0f - fy) * above + fy * below;
        }
    }
    pooled[i] = sum / (samples * samples);
}

extern "C" __global__ void average_pool_backward(const float* __restrict__ gradient, int side, int pooled_side, int window,
                                                 int stride, int padding, float* __restrict__ out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    int x = i % side + padding, y = i / side % side + padding, plane = i / (side * side);
    int left = x < window ? 0 : (x - window) / stride + 1, right = min(x / stride + 1, pooled_side);
    int top = y < window ? 0 : (y - window) / stride + 1, bottom = min(y / stride + 1, pooled_side);
    float sum = 0.0f;
    for (int py = top; py < bottom; py++)
        for (int px = left; px < right; px++) sum += gradient[(plane * pooled_side + py) * pooled_side + px];
    out[i] = sum / (window * window);
}

enum Activation { RELU, LEAKY_RELU, HARD_SWISH, SILU };

extern "C" __global__ void bias_activation(const __half* __restrict__ biases, int channels, Activation activation,
                                           __half* __restrict__ values, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float x = __half2float(values[i]) + __half2float(biases[i % channels]);
    switch (activation) {
        case RELU: x = fmaxf(x, 0.0f); break;
        case LEAKY_RELU: x = x > 0.0f ? x : 0.01f * x; break;
        case HARD_SWISH: x = x * fminf(fmaxf(x + 3.0f, 0.0f), 6.0f) / 6.0f; break;
        case SILU: x = x * sigmoid(x); break;
    }
    values[i] = __float2half(x);
}

extern "C" __global__ void __launch_bounds__(256)
    int8_matmul(const signed char* __restrict__ a, const signed char* __restrict__ b, int depth, int shift,
                signed char* __restrict__ c, int width, int height) {
    __shared__ signed char a_tile[16][16], b_tile[16][16];
    int x = threadIdx.x, y = threadIdx.y, column = 16 * blockIdx.x + x, row = 16 * blockIdx.y + y, sum = 0;
    for (int base = 0; base < depth; base += 16) {
        a_tile[y][x] = row < height && base + x < depth ? a[row * depth + base + x] : 0;
        b_tile[y][x] = column < width && base + y < depth ? b[(base + y) * width + column] : 0;
        __syncthreads();
        for (int k = 0; k < 16; k++) sum += a_tile[y][k] * b_tile[k][x];
        __syncthreads();
    }
    if (column < width && row < height) c[row * width + column] = min(max(sum >> shift, -128), 127);
}

extern "C" __global__ void sample_tokens(const float* __restrict__ probabilities, int vocabulary,
                                         const float* __restrict__ coins, int* __restrict__ tokens, int rows) {
    int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
    if (row >= rows) return;
    float coin = coins[row], before = 0.0f;
    int token = vocabulary - 1;
    for (int base = 0; base < vocabulary; base += 32) {
        float running = base + lane < vocabulary ? probabilities[row * vocabulary + base + lane] : 0.0f;
        for (int distance = 1; distance < 32; distance *= 2) {
            float other = __shfl_up_sync(~0u, running, distance);
            if (lane >= distance) running += other;
        }
        running += before;
        unsigned passed = __ballot_sync(~0u, running > coin);
        if (passed != 0) {
            token = base + __ffs(passed) - 1;
            break;
        }
        before = __shfl_sync(~0u, running, 31);
    }
    if (lane == 0) tokens[row] = token;
}

extern "C" __global__ void decode_attention(const __half* __restrict__ queries, const __half* __restrict__ keys,
                                            const __half* __restrict__ values, const int* __restrict__ lengths,
                                            int capacity, float* __restrict__ out, int heads) {
    int head = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
    if (head >= heads) return;
    float query[4], sums[4] = {}, top = -INFINITY, total = 0.0f;
    for (int k = 0; k < 4; k++) query[k] = __half2float(queries[128 * head + 32 * k + lane]);
    for (int token = 0; token < lengths[head]; token++) {
        int first = 128 * (head * capacity + token) + lane;
        float dot = 0.0f;
        for (int k = 0; k < 4; k++) dot += query[k] * __half2float(keys[first + 32 * k]);
        float score = 0.088388346f * warp_sum(dot), next = fmaxf(top, score);
        float keep = expf(top - next), weight = expf(score - next);
        for (int k = 0; k < 4; k++) sums[k] = keep * sums[k] + weight * __half2float(values[first + 32 * k]);
        total = keep * total + weight, top = next;
    }
    for (int k = 0; k < 4; k++) out[128 * head + 32 * k + lane] = sums[k] / total;
}

extern "C" __global__ void selective_scan(const float* __restrict__ inputs, const float* __restrict__ steps,
                                          const float* __restrict__ decays, const float* __restrict__ b,
                                          const float* __restrict__ c, float* __restrict__ out, int channels, int length) {
    int channel = blockIdx.x * blockDim.x + threadIdx.x;
    if (channel >= channels) return;
    float state[8] = {}, decay[8];
    for (int k = 0; k < 8; k++) decay[k] = decays[8 * channel + k];
    for (int time = 0; time < length; time++) {
        float step = steps[time * channels + channel], input = step * inputs[time * channels + channel], sum = 0.0f;
        for (int k = 0; k < 8; k++) {
            state[k] = expf(step * decay[k]) * state[k] + b[8 * time + k] * input;
            sum += c[8 * time + k] * state[k];
        }
        out[time * channels + channel] = sum;
    }
}
