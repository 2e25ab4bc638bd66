// The CUDA C++ twins of the kernels in twins/src/untried.rs, which says what each computes.
#include "reduce.cuh"
#include "vectors.cuh"

extern "C" __global__ void __launch_bounds__(256)
    householder_columns(const double* __restrict__ v, double* __restrict__ matrix, int rows) {
    double* column = matrix + blockIdx.x * rows;
    double part = 0.0;
    for (int i = threadIdx.x; i < rows; i += 256) part += v[i] * column[i];
    double twice = 2.0 * block_sum(part);
    for (int i = threadIdx.x; i < rows; i += 256) column[i] -= twice * v[i];
}

extern "C" __global__ void jacobi_eigenvalues(const double* __restrict__ matrices, double* __restrict__ eigenvalues,
                                              int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    double a[3][3];
    for (int p = 0; p < 3; p++)
        for (int q = 0; q < 3; q++) a[p][q] = matrices[9 * i + 3 * p + q];
    for (int sweep = 0; sweep < 10; sweep++) {
        if (fabs(a[0][1]) + fabs(a[0][2]) + fabs(a[1][2]) < 1e-12) break;
        for (int p = 0; p < 2; p++) {
            for (int q = p + 1; q < 3; q++) {
                int r = 3 - p - q;
                double off = a[p][q];
                if (off == 0.0) continue;
                double gap = 0.5 * (a[q][q] - a[p][p]);
                double tangent = off / (gap + copysign(sqrt(gap * gap + off * off), gap));
                double cosine = 1.0 / sqrt(1.0 + tangent * tangent), sine = tangent * cosine;
                double with_p = a[r][p], with_q = a[r][q];
                a[p][p] -= tangent * off;
                a[q][q] += tangent * off;
                a[p][q] = a[q][p] = 0.0;
                a[p][r] = a[r][p] = cosine * with_p - sine * with_q;
                a[q][r] = a[r][q] = sine * with_p + cosine * with_q;
            }
        }
    }
    for (int p = 0; p < 3; p++) eigenvalues[3 * i + p] = a[p][p];
}

__device__ int clamp_index(int i, int size) { return min(max(i, 0), size - 1); }

extern "C" __global__ void gradient_flow(const float* __restrict__ edges, const float* __restrict__ old, float vx,
                                         float vy, float* __restrict__ out, int w, int h) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= w || y >= h) return;
    float here = old[y * w + x], inflow = 0.0f;
    for (int dy = -1; dy <= 1; dy++) {
        for (int dx = -1; dx <= 1; dx++) {
            if (dx == 0 && dy == 0) continue;
            float difference = old[clamp_index(y + dy, h) * w + clamp_index(x + dx, w)] - here;
            float along = dx * vx + dy * vy;
            inflow += (0.5f + 0.318309886f * atanf(difference * along)) * difference;
        }
    }
    float edge = edges[y * w + x];
    out[y * w + x] = here + 0.05f * inflow - 0.1f * edge * (here - edge);
}

__device__ void cubic_weights(float t, float (&weights)[4]) {
    weights[0] = t * (t * (1.0f - 0.5f * t) - 0.5f);
    weights[1] = 1.0f + t * t * (1.5f * t - 2.5f);
    weights[2] = t * (0.5f + t * (2.0f - 1.5f * t));
    weights[3] = t * t * (0.5f * t - 0.5f);
}

extern "C" __global__ void bicubic_zoom(const unsigned char* __restrict__ image, int image_w, int image_h, float step,
                                        float* __restrict__ out, int w, int h) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= w || y >= h) return;
    float u = x * step, v = y * step, across[4], down[4], value = 0.0f;
    int left = u, top = v;
    cubic_weights(u - truncf(u), across);
    cubic_weights(v - truncf(v), down);
    for (int dy = -1; dy < 3; dy++) {
        float row = 0.0f;
        for (int dx = -1; dx < 3; dx++)
            row += across[dx + 1] * image[clamp_index(top + dy, image_h) * image_w + clamp_index(left + dx, image_w)];
        value += down[dy + 1] * row;
    }
    out[y * w + x] = fminf(fmaxf(value, 0.0f), 255.0f);
}

struct Code {
    unsigned short bits, length;
};

constexpr int PACKET = 64;

extern "C" __global__ void huffman_encode(const unsigned char* __restrict__ symbols, const Code* __restrict__ codes,
                                          unsigned* __restrict__ packed, int width, unsigned* __restrict__ lengths,
                                          int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    unsigned* words = packed + i * width;
    unsigned long long pending = 0;
    int count = 0, written = 0;
    for (int k = 0; k < PACKET; k++) {
        Code code = codes[symbols[i * PACKET + k]];
        pending = (pending << code.length) | code.bits;
        count += code.length;
        if (count >= 32) {
            count -= 32;
            words[written++] = pending >> count;
        }
    }
    if (count > 0) words[written] = pending << (32 - count);
    lengths[i] = 32 * written + count;
}

extern "C" __global__ void longest_matches(const unsigned short* __restrict__ trie,
                                           const unsigned char* __restrict__ query, unsigned char* __restrict__ lengths,
                                           int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    int node = 0, at = i;
    for (; at < n; at++) {
        node = trie[4 * node + query[at]];
        if (node == 0) break;
    }
    lengths[i] = at - i;
}

constexpr unsigned MODULUS = 12289;

extern "C" __global__ void __launch_bounds__(256)
    ntt_runs(const unsigned short* __restrict__ roots, unsigned short* __restrict__ values) {
    __shared__ unsigned staged[512];
    int t = threadIdx.x, start = 512 * blockIdx.x;
    staged[t] = values[start + t];
    staged[t + 256] = values[start + t + 256];
    __syncthreads();
    for (int stage = 0; stage < 9; stage++) {
        int span = 256 >> stage, group = t >> (8 - stage), low = 2 * span * group + (t & (span - 1));
        unsigned a = staged[low], b = staged[low + span] * roots[(1 << stage) + group] % MODULUS;
        staged[low] = (a + b) % MODULUS;
        staged[low + span] = (a + MODULUS - b) % MODULUS;
        __syncthreads();
    }
    values[start + t] = staged[t];
    values[start + t + 256] = staged[t + 256];
}

struct Grain {
    Vec3 position, velocity;
    float radius;
};

extern "C" __global__ void collide_grains(const Grain* __restrict__ grains, const int* __restrict__ starts,
                                          const int* __restrict__ neighbours, float stiffness, float damping,
                                          float shear, Vec3* __restrict__ forces, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    Grain grain = grains[i];
    Vec3 total = {0.0f, 0.0f, 0.0f};
    for (int k = starts[i], end = starts[i + 1]; k < end; k++) {
        const Grain& other = grains[neighbours[k]];
        Vec3 offset = other.position - grain.position;
        float distance = sqrtf(dot(offset, offset)), overlap = grain.radius + other.radius - distance;
        if (overlap <= 0.0f) continue;
        Vec3 normal = offset * (1.0f / distance), relative = other.velocity - grain.velocity;
        float parting = dot(relative, normal);
        Vec3 sliding = relative - normal * parting;
        total = total + (normal * (damping * parting - stiffness) + sliding * shear) * overlap;
    }
    forces[i] = total;
}

extern "C" __global__ void weight_norm_backward(const float* __restrict__ v, const float* __restrict__ gains,
                                                const float* __restrict__ gradient, int width, int rows,
                                                float* __restrict__ v_gradient, float* __restrict__ gain_gradient) {
    int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
    if (row >= rows) return;
    float squares = 0.0f, product = 0.0f;
    for (int k = lane; k < width; k += 32) {
        float x = v[row * width + k];
        squares += x * x;
        product += x * gradient[row * width + k];
    }
    squares = warp_sum(squares);
    product = warp_sum(product);
    float inverse = rsqrtf(squares), scale = gains[row] * inverse, along = product / squares;
    for (int k = lane; k < width; k += 32) {
        int at = row * width + k;
        v_gradient[at] = scale * (gradient[at] - along * v[at]);
    }
    if (lane == 0) gain_gradient[row] = product * inverse;
}

__device__ unsigned noise(unsigned index, unsigned seed) {
    unsigned hash = index * 0x9e3779b1u + seed;
    hash = (hash ^ (hash >> 15)) * 0x6b43a9b5u;
    return hash ^ (hash >> 16);
}

extern "C" __global__ void round_stochastic(const float* __restrict__ weights, unsigned seed,
                                            unsigned short* __restrict__ rounded, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) rounded[i] = (__float_as_uint(weights[i]) + (noise(i, seed) & 0xffff)) >> 16;
}
