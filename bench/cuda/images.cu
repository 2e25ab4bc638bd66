// The CUDA C++ twins of the kernels in twins/src/images.rs, which says what each computes.
#include <stdint.h>

extern "C" __global__ void blend_u8(const uint8_t* __restrict__ first, const uint8_t* __restrict__ second,
                                    unsigned weight, uint8_t* __restrict__ out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = (first[i] * weight + second[i] * (256 - weight)) >> 8;
}

extern "C" __global__ void grayscale(const uchar4* __restrict__ pixels, uint8_t* __restrict__ out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    uchar4 pixel = pixels[i];
    out[i] = (77 * pixel.x + 150 * pixel.y + 29 * pixel.z) >> 8;
}

struct Table {
    float at[17];
};

extern "C" __global__ void tone_curve(const __grid_constant__ Table knots, float* __restrict__ values, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float position = values[i] * 16.0f;
    int piece = min((unsigned)position, 15u);
    values[i] = knots.at[piece] + (position - piece) * (knots.at[piece + 1] - knots.at[piece]);
}

extern "C" __global__ void sobel(const uint8_t* __restrict__ image, int width, int height, uint8_t* __restrict__ out) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < 1 || y < 1 || x >= width - 1 || y >= height - 1) return;
    auto at = [&](int dx, int dy) -> int { return image[(y + dy) * width + x + dx]; };
    int across = at(1, -1) + 2 * at(1, 0) + at(1, 1) - at(-1, -1) - 2 * at(-1, 0) - at(-1, 1);
    int down = at(-1, 1) + 2 * at(0, 1) + at(1, 1) - at(-1, -1) - 2 * at(0, -1) - at(1, -1);
    out[y * width + x] = min(abs(across) + abs(down), 255);
}

extern "C" __global__ void median3x3(const float* __restrict__ image, float* __restrict__ out, int width, int height) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < 1 || y < 1 || x >= width - 1 || y >= height - 1) return;
    float window[9];
    for (int j = 0; j < 3; j++)
        for (int i = 0; i < 3; i++) window[3 * j + i] = image[(y + j - 1) * width + x + i - 1];
    for (int i = 0; i < 5; i++) {
        for (int j = i + 1; j < 9; j++) {
            float low = fminf(window[i], window[j]), high = fmaxf(window[i], window[j]);
            window[i] = low, window[j] = high;
        }
    }
    out[y * width + x] = window[4];
}

extern "C" __global__ void resize(const float* __restrict__ image, int width, int height, float step, int out_width,
                                  float* __restrict__ out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float u = (i % out_width) * step, v = (i / out_width) * step;
    int left = (int)u, top = (int)v, right = min(left + 1, width - 1), bottom = min(top + 1, height - 1);
    auto mix = [](float a, float b, float share) { return a + share * (b - a); };
    auto along = [&](int y) { return mix(image[y * width + left], image[y * width + right], u - left); };
    out[i] = mix(along(top), along(bottom), v - top);
}

extern "C" __global__ void __launch_bounds__(256)
convolve_rows(const float* __restrict__ image, Table taps, int width, float* __restrict__ out) {
    constexpr int RADIUS = 8;
    __shared__ float staged[256 + 2 * RADIUS];
    int t = threadIdx.x, left = blockIdx.x * 256, y = blockIdx.y;
    const float* row = image + y * width;
    for (int k = t; k < 256 + 2 * RADIUS; k += 256) {
        int x = left + k - RADIUS;
        staged[k] = x >= 0 && x < width ? row[x] : 0.0f;
    }
    __syncthreads();
    if (left + t >= width) return;
    float sum = 0.0f;
    for (int k = 0; k <= 2 * RADIUS; k++) sum += taps.at[k] * staged[t + k];
    out[y * width + left + t] = sum;
}

struct Taps {
    float at[17];
};

extern "C" __global__ void __launch_bounds__(128)
    convolve_columns(const float* __restrict__ image, int width, int height, Taps taps, float* __restrict__ out) {
    __shared__ float staged[16][81];
    int tx = threadIdx.x, ty = threadIdx.y, x = 16 * blockIdx.x + tx, top = 64 * int(blockIdx.y) - 8 + ty;
    for (int i = 0; i < 10; i++) {
        int y = top + 8 * i;
        staged[tx][ty + 8 * i] = y >= 0 && y < height ? image[y * width + x] : 0.0f;
    }
    __syncthreads();
    for (int i = 1; i < 9; i++) {
        float sum = 0;
        for (int j = -8; j <= 8; j++) sum += taps.at[8 - j] * staged[tx][ty + 8 * i + j];
        out[(top + 8 * i) * width + x] = sum;
    }
}

extern "C" __global__ void erode(const unsigned char* __restrict__ image, int width, int height,
                                 const unsigned char* __restrict__ mask, int radius, unsigned char* __restrict__ out) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    int darkest = 255;
    for (int dy = -radius; dy <= radius; dy++)
        for (int dx = -radius; dx <= radius; dx++) {
            int nx = x + dx, ny = y + dy;
            if (nx < 0 || nx >= width || ny < 0 || ny >= height) continue;
            if (mask[(dy + radius) * (2 * radius + 1) + dx + radius]) darkest = min(darkest, image[ny * width + nx]);
        }
    out[y * width + x] = darkest;
}

extern "C" __global__ void stereo_match(const unsigned char* __restrict__ left, const unsigned char* __restrict__ right,
                                        int pitch, int shifts, unsigned char* __restrict__ out, int width, int height) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    const unsigned char *a = left + y * pitch + x, *b = right + y * pitch + x;
    int best = 0, least = 0x7fffffff;
    for (int shift = 0; shift < shifts; shift++) {
        int sum = 0;
        for (int j = 0; j < 5; j++)
            for (int i = 0; i < 5; i++) sum += abs(a[j * pitch + i] - b[j * pitch + i + shift]);
        if (sum < least) least = sum, best = shift;
    }
    out[y * width + x] = best;
}

struct Sphere {
    float3 centre;
    float radius;
    float3 colour;
};

extern "C" __global__ void trace_spheres(const Sphere* __restrict__ spheres, int count, float3* __restrict__ image,
                                         int width, int height) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    float nearest = INFINITY;
    float3 colour = {0.0f, 0.0f, 0.0f};
    for (int k = 0; k < count; k++) {
        const Sphere& s = spheres[k];
        float dx = x - s.centre.x, dy = y - s.centre.y, inside = s.radius * s.radius - dx * dx - dy * dy;
        if (inside <= 0.0f) continue;
        float dz = sqrtf(inside), shade = dz / s.radius, depth = s.centre.z - dz;
        if (depth < nearest) {
            nearest = depth;
            colour = {s.colour.x * shade, s.colour.y * shade, s.colour.z * shade};
        }
    }
    image[y * width + x] = colour;
}

extern "C" __global__ void recursive_blur(const unsigned char* __restrict__ image, int width, int height, float decay,
                                          float* __restrict__ out) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    if (x >= width) return;
    float level = image[x];
    for (int y = 0; y < height; y++) {
        level += decay * (image[y * width + x] - level);
        out[y * width + x] = level;
    }
    for (int y = height - 1; y >= 0; y--) {
        int at = y * width + x;
        level += decay * (image[at] - level);
        out[at] = 0.5f * (out[at] + level);
    }
}

template <class T>
__device__ T clamped(const T* image, int width, int height, int x, int y) {
    return image[min(max(y, 0), height - 1) * width + min(max(x, 0), width - 1)];
}

extern "C" __global__ void non_local_means(const float* __restrict__ image, int radius, float strength,
                                           float* __restrict__ out, int width, int height) {
    int px = blockIdx.x * blockDim.x + threadIdx.x, py = blockIdx.y * blockDim.y + threadIdx.y;
    if (px >= width || py >= height) return;
    auto at = [&](int x, int y) { return clamped(image, width, height, px + x, py + y); };
    float sum = 0.0f, weights = 0.0f;
    for (int dy = -radius; dy <= radius; dy++)
        for (int dx = -radius; dx <= radius; dx++) {
            float distance = 0.0f;
            for (int y = -1; y <= 1; y++)
                for (int x = -1; x <= 1; x++) {
                    float d = at(x, y) - at(dx + x, dy + y);
                    distance += d * d;
                }
            float weight = expf(-strength * distance);
            sum += weight * at(dx, dy);
            weights += weight;
        }
    out[py * width + px] = sum / weights;
}

extern "C" __global__ void bc4_encode(const unsigned char* __restrict__ image, unsigned long long* __restrict__ blocks,
                                      int width, int height) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    unsigned pixels[16], high = 0, low = 255;
    for (int k = 0; k < 16; k++) {
        pixels[k] = image[(4 * y + k / 4) * 4 * width + 4 * x + k % 4];
        high = max(high, pixels[k]), low = min(low, pixels[k]);
    }
    unsigned range = max(high - low, 1u);
    unsigned long long bits = high | low << 8;
    for (int k = 0; k < 16; k++) {
        unsigned step = (7 * (high - pixels[k]) + range / 2) / range;
        unsigned long long code = step == 0 ? 0 : step == 7 ? 1 : step + 1;
        bits |= code << (16 + 3 * k);
    }
    blocks[y * width + x] = bits;
}
