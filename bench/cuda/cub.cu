// The algorithms of CUB that the tests run on the simulator.
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>

#include "algorithm.cuh"

#define UNARY(name, T, call) ALGORITHM(name, T, void, T, void, call, a, out, n)
#define KEYS(name, T, call) ALGORITHM(name, T, void, T, void, DeviceRadixSort::call, a, out, n, 0, 8 * sizeof(T))
#define PAIRS(name, K, V) \
    ALGORITHM(name, K, V, K, V, DeviceRadixSort::SortPairs, a, out, b, extra, n, 0, 8 * sizeof(K))

struct NonZero {
    __device__ bool operator()(uint32_t x) const { return x != 0; }
};

UNARY(sum_u32, uint32_t, DeviceReduce::Sum)
UNARY(sum_f32, float, DeviceReduce::Sum)
UNARY(sum_f64, double, DeviceReduce::Sum)
UNARY(max_f64, double, DeviceReduce::Max)
UNARY(inclusive_sum_u32, uint32_t, DeviceScan::InclusiveSum)
UNARY(inclusive_sum_f32, float, DeviceScan::InclusiveSum)
UNARY(exclusive_sum_u64, uint64_t, DeviceScan::ExclusiveSum)
UNARY(inclusive_sum_f64, double, DeviceScan::InclusiveSum)
ALGORITHM(select_flagged_u32, uint32_t, uint8_t, uint32_t, uint32_t, DeviceSelect::Flagged, a, b, out, extra, n)
ALGORITHM(select_non_zero_u32, uint32_t, void, uint32_t, uint32_t, DeviceSelect::If, a, out, extra, n, NonZero())
KEYS(sort_u32, uint32_t, SortKeys)
KEYS(sort_f32, float, SortKeys)
KEYS(sort_u64, uint64_t, SortKeys)
KEYS(sort_descending_f64, double, SortKeysDescending)
PAIRS(sort_pairs_u32_u32, uint32_t, uint32_t)
PAIRS(sort_pairs_u32_u64, uint32_t, uint64_t)
PAIRS(sort_pairs_u64_u32, uint64_t, uint32_t)
PAIRS(sort_pairs_u64_u64, uint64_t, uint64_t)
