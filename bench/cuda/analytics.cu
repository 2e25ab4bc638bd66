// The CUDA C++ twins of the kernels in twins/src/analytics.rs, which says what each computes.
#include "reduce.cuh"

extern "C" __global__ void net_amounts(const int* __restrict__ prices, const unsigned short* __restrict__ quantities,
                                       const unsigned char* __restrict__ discounts, long long* __restrict__ amounts,
                                       int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) amounts[i] = (long long)prices[i] * quantities[i] * (100 - discounts[i]) / 100;
}

struct Bond {
    double coupon, spread;
    int payments, frequency;
};

__device__ double rate_at(const double* __restrict__ curve, int points, double time) {
    int year = time;
    if (year + 2 > points) return curve[points - 1];
    return curve[year] + (time - year) * (curve[year + 1] - curve[year]);
}

extern "C" __global__ void bond_durations(const Bond* __restrict__ bonds, const double* __restrict__ curve, int points,
                                          double* __restrict__ prices, double* __restrict__ durations, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    Bond bond = bonds[i];
    double period = 1.0 / bond.frequency, value = 0.0, weighted = 0.0;
    for (int payment = 1; payment <= bond.payments; payment++) {
        double time = payment * period, principal = payment == bond.payments ? 1.0 : 0.0;
        double discount = exp(-(rate_at(curve, points, time) + bond.spread) * time);
        double present = (bond.coupon * period + principal) * discount;
        value += present;
        weighted += time * present;
    }
    prices[i] = value;
    durations[i] = weighted / value;
}

extern "C" __global__ void max_drawdown(const float* __restrict__ returns, int assets, int days,
                                        float* __restrict__ drawdowns) {
    int asset = blockIdx.x * blockDim.x + threadIdx.x;
    if (asset >= assets) return;
    float value = 1.0f, peak = 1.0f, worst = 0.0f;
    for (int day = 0; day < days; day++) {
        value *= 1.0f + returns[day * assets + asset];
        peak = fmaxf(peak, value);
        worst = fmaxf(worst, 1.0f - value / peak);
    }
    drawdowns[asset] = worst;
}

constexpr int WINDOW = 20;

extern "C" __global__ void __launch_bounds__(256)
    rolling_zscores(const float* __restrict__ series, float* __restrict__ scores, int n) {
    __shared__ float staged[256 + WINDOW - 1];
    int t = threadIdx.x, start = 256 * blockIdx.x;
    for (int k = t; k < 256 + WINDOW - 1; k += 256) staged[k] = start + k < n + WINDOW - 1 ? series[start + k] : 0.0f;
    __syncthreads();
    if (start + t >= n) return;
    float sum = 0.0f, squares = 0.0f;
    for (int k = 0; k < WINDOW; k++) sum += staged[t + k];
    float mean = sum / WINDOW;
    for (int k = 0; k < WINDOW; k++) squares += (staged[t + k] - mean) * (staged[t + k] - mean);
    scores[start + t] = (staged[t + WINDOW - 1] - mean) / sqrtf(squares / WINDOW);
}

extern "C" __global__ void edit_distances(const unsigned char* __restrict__ text, const int* __restrict__ starts,
                                          const unsigned char* __restrict__ query, int length,
                                          int* __restrict__ distances, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    int row[32];
    for (int j = 0; j < 32; j++) row[j] = j;
    for (int at = starts[i], end = starts[i + 1]; at < end; at++) {
        int letter = text[at], diagonal = row[0]++;
        for (int j = 0; j < length; j++) {
            int replaced = diagonal + (letter != query[j]);
            diagonal = row[j + 1];
            row[j + 1] = min(min(replaced, diagonal + 1), row[j] + 1);
        }
    }
    distances[i] = row[length];
}

__device__ bool parse(const unsigned char* __restrict__ field, int length, long long& number) {
    bool is_negative = length > 0 && field[0] == '-';
    int first = is_negative ? 1 : 0;
    if (first == length) return false;
    unsigned long long magnitude = 0;
    for (int k = first; k < length; k++) {
        unsigned digit = field[k] - '0';
        if (digit > 9) return false;
        magnitude = 10 * magnitude + digit;
    }
    number = is_negative ? -magnitude : magnitude;
    return true;
}

extern "C" __global__ void parse_integers(const unsigned char* __restrict__ text, const int* __restrict__ starts,
                                          long long* __restrict__ numbers, unsigned char* __restrict__ valid, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    long long number = 0;
    valid[i] = parse(text + starts[i], starts[i + 1] - starts[i], number);
    numbers[i] = number;
}

// For a positive divisor.
__device__ long long floor_mod(long long x, long long divisor) {
    long long rest = x % divisor;
    return rest < 0 ? rest + divisor : rest;
}

extern "C" __global__ void time_buckets(const long long* __restrict__ times, int n, long long width,
                                        long long* __restrict__ buckets, unsigned char* __restrict__ weekdays) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
        long long time = times[i], day = time / 86400 - (time % 86400 < 0);
        buckets[i] = time - floor_mod(time, width);
        weekdays[i] = floor_mod(day + 3, 7);
    }
}

extern "C" __global__ void __launch_bounds__(256)
    group_totals(const unsigned char* __restrict__ keys, const unsigned* __restrict__ amounts, int n,
                 unsigned* __restrict__ counts, unsigned long long* __restrict__ sums, unsigned* __restrict__ maxima) {
    __shared__ unsigned own_counts[64], own_sums[64], own_maxima[64];
    int t = threadIdx.x;
    if (t < 64) own_counts[t] = own_sums[t] = own_maxima[t] = 0;
    __syncthreads();
    for (int i = blockIdx.x * 256 + t; i < n; i += gridDim.x * 256) {
        int group = keys[i];
        unsigned amount = amounts[i];
        atomicAdd(&own_counts[group], 1);
        atomicAdd(&own_sums[group], amount);
        atomicMax(&own_maxima[group], amount);
    }
    __syncthreads();
    if (t < 64 && own_counts[t] > 0) {
        atomicAdd(&counts[t], own_counts[t]);
        atomicAdd(&sums[t], own_sums[t]);
        atomicMax(&maxima[t], own_maxima[t]);
    }
}

extern "C" __global__ void select_between(const int* __restrict__ table, int width, int rows, int low, int high,
                                          unsigned short* __restrict__ columns, int* __restrict__ counts) {
    int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
    if (row >= rows) return;
    int count = 0;
    for (int base = 0; base < width; base += 32) {
        int column = base + lane;
        bool is_kept = column < width && table[row * width + column] >= low && table[row * width + column] <= high;
        unsigned votes = __ballot_sync(~0u, is_kept);
        if (is_kept) columns[row * width + count + __popc(votes & ((1u << lane) - 1))] = column;
        count += __popc(votes);
    }
    if (lane == 0) counts[row] = count;
}

struct Term {
    unsigned id;
    float rarity;
};

// The index of `id`, or -1. The number of steps depends only on the size, as in Rust's `binary_search`.
__device__ int find(const unsigned* __restrict__ terms, int base, int size, unsigned id) {
    if (size == 0) return -1;
    while (size > 1) {
        int half = size / 2;
        if (terms[base + half] <= id) base += half;
        size -= half;
    }
    return terms[base] == id ? base : -1;
}

extern "C" __global__ void bm25_scores(const int* __restrict__ starts, const unsigned* __restrict__ terms,
                                       const unsigned char* __restrict__ counts, const float* __restrict__ lengths,
                                       const Term* __restrict__ query, int words, float* __restrict__ scores, int n) {
    int document = blockIdx.x * blockDim.x + threadIdx.x;
    if (document >= n) return;
    int start = starts[document], size = starts[document + 1] - start;
    float damping = 1.2f * (0.25f + 0.75f * lengths[document]), score = 0.0f;
    for (int k = 0; k < words; k++) {
        int at = find(terms, start, size, query[k].id);
        if (at < 0) continue;
        float count = counts[at];
        score += query[k].rarity * 2.2f * count / (count + damping);
    }
    scores[document] = score;
}

__device__ unsigned long long scramble(unsigned long long key) {
    unsigned long long hash = (key ^ (key >> 32)) * 0x9e3779b97f4a7c15ull;
    return (hash ^ (hash >> 29)) * 0xd6e8feb86659fd93ull;
}

extern "C" __global__ void hyperloglog(const unsigned long long* __restrict__ keys, int n, int precision,
                                       unsigned* __restrict__ sketch) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
        unsigned long long hash = scramble(keys[i]);
        int slot = hash >> (64 - precision);
        unsigned rank = min(__clzll(hash << precision), 64 - precision) + 1;
        atomicMax(&sketch[slot], rank);
    }
}

__device__ float divergence_term(float p, float mean) { return p > 0.0f ? p * log2f(p / mean) : 0.0f; }

extern "C" __global__ void __launch_bounds__(256)
    jensen_shannon(const float* __restrict__ a, const float* __restrict__ b, int bins, float* __restrict__ out) {
    int x = blockIdx.x, y = blockIdx.y;
    float own = 0.0f;
    for (int k = threadIdx.x; k < bins; k += 256) {
        float p = a[y * bins + k], q = b[x * bins + k], mean = 0.5f * (p + q);
        own += divergence_term(p, mean) + divergence_term(q, mean);
    }
    float total = block_sum(own);
    if (threadIdx.x == 0) out[y * gridDim.x + x] = 0.5f * total;
}
