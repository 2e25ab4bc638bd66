// The CUDA C++ twins of the kernels in twins/src/sparse.rs, which says what each computes.
#include "reduce.cuh"

extern "C" __global__ void pagerank(const int* __restrict__ starts, const int* __restrict__ sources,
                                    const float* __restrict__ shares, float base, float damping,
                                    float* __restrict__ ranks, int n) {
    int v = blockIdx.x * blockDim.x + threadIdx.x;
    if (v >= n) return;
    float sum = 0.0f;
    for (int edge = starts[v], end = starts[v + 1]; edge < end; edge++) sum += shares[sources[edge]];
    ranks[v] = base + damping * sum;
}

extern "C" __global__ void __launch_bounds__(256)
spmv_warps(const int* __restrict__ starts, const int* __restrict__ columns, const float* __restrict__ values,
           const float* __restrict__ x, float* __restrict__ y, int rows) {
    int row = (blockIdx.x * 256 + threadIdx.x) / 32, lane = threadIdx.x % 32;
    if (row >= rows) return;
    float sum = 0.0f;
    for (int j = starts[row] + lane, end = starts[row + 1]; j < end; j += 32) sum += values[j] * x[columns[j]];
    sum = warp_sum(sum);
    if (lane == 0) y[row] = sum;
}

extern "C" __global__ void lower_bound(const unsigned* __restrict__ sorted, int count,
                                       const unsigned* __restrict__ queries, int* __restrict__ places, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    unsigned query = queries[i];
    int low = 0, high = count;
    while (low < high) {
        int middle = (low + high) >> 1;
        if (sorted[middle] < query) low = middle + 1;
        else high = middle;
    }
    places[i] = low;
}

extern "C" __global__ void __launch_bounds__(256)
scan_blocks(const unsigned* __restrict__ counts, unsigned* __restrict__ sums, int n) {
    __shared__ unsigned staged[256];
    int t = threadIdx.x, i = blockIdx.x * 256 + t;
    unsigned sum = i < n ? counts[i] : 0;
    for (int distance = 1; distance < 256; distance *= 2) {
        staged[t] = sum;
        __syncthreads();
        if (t >= distance) sum += staged[t - distance];
        __syncthreads();
    }
    if (i < n) sums[i] = sum;
}

extern "C" __global__ void spmv_jagged(const float* __restrict__ values, const int* __restrict__ columns,
                                       const int* __restrict__ diagonals, const int* __restrict__ lengths,
                                       const int* __restrict__ order, const float* __restrict__ x, float* __restrict__ y,
                                       int rows) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= rows) return;
    float sum = 0.0f;
    for (int k = 0, length = lengths[row]; k < length; k++) {
        int j = diagonals[k] + row;
        sum += values[j] * x[columns[j]];
    }
    y[order[row]] = sum;
}

extern "C" __global__ void hook_edges(const int2* __restrict__ edges, int count, const unsigned* __restrict__ labels,
                                      unsigned* __restrict__ next, unsigned* __restrict__ changed) {
    for (int e = blockIdx.x * blockDim.x + threadIdx.x; e < count; e += gridDim.x * blockDim.x) {
        int2 edge = edges[e];
        unsigned a = labels[edge.x], b = labels[edge.y];
        if (a == b) continue;
        atomicMin(&next[a < b ? edge.y : edge.x], min(a, b));
        atomicOr(changed, 1);
    }
}

extern "C" __global__ void count_triangles(const int* __restrict__ starts, const int* __restrict__ sources,
                                           const int* __restrict__ targets, int edges,
                                           unsigned long long* __restrict__ total) {
    int edge = blockIdx.x * blockDim.x + threadIdx.x;
    if (edge >= edges) return;
    int u = sources[edge], v = targets[edge];
    int i = starts[u], i_end = starts[u + 1], j = starts[v], j_end = starts[v + 1];
    unsigned count = 0;
    while (i < i_end && j < j_end) {
        int a = targets[i], b = targets[j];
        if (a < b) i++;
        else if (a > b) j++;
        else i++, j++, count++;
    }
    if (count > 0) atomicAdd(total, (unsigned long long)count);
}

extern "C" __global__ void colour_round(const int* __restrict__ starts, const int* __restrict__ edges,
                                        const unsigned* __restrict__ ranks, const unsigned char* __restrict__ colours,
                                        unsigned char colour, unsigned char* __restrict__ next, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    if (colours[i] != 0) {
        next[i] = colours[i];
        return;
    }
    bool is_outranked = false;
    for (int e = starts[i], end = starts[i + 1]; e < end; e++) {
        int j = edges[e];
        if (colours[j] == 0 && ranks[j] > ranks[i]) {
            is_outranked = true;
            break;
        }
    }
    next[i] = is_outranked ? 0 : colour;
}

typedef unsigned long long u64;

__device__ u64 mix(u64 key) {
    key = (key ^ key >> 33) * 0xff51afd7ed558ccdull;
    key = (key ^ key >> 33) * 0xc4ceb9fe1a85ec53ull;
    return key ^ key >> 33;
}

extern "C" __global__ void hash_lookup(const u64* __restrict__ keys, const int* __restrict__ values, int capacity,
                                       const u64* __restrict__ queries, int* __restrict__ out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    u64 key = queries[i];
    int mask = capacity - 1, value = -1;
    for (int slot = mix(key) & mask;; slot = (slot + 1) & mask) {
        u64 found = keys[slot];
        if (found == 0) break;
        if (found == key) {
            value = values[slot];
            break;
        }
    }
    out[i] = value;
}
