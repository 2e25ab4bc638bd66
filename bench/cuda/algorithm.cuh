// Puts one of CUB's device-wide algorithms behind a C signature that is the same for all. With no scratch
// memory, it only says how much it needs.
#define ALGORITHM(name, A, B, Out, Extra, call, ...)                                           \
    extern "C" int name(void* scratch, size_t* bytes, const A* a, const B* b, Out* out,        \
                        Extra* extra, int n, cudaStream_t stream) {                            \
        return cub::call(scratch, *bytes, __VA_ARGS__, stream);                                \
    }
