// Ordinary CUDA C++ beyond the baselines. Each kernel gets a zeroed word for each of its threads,
// and tests/nvcc/language.rs says what they must hold afterwards.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda_bf16.h>
#include <mma.h>

#include <cassert>
#include <cstdio>
#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/pipeline>

namespace cg = cooperative_groups;

#define KERNEL(name) extern "C" __global__ void name(unsigned* out)
#define T threadIdx.x
#define G (blockIdx.x * blockDim.x + threadIdx.x)

struct Shape {
    __device__ virtual unsigned area() const = 0;
    __device__ virtual ~Shape() {}
};
struct Square : Shape {
    unsigned side;
    __device__ Square(unsigned side) : side(side) {}
    __device__ unsigned area() const override { return side * side; }
};
struct Strip : Shape {
    unsigned length;
    __device__ Strip(unsigned length) : length(length) {}
    __device__ unsigned area() const override { return 3 * length; }
};
__device__ __noinline__ Shape* make_shape(unsigned i) {
    return i % 3 ? (Shape*)new Square(i) : new Strip(i);
}
KERNEL(virtual_calls) {
    Shape* shape = make_shape(G);
    out[G] = shape->area();
    delete shape;
}

KERNEL(use_after_free) {
    Shape* shape = make_shape(G);
    delete shape;
    out[G] = shape->area();
}

__device__ __noinline__ unsigned choose(unsigned n, unsigned k) {
    return k == 0 || k == n ? 1 : choose(n - 1, k - 1) + choose(n - 1, k);
}
KERNEL(recursion) { out[G] = choose(9, G % 10); }

__constant__ unsigned primes[5] = {2, 3, 5, 7, 11};
__device__ const char* words[2] = {"warp", "smith"};
KERNEL(globals) { out[G] = primes[G % 5] * 1000 + words[G % 2][G % 4]; }

KERNEL(local_array) {
    unsigned squares[40];
#pragma unroll 1
    for (unsigned i = 0; i < 40; i++) squares[i * 7 % 40] = i * i + G;
    out[G] = squares[G * 7 % 40];
}

KERNEL(tiles) {
    auto tile = cg::tiled_partition<8>(cg::this_thread_block());
    out[G] = cg::reduce(tile, G, cg::plus<unsigned>()) * 100 + cg::exclusive_scan(tile, T % 8);
}

KERNEL(coalesced) {
    if (G % 3 == 0) {
        auto active = cg::coalesced_threads();
        out[G] = active.size() * 100 + active.thread_rank();
    }
}

KERNEL(grid_barrier) {
    auto grid = cg::this_grid();
    unsigned value = G;
    for (int round = 0; round < 3; round++) {
        out[G] = value;
        grid.sync();
        value = out[(G + 100) % grid.size()];
        grid.sync();
    }
    out[G] = value;
}

extern "C" __global__ void __cluster_dims__(2) cluster_exchange(unsigned* out) {
    __shared__ unsigned slots[128], visits;
    auto cluster = cg::this_cluster();
    slots[T] = G;
    if (T == 0) visits = 0;
    cluster.sync();
    unsigned theirs = cluster.map_shared_rank(slots, cluster.block_rank() ^ 1)[T];
    atomicAdd(cluster.map_shared_rank(&visits, 0), 1);
    cluster.sync();
    out[G] = theirs * 1000 + visits;
}

__device__ cuda::atomic<unsigned, cuda::thread_scope_device> lock;
KERNEL(locked_counter) {
    while (lock.exchange(1, cuda::memory_order_acquire)) __nanosleep(20);
    out[0] += 1;
    lock.store(0, cuda::memory_order_release);
}

// The pattern of the Programming Guide's section on memory fences.
__device__ unsigned finished;
KERNEL(last_block) {
    __shared__ bool is_last;
    volatile unsigned* partial = out + 1;
    if (T == 0) {
        partial[blockIdx.x] = blockIdx.x + 1;
        __threadfence();
        is_last = atomicInc(&finished, gridDim.x - 1) == gridDim.x - 1;
    }
    __syncthreads();
    if (is_last && T < gridDim.x) atomicAdd(out, partial[T]), partial[T] = 0;
}

// Fills the block's words, for the three kernels that copy them to shared memory and reverse them.
__device__ unsigned* numbered(unsigned* out) {
    out[G] = G;
    // With a barrier, `memcpy_async` is a bulk copy, and has no fence of its own for what this kernel wrote.
    asm volatile("fence.proxy.async.global;" ::: "memory");
    __syncthreads();
    return out + blockIdx.x * blockDim.x;
}

KERNEL(group_copy) {
    __shared__ alignas(16) unsigned staged[128];
    auto block = cg::this_thread_block();
    cg::memcpy_async(block, staged, numbered(out), cuda::aligned_size_t<16>(sizeof staged));
    cg::wait(block);
    out[G] = staged[127 - T];
}

#pragma nv_diag_suppress static_var_with_dynamic_init
KERNEL(barrier_copy) {
    __shared__ alignas(16) unsigned staged[128];
    __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
    if (T == 0) init(&barrier, blockDim.x);
    cuda::memcpy_async(cg::this_thread_block(), staged, numbered(out),
                       cuda::aligned_size_t<16>(sizeof staged), barrier);
    barrier.arrive_and_wait();
    out[G] = staged[127 - T];
}

KERNEL(pipelined_copy) {
    __shared__ unsigned staged[128];
    __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
    auto block = cg::this_thread_block();
    auto pipeline = cuda::make_pipeline(block, &state);
    unsigned* words = numbered(out);
    for (int half = 0; half < 128; half += 64) {
        pipeline.producer_acquire();
        cuda::memcpy_async(block, staged + half, words + half, 64 * sizeof(unsigned), pipeline);
        pipeline.producer_commit();
    }
    for (int stage = 0; stage < 2; stage++) pipeline.consumer_wait(), pipeline.consumer_release();
    out[G] = staged[127 - T];
}

// One block of 256. Element (i, j) of A is (i + 2 j) % 7, and of B it is (3 i + j) % 5.
template <class Factor, class Sum, int M, int N> __device__ void multiply(unsigned* out) {
    using namespace nvcuda::wmma;
    __shared__ alignas(32) Factor a[M][16], b[N][16];
    __shared__ alignas(32) Sum c[M * N];
    for (unsigned i = T; i < M * 16; i += 256) a[i / 16][i % 16] = Factor((i / 16 + 2 * (i % 16)) % 7);
    for (unsigned i = T; i < N * 16; i += 256) b[i / 16][i % 16] = Factor((3 * (i % 16) + i / 16) % 5);
    __syncthreads();
    if (T < 32) {
        fragment<matrix_a, M, N, 16, Factor, row_major> left;
        fragment<matrix_b, M, N, 16, Factor, col_major> right;
        fragment<accumulator, M, N, 16, Sum> sum;
        load_matrix_sync(left, a[0], 16), load_matrix_sync(right, b[0], 16);
        fill_fragment(sum, 1);
        mma_sync(sum, left, right, sum);
        store_matrix_sync(c, sum, N, mem_row_major);
    }
    __syncthreads();
    out[T] = c[T];
}
KERNEL(wmma_half) { multiply<half, half, 16, 16>(out); }
KERNEL(wmma_single) { multiply<half, float, 32, 8>(out); }
KERNEL(wmma_bfloat) { multiply<__nv_bfloat16, float, 8, 32>(out); }
KERNEL(wmma_bytes) { multiply<signed char, int, 16, 16>(out); }

#define FIRST "%d|%5i|%-5u|%05d|%+d|% d|%.3d|%#x|%X|%#o|%hd|%lld|%llx|%c|%%|%s|%8.3s|%*d\n", \
    -7, 42, 42u, -42, 5, 5, 7, 255, 0xbeef, 8, 70000, -1ll << 40, 1ull << 63, 'q', "warp", "smith", 4, 1
#define SECOND "%f|%.0f|%10.3f|%-+9.1f|%e|%.2E|%g|%g|%g|%g|%#g|%G|%a|%.2a|%f|%08.2f|%5f\n", \
    3.14159, 2.5, -1.0005, 0.25, 12345.678, 1e-300, 100000.0, 1e6, 0.0001234, 0.0, 1.5, 1e-10, 0.1, \
    1.999, -0.0, -3.5, (double)INFINITY
KERNEL(printing) { printf(FIRST), printf(SECOND); }
extern "C" void printing_on_host(char* text, size_t size) {
    int used = snprintf(text, size, FIRST);
    snprintf(text + used, size - used, SECOND);
}

KERNEL(asserting) { assert(G != 70); }

__device__ inline void add_to(unsigned* word, unsigned value) {
    *word += value;  // the race
}
KERNEL(racing) { add_to(out, __shfl_sync(~0u, G, 0)); }
