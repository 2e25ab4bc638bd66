// CUB's device-wide algorithms, each behind the same C signature.
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>

#define ALGORITHM(name, Type, call)                                                        \
    extern "C" int name(void* scratch, size_t* bytes, const Type* in, Type* out, int n) {  \
        return call(scratch, *bytes, in, out, n);                                          \
    }

ALGORITHM(sum_u32, uint32_t, cub::DeviceReduce::Sum)
ALGORITHM(max_f64, double, cub::DeviceReduce::Max)
ALGORITHM(inclusive_sum_u32, uint32_t, cub::DeviceScan::InclusiveSum)
ALGORITHM(exclusive_sum_u64, uint64_t, cub::DeviceScan::ExclusiveSum)
ALGORITHM(sort_u32, uint32_t, cub::DeviceRadixSort::SortKeys)
ALGORITHM(sort_descending_f64, double, cub::DeviceRadixSort::SortKeysDescending)
