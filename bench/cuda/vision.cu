// The CUDA C++ twins of the kernels in twins/src/vision.rs, which says what each computes.

extern "C" __global__ void motion_mask(const unsigned char* __restrict__ frame,
                                       const unsigned char* __restrict__ background, unsigned char threshold,
                                       unsigned char* __restrict__ mask, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) mask[i] = abs(frame[i] - background[i]) > threshold ? 255 : 0;
}

extern "C" __global__ void integral_rows(const unsigned char* __restrict__ image, int width, int height,
                                         unsigned* __restrict__ sums) {
    int y = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
    if (y >= height) return;
    unsigned carry = 0;
    for (int start = 0; start < width; start += 32) {
        int x = start + lane;
        unsigned sum = x < width ? image[y * width + x] : 0;
        for (int distance = 1; distance < 32; distance *= 2) {
            unsigned before = __shfl_up_sync(~0u, sum, distance);
            if (lane >= distance) sum += before;
        }
        sum += carry;
        if (x < width) sums[y * width + x] = sum;
        carry = __shfl_sync(~0u, sum, 31);
    }
}

__device__ int clamp(int value, int low, int high) { return min(max(value, low), high); }

extern "C" __global__ void __launch_bounds__(256)
    harris_response(const unsigned char* __restrict__ image, float k, float* __restrict__ response, int width, int height) {
    __shared__ float2 gradients[18][18];
    int x = threadIdx.x, y = threadIdx.y, left = 16 * blockIdx.x, top = 16 * blockIdx.y;
    for (int i = 16 * y + x; i < 18 * 18; i += 256) {
        int cx = left + i % 18 - 1, cy = top + i / 18 - 1;
        auto at = [&](int dx, int dy) -> float {
            return image[clamp(cy + dy, 0, height - 1) * width + clamp(cx + dx, 0, width - 1)];
        };
        gradients[i / 18][i % 18] = make_float2(at(1, 0) - at(-1, 0), at(0, 1) - at(0, -1));
    }
    __syncthreads();
    if (left + x >= width || top + y >= height) return;
    float xx = 0.0f, xy = 0.0f, yy = 0.0f;
    for (int dy = 0; dy < 3; dy++)
        for (int dx = 0; dx < 3; dx++) {
            float2 g = gradients[y + dy][x + dx];
            xx += g.x * g.x;
            xy += g.x * g.y;
            yy += g.y * g.y;
        }
    response[(top + y) * width + left + x] = xx * yy - xy * xy - k * (xx + yy) * (xx + yy);
}

extern "C" __global__ void thin_edges(const short2* __restrict__ gradients, int low, int high,
                                      unsigned char* __restrict__ edges, int width, int height) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < 1 || y < 1 || x >= width - 1 || y >= height - 1) return;
    auto strength = [&](int i) {
        short2 g = gradients[i];
        return abs(g.x) + abs(g.y);
    };
    int at = y * width + x, gx = gradients[at].x, gy = gradients[at].y, step;
    if (12 * abs(gy) <= 5 * abs(gx)) step = 1;
    else if (12 * abs(gx) <= 5 * abs(gy)) step = width;
    else if ((gx > 0) == (gy > 0)) step = width + 1;
    else step = width - 1;
    int own = strength(at);
    edges[at] = own > low && own > strength(at - step) && own >= strength(at + step) ? 1 + (own > high) : 0;
}

extern "C" __global__ void hough_votes(const ushort2* __restrict__ points, int n, const float2* __restrict__ directions,
                                       int angles, float offset, unsigned* __restrict__ votes, int distances) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    ushort2 point = points[i];
    float x = point.x, y = point.y;
    for (int angle = 0; angle < angles; angle++) {
        float2 direction = directions[angle];
        int distance = roundf(x * direction.x + y * direction.y + offset);
        atomicAdd(&votes[angle * distances + distance], 1);
    }
}

extern "C" __global__ void __launch_bounds__(256)
    motion_search(const unsigned char* __restrict__ frame, int width, const unsigned char* __restrict__ reference,
                  int pitch, unsigned* __restrict__ best) {
    __shared__ unsigned char patch[8][8];
    int dx = threadIdx.x, dy = threadIdx.y, t = 16 * dy + dx, left = 8 * blockIdx.x, top = 8 * blockIdx.y;
    if (dx < 8 && dy < 8) patch[dy][dx] = frame[(top + dy) * width + left + dx];
    __syncthreads();
    const unsigned char* candidate = reference + (top + dy) * pitch + left + dx;
    unsigned sum = 0;
    for (int y = 0; y < 8; y++)
        for (int x = 0; x < 8; x++) sum += abs(patch[y][x] - candidate[y * pitch + x]);
    unsigned least = sum << 8 | t;
    for (int distance = 16; distance > 0; distance /= 2) least = min(least, __shfl_xor_sync(~0u, least, distance));
    if (t % 32 == 0) atomicMin(&best[blockIdx.y * gridDim.x + blockIdx.x], least);
}
