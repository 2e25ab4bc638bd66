// The CUDA C++ twins of the kernels in twins/src/science.rs, which says what each computes.

struct Particle {
    float position[3], velocity[3];
};

extern "C" __global__ void advance(float3 gravity, float dt, Particle* __restrict__ particles, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    Particle particle = particles[i];
    const float pull[3] = {gravity.x, gravity.y, gravity.z};
    for (int k = 0; k < 3; k++) {
        particle.velocity[k] += pull[k] * dt;
        particle.position[k] += particle.velocity[k] * dt;
    }
    particles[i] = particle;
}

extern "C" __global__ void lennard_jones(const float4* __restrict__ atoms, const int* __restrict__ neighbours, int count,
                                         float cutoff2, float3* __restrict__ forces, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float4 me = atoms[i];
    float3 sum = make_float3(0.0f, 0.0f, 0.0f);
    for (int k = 0; k < count; k++) {
        float4 other = atoms[neighbours[k * n + i]];
        float dx = me.x - other.x, dy = me.y - other.y, dz = me.z - other.z, r2 = dx * dx + dy * dy + dz * dz;
        if (r2 < cutoff2) {
            float inverse2 = 1.0f / r2, inverse6 = inverse2 * inverse2 * inverse2;
            float push = inverse2 * inverse6 * (48.0f * inverse6 - 24.0f);
            sum.x += push * dx, sum.y += push * dy, sum.z += push * dz;
        }
    }
    forces[i] = sum;
}

struct Chip {
    int width, height;
    float conductance[3], ambient, step;
};

extern "C" __global__ void hotspot(Chip chip, const float* __restrict__ power, const float* __restrict__ heat,
                                   float* __restrict__ out) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= chip.width || y >= chip.height) return;
    auto at = [&](int x, int y) {
        return heat[min(max(y, 0), chip.height - 1) * chip.width + min(max(x, 0), chip.width - 1)];
    };
    int i = y * chip.width + x;
    float here = at(x, y);
    float flow = chip.conductance[0] * (at(x - 1, y) + at(x + 1, y) - 2.0f * here)
               + chip.conductance[1] * (at(x, y - 1) + at(x, y + 1) - 2.0f * here)
               + chip.conductance[2] * (chip.ambient - here);
    out[i] = here + chip.step * (power[i] + flow);
}

extern "C" __global__ void pathfinder(const int* __restrict__ wall, const int* __restrict__ above, int row,
                                      int* __restrict__ out, int width) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    if (x >= width) return;
    int best = above[x];
    if (x > 0) best = min(best, above[x - 1]);
    if (x + 1 < width) best = min(best, above[x + 1]);
    out[x] = best + wall[row * width + x];
}

extern "C" __global__ void kmeans_assign(const float* __restrict__ points, const float* __restrict__ centres,
                                         int features, int clusters, int* __restrict__ nearest, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    int best = 0;
    float least = INFINITY;
    for (int k = 0; k < clusters; k++) {
        float distance = 0.0f;
        for (int f = 0; f < features; f++) {
            float d = points[i * features + f] - centres[k * features + f];
            distance += d * d;
        }
        if (distance < least) best = k, least = distance;
    }
    nearest[i] = best;
}

extern "C" __global__ void horner(const double* __restrict__ coefficients, int count, const double* __restrict__ x,
                                  double* __restrict__ y, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    double at = x[i], sum = 0.0;
    for (int k = count - 1; k >= 0; k--) sum = sum * at + coefficients[k];
    y[i] = sum;
}

extern "C" __global__ void heat3d(const double* __restrict__ old, double* __restrict__ out, int nx, int ny, int nz) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    int z = blockIdx.z * blockDim.z + threadIdx.z;
    if (x < 1 || x >= nx - 1 || y < 1 || y >= ny - 1 || z < 1 || z >= nz - 1) return;
    int plane = nx * ny, at = z * plane + y * nx + x;
    double centre = old[at];
    out[at] = 0.125 * (old[at + plane] - 2.0 * centre + old[at - plane]) +
              0.125 * (old[at + nx] - 2.0 * centre + old[at - nx]) +
              0.125 * (old[at + 1] - 2.0 * centre + old[at - 1]) + centre;
}

struct Taps {
    float at[5];
};

extern "C" __global__ void acoustic_wave(const float* __restrict__ now, const float* __restrict__ speed2, Taps taps,
                                         float* __restrict__ field, int nx, int ny, int nz) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y,
        z = blockIdx.z * blockDim.z + threadIdx.z;
    if (x < 4 || x >= nx - 4 || y < 4 || y >= ny - 4 || z < 4 || z >= nz - 4) return;
    int plane = nx * ny, at = z * plane + y * nx + x;
    float laplacian = 3.0f * taps.at[0] * now[at];
    for (int r = 1; r <= 4; r++) {
        float across = now[at - r] + now[at + r], down = now[at - r * nx] + now[at + r * nx];
        float deep = now[at - r * plane] + now[at + r * plane];
        laplacian += taps.at[r] * (across + down + deep);
    }
    field[at] = 2.0f * now[at] - field[at] + speed2[at] * laplacian;
}

struct Charge {
    double position[3], charge;
};

extern "C" __global__ void __launch_bounds__(64)
    lava_md(const Charge* __restrict__ particles, const int* __restrict__ neighbours, int count, double alpha,
            double* __restrict__ forces) {
    __shared__ Charge staged[64];
    int t = threadIdx.x, i = blockIdx.x * 64 + t;
    Charge own = particles[i];
    double total[4] = {};
    for (int b = 0; b < count; b++) {
        staged[t] = particles[neighbours[blockIdx.x * count + b] * 64 + t];
        __syncthreads();
        for (int j = 0; j < 64; j++) {
            double d[3];
            for (int k = 0; k < 3; k++) d[k] = own.position[k] - staged[j].position[k];
            double potential = staged[j].charge * exp(-alpha * (d[0] * d[0] + d[1] * d[1] + d[2] * d[2]));
            for (int k = 0; k < 3; k++) total[k] += 2.0 * potential * d[k];
            total[3] += potential;
        }
        __syncthreads();
    }
    for (int k = 0; k < 4; k++) forces[4 * i + k] = total[k];
}

extern "C" __global__ void __launch_bounds__(32)
    needleman_wunsch(const int* __restrict__ similarity, int* __restrict__ table, int columns, int penalty) {
    __shared__ int score[33][33], gain[32][32];
    int t = threadIdx.x, bx = blockIdx.x, by = gridDim.x - 1 - bx, corner = 32 * by * columns + 32 * bx;
    for (int y = 0; y < 32; y++) gain[y][t] = similarity[corner + (y + 1) * columns + t + 1];
    if (t == 0) score[0][0] = table[corner];
    score[0][t + 1] = table[corner + t + 1];
    score[t + 1][0] = table[corner + (t + 1) * columns];
    __syncthreads();
    for (int wave = 0; wave < 63; wave++) {
        int y = wave - t;
        if (y >= 0 && y < 32)
            score[y + 1][t + 1] = max(score[y][t] + gain[y][t], max(score[y][t + 1], score[y + 1][t]) - penalty);
        __syncthreads();
    }
    for (int y = 1; y <= 32; y++) table[corner + y * columns + t + 1] = score[y][t + 1];
}

__device__ int wrap(int i, int extent) {
    i %= extent;
    return i < 0 ? i + extent : i;
}

extern "C" __global__ void advect_dye(const float* __restrict__ dye, const float2* __restrict__ velocity, float dt,
                                      float* __restrict__ out, int width, int height) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    float2 speed = velocity[y * width + x];
    float u = -dt * speed.x, v = -dt * speed.y, s = u - floorf(u), t = v - floorf(v);
    int dx = floorf(u), dy = floorf(v);
    auto at = [&](int i, int j) { return dye[wrap(y + dy + j, height) * width + wrap(x + dx + i, width)]; };
    out[y * width + x] = (1.0f - t) * ((1.0f - s) * at(0, 0) + s * at(1, 0)) + t * ((1.0f - s) * at(0, 1) + s * at(1, 1));
}

struct Measurement {
    double energy, sections[3];
};

extern "C" __global__ void cross_sections(const double* __restrict__ energies, const Measurement* __restrict__ tables,
                                          int points, const double* __restrict__ densities, int nuclides,
                                          double* __restrict__ out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    double energy = energies[i], totals[3] = {};
    for (int nuclide = 0; nuclide < nuclides; nuclide++) {
        const Measurement* table = tables + nuclide * points;
        int above = 0, end = points;
        while (above < end) {
            int middle = (above + end) >> 1;
            if (table[middle].energy < energy) above = middle + 1;
            else end = middle;
        }
        above = min(max(above, 1), points - 1);
        Measurement low = table[above - 1], high = table[above];
        double t = (energy - low.energy) / (high.energy - low.energy), density = densities[nuclide];
        for (int k = 0; k < 3; k++) totals[k] += density * (low.sections[k] + t * (high.sections[k] - low.sections[k]));
    }
    for (int k = 0; k < 3; k++) out[3 * i + k] = totals[k];
}
