// The CUDA C++ twins of the kernels in twins/src/statistics.rs, which says what each computes.
#include "reduce.cuh"

extern "C" __global__ void covariance(const double* __restrict__ data, const double* __restrict__ means, int m, int count,
                                      double* __restrict__ out) {
    int j = blockIdx.x * blockDim.x + threadIdx.x, i = blockIdx.y * blockDim.y + threadIdx.y;
    if (j >= m || i > j) return;
    double sum = 0.0;
    for (int k = 0; k < count; k++) sum += (data[k * m + i] - means[i]) * (data[k * m + j] - means[j]);
    double value = sum / (count - 1);
    out[i * m + j] = value;
    out[j * m + i] = value;
}

extern "C" __global__ void correlation(const float* __restrict__ data, int m, int rows, float* __restrict__ out) {
    int j = blockIdx.x * blockDim.x + threadIdx.x, i = blockIdx.y * blockDim.y + threadIdx.y;
    if (j >= m || i > j) return;
    float value = 1;
    if (i != j) {
        value = 0;
        for (int k = 0; k < rows; k++) value += data[k * m + i] * data[k * m + j];
    }
    out[i * m + j] = value;
    out[j * m + i] = value;
}

struct Place {
    float latitude, longitude;
};

extern "C" __global__ void place_distances(const Place* __restrict__ places, Place target, float* __restrict__ out,
                                           int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float north = places[i].latitude - target.latitude, east = places[i].longitude - target.longitude;
    out[i] = sqrtf(north * north + east * east);
}

struct Member {
    float weight, cost;
    int centre;
};

extern "C" __global__ void cluster_gain(const float* __restrict__ coordinates, int dimensions,
                                        const Member* __restrict__ members, int candidate, float* __restrict__ work,
                                        int width, unsigned char* __restrict__ switches, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float distance = 0;
    for (int d = 0; d < dimensions; d++) {
        float gap = coordinates[d * n + i] - coordinates[d * n + candidate];
        distance += gap * gap;
    }
    float change = distance * members[i].weight - members[i].cost;
    float* row = work + i * width;
    if (change < 0) {
        switches[i] = 1;
        row[width - 1] += change;
    } else {
        row[members[i].centre] -= change;
    }
}

extern "C" __global__ void resample(const double* __restrict__ cumulative, int count, const double* __restrict__ draws,
                                    const double* __restrict__ xs, const double* __restrict__ ys,
                                    double* __restrict__ new_xs, double* __restrict__ new_ys, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    int chosen = count - 1;
    for (int j = 0; j < count; j++) {
        if (cumulative[j] >= draws[i]) {
            chosen = j;
            break;
        }
    }
    new_xs[i] = xs[chosen];
    new_ys[i] = ys[chosen];
}

extern "C" __global__ void quasirandom(const unsigned* __restrict__ directions, unsigned seed, float* __restrict__ out,
                                       int n, int dimensions) {
    int dimension = blockIdx.y * blockDim.y + threadIdx.y;
    if (dimension >= dimensions) return;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
        unsigned bits = seed + i, result = 0;
        for (int k = 0; k < 31; k++, bits >>= 1)
            if (bits & 1) result ^= directions[31 * dimension + k];
        out[dimension * n + i] = (result + 1) * (1.0f / 2147483648.0f);
    }
}

extern "C" __global__ void travel_above(const float* __restrict__ prices, const int* __restrict__ starts, float floor,
                                        unsigned short* __restrict__ steps, float* __restrict__ travel, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    int count = 0;
    float sum = 0;
    for (int j = starts[i] + 1, end = starts[i + 1]; j < end && prices[j] > floor; j++) {
        count++;
        sum += fabsf(prices[j] - prices[j - 1]);
    }
    steps[i] = count;
    travel[i] = sum;
}

struct AsianCall {
    float spot, strike, drift, spread;
};

extern "C" __global__ void asian_calls(const AsianCall* __restrict__ options, const float* __restrict__ normals, int paths,
                                       int steps, float* __restrict__ values, int n) {
    int i = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
    if (i >= n) return;
    AsianCall option = options[i];
    float total = 0.0f;
    for (int path = lane; path < paths; path += 32) {
        float price = option.spot, sum = 0.0f;
        for (int step = 0; step < steps; step++) {
            price *= expf(option.drift + option.spread * normals[step * paths + path]);
            sum += price;
        }
        total += fmaxf(sum / steps - option.strike, 0.0f);
    }
    total = warp_sum(total);
    if (lane == 0) values[i] = total / paths;
}
