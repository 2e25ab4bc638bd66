// The CUDA C++ twins of the kernels in twins/src/everyday.rs, which says what each computes.
#include "reduce.cuh"

extern "C" __global__ void ordered_insert(const unsigned* __restrict__ keys, int n, unsigned* __restrict__ table,
                                          unsigned mask) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    unsigned key = keys[i], slot = (key * 0x9e3779b1u >> 4) & mask;
    while (key != 0) {
        unsigned seen = ((volatile unsigned*)table)[slot];
        if (seen == key) break;
        if (seen < key) {
            if (atomicCAS(&table[slot], seen, key) != seen) continue;
            key = seen;
        }
        slot = (slot + 1) & mask;
    }
}

struct Road {
    int to;
    unsigned length;
};

extern "C" __global__ void shorten_paths(const int* __restrict__ starts, const Road* __restrict__ roads,
                                         const unsigned* __restrict__ distances, int n, unsigned* __restrict__ next,
                                         unsigned char* __restrict__ changed) {
    int node = blockIdx.x * blockDim.x + threadIdx.x;
    if (node >= n) return;
    unsigned distance = distances[node];
    if (distance == ~0u) return;
    for (int k = starts[node]; k < starts[node + 1]; k++) {
        Road road = roads[k];
        if (distance + road.length < distances[road.to]) {
            atomicMin(&next[road.to], distance + road.length);
            changed[road.to] = 1;
        }
    }
}

struct Point {
    float x, y, z;
    unsigned colour;
};

struct Camera {
    float rows[3][4];
};

extern "C" __global__ void splat_points(const Point* __restrict__ points, int n, Camera camera,
                                        unsigned long long* __restrict__ frame, int width, int height) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
        Point point = points[i];
        float seen[3];
        for (int k = 0; k < 3; k++) {
            const float* row = camera.rows[k];
            seen[k] = row[0] * point.x + row[1] * point.y + row[2] * point.z + row[3];
        }
        if (seen[2] <= 0.0f) continue;
        int x = floorf(seen[0] / seen[2]), y = floorf(seen[1] / seen[2]);
        if (x < 0 || x >= width || y < 0 || y >= height) continue;
        atomicMin(&frame[y * width + x], (unsigned long long)__float_as_uint(seen[2]) << 32 | point.colour);
    }
}

__device__ unsigned char to_byte(int fixed) { return min(max((fixed + 128) >> 8, 0), 255); }

extern "C" __global__ void nv12_to_rgba(const unsigned char* __restrict__ luma, const uchar2* __restrict__ chroma,
                                        uchar4* __restrict__ rgba, int width, int height) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    uchar2 pair = chroma[y / 2 * (width / 2) + x / 2];
    int c = 298 * (luma[y * width + x] - 16), u = pair.x - 128, v = pair.y - 128;
    rgba[y * width + x] = make_uchar4(to_byte(c + 409 * v), to_byte(c - 100 * u - 208 * v), to_byte(c + 516 * u), 255);
}

__device__ unsigned char digit(unsigned six) {
    if (six < 26) return 'A' + six;
    if (six < 52) return 'a' + six - 26;
    if (six < 62) return '0' + six - 52;
    return six == 62 ? '+' : '/';
}

extern "C" __global__ void base64_encode(const unsigned char* __restrict__ bytes, int n, unsigned char* __restrict__ text) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (3 * i >= n) return;
    int count = min(n - 3 * i, 3);
    unsigned word = 0;
    for (int k = 0; k < 3; k++) word = word << 8 | (k < count ? bytes[3 * i + k] : 0);
    for (int k = 0; k < 4; k++) text[4 * i + k] = k <= count ? digit(word >> (18 - 6 * k) & 63) : '=';
}

extern "C" __global__ void __launch_bounds__(256)
    crc32_packets(const unsigned char* __restrict__ bytes, const int* __restrict__ starts, unsigned* __restrict__ sums,
                  int n) {
    __shared__ unsigned table[256];
    unsigned entry = threadIdx.x;
    for (int bit = 0; bit < 8; bit++) entry = entry & 1 ? 0xedb88320u ^ entry >> 1 : entry >> 1;
    table[threadIdx.x] = entry;
    __syncthreads();
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    unsigned crc = ~0u;
    for (int k = starts[i]; k < starts[i + 1]; k++) crc = table[(crc ^ bytes[k]) & 255] ^ crc >> 8;
    sums[i] = ~crc;
}

extern "C" __global__ void __launch_bounds__(256)
    census_transform(const unsigned short* __restrict__ image, unsigned* __restrict__ codes, int width, int height) {
    __shared__ unsigned short staged[12][36];
    int x = threadIdx.x, y = threadIdx.y, left = 32 * blockIdx.x, top = 8 * blockIdx.y;
    for (int i = 32 * y + x; i < 12 * 36; i += 256) {
        int px = min(max(left + i % 36 - 2, 0), width - 1), py = min(max(top + i / 36 - 2, 0), height - 1);
        staged[i / 36][i % 36] = image[py * width + px];
    }
    __syncthreads();
    if (left + x >= width || top + y >= height) return;
    unsigned centre = staged[y + 2][x + 2], code = 0;
    for (int dy = 0; dy < 5; dy++)
        for (int dx = 0; dx < 5; dx++)
            if (dx != 2 || dy != 2) code = code << 1 | (staged[y + dy][x + dx] < centre);
    codes[(top + y) * width + left + x] = code;
}

struct Filter {
    int first_day, last_day, least_discount, most_discount, most_quantity;
};

extern "C" __global__ void __launch_bounds__(256)
    filtered_revenue(const unsigned short* __restrict__ days, const unsigned char* __restrict__ discounts,
                     const unsigned char* __restrict__ quantities, const int* __restrict__ prices, int n, Filter filter,
                     unsigned long long* __restrict__ total) {
    long long sum = 0;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
        if (days[i] >= filter.first_day && days[i] <= filter.last_day && discounts[i] >= filter.least_discount &&
            discounts[i] <= filter.most_discount && quantities[i] <= filter.most_quantity)
            sum += (long long)prices[i] * discounts[i];
    sum = block_sum(sum);
    if (threadIdx.x == 0) atomicAdd(total, (unsigned long long)sum);
}

extern "C" __global__ void jump_flood(const short2* __restrict__ seeds, int jump, short2* __restrict__ next, int width,
                                      int height) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    short2 best = make_short2(-1, -1);
    int least = 0x7fffffff;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++) {
            int px = x + dx * jump, py = y + dy * jump;
            if (px < 0 || px >= width || py < 0 || py >= height) continue;
            short2 seed = seeds[py * width + px];
            if (seed.x < 0) continue;
            int distance = (seed.x - x) * (seed.x - x) + (seed.y - y) * (seed.y - y);
            if (distance < least) least = distance, best = seed;
        }
    next[y * width + x] = best;
}

extern "C" __global__ void saturating_histogram(const unsigned* __restrict__ samples, int n, unsigned* __restrict__ bins) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
        unsigned bin = samples[i], shift = 8 * (bin % 4), seen = bins[bin / 4];
        while ((seen >> shift & 255) != 255) {
            unsigned found = atomicCAS(&bins[bin / 4], seen, seen + (1u << shift));
            if (found == seen) break;
            seen = found;
        }
    }
}
