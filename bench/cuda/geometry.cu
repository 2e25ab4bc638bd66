// The CUDA C++ twins of the kernels in twins/src/geometry.rs, which says what each computes.

extern "C" __global__ void classify_voxels(const unsigned char* __restrict__ field, unsigned level,
                                           const unsigned char* __restrict__ table, unsigned char* __restrict__ cubes,
                                           unsigned* __restrict__ counts, int width, int height, int depth) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y, z = blockIdx.z;
    if (x >= width || y >= height) return;
    int corners = 0;
    for (int k = 0; k < 8; k++) {
        int cx = min(x + (k & 1), width - 1), cy = min(y + (k >> 1 & 1), height - 1), cz = min(z + (k >> 2), depth - 1);
        corners |= (field[(cz * height + cy) * width + cx] < level) << k;
    }
    int voxel = (z * height + y) * width + x;
    cubes[voxel] = corners;
    counts[voxel] = table[corners];
}

struct BoxNode {
    float low[3], high[3];
    int children[2];
};

extern "C" __global__ void query_boxes(const BoxNode* __restrict__ nodes, const float* __restrict__ points, float reach,
                                       unsigned* __restrict__ counts, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float point[3] = {points[3 * i], points[3 * i + 1], points[3 * i + 2]};
    int stack[32], depth = 1, found = 0;
    stack[0] = 0;
    while (depth > 0) {
        const BoxNode& node = nodes[stack[--depth]];
        bool apart = false;
        for (int k = 0; k < 3 && !apart; k++) apart = point[k] + reach < node.low[k] || point[k] - reach > node.high[k];
        if (apart) continue;
        if (node.children[0] == 0) {
            found++;
        } else {
            stack[depth++] = node.children[0];
            stack[depth++] = node.children[1];
        }
    }
    counts[i] = found;
}
