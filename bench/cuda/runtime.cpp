// As much of the CUDA runtime as CUB's host code calls, over a device that the caller supplies.
// CUB then picks its own kernels, shapes and temporary storage, as it does on a GPU.
#include <driver_types.h>
#include <vector_types.h>

#include <map>

struct Device {
    void* context;
    int (*launch)(void* context, const char* kernel, const dim3* grid, const dim3* block,
                  size_t shared_bytes, void** arguments);
    int (*fill)(void* context, void* to, int byte, size_t bytes);
    int (*copy)(void* context, void* to, const void* from, size_t bytes);
    int multiprocessors;
};

static thread_local Device device;
static thread_local struct { dim3 grid, block; size_t shared_bytes; } configuration;

// Kernels register themselves before any initialiser of this file is sure to have run.
static std::map<const void*, const char*>& names() {
    static std::map<const void*, const char*> names;
    return names;
}

extern "C" {

void use_device(const Device* chosen) { device = *chosen; }

void** __cudaRegisterFatBinary(void*) {
    static void* handle;
    return &handle;
}
void __cudaRegisterFatBinaryEnd(void**) {}
void __cudaUnregisterFatBinary(void**) {}
void __cudaRegisterVar(void**, ...) {}
void __cudaRegisterFunction(void**, const char* stub, char*, const char* name, ...) {
    names()[stub] = name;
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes, void*) {
    configuration = {grid, block, shared_bytes};
    return 0;
}
int __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared_bytes, void** stream) {
    *grid = configuration.grid, *block = configuration.block;
    *shared_bytes = configuration.shared_bytes, *stream = nullptr;
    return cudaSuccess;
}
int __cudaGetKernel(const char** kernel, const void* stub) {
    *kernel = names().at(stub);
    return cudaSuccess;
}
int __cudaLaunchKernel(const char* kernel, dim3 grid, dim3 block, void** arguments,
                       size_t shared_bytes, void*) {
    return device.launch(device.context, kernel, &grid, &block, shared_bytes, arguments);
}

int cudaMemsetAsync(void* to, int byte, size_t bytes, void*) {
    return device.fill(device.context, to, byte, bytes);
}
int cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind, void*) {
    if (kind != cudaMemcpyDeviceToDevice && kind != cudaMemcpyDefault) return cudaErrorNotSupported;
    return device.copy(device.context, to, from, bytes);
}

int cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int) {
    switch (attribute) {
    case cudaDevAttrMultiProcessorCount: *value = device.multiprocessors; return cudaSuccess;
    case cudaDevAttrMaxGridDimX: *value = 0x7fffffff; return cudaSuccess;
    default: return cudaErrorNotSupported;
    }
}
int cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void*) {
    *attributes = {};
    attributes->ptxVersion = attributes->binaryVersion = 90;
    return cudaSuccess;
}
// It only sizes a grid, so any count that is not 0 will do.
int cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, ...) {
    *blocks = 2;
    return cudaSuccess;
}
int cudaGetDeviceCount(int* count) { return *count = 1, cudaSuccess; }
int cudaGetDevice(int* index) { return *index = 0, cudaSuccess; }
int cudaSetDevice(int) { return cudaSuccess; }
// The caller's `launch` keeps its own errors.
int cudaGetLastError() { return cudaSuccess; }
int cudaPeekAtLastError() { return cudaSuccess; }
}
