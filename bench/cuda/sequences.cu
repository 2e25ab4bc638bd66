// The CUDA C++ twins of the kernels in twins/src/sequences.rs, which says what each computes.

extern "C" __global__ void __launch_bounds__(256) merge_sort_runs(unsigned* __restrict__ keys) {
    __shared__ unsigned staged[256];
    int t = threadIdx.x, i = blockIdx.x * 256 + t;
    staged[t] = keys[i];
    __syncthreads();
    for (int size = 1; size < 256; size *= 2) {
        unsigned key = staged[t];
        bool is_right = t & size;
        int other = (t & ~(size - 1)) ^ size, low = 0, high = size;
        while (low < high) {
            int middle = (low + high) >> 1;
            unsigned probe = staged[other + middle];
            if (probe < key || (is_right && probe == key)) low = middle + 1;
            else high = middle;
        }
        __syncthreads();
        staged[(t & ~size) + low] = key;
        __syncthreads();
    }
    keys[i] = staged[t];
}

extern "C" __global__ void __launch_bounds__(256)
    radix_split(const unsigned* __restrict__ keys, int shift, unsigned* __restrict__ out) {
    __shared__ unsigned staged[256], counts[8];
    int t = threadIdx.x, i = blockIdx.x * 256 + t, lane = t % 32, warp = t / 32;
    unsigned key = keys[i];
    for (int bit = shift; bit < shift + 4; bit++) {
        bool is_one = key >> bit & 1;
        unsigned ones = __ballot_sync(~0u, is_one);
        if (lane == 0) counts[warp] = __popc(ones);
        __syncthreads();
        int before = __popc(ones & ((1u << lane) - 1)), total = 0;
        for (int other = 0; other < 8; other++) {
            total += counts[other];
            if (other < warp) before += counts[other];
        }
        staged[is_one ? 256 - total + before : t - before] = key;
        __syncthreads();
        key = staged[t];
    }
    out[i] = key;
}

extern "C" __global__ void merge_path(const unsigned* __restrict__ a, int a_length, const unsigned* __restrict__ b,
                                      int b_length, unsigned* __restrict__ merged) {
    int diagonal = 8 * (blockIdx.x * blockDim.x + threadIdx.x);
    if (diagonal >= a_length + b_length) return;
    int low = max(diagonal - b_length, 0), high = min(diagonal, a_length);
    while (low < high) {
        int middle = (low + high) >> 1;
        if (a[middle] <= b[diagonal - 1 - middle]) low = middle + 1;
        else high = middle;
    }
    int i = low, j = diagonal - low;
    for (int k = 0; k < 8; k++) merged[diagonal + k] = j == b_length || (i < a_length && a[i] <= b[j]) ? a[i++] : b[j++];
}

extern "C" __global__ void smith_waterman(const unsigned char* __restrict__ reads, const unsigned char* __restrict__ genome,
                                          const int* __restrict__ places, int span, int* __restrict__ scores, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    unsigned char read[32];
    for (int k = 0; k < 32; k++) read[k] = reads[32 * i + k];
    int row[32] = {}, best = 0, place = places[i];
    for (int j = 0; j < span; j++) {
        int base = genome[place + j], diagonal = 0, left = 0;
        for (int k = 0; k < 32; k++) {
            int paired = diagonal + (read[k] == base ? 2 : -1);
            diagonal = row[k];
            left = max(max(max(paired, diagonal - 2), left - 2), 0);
            row[k] = left;
            best = max(best, left);
        }
    }
    scores[i] = best;
}

extern "C" __global__ void unpack_column(const unsigned* __restrict__ packed, int bits,
                                         const long long* __restrict__ dictionary, long long* __restrict__ column, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    int word = i * bits >> 5, shift = i * bits & 31;
    unsigned code = packed[word] >> shift;
    if (shift + bits > 32) code |= packed[word + 1] << (32 - shift);
    column[i] = dictionary[code & ((1u << bits) - 1)];
}

enum Reading { START, BARE, QUOTED, CLOSED };

extern "C" __global__ void count_fields(const unsigned char* __restrict__ text, const int* __restrict__ starts,
                                        ushort2* __restrict__ counts, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    Reading state = START;
    int fields = 1, bytes = 0;
    for (int at = starts[i]; at < starts[i + 1]; at++) {
        unsigned char letter = text[at];
        if (state == START && letter == '"') state = QUOTED;
        else if (state == QUOTED && letter == '"') state = CLOSED;
        else if (state == QUOTED || (state == CLOSED && letter == '"')) bytes++, state = QUOTED;
        else if (letter == ',') fields++, state = START;
        else bytes++, state = BARE;
    }
    counts[i] = make_ushort2(fields, bytes);
}
