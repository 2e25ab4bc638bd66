// The CUDA C++ twins of the kernels in twins/src/transforms.rs, which says what each computes.

extern "C" __global__ void walsh_runs(float* __restrict__ data, int log2) {
    extern __shared__ float staged[];
    int n = 1 << log2, base = blockIdx.x << log2, t = threadIdx.x;
    for (int i = t; i < n; i += blockDim.x) staged[i] = data[base + i];
    for (int stride = n / 2; stride > 0; stride >>= 1) {
        __syncthreads();
        for (int pair = t; pair < n / 2; pair += blockDim.x) {
            int low = pair & (stride - 1), i = ((pair - low) << 1) + low;
            float a = staged[i], b = staged[i + stride];
            staged[i] = a + b;
            staged[i + stride] = a - b;
        }
    }
    __syncthreads();
    for (int i = t; i < n; i += blockDim.x) data[base + i] = staged[i];
}

extern "C" __global__ void fft_pass(const float2* __restrict__ input, int half, int span, float2* __restrict__ out) {
    int j = blockIdx.x * blockDim.x + threadIdx.x;
    if (j >= half) return;
    int k = j % span, to = (j - k) * 2 + k;
    float re, im;
    sincosf(-3.14159265f * k / span, &im, &re);
    float2 a = input[j], c = input[j + half], b = {c.x * re - c.y * im, c.x * im + c.y * re};
    out[to] = {a.x + b.x, a.y + b.y};
    out[to + span] = {a.x - b.x, a.y - b.y};
}

extern "C" __global__ void haar_level(const float* __restrict__ signal, float* __restrict__ averages,
                                      float* __restrict__ details, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float even = signal[2 * i], odd = signal[2 * i + 1];
    averages[i] = (even + odd) * 0.70710678f;
    details[i] = (even - odd) * 0.70710678f;
}

extern "C" __global__ void backproject(const float* __restrict__ sinogram, int bins, const float2* __restrict__ directions,
                                       int views, float centre, float* __restrict__ image, int side) {
    int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    if (column >= side || row >= side) return;
    float x = column - centre, y = row - centre, sum = 0.0f;
    for (int k = 0; k < views; k++) {
        const float* view = sinogram + k * bins;
        float2 direction = directions[k];
        float place = x * direction.x + y * direction.y + 0.5f * bins;
        int bin = place;
        sum += view[bin] + (place - bin) * (view[bin + 1] - view[bin]);
    }
    image[row * side + column] = sum;
}
