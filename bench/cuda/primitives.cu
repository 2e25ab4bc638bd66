// CUB's side of `versus-libraries`.
#include <cub/device/device_histogram.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <cub/device/device_select.cuh>

#include "algorithm.cuh"

ALGORITHM(sum_u32, uint32_t, void, uint32_t, uint32_t, DeviceReduce::Sum, a, out, n)
ALGORITHM(sum_f32, float, void, float, uint32_t, DeviceReduce::Sum, a, out, n)
ALGORITHM(scan_u32, uint32_t, void, uint32_t, uint32_t, DeviceScan::InclusiveSum, a, out, n)
ALGORITHM(select_u32, uint32_t, uint8_t, uint32_t, uint32_t, DeviceSelect::Flagged, a, b, out, extra, n)
ALGORITHM(histogram_u8, uint8_t, void, uint32_t, uint32_t, DeviceHistogram::HistogramEven, a, out, 257, 0, 256, n)
ALGORITHM(segments_u32, uint32_t, int, uint32_t, uint32_t, DeviceSegmentedReduce::Sum, a, out, n, b, b + 1)
ALGORITHM(sort_u32, uint32_t, void, uint32_t, uint32_t, DeviceRadixSort::SortKeys, a, out, n, 0, 32)
ALGORITHM(sort_u64, uint64_t, void, uint64_t, uint32_t, DeviceRadixSort::SortKeys, a, out, n, 0, 64)
ALGORITHM(sort_pairs_u32, uint32_t, uint32_t, uint32_t, uint32_t, DeviceRadixSort::SortPairs, a, out, b, extra, n, 0, 32)

// The runtime is linked statically, so its own symbols are hidden.
extern "C" const char* error_name(int code) { return cudaGetErrorName(cudaError_t(code)); }
