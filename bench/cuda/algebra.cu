// The CUDA C++ twins of the kernels in twins/src/algebra.rs, which says what each computes.
#include "reduce.cuh"

extern "C" __global__ void daxpby(double a, const double* __restrict__ x, double b, double* __restrict__ y, int n) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) y[i] = a * x[i] + b * y[i];
}

extern "C" __global__ void __launch_bounds__(256)
ddot(const double* __restrict__ x, const double* __restrict__ y, double* __restrict__ total, int n) {
    double sum = 0.0;
    for (int i = blockIdx.x * 256 + threadIdx.x; i < n; i += gridDim.x * 256) sum += x[i] * y[i];
    sum = block_sum(sum);
    if (threadIdx.x == 0) atomicAdd(total, sum);
}

extern "C" __global__ void gesummv(float alpha, const float* __restrict__ a, float beta, const float* __restrict__ b,
                                   const float* __restrict__ x, float* __restrict__ y, int rows, int width) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= rows) return;
    float of_a = 0.0f, of_b = 0.0f;
    for (int j = 0; j < width; j++) {
        of_a += a[i * width + j] * x[j];
        of_b += b[i * width + j] * x[j];
    }
    y[i] = alpha * of_a + beta * of_b;
}

extern "C" __global__ void gemv_columns(const float* __restrict__ a, const float* __restrict__ x, int rows, int columns,
                                        float* __restrict__ y) {
    int j = blockIdx.x * blockDim.x + threadIdx.x;
    if (j >= columns) return;
    float sum = 0.0f;
    for (int i = 0; i < rows; i++) sum += a[i * columns + j] * x[i];
    y[j] = sum;
}

extern "C" __global__ void __launch_bounds__(256)
gemv_warps(const float* __restrict__ a, const float* __restrict__ x, float* __restrict__ y, int rows, int width) {
    int i = (blockIdx.x * 256 + threadIdx.x) / 32, lane = threadIdx.x % 32;
    if (i >= rows) return;
    const float* row = a + i * width;
    float sum = 0.0f;
    for (int j = lane; j < width; j += 32) sum += row[j] * x[j];
    sum = warp_sum(sum);
    if (lane == 0) y[i] = sum;
}

extern "C" __global__ void dsyrk(double alpha, const double* __restrict__ a, int depth, double beta,
                                 double* __restrict__ c, int n) {
    int j = blockIdx.x * blockDim.x + threadIdx.x, i = blockIdx.y * blockDim.y + threadIdx.y;
    if (i >= n || j > i) return;
    double dot = 0.0;
    for (int k = 0; k < depth; k++) dot += a[i * depth + k] * a[j * depth + k];
    c[i * n + j] = alpha * dot + beta * c[i * n + j];
}

extern "C" __global__ void __launch_bounds__(256)
matmul_tiled(const float* __restrict__ a, const float* __restrict__ b, int m, int n, int depth, float* __restrict__ c) {
    __shared__ float a_tile[16][16], b_tile[16][16];
    int tx = threadIdx.x, ty = threadIdx.y, row = blockIdx.y * 16 + ty, column = blockIdx.x * 16 + tx;
    float sum = 0.0f;
    for (int start = 0; start < depth; start += 16) {
        a_tile[ty][tx] = row < m && start + tx < depth ? a[row * depth + start + tx] : 0.0f;
        b_tile[ty][tx] = start + ty < depth && column < n ? b[(start + ty) * n + column] : 0.0f;
        __syncthreads();
        for (int k = 0; k < 16; k++) sum += a_tile[ty][k] * b_tile[k][tx];
        __syncthreads();
    }
    if (row < m && column < n) c[row * n + column] = sum;
}

extern "C" __global__ void lu_update(int n, int k, float* __restrict__ a) {
    int i = k + 1 + blockIdx.y * blockDim.y + threadIdx.y, j = k + 1 + blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n && j < n) a[i * n + j] -= a[i * n + k] * a[k * n + j];
}

extern "C" __global__ void mvt(const float* __restrict__ a, const float* __restrict__ y1, const float* __restrict__ y2,
                               float* __restrict__ x1, float* __restrict__ x2, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float across = 0, down = 0;
    for (int j = 0; j < n; j++) across += a[i * n + j] * y1[j];
    x1[i] += across;
    for (int j = 0; j < n; j++) down += a[j * n + i] * y2[j];
    x2[i] += down;
}

extern "C" __global__ void trmm(double alpha, const double* __restrict__ a, const double* __restrict__ b,
                                double* __restrict__ out, int m, int n) {
    int j = blockIdx.x * blockDim.x + threadIdx.x, i = blockIdx.y * blockDim.y + threadIdx.y;
    if (i >= m || j >= n) return;
    double sum = b[i * n + j];
    for (int k = i + 1; k < m; k++) sum += a[k * m + i] * b[k * n + j];
    out[i * n + j] = alpha * sum;
}

extern "C" __global__ void doitgen(const double* __restrict__ a, const double* __restrict__ matrix,
                                   double* __restrict__ out, int width, int height) {
    int p = blockIdx.x * blockDim.x + threadIdx.x, q = blockIdx.y * blockDim.y + threadIdx.y, r = blockIdx.z;
    if (p >= width || q >= height) return;
    double sum = 0.0;
    for (int s = 0; s < width; s++) sum += a[(r * height + q) * width + s] * matrix[s * width + p];
    out[(r * height + q) * width + p] = sum;
}

extern "C" __global__ void gram_schmidt(const double* __restrict__ unit, double* __restrict__ rows,
                                        double* __restrict__ components, int width, int height) {
    int i = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
    if (i >= height) return;
    double* row = rows + i * width;
    double along = 0.0;
    for (int k = lane; k < width; k += 32) along += row[k] * unit[k];
    along = warp_sum(along);
    for (int k = lane; k < width; k += 32) row[k] -= along * unit[k];
    if (lane == 0) components[i] = along;
}

extern "C" __global__ void cholesky_batch(const double* __restrict__ matrices, double* __restrict__ factors, int n) {
    int m = blockIdx.x * blockDim.x + threadIdx.x;
    if (m >= n) return;
    const double* a = matrices + 36 * m;
    double l[6][6] = {};
    for (int i = 0; i < 6; i++)
        for (int j = 0; j <= i; j++) {
            double sum = 0.0;
            for (int k = 0; k < j; k++) sum += l[i][k] * l[j][k];
            double rest = a[6 * i + j] - sum;
            l[i][j] = i == j ? sqrt(rest) : rest / l[j][j];
        }
    for (int i = 0; i < 6; i++)
        for (int j = 0; j < 6; j++) factors[36 * m + 6 * i + j] = l[i][j];
}

extern "C" __global__ void __launch_bounds__(256)
    cg_update(double alpha, const double* __restrict__ p, const double* __restrict__ ap, double* __restrict__ x,
              double* __restrict__ r, double* __restrict__ norm, int n) {
    double part = 0.0;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
        x[i] += alpha * p[i];
        r[i] -= alpha * ap[i];
        part += r[i] * r[i];
    }
    double total = block_sum(part);
    if (threadIdx.x == 0) atomicAdd(norm, total);
}
