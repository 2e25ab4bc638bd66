// The CUDA C++ twins of the kernels in twins/src/applied.rs, which says what each computes.
#include <cuda_fp16.h>

#include "reduce.cuh"

extern "C" __global__ void depthwise_conv(const float* __restrict__ input, const float* __restrict__ filters,
                                          const float* __restrict__ biases, float* __restrict__ out, int width, int height) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y, channel = blockIdx.z;
    if (x >= width || y >= height) return;
    float sum = biases[channel];
    for (int j = 0; j < 3; j++)
        for (int i = 0; i < 3; i++) {
            int nx = x + i - 1, ny = y + j - 1;
            if (nx >= 0 && nx < width && ny >= 0 && ny < height)
                sum += filters[9 * channel + 3 * j + i] * input[(channel * height + ny) * width + nx];
        }
    out[(channel * height + y) * width + x] = fminf(fmaxf(sum, 0.0f), 6.0f);
}

struct Q8 {
    __half scale;
    signed char steps[32];
};

__device__ float dot(const Q8& a, const Q8& b) {
    int sum = 0;
    for (int k = 0; k < 32; k++) sum += a.steps[k] * b.steps[k];
    return sum * __half2float(a.scale) * __half2float(b.scale);
}

extern "C" __global__ void q8_gemv(const Q8* __restrict__ a, const Q8* __restrict__ x, int count, float* __restrict__ y,
                                   int rows) {
    int i = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
    if (i >= rows) return;
    const Q8* row = a + i * count;
    float sum = 0.0f;
    for (int k = lane; k < count; k += 32) sum += dot(row[k], x[k]);
    sum = warp_sum(sum);
    if (lane == 0) y[i] = sum;
}

struct Detection {
    float low[2], high[2];

    __device__ float area() const { return (high[0] - low[0]) * (high[1] - low[1]); }

    __device__ bool overlaps(const Detection& other, float threshold) const {
        auto side = [&](int k) { return fmaxf(fminf(high[k], other.high[k]) - fmaxf(low[k], other.low[k]), 0.0f); };
        float both = side(0) * side(1);
        return both > threshold * (area() + other.area() - both);
    }
};

extern "C" __global__ void __launch_bounds__(64)
    overlap_masks(const Detection* __restrict__ boxes, int n, float threshold, unsigned long long* __restrict__ masks) {
    __shared__ Detection staged[64];
    int t = threadIdx.x, column = blockIdx.x, row = blockIdx.y;
    if (column < row) return;
    int count = min(n - 64 * column, 64), i = 64 * row + t;
    if (t < count) staged[t] = boxes[64 * column + t];
    __syncthreads();
    if (i >= n) return;
    Detection own = boxes[i];
    unsigned long long mask = 0;
    for (int k = row == column ? t + 1 : 0; k < count; k++)
        if (own.overlaps(staged[k], threshold)) mask |= 1ull << k;
    masks[i * ((n + 63) / 64) + column] = mask;
}

extern "C" __global__ void winding_number(const int2* __restrict__ outline, int corners, const int2* __restrict__ points,
                                          signed char* __restrict__ out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    int2 p = points[i];
    int turns = 0;
    for (int k = 0; k + 1 < corners; k++) {
        int2 a = outline[k], b = outline[k + 1];
        int side = (b.x - a.x) * (p.y - a.y) - (p.x - a.x) * (b.y - a.y);
        if (a.y <= p.y && b.y > p.y && side > 0) turns++;
        else if (a.y > p.y && b.y <= p.y && side < 0) turns--;
    }
    out[i] = turns;
}

__device__ unsigned rotate_left(unsigned word, int count) { return word << count | word >> (32 - count); }

__device__ unsigned scramble(unsigned word) { return rotate_left(word * 0xcc9e2d51u, 15) * 0x1b873593u; }

extern "C" __global__ void murmur3(const unsigned char* __restrict__ text, const int* __restrict__ starts, unsigned seed,
                                   unsigned* __restrict__ hashes, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    const unsigned char* string = text + starts[i];
    int length = starts[i + 1] - starts[i], whole = length & ~3;
    unsigned hash = seed, last = 0;
    for (int k = 0; k < whole; k += 4) {
        unsigned word;
        memcpy(&word, string + k, 4);
        hash = rotate_left(hash ^ scramble(word), 13) * 5 + 0xe6546b64u;
    }
    for (int k = length - 1; k >= whole; k--) last = last << 8 | string[k];
    hash ^= scramble(last) ^ length;
    hash = (hash ^ hash >> 16) * 0x85ebca6bu;
    hash = (hash ^ hash >> 13) * 0xc2b2ae35u;
    hashes[i] = hash ^ hash >> 16;
}

extern "C" __global__ void viterbi_step(const float* __restrict__ scores, const float* __restrict__ transitions,
                                        const float* __restrict__ emissions, const unsigned char* __restrict__ symbols,
                                        int states, float* __restrict__ next, unsigned short* __restrict__ back) {
    int sequence = blockIdx.x, to = threadIdx.x, before = 0;
    if (to >= states) return;
    float best = -INFINITY;
    for (int from = 0; from < states; from++) {
        float score = scores[sequence * states + from] + transitions[from * states + to];
        if (score > best) best = score, before = from;
    }
    next[sequence * states + to] = best + emissions[symbols[sequence] * states + to];
    back[sequence * states + to] = before;
}

extern "C" __global__ void autocorrelation(const float* __restrict__ signal, int length, int hop, float* __restrict__ out,
                                           int lags, int frames) {
    int lag = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (lag >= lags || y >= frames) return;
    const float* frame = signal + y * hop;
    float sum = 0.0f;
    for (int k = 0; k < length - lag; k++) sum += frame[k] * frame[k + lag];
    out[y * lags + lag] = sum;
}

extern "C" __global__ void sph_density(const double2* __restrict__ positions, const int* __restrict__ starts, int side,
                                       double* __restrict__ densities, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    double2 p = positions[i];
    int column = p.x, row = p.y;
    double sum = 0.0;
    for (int cy = max(row - 1, 0); cy < min(row + 2, side); cy++)
        for (int cx = max(column - 1, 0); cx < min(column + 2, side); cx++) {
            int cell = cy * side + cx;
            for (int j = starts[cell], end = starts[cell + 1]; j < end; j++) {
                double2 other = positions[j];
                double dx = other.x - p.x, dy = other.y - p.y, gap = 1.0 - dx * dx - dy * dy;
                if (gap > 0.0) sum += gap * gap * gap;
            }
        }
    densities[i] = sum;
}

extern "C" __global__ void demosaic(const unsigned short* __restrict__ raw, ushort3* __restrict__ rgb, int width,
                                    int height) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    auto at = [&](int dx, int dy) -> unsigned {
        return raw[min(max(y + dy, 0), height - 1) * width + min(max(x + dx, 0), width - 1)];
    };
    unsigned own = at(0, 0), across = at(-1, 0) + at(1, 0), down = at(0, -1) + at(0, 1);
    unsigned corners = at(-1, -1) + at(1, -1) + at(-1, 1) + at(1, 1);
    ushort3 colour;
    if (y % 2 == 0)
        colour = x % 2 == 0 ? make_ushort3(own, (across + down) / 4, corners / 4) : make_ushort3(across / 2, own, down / 2);
    else
        colour = x % 2 == 0 ? make_ushort3(down / 2, own, across / 2) : make_ushort3(corners / 4, (across + down) / 4, own);
    rgb[y * width + x] = colour;
}

struct TreeNode {
    int feature;
    float value;
    int left;
};

extern "C" __global__ void random_forest(const TreeNode* __restrict__ nodes, const int* __restrict__ roots, int trees,
                                         const float* __restrict__ samples, int features, float* __restrict__ out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    const float* sample = samples + i * features;
    float sum = 0.0f;
    for (int tree = 0; tree < trees; tree++) {
        TreeNode node = nodes[roots[tree]];
        while (node.feature >= 0) node = nodes[node.left + (sample[node.feature] >= node.value)];
        sum += node.value;
    }
    out[i] = sum / trees;
}
