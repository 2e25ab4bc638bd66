// The CUDA C++ twins of the kernels in twins/src/solvers.rs, which says what each computes.
#include "reduce.cuh"

extern "C" __global__ void gemver_update(const double* __restrict__ u1, const double* __restrict__ v1,
                                         const double* __restrict__ u2, const double* __restrict__ v2,
                                         double* __restrict__ a, int width, int height) {
    int j = blockIdx.x * blockDim.x + threadIdx.x, i = blockIdx.y * blockDim.y + threadIdx.y;
    if (j >= width || i >= height) return;
    a[i * width + j] += u1[i] * v1[j] + u2[i] * v2[j];
}

extern "C" __global__ void symm(float alpha, const float* __restrict__ a, const float* __restrict__ b, float beta,
                                float* __restrict__ c, int width, int height) {
    int j = blockIdx.x * blockDim.x + threadIdx.x, i = blockIdx.y * blockDim.y + threadIdx.y;
    if (j >= width || i >= height) return;
    float sum = 0.0f;
    for (int k = 0; k < height; k++) {
        float entry = k <= i ? a[i * height + k] : a[k * height + i];
        sum += entry * b[k * width + j];
    }
    c[i * width + j] = alpha * sum + beta * c[i * width + j];
}

extern "C" __global__ void nussinov_diagonal(const unsigned char* __restrict__ bases, int n, int span,
                                             int* __restrict__ table) {
    int i = blockIdx.x * blockDim.x + threadIdx.x, j = i + span;
    if (j >= n) return;
    int best = table[(i + 1) * n + j - 1] + (bases[i] + bases[j] == 3);
    for (int k = i; k < j; k++) best = max(best, table[i * n + k] + table[(k + 1) * n + j]);
    table[i * n + j] = best;
}

extern "C" __global__ void forward_substitute(const double* __restrict__ factors, double* __restrict__ x, int systems) {
    int system = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
    if (system >= systems) return;
    const double* factor = factors + 1024 * system;
    double value = x[32 * system + lane];
    for (int k = 0; k < 31; k++) {
        double solved = __shfl_sync(~0u, value, k);
        if (lane > k) value -= factor[32 * k + lane] * solved;
    }
    x[32 * system + lane] = value;
}

struct Atom {
    float x, y, z, charge;
};

extern "C" __global__ void cutoff_potential(const Atom* __restrict__ atoms, int count, float spacing, float cutoff,
                                            float* __restrict__ potential, int width, int height, int depth) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    int z = blockIdx.z * blockDim.z + threadIdx.z;
    if (x >= width || y >= height || z >= depth) return;
    float limit = cutoff * cutoff, inverse = 1.0f / limit, sum = 0.0f;
    for (int k = 0; k < count; k++) {
        Atom atom = atoms[k];
        float dx = atom.x - spacing * x, dy = atom.y - spacing * y, dz = atom.z - spacing * z;
        float r2 = dx * dx + dy * dy + dz * dz;
        if (r2 < limit) {
            float fade = 1.0f - r2 * inverse;
            sum += atom.charge * rsqrtf(r2) * fade * fade;
        }
    }
    potential[(z * height + y) * width + x] = sum;
}

extern "C" __global__ void sddmm(const int* __restrict__ rows, const int* __restrict__ columns,
                                 const float* __restrict__ a, const float* __restrict__ b, int depth,
                                 float* __restrict__ values, int entries) {
    int entry = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
    if (entry >= entries) return;
    const float *left = a + rows[entry] * depth, *right = b + columns[entry] * depth;
    float sum = 0.0f;
    for (int k = lane; k < depth; k += 32) sum += left[k] * right[k];
    sum = warp_sum(sum);
    if (lane == 0) values[entry] *= sum;
}

extern "C" __global__ void __launch_bounds__(256)
    fastest_signal(const double* __restrict__ density, const double* __restrict__ momentum,
                   const double* __restrict__ energy, int n, double gamma, double* __restrict__ fastest) {
    __shared__ double partial[256];
    int t = threadIdx.x;
    double top = 0.0;
    for (int i = blockIdx.x * blockDim.x + t; i < n; i += gridDim.x * blockDim.x) {
        double speed = momentum[i] / density[i];
        double pressure = (gamma - 1.0) * (energy[i] - 0.5 * momentum[i] * speed);
        top = fmax(top, fabs(speed) + sqrt(gamma * pressure / density[i]));
    }
    partial[t] = top;
    __syncthreads();
    for (int half = 128; half > 0; half /= 2) {
        if (t < half) partial[t] = fmax(partial[t], partial[t + half]);
        __syncthreads();
    }
    if (t == 0) {
        unsigned long long *cell = (unsigned long long*)fastest, seen = *cell, expected;
        do {
            expected = seen;
            seen = atomicCAS(cell, expected, __double_as_longlong(fmax(__longlong_as_double(expected), partial[0])));
        } while (seen != expected);
    }
}

extern "C" __global__ void restrict_volume(const double* __restrict__ fine, int fine_side, double* __restrict__ coarse,
                                           int side) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    int z = blockIdx.z * blockDim.z + threadIdx.z;
    if (x >= side || y >= side || z >= side) return;
    const double weights[3] = {0.25, 0.5, 0.25};
    double sum = 0.0;
    for (int dz = 0; dz < 3; dz++)
        for (int dy = 0; dy < 3; dy++)
            for (int dx = 0; dx < 3; dx++)
                sum += weights[dz] * weights[dy] * weights[dx] *
                       fine[((2 * z + dz) * fine_side + 2 * y + dy) * fine_side + 2 * x + dx];
    coarse[(z * side + y) * side + x] = sum;
}

struct Equation {
    float lower, diagonal, upper, right;
};

extern "C" __global__ void __launch_bounds__(128)
    cyclic_reduction(const Equation* __restrict__ equations, float* __restrict__ x) {
    __shared__ Equation staged[128];
    const Equation identity = {0.0f, 1.0f, 0.0f, 0.0f};
    int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
    Equation own = equations[i];
    for (int distance = 1; distance < 128; distance *= 2) {
        staged[t] = own;
        __syncthreads();
        Equation before = identity, after = identity;
        if (t >= distance) before = staged[t - distance];
        if (t + distance < 128) after = staged[t + distance];
        float p = own.lower / before.diagonal, q = own.upper / after.diagonal;
        own = {-p * before.lower, own.diagonal - p * before.upper - q * after.lower, -q * after.upper,
               own.right - p * before.right - q * after.right};
        __syncthreads();
    }
    x[i] = own.right / own.diagonal;
}

__device__ float3 flux_x(float3 s) {
    float u = s.y / s.x;
    return make_float3(s.y, s.y * u + 4.905f * s.x * s.x, s.z * u);
}

__device__ float3 flux_y(float3 s) {
    float v = s.z / s.x;
    return make_float3(s.z, s.y * v, s.z * v + 4.905f * s.x * s.x);
}

extern "C" __global__ void shallow_water(const float3* __restrict__ old, float ratio, float3* __restrict__ next, int width,
                                         int height) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    float3 w = old[y * width + (x == 0 ? width - 1 : x - 1)], e = old[y * width + (x == width - 1 ? 0 : x + 1)];
    float3 s = old[(y == 0 ? height - 1 : y - 1) * width + x], n = old[(y == height - 1 ? 0 : y + 1) * width + x];
    float3 fw = flux_x(w), fe = flux_x(e), fs = flux_y(s), fn = flux_y(n);
    next[y * width + x] = make_float3(0.25f * (w.x + e.x + s.x + n.x) - 0.5f * ratio * (fe.x - fw.x + fn.x - fs.x),
                                      0.25f * (w.y + e.y + s.y + n.y) - 0.5f * ratio * (fe.y - fw.y + fn.y - fs.y),
                                      0.25f * (w.z + e.z + s.z + n.z) - 0.5f * ratio * (fe.z - fw.z + fn.z - fs.z));
}
