// The CUDA C++ twins of the kernels in twins/src/engineering.rs, which says what each computes.
#include "reduce.cuh"

extern "C" __global__ void von_mises(const float* __restrict__ along, const float* __restrict__ across,
                                     const float* __restrict__ shear, float* __restrict__ stress, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float x = along[i], y = across[i], xy = shear[i];
    stress[i] = sqrtf(x * x - x * y + y * y + 3.0f * xy * xy);
}

extern "C" __global__ void calibrate(const unsigned short* __restrict__ raw, const unsigned short* __restrict__ dark,
                                     const float* __restrict__ gains, float* __restrict__ out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = max(raw[i] - dark[i], 0) * gains[i];
}

struct Bar {
    int from, to;
    double rest, stiffness;
};

extern "C" __global__ void truss_forces(const Bar* __restrict__ bars, int n, const double2* __restrict__ nodes,
                                        double* __restrict__ forces) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    Bar bar = bars[i];
    double2 from = nodes[bar.from], to = nodes[bar.to];
    double span[2] = {to.x - from.x, to.y - from.y};
    double length = sqrt(span[0] * span[0] + span[1] * span[1]);
    double tension = bar.stiffness * (length - bar.rest) / length;
    for (int axis = 0; axis < 2; axis++) {
        atomicAdd(&forces[2 * bar.from + axis], tension * span[axis]);
        atomicAdd(&forces[2 * bar.to + axis], -tension * span[axis]);
    }
}

struct Estimate {
    float position, velocity, pp, pv, vv;

    __device__ void predict(float dt, float drift) {
        position += dt * velocity;
        pp += dt * (2.0f * pv + dt * vv);
        pv += dt * vv;
        vv += drift;
    }

    __device__ void correct(float reading, float noise) {
        float error = reading - position, variance = pp + noise;
        float kp = pp / variance, kv = pv / variance;
        position += kp * error;
        velocity += kv * error;
        vv -= kv * pv;
        pv *= 1.0f - kp;
        pp *= 1.0f - kp;
    }
};

extern "C" __global__ void kalman_tracks(const float* __restrict__ readings, int tracks, int steps, float dt,
                                         float drift, float noise, float2* __restrict__ states) {
    int track = blockIdx.x * blockDim.x + threadIdx.x;
    if (track >= tracks) return;
    Estimate estimate = {0.0f, 0.0f, 10.0f, 0.0f, 10.0f};
    for (int step = 0; step < steps; step++) {
        estimate.predict(dt, drift);
        float reading = readings[step * tracks + track];
        if (!isnan(reading)) estimate.correct(reading, noise);
    }
    states[track] = make_float2(estimate.position, estimate.velocity);
}

__device__ double square(double x) { return x * x; }

extern "C" __global__ void weno_faces(const double* __restrict__ cells, double* __restrict__ faces, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    const double* u = cells + i;
    double candidates[3] = {2.0 * u[0] - 7.0 * u[1] + 11.0 * u[2], -u[1] + 5.0 * u[2] + 2.0 * u[3],
                            2.0 * u[2] + 5.0 * u[3] - u[4]};
    double slopes[3] = {u[0] - 4.0 * u[1] + 3.0 * u[2], u[1] - u[3], 3.0 * u[2] - 4.0 * u[3] + u[4]};
    double ideal[3] = {0.1, 0.6, 0.3}, blend = 0.0, total = 0.0;
    for (int k = 0; k < 3; k++) {
        double bend = u[k] - 2.0 * u[k + 1] + u[k + 2];
        double roughness = 13.0 / 12.0 * square(bend) + 0.25 * square(slopes[k]);
        double weight = ideal[k] / square(1e-6 + roughness);
        blend += weight * candidates[k];
        total += weight;
    }
    faces[i] = blend / (6.0 * total);
}

extern "C" __global__ void __launch_bounds__(256)
    gray_scott(const float2* __restrict__ old, float feed, float kill, float2* __restrict__ next, int width,
               int height) {
    __shared__ float2 staged[18][18];
    int x = threadIdx.x, y = threadIdx.y, x0 = 16 * blockIdx.x, y0 = 16 * blockIdx.y;
    for (int i = 16 * y + x; i < 18 * 18; i += 256) {
        int column = (x0 + i % 18 - 1 + width) % width, row = (y0 + i / 18 - 1 + height) % height;
        staged[i / 18][i % 18] = old[row * width + column];
    }
    __syncthreads();
    if (x0 + x >= width || y0 + y >= height) return;
    float2 own = staged[y + 1][x + 1], left = staged[y + 1][x], right = staged[y + 1][x + 2];
    float2 up = staged[y][x + 1], down = staged[y + 2][x + 1];
    float u = own.x, v = own.y, reaction = u * v * v;
    float du = 0.2f * (left.x + right.x + up.x + down.x - 4.0f * u) - reaction + feed * (1.0f - u);
    float dv = 0.1f * (left.y + right.y + up.y + down.y - 4.0f * v) + reaction - (feed + kill) * v;
    next[(y0 + y) * width + x0 + x] = make_float2(u + du, v + dv);
}

extern "C" __global__ void vorticity(const float* __restrict__ u, const float* __restrict__ v,
                                     const float* __restrict__ w, float scale, float* __restrict__ out, int width,
                                     int height, int depth) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    int z = blockIdx.z * blockDim.z + threadIdx.z;
    if (x >= width || y >= height || z >= depth) return;
    auto at = [=](int x, int y, int z) { return (z * height + y) * width + x; };
    int west = at(max(x - 1, 0), y, z), east = at(min(x + 1, width - 1), y, z);
    int south = at(x, max(y - 1, 0), z), north = at(x, min(y + 1, height - 1), z);
    int below = at(x, y, max(z - 1, 0)), above = at(x, y, min(z + 1, depth - 1));
    float a = (w[north] - w[south]) - (v[above] - v[below]);
    float b = (u[above] - u[below]) - (w[east] - w[west]);
    float c = (v[east] - v[west]) - (u[north] - u[south]);
    out[at(x, y, z)] = scale * sqrtf(a * a + b * b + c * c);
}

enum Joint { TURNING, SLIDING, FIXED };

struct Link {
    Joint joint;
    float angle, offset, length, twist_sin, twist_cos;

    __device__ float3 carry(float setting, float3 p) const {
        float turn = joint == TURNING ? angle + setting : angle, rise = joint == SLIDING ? offset + setting : offset;
        float x = p.x + length, y = twist_cos * p.y - twist_sin * p.z, z = twist_sin * p.y + twist_cos * p.z;
        float s, c;
        sincosf(turn, &s, &c);
        return make_float3(c * x - s * y, s * x + c * y, z + rise);
    }
};

extern "C" __global__ void arm_tips(const Link* __restrict__ links, int count, const float* __restrict__ poses,
                                    float3* __restrict__ tips, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float3 point = {0.0f, 0.0f, 0.0f};
    for (int k = count - 1; k >= 0; k--) point = links[k].carry(poses[i * count + k], point);
    tips[i] = point;
}

__device__ float3 operator-(float3 a, float3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }

__device__ float dot(float3 a, float3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

__device__ float3 cross(float3 a, float3 b) {
    return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

extern "C" __global__ void lidar_ranges(const float3* __restrict__ beams, const float3* __restrict__ triangles,
                                        int count, float far, float* __restrict__ ranges, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float3 origin = beams[2 * i], direction = beams[2 * i + 1];
    float nearest = far;
    for (int k = 0; k < count; k++) {
        float3 a = triangles[3 * k], ab = triangles[3 * k + 1] - a, ac = triangles[3 * k + 2] - a;
        float3 p = cross(direction, ac);
        float determinant = dot(ab, p);
        if (determinant < 1e-6f) continue;
        float3 s = origin - a;
        float u = dot(s, p);
        if (u < 0.0f || u > determinant) continue;
        float3 q = cross(s, ab);
        float v = dot(direction, q);
        if (v < 0.0f || u + v > determinant) continue;
        float distance = dot(ac, q) / determinant;
        if (distance > 0.0f) nearest = fminf(nearest, distance);
    }
    ranges[i] = nearest;
}

extern "C" __global__ void kepler_anomalies(const double* __restrict__ means, const double* __restrict__ eccentricities,
                                            double* __restrict__ anomalies, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    double mean = means[i], e = eccentricities[i], anomaly = mean;
    for (int k = 0; k < 20; k++) {
        double s, c;
        sincos(anomaly, &s, &c);
        double step = (anomaly - e * s - mean) / (1.0 - e * c);
        anomaly -= step;
        if (fabs(step) < 1e-9) break;
    }
    anomalies[i] = anomaly;
}

extern "C" __global__ void beamform(const short* __restrict__ echoes, int elements, int samples, float pitch,
                                    float spacing, float* __restrict__ image, int width, int height) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    float depth = y * spacing, sum = 0.0f;
    for (int element = 0; element < elements; element++) {
        float aside = x * spacing - element * pitch;
        float delay = depth + sqrtf(aside * aside + depth * depth);
        int sample = delay;
        if (sample + 1 < samples) {
            int at = element * samples + sample;
            float early = echoes[at], late = echoes[at + 1];
            sum += early + (delay - sample) * (late - early);
        }
    }
    image[y * width + x] = sum;
}

extern "C" __global__ void bus_power(const float2* __restrict__ admittances, const float* __restrict__ volts,
                                     const float* __restrict__ phases, float2* __restrict__ power, int n) {
    int bus = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
    if (bus >= n) return;
    float real = 0.0f, reactive = 0.0f;
    for (int other = lane; other < n; other += 32) {
        float2 y = admittances[bus * n + other];
        float s, c;
        sincosf(phases[bus] - phases[other], &s, &c);
        real += volts[other] * (y.x * c + y.y * s);
        reactive += volts[other] * (y.x * s - y.y * c);
    }
    real = warp_sum(real);
    reactive = warp_sum(reactive);
    if (lane == 0) power[bus] = make_float2(volts[bus] * real, volts[bus] * reactive);
}
