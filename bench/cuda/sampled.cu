// The CUDA C++ twins of the kernels in twins/src/sampled.rs, which says what each computes.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "reduce.cuh"

extern "C" __global__ void sgd_momentum(const float* __restrict__ gradients, float rate, float momentum, float decay,
                                        float* __restrict__ weights, float* __restrict__ velocities, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float velocity = momentum * velocities[i] + gradients[i] + decay * weights[i];
    velocities[i] = velocity;
    weights[i] -= rate * velocity;
}

extern "C" __global__ void mix_audio(const short* __restrict__ track, int gain, short* __restrict__ mix, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) mix[i] = min(max(mix[i] + (track[i] * gain >> 8), -32768), 32767);
}

extern "C" __global__ void gas_pressure(const double* __restrict__ density, const double* __restrict__ energy,
                                        double gamma, double* __restrict__ pressure, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) pressure[i] = (gamma - 1.0) * density[i] * energy[i];
}

struct Weights {
    float at[3][3][3];
};

extern "C" __global__ void conv3d(const float* __restrict__ input, Weights weights, float* __restrict__ out, int width,
                                  int height, int depth) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    int z = blockIdx.z * blockDim.z + threadIdx.z;
    if (x < 1 || x >= width - 1 || y < 1 || y >= height - 1 || z < 1 || z >= depth - 1) return;
    float sum = 0.0f;
    for (int dz = 0; dz < 3; dz++)
        for (int dy = 0; dy < 3; dy++)
            for (int dx = 0; dx < 3; dx++)
                sum += weights.at[dz][dy][dx] * input[((z + dz - 1) * height + y + dy - 1) * width + x + dx - 1];
    out[(z * height + y) * width + x] = sum;
}

extern "C" __global__ void durbin(const double* __restrict__ lags, double* __restrict__ predictors, int n) {
    int frame = blockIdx.x * blockDim.x + threadIdx.x;
    if (frame >= n) return;
    const double* r = lags + 11 * frame;
    double a[10] = {}, error = r[0];
    for (int k = 0; k < 10; k++) {
        double predicted = 0.0, old[10];
        for (int j = 0; j < k; j++) predicted += a[j] * r[k - j];
        double reflection = (r[k + 1] - predicted) / error;
        for (int j = 0; j < 10; j++) old[j] = a[j];
        for (int j = 0; j < k; j++) a[j] = old[j] - reflection * old[k - 1 - j];
        a[k] = reflection;
        error *= 1.0 - reflection * reflection;
    }
    for (int j = 0; j < 10; j++) predictors[10 * frame + j] = a[j];
}

extern "C" __global__ void step_factors(const float* __restrict__ state, const float* __restrict__ areas, int n,
                                        float* __restrict__ factors) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float density = state[i];
    float u = state[n + i] / density, v = state[2 * n + i] / density, w = state[3 * n + i] / density;
    float speed2 = u * u + v * v + w * w;
    float pressure = 0.4f * (state[4 * n + i] - 0.5f * density * speed2);
    float sound = sqrtf(1.4f * pressure / density);
    factors[i] = 0.5f / (sqrtf(areas[i]) * (sqrtf(speed2) + sound));
}

__device__ int within(int x, int size) { return min(max(x, 0), size - 1); }

extern "C" __global__ void particle_likelihood(const unsigned char* __restrict__ frame, int width, int height,
                                               const double2* __restrict__ places, const int2* __restrict__ disc,
                                               int points, double* __restrict__ weights, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    double2 place = places[i];
    int x = round(place.x), y = round(place.y);
    double sum = 0.0;
    for (int k = 0; k < points; k++) {
        int2 step = disc[k];
        int pixel = frame[within(y + step.y, height) * width + within(x + step.x, width)];
        sum += ((pixel - 100) * (pixel - 100) - (pixel - 228) * (pixel - 228)) / 5000.0;
    }
    weights[i] *= exp(sum / points);
}

extern "C" __global__ void __launch_bounds__(256)
    lift_rows(const short* __restrict__ samples, int* __restrict__ bands) {
    __shared__ int row[512];
    int t = threadIdx.x, start = 512 * blockIdx.x;
    row[t] = samples[start + t];
    row[t + 256] = samples[start + t + 256];
    __syncthreads();
    int even = row[2 * t], next = row[min(2 * t + 2, 510)];
    int high = row[2 * t + 1] - ((even + next) >> 1);
    row[2 * t + 1] = high;
    __syncthreads();
    int previous = t > 0 ? row[2 * t - 1] : high;
    bands[start + t] = even + ((previous + high + 2) >> 2);
    bands[start + 256 + t] = high;
}

struct Neuron {
    double v, m, h, n;
};

__device__ double gate(double x, double opening, double closing, double dt) {
    return x + dt * (opening * (1.0 - x) - closing * x);
}

extern "C" __global__ void hodgkin_huxley(const double* __restrict__ currents, double dt, int steps,
                                          Neuron* __restrict__ cells, int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= count) return;
    double v = cells[i].v, m = cells[i].m, h = cells[i].h, n = cells[i].n;
    for (int step = 0; step < steps; step++) {
        double ionic = 120.0 * m * m * m * h * (v - 50.0) + 36.0 * n * n * n * n * (v + 77.0) + 0.3 * (v + 54.4);
        m = gate(m, 0.1 * (v + 40.0) / (1.0 - exp(-0.1 * (v + 40.0))), 4.0 * exp(-0.0556 * (v + 65.0)), dt);
        h = gate(h, 0.07 * exp(-0.05 * (v + 65.0)), 1.0 / (1.0 + exp(-0.1 * (v + 35.0))), dt);
        n = gate(n, 0.01 * (v + 55.0) / (1.0 - exp(-0.1 * (v + 55.0))), 0.125 * exp(-0.0125 * (v + 65.0)), dt);
        v += dt * (currents[i] - ionic);
    }
    cells[i] = {v, m, h, n};
}

struct Slopes {
    float x, y, time;
};

extern "C" __global__ void horn_schunck(const Slopes* __restrict__ slopes, const float2* __restrict__ flow,
                                        float smoothness, float2* __restrict__ next, int width, int height) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    float2 left = flow[y * width + max(x - 1, 0)], right = flow[y * width + min(x + 1, width - 1)];
    float2 up = flow[max(y - 1, 0) * width + x], down = flow[min(y + 1, height - 1) * width + x];
    float u = 0.25f * (left.x + right.x + up.x + down.x), v = 0.25f * (left.y + right.y + up.y + down.y);
    Slopes s = slopes[y * width + x];
    float excess = (s.x * u + s.y * v + s.time) / (smoothness + s.x * s.x + s.y * s.y);
    next[y * width + x] = make_float2(u - s.x * excess, v - s.y * excess);
}

struct Homography {
    float m[9];
};

extern "C" __global__ void warp_perspective(const unsigned char* __restrict__ image, Homography h,
                                            float* __restrict__ out, int width, int height) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    auto at = [&](int x, int y) -> float {
        return x >= 0 && x < width && y >= 0 && y < height ? image[y * width + x] : 0.0f;
    };
    float depth = h.m[6] * x + h.m[7] * y + h.m[8];
    float u = (h.m[0] * x + h.m[1] * y + h.m[2]) / depth, v = (h.m[3] * x + h.m[4] * y + h.m[5]) / depth;
    int left = floorf(u), top = floorf(v);
    float a = u - floorf(u), b = v - floorf(v);
    float upper = (1.0f - a) * at(left, top) + a * at(left + 1, top);
    float lower = (1.0f - a) * at(left, top + 1) + a * at(left + 1, top + 1);
    out[y * width + x] = (1.0f - b) * upper + b * lower;
}

struct Xorshift {
    unsigned state;

    __device__ unsigned draw() {
        state ^= state << 13;
        state ^= state >> 17;
        state ^= state << 5;
        return state;
    }

    __device__ double unit() { return (draw() >> 8) / 16777216.0; }
};

extern "C" __global__ void __launch_bounds__(256)
    estimate_pi(const unsigned* __restrict__ seeds, int n, int darts, unsigned* __restrict__ hits) {
    unsigned own = 0;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
        Xorshift random{seeds[i]};
        for (int dart = 0; dart < darts; dart++) {
            double x = random.unit(), y = random.unit();
            if (x * x + y * y < 1.0) own++;
        }
    }
    unsigned sum = block_sum(own);
    if (threadIdx.x == 0) atomicAdd(hits, sum);
}

extern "C" __global__ void logit_gradient(const float* __restrict__ probabilities, const int* __restrict__ targets,
                                          const float* __restrict__ loss_gradients, int words, float* __restrict__ out,
                                          int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    int token = i / words, word = i % words;
    float wanted = word == targets[token] ? 1.0f : 0.0f;
    out[i] += (probabilities[i] - wanted) * loss_gradients[token];
}

extern "C" __global__ void __launch_bounds__(256)
    rmsnorm_backward(const __nv_bfloat16* __restrict__ input, const __nv_bfloat16* __restrict__ gradient,
                     const __nv_bfloat16* __restrict__ weights, const float* __restrict__ scales,
                     __nv_bfloat16* __restrict__ out, int width) {
    int row = blockIdx.x;
    const __nv_bfloat16 *x = input + row * width, *dy = gradient + row * width;
    float dot = 0.0f;
    for (int k = threadIdx.x; k < width; k += 256) dot += float(dy[k]) * float(weights[k]) * float(x[k]);
    float scale = scales[row];
    float shift = block_sum(dot) * scale * scale / width;
    for (int k = threadIdx.x; k < width; k += 256)
        out[row * width + k] = __float2bfloat16(scale * (float(dy[k]) * float(weights[k]) - float(x[k]) * shift));
}

extern "C" __global__ void cosine_rows(const __half* __restrict__ a, const __half* __restrict__ b,
                                       float* __restrict__ cosines, int width, int height) {
    int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
    if (row >= height) return;
    float ab = 0.0f, aa = 0.0f, bb = 0.0f;
    for (int k = lane; k < width; k += 32) {
        float p = __half2float(a[row * width + k]), q = __half2float(b[row * width + k]);
        ab += p * q;
        aa += p * p;
        bb += q * q;
    }
    ab = warp_sum(ab);
    aa = warp_sum(aa);
    bb = warp_sum(bb);
    if (lane == 0) cosines[row] = ab / fmaxf(sqrtf(aa * bb), 1e-8f);
}

extern "C" __global__ void bloom_query(const unsigned* __restrict__ filter, unsigned bits, int probes,
                                       const unsigned long long* __restrict__ keys, unsigned char* __restrict__ found,
                                       int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    unsigned long long hash = (keys[i] ^ keys[i] >> 31) * 0x9e3779b97f4a7c15ull;
    unsigned first = hash >> 32, step = (unsigned)hash | 1;
    bool is_present = true;
    for (int k = 0; k < probes && is_present; k++) {
        unsigned bit = (first + k * step) % bits;
        is_present = filter[bit / 32] >> bit % 32 & 1;
    }
    found[i] = is_present;
}

extern "C" __global__ void __launch_bounds__(256)
    manhattan_tiles(const float* __restrict__ a, const float* __restrict__ b, int depth, float* __restrict__ out,
                    int width, int height) {
    __shared__ float a_tile[16][17], b_tile[16][17];
    int x = threadIdx.x, y = threadIdx.y, left = 16 * blockIdx.x, top = 16 * blockIdx.y;
    float sum = 0.0f;
    for (int base = 0; base < depth; base += 16) {
        a_tile[y][x] = base + x < depth && top + y < height ? a[(top + y) * depth + base + x] : 0.0f;
        b_tile[y][x] = base + x < depth && left + y < width ? b[(left + y) * depth + base + x] : 0.0f;
        __syncthreads();
        for (int k = 0; k < 16; k++) sum += fabsf(a_tile[y][k] - b_tile[x][k]);
        __syncthreads();
    }
    if (left + x < width && top + y < height) out[(top + y) * width + left + x] = sum;
}

struct Descriptor {
    unsigned words[8];
};

extern "C" __global__ void match_descriptors(const Descriptor* __restrict__ known, int count,
                                             const Descriptor* __restrict__ queries, int* __restrict__ matches, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    Descriptor query = queries[i];
    int best = -1, least = 257;
    for (int j = 0; j < count; j++) {
        int distance = 0;
        for (int k = 0; k < 8; k++) distance += __popc(query.words[k] ^ known[j].words[k]);
        if (distance < least) {
            least = distance;
            best = j;
        }
    }
    matches[i] = best;
}

extern "C" __global__ void vertex_normals(const float3* __restrict__ vertices, const int* __restrict__ triangles, int n,
                                          float* __restrict__ normals) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
        int corners[3] = {triangles[3 * i], triangles[3 * i + 1], triangles[3 * i + 2]};
        float3 a = vertices[corners[0]], b = vertices[corners[1]], c = vertices[corners[2]];
        float3 u = {b.x - a.x, b.y - a.y, b.z - a.z}, v = {c.x - a.x, c.y - a.y, c.z - a.z};
        float normal[3] = {u.y * v.z - u.z * v.y, u.z * v.x - u.x * v.z, u.x * v.y - u.y * v.x};
        for (int vertex : corners)
            for (int k = 0; k < 3; k++) atomicAdd(&normals[3 * vertex + k], normal[k]);
    }
}

extern "C" __global__ void spmv_blocks(const int* __restrict__ starts, const int* __restrict__ columns,
                                       const double* __restrict__ blocks, const double3* __restrict__ x,
                                       double* __restrict__ y, int rows) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= rows) return;
    double sums[3] = {};
    for (int entry = starts[row]; entry < starts[row + 1]; entry++) {
        double3 v = x[columns[entry]];
        for (int k = 0; k < 3; k++) {
            const double* a = blocks + 9 * entry + 3 * k;
            sums[k] += a[0] * v.x + a[1] * v.y + a[2] * v.z;
        }
    }
    for (int k = 0; k < 3; k++) y[3 * row + k] = sums[k];
}
