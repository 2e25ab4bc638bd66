// The CUDA C++ twins of the kernels in twins/src/idiomatic.rs, which says what each computes.
#include <cfloat>

#include "reduce.cuh"
#include "vectors.cuh"

extern "C" __global__ void cloth_forces(const Vec3* __restrict__ points, int width, int height, float stiffness,
                                        Vec3* __restrict__ forces) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    Vec3 here = points[y * width + x], force = {};
    for (int dy = -1; dy <= 1; dy++) {
        for (int dx = -1; dx <= 1; dx++) {
            int u = x + dx, v = y + dy;
            if ((dx == 0 && dy == 0) || u < 0 || u >= width || v < 0 || v >= height) continue;
            float rest = dx != 0 && dy != 0 ? 1.41421356f : 1.0f;
            Vec3 spring = points[v * width + u] - here;
            force = force + spring * (stiffness * (1.0f - rest / length(spring)));
        }
    }
    forces[y * width + x] = force;
}

template <class S, class F>
__device__ S runge_kutta(S state, float dt, F slope) {
    S k1 = slope(state);
    S k2 = slope(state + k1 * (0.5f * dt));
    S k3 = slope(state + k2 * (0.5f * dt));
    S k4 = slope(state + k3 * dt);
    return state + (k1 + (k2 + k3) * 2.0f + k4) * (dt / 6.0f);
}

extern "C" __global__ void lorenz_paths(const Vec3* __restrict__ starts, float rho, float dt, int steps,
                                        Vec3* __restrict__ ends, float* __restrict__ peaks, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    auto lorenz = [=](Vec3 p) {
        return Vec3{10.0f * (p.y - p.x), p.x * (rho - p.z) - p.y, p.x * p.y - 8.0f / 3.0f * p.z};
    };
    Vec3 point = starts[i];
    float highest = point.z;
    for (int step = 0; step < steps; step++) {
        point = runge_kutta(point, dt, lorenz);
        highest = fmaxf(highest, point.z);
    }
    ends[i] = point;
    peaks[i] = highest;
}

enum Swipe { SWIPE_LEFT, SWIPE_RIGHT, SWIPE_UP, SWIPE_DOWN };

__device__ int cell_of(int swipe, int line, int k) {
    switch (swipe) {
        case SWIPE_LEFT: return 4 * line + k;
        case SWIPE_RIGHT: return 4 * line + 3 - k;
        case SWIPE_UP: return 4 * k + line;
        default: return 4 * (3 - k) + line;
    }
}

extern "C" __global__ void slide_tiles(const unsigned char* __restrict__ moves, unsigned char* __restrict__ boards,
                                       unsigned* __restrict__ scores, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    int swipe = moves[i];
    if (swipe > SWIPE_DOWN) return;
    unsigned char* board = boards + 16 * i;
    unsigned points = 0;
    for (int line = 0; line < 4; line++) {
        unsigned char slid[4] = {};
        // `open` is the last tile placed, or 0 if that tile came from a join.
        int count = 0, open = 0;
        for (int k = 0; k < 4; k++) {
            int tile = board[cell_of(swipe, line, k)];
            if (tile == 0) continue;
            if (tile == open) {
                slid[count - 1] = tile + 1;
                points += 2u << tile;
                open = 0;
            } else {
                slid[count++] = open = tile;
            }
        }
        for (int k = 0; k < 4; k++) board[cell_of(swipe, line, k)] = slid[k];
    }
    scores[i] += points;
}

enum Hand { HIGH_CARD, PAIR, TWO_PAIRS, THREE_OF_A_KIND, STRAIGHT, FLUSH, FULL_HOUSE, FOUR_OF_A_KIND, STRAIGHT_FLUSH };

__device__ Hand classify(const unsigned char* __restrict__ cards) {
    bool is_flush = true, has_three = false;
    for (int k = 1; k < 5; k++) is_flush = is_flush && cards[k] % 4 == cards[0] % 4;
    // An insertion sort, which Rust's `sort_unstable` also uses for a short slice.
    unsigned char ranks[5];
    for (int k = 0; k < 5; k++) {
        int rank = cards[k] / 4, at = k;
        for (; at > 0 && ranks[at - 1] > rank; at--) ranks[at] = ranks[at - 1];
        ranks[at] = rank;
    }
    int repeats = 0;
    for (int k = 0; k < 4; k++) repeats += ranks[k] == ranks[k + 1];
    for (int k = 0; k < 3; k++) has_three = has_three || ranks[k] == ranks[k + 2];
    switch (repeats) {
        case 0:
            if (ranks[4] - ranks[0] == 4 || (ranks[3] == 3 && ranks[4] == 12))
                return is_flush ? STRAIGHT_FLUSH : STRAIGHT;
            return is_flush ? FLUSH : HIGH_CARD;
        case 1: return PAIR;
        case 2: return has_three ? THREE_OF_A_KIND : TWO_PAIRS;
        default: return ranks[1] == ranks[3] ? FOUR_OF_A_KIND : FULL_HOUSE;
    }
}

extern "C" __global__ void poker_hands(const unsigned char* __restrict__ hands, unsigned char* __restrict__ categories,
                                       int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) categories[i] = classify(hands + 5 * i);
}

struct Ray {
    Vec3 origin, direction;
};

struct Triangle {
    Vec3 a, b, c;
};

__device__ bool hit(const Ray& ray, const Triangle& triangle, float& distance) {
    Vec3 ab = triangle.b - triangle.a, ac = triangle.c - triangle.a, offset = ray.origin - triangle.a;
    Vec3 p = cross(ray.direction, ac);
    float determinant = dot(ab, p);
    if (determinant <= 1e-6f) return false;
    float u = dot(offset, p);
    if (u < 0.0f || u > determinant) return false;
    Vec3 q = cross(offset, ab);
    float v = dot(ray.direction, q);
    if (v < 0.0f || u + v > determinant) return false;
    distance = dot(ac, q) / determinant;
    return distance > 0.0f;
}

extern "C" __global__ void pick_triangles(const Ray* __restrict__ rays, const Triangle* __restrict__ triangles,
                                          int count, int* __restrict__ picks, float* __restrict__ distances, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    Ray ray = rays[i];
    int pick = -1;
    float nearest = FLT_MAX;
    for (int k = 0; k < count; k++) {
        float distance;
        if (hit(ray, triangles[k], distance) && distance < nearest) {
            pick = k;
            nearest = distance;
        }
    }
    picks[i] = pick;
    distances[i] = pick < 0 ? 0.0f : nearest;
}

enum Kind : unsigned { BALL, CUBOID, CAPSULE };

struct Solid {
    Kind kind;
    Vec3 place, extent;
    float radius;
};

__device__ float distance_to(const Solid& solid, Vec3 point) {
    Vec3 offset = point - solid.place;
    switch (solid.kind) {
        case BALL: return length(offset) - solid.radius;
        case CUBOID: {
            Vec3 beyond = Vec3{fabsf(offset.x), fabsf(offset.y), fabsf(offset.z)} - solid.extent;
            float inside = fminf(fmaxf(fmaxf(beyond.x, beyond.y), beyond.z), 0.0f);
            return length({fmaxf(beyond.x, 0.0f), fmaxf(beyond.y, 0.0f), fmaxf(beyond.z, 0.0f)}) + inside;
        }
        default: {
            float along = fminf(fmaxf(dot(offset, solid.extent) / dot(solid.extent, solid.extent), 0.0f), 1.0f);
            return length(offset - solid.extent * along) - solid.radius;
        }
    }
}

extern "C" __global__ void blend_solids(const Solid* __restrict__ solids, int count, float spacing, float blend,
                                        float* __restrict__ field, int width, int height, int depth) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    int z = blockIdx.z * blockDim.z + threadIdx.z;
    if (x >= width || y >= height || z >= depth) return;
    Vec3 point = Vec3{(float)x, (float)y, (float)z} * spacing;
    float nearest = FLT_MAX;
    for (int k = 0; k < count; k++) {
        if (solids[k].kind > CAPSULE) continue;
        float distance = distance_to(solids[k], point);
        float overlap = fmaxf(blend - fabsf(nearest - distance), 0.0f);
        nearest = fminf(nearest, distance) - overlap * overlap / (4.0f * blend);
    }
    field[(z * height + y) * width + x] = nearest;
}

struct Biquad {
    float b0, b1, b2, a1, a2;
};

extern "C" __global__ void equalise_clips(const Biquad* __restrict__ filters, const float* __restrict__ input,
                                          float* __restrict__ output, int samples, int clips) {
    int clip = blockIdx.x * blockDim.x + threadIdx.x;
    if (clip >= clips) return;
    float states[4][2] = {};
    for (int t = 0; t < samples; t++) {
        float x = input[clip * samples + t];
        for (int k = 0; k < 4; k++) {
            Biquad filter = filters[k];
            float y = filter.b0 * x + states[k][0];
            states[k][0] = filter.b1 * x - filter.a1 * y + states[k][1];
            states[k][1] = filter.b2 * x - filter.a2 * y;
            x = y;
        }
        output[clip * samples + t] = x;
    }
}

extern "C" __global__ void __launch_bounds__(256)
    spectral_shape(const float2* __restrict__ spectra, int bins, float2* __restrict__ features) {
    __shared__ Vec3 partial[8];
    int frame = blockIdx.x, t = threadIdx.x;
    // The sums of the power, of its moment and of its logarithm.
    Vec3 sums = {};
    for (int bin = t; bin < bins; bin += 256) {
        float2 value = spectra[frame * bins + bin];
        float power = value.x * value.x + value.y * value.y + 1e-10f;
        sums = sums + Vec3{power, bin * power, logf(power)};
    }
    sums = {warp_sum(sums.x), warp_sum(sums.y), warp_sum(sums.z)};
    if (t % 32 == 0) partial[t / 32] = sums;
    __syncthreads();
    if (t != 0) return;
    for (int warp = 1; warp < 8; warp++) sums = sums + partial[warp];
    features[frame] = make_float2(sums.y / (sums.x * bins), expf(sums.z / bins) * bins / sums.x);
}

constexpr int OFF_THE_MAP = -1, OBSTACLE = -2;

__device__ int route_cost(const unsigned char* __restrict__ map, int width, int height, const int2* __restrict__ route,
                          int count) {
    int total = 0;
    for (int leg = 0; leg + 1 < count; leg++) {
        int2 at = route[leg], end = route[leg + 1];
        int step_x = at.x < end.x ? 1 : -1, step_y = at.y < end.y ? 1 : -1;
        int span_x = abs(end.x - at.x), span_y = abs(end.y - at.y), error = span_x - span_y;
        while (at.x != end.x || at.y != end.y) {
            int doubled = 2 * error;
            if (doubled >= -span_y) {
                error -= span_y;
                at.x += step_x;
            }
            if (doubled <= span_x) {
                error += span_x;
                at.y += step_y;
            }
            if (at.x < 0 || at.x >= width || at.y < 0 || at.y >= height) return OFF_THE_MAP;
            int cost = map[at.y * width + at.x];
            if (cost == 255) return OBSTACLE;
            total += cost;
        }
    }
    return total;
}

extern "C" __global__ void route_costs(const unsigned char* __restrict__ map, int width, int height,
                                       const int2* __restrict__ waypoints, const int* __restrict__ starts,
                                       int* __restrict__ costs, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) costs[i] = route_cost(map, width, height, waypoints + starts[i], starts[i + 1] - starts[i]);
}

struct Quaternion {
    float real;
    Vec3 imaginary;
};

__device__ Quaternion operator*(Quaternion p, Quaternion q) {
    Vec3 a = p.imaginary, b = q.imaginary;
    return {p.real * q.real - dot(a, b), b * p.real + a * q.real + cross(a, b)};
}

extern "C" __global__ void integrate_gyros(const Vec3* __restrict__ rates, const Vec3* __restrict__ biases, float dt,
                                           int steps, Quaternion* __restrict__ attitudes, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    Quaternion q = attitudes[i];
    Vec3 bias = biases[i];
    for (int step = 0; step < steps; step++) {
        Vec3 turn = (rates[step * n + i] - bias) * dt;
        float angle = length(turn), sine, cosine;
        if (angle <= 1e-6f) continue;
        sincosf(0.5f * angle, &sine, &cosine);
        q = q * Quaternion{cosine, turn * (sine / angle)};
    }
    float norm = sqrtf(q.real * q.real + dot(q.imaginary, q.imaginary));
    attitudes[i] = {q.real / norm, {q.imaginary.x / norm, q.imaginary.y / norm, q.imaginary.z / norm}};
}

extern "C" __global__ void trim_reads(const unsigned char* __restrict__ qualities, const int* __restrict__ starts,
                                      int least, int2* __restrict__ ranges, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    const unsigned char* read = qualities + starts[i];
    int size = starts[i + 1] - starts[i], start = 0, end = size;
    while (start < size && read[start] < least) start++;
    for (int k = start; k + 4 <= size; k++) {
        if (read[k] + read[k + 1] + read[k + 2] + read[k + 3] < 4 * least) {
            end = k;
            break;
        }
    }
    while (end > start && read[end - 1] < least) end--;
    ranges[i] = end > start ? make_int2(start, end) : make_int2(0, 0);
}

__device__ int base_code(unsigned char base) {
    switch (base) {
        case 'A': return 0;
        case 'C': return 1;
        case 'G': return 2;
        case 'T': return 3;
        default: return -1;
    }
}

extern "C" __global__ void read_minimizers(const unsigned char* __restrict__ bases, const int* __restrict__ starts,
                                           uint2* __restrict__ minimizers, int n) {
    constexpr int K = 15;
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    int start = starts[i], size = starts[i + 1] - start, known = 0;
    unsigned forward = 0, reverse = 0;
    uint2 best = make_uint2(~0u, ~0u);
    for (int place = 0; place < size; place++) {
        int code = base_code(bases[start + place]);
        if (code < 0) {
            known = 0;
            continue;
        }
        forward = (forward << 2 | code) & ((1u << 2 * K) - 1);
        reverse = reverse >> 2 | (3 - code) << 2 * (K - 1);
        if (++known < K) continue;
        unsigned strand = min(forward, reverse), hash = (strand ^ strand >> 15) * 0x9e3779b1u >> 1;
        if (hash < best.x) best = make_uint2(hash, place);
    }
    minimizers[i] = best;
}

enum Status { SOUND, TRUNCATED, TOO_LONG, TOO_SHORT };

__device__ Status unpack(const unsigned char* __restrict__ packed, int size, unsigned char* __restrict__ row,
                         int width) {
    int from = 0, to = 0;
    while (from < size) {
        int header = packed[from++], count = (header & 0x7f) + 1;
        if (to + count > width) return TOO_LONG;
        if (header & 0x80) {
            if (from == size) return TRUNCATED;
            unsigned char value = packed[from++];
            for (int k = 0; k < count; k++) row[to + k] = value;
        } else {
            if (from + count > size) return TRUNCATED;
            for (int k = 0; k < count; k++) row[to + k] = packed[from + k];
            from += count;
        }
        to += count;
    }
    return to == width ? SOUND : TOO_SHORT;
}

extern "C" __global__ void unpack_runs(const unsigned char* __restrict__ packed, const int* __restrict__ starts,
                                       unsigned char* __restrict__ rows, int width,
                                       unsigned char* __restrict__ statuses, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) statuses[i] = unpack(packed + starts[i], starts[i + 1] - starts[i], rows + i * width, width);
}

__device__ int paeth(int left, int above, int corner) {
    int estimate = left + above - corner;
    int to_left = abs(estimate - left), to_above = abs(estimate - above), to_corner = abs(estimate - corner);
    if (to_left <= to_above && to_left <= to_corner) return left;
    return to_above <= to_corner ? above : corner;
}

extern "C" __global__ void choose_filters(const unsigned char* __restrict__ image, int width, int height,
                                          unsigned char* __restrict__ choices) {
    int y = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
    if (y >= height) return;
    int costs[5] = {};
    for (int x = lane; x < width; x += 32) {
        int at = y * width + x, pixel = image[at];
        int left = x > 0 ? image[at - 1] : 0, above = y > 0 ? image[at - width] : 0;
        int corner = x > 0 && y > 0 ? image[at - width - 1] : 0;
        int predictions[5] = {0, left, above, (left + above) / 2, paeth(left, above, corner)};
        for (int k = 0; k < 5; k++) costs[k] += abs((signed char)(pixel - predictions[k]));
    }
    for (int k = 0; k < 5; k++) costs[k] = warp_sum(costs[k]);
    if (lane != 0) return;
    int best = 0, least = costs[0];
    for (int k = 1; k < 5; k++) {
        if (costs[k] < least) {
            best = k;
            least = costs[k];
        }
    }
    choices[y] = best;
}

extern "C" __global__ void mixture_weights(const float* __restrict__ points, const float* __restrict__ means,
                                           const float* __restrict__ precisions, const float* __restrict__ biases,
                                           int features, float* __restrict__ weights, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float logs[8], densities[8], largest = -FLT_MAX, total = 0.0f;
    for (int k = 0; k < 8; k++) {
        float distance = 0.0f;
        for (int f = 0; f < features; f++) {
            float offset = points[f * n + i] - means[k * features + f];
            distance += offset * offset * precisions[k * features + f];
        }
        logs[k] = biases[k] - 0.5f * distance;
        largest = fmaxf(largest, logs[k]);
    }
    for (int k = 0; k < 8; k++) {
        densities[k] = expf(logs[k] - largest);
        total += densities[k];
    }
    for (int k = 0; k < 8; k++) weights[8 * i + k] = densities[k] / total;
}

extern "C" __global__ void sparsemax(const float* __restrict__ logits, int width, int rows, float* __restrict__ out) {
    int y = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
    if (y >= rows) return;
    const float* row = logits + y * width;
    float largest = -FLT_MAX;
    for (int x = lane; x < width; x += 32) largest = fmaxf(largest, row[x]);
    for (int distance = 16; distance > 0; distance /= 2)
        largest = fmaxf(largest, __shfl_xor_sync(~0u, largest, distance));
    float low = largest - 1.0f, high = largest;
    for (int step = 0; step < 20; step++) {
        float middle = 0.5f * (low + high), mass = 0.0f;
        for (int x = lane; x < width; x += 32) mass += fmaxf(row[x] - middle, 0.0f);
        if (warp_sum(mass) > 1.0f) {
            low = middle;
        } else {
            high = middle;
        }
    }
    float threshold = 0.5f * (low + high);
    for (int x = lane; x < width; x += 32) out[y * width + x] = fmaxf(row[x] - threshold, 0.0f);
}
