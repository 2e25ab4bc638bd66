// The CUDA C++ twins of the kernels in twins/src/reductions.rs, which says what each computes.

extern "C" __global__ void reduce_tree(const int* __restrict__ input, int n, int* __restrict__ sums) {
    extern __shared__ int tree[];
    int t = threadIdx.x, size = blockDim.x, sum = 0;
    for (int i = blockIdx.x * 2 * size + t; i < n; i += 2 * size * gridDim.x) {
        sum += input[i];
        if (i + size < n) sum += input[i + size];
    }
    tree[t] = sum;
    __syncthreads();
    for (int half = size / 2; half > 0; half >>= 1) {
        if (t < half) tree[t] += tree[t + half];
        __syncthreads();
    }
    if (t == 0) sums[blockIdx.x] = tree[0];
}

extern "C" __global__ void __launch_bounds__(256)
    scalar_products(const float* __restrict__ a, const float* __restrict__ b, int length, float* __restrict__ out,
                    int count) {
    __shared__ float partial[256];
    int t = threadIdx.x;
    for (int v = blockIdx.x; v < count; v += gridDim.x) {
        float sum = 0;
        for (int i = t; i < length; i += 256) sum += a[v * length + i] * b[v * length + i];
        partial[t] = sum;
        for (int level = 7; level >= 0; level--) {
            __syncthreads();
            if (t < 1 << level) partial[t] += partial[t + (1 << level)];
        }
        if (t == 0) out[v] = partial[0];
        __syncthreads();
    }
}

__device__ int scan_lanes(int value, int lane) {
    for (int distance = 1; distance < 32; distance *= 2) {
        int below = __shfl_up_sync(~0u, value, distance);
        if (lane >= distance) value += below;
    }
    return value;
}

extern "C" __global__ void shuffle_scan(int* __restrict__ data, int* __restrict__ totals) {
    __shared__ int sums[32];
    int i = blockIdx.x * blockDim.x + threadIdx.x, lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    int value = scan_lanes(data[i], lane);
    if (lane == 31) sums[warp] = value;
    __syncthreads();
    if (warp == 0) sums[lane] = scan_lanes(lane < blockDim.x / 32 ? sums[lane] : 0, lane);
    __syncthreads();
    if (warp > 0) value += sums[warp - 1];
    data[i] = value;
    if (threadIdx.x == blockDim.x - 1) totals[blockIdx.x] = value;
}
