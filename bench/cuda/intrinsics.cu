// Expressions of three 64-bit inputs, once for the device and once for the host. The host side is
// the CPU's own arithmetic, the C library, or the host code of NVIDIA's headers.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include <cfenv>
#include <cmath>
#include <cstdint>
#include <cstring>

typedef uint64_t u64;
typedef unsigned __int128 u128;
#define BOTH __host__ __device__ inline

template <class T> BOTH T as(u64 cell) {
    T value;
    memcpy((void*)&value, &cell, sizeof value);
    return value;
}
#define F(x) as<float>(x)
#define D(x) as<double>(x)
#define H(x) as<__half>(x)
#define B(x) as<__nv_bfloat16>(x)
#define I(x) as<int>(x)
#define U(x) as<unsigned>(x)
#define L(x) as<long long>(x)

template <class T> BOTH u64 raw(T value) {
    u64 cell = 0;
    memcpy(&cell, &value, sizeof value);
    return cell;
}
// All NaNs compare equal.
template <class T> BOTH u64 bits(T value) { return raw(value); }
BOTH u64 bits(float value) { return value != value ? ~0ull : raw(value); }
BOTH u64 bits(double value) { return value != value ? ~0ull : raw(value); }
BOTH u64 bits(__half value) { return __hisnan(value) ? ~0ull : raw(value); }
BOTH u64 bits(__nv_bfloat16 value) { return __hisnan(value) ? ~0ull : raw(value); }
BOTH u64 bits(__half2 value) { return bits(value.x) << 16 ^ bits(value.y); }
BOTH u64 bits(u128 value) { return u64(value) ^ u64(value >> 64) * 3; }

// The results may differ by `ulps`, when the host rounds as `mode` says.
#define CASE(name, ulps, mode, on_device, on_host)                              \
    extern "C" __global__ void name(const u64 (*in)[3], u64* out) {             \
        unsigned i = blockIdx.x * blockDim.x + threadIdx.x;                     \
        u64 a = in[i][0], b = in[i][1], c = in[i][2];                           \
        out[i] = bits(on_device);                                               \
    }                                                                           \
    extern "C" u64 name##_on_host(const volatile u64* in, volatile u64* out) {  \
        fesetround(mode);                                                       \
        u64 a = in[0], b = in[1], c = in[2];                                    \
        *out = bits(on_host);                                                   \
        fesetround(FE_TONEAREST);                                               \
        return ulps;                                                            \
    }
#define PAIR(name, on_device, on_host) CASE(name, 0, FE_TONEAREST, on_device, on_host)
#define SAME(name, expression) PAIR(name, expression, expression)

#define ROUNDED(intrinsic, arguments, on_host)                                        \
    CASE(test##intrinsic##_rn, 0, FE_TONEAREST, intrinsic##_rn arguments, on_host)    \
    CASE(test##intrinsic##_rz, 0, FE_TOWARDZERO, intrinsic##_rz arguments, on_host)   \
    CASE(test##intrinsic##_ru, 0, FE_UPWARD, intrinsic##_ru arguments, on_host)       \
    CASE(test##intrinsic##_rd, 0, FE_DOWNWARD, intrinsic##_rd arguments, on_host)

ROUNDED(__fadd, (F(a), F(b)), F(a) + F(b))
ROUNDED(__fsub, (F(a), F(b)), F(a) - F(b))
ROUNDED(__fmul, (F(a), F(b)), F(a) * F(b))
ROUNDED(__fdiv, (F(a), F(b)), F(a) / F(b))
ROUNDED(__fmaf, (F(a), F(b), F(c)), fmaf(F(a), F(b), F(c)))
ROUNDED(__frcp, (F(a)), 1 / F(a))
ROUNDED(__fsqrt, (F(a)), sqrtf(F(a)))
ROUNDED(__dadd, (D(a), D(b)), D(a) + D(b))
ROUNDED(__dsub, (D(a), D(b)), D(a) - D(b))
ROUNDED(__dmul, (D(a), D(b)), D(a) * D(b))
ROUNDED(__ddiv, (D(a), D(b)), D(a) / D(b))
ROUNDED(__fma, (D(a), D(b), D(c)), fma(D(a), D(b), D(c)))
ROUNDED(__drcp, (D(a)), 1 / D(a))
ROUNDED(__dsqrt, (D(a)), sqrt(D(a)))
ROUNDED(__double2float, (D(a)), float(D(a)))
ROUNDED(__int2float, (I(a)), float(I(a)))
ROUNDED(__ll2float, (L(a)), float(L(a)))
ROUNDED(__ull2float, (a), float((long double)a))
ROUNDED(__ll2double, (L(a)), double(L(a)))

template <class T> T clamped(long double whole, T low, T high, T for_nan) {
    return whole != whole ? for_nan : whole < low ? low : whole > high ? high : T(whole);
}
ROUNDED(__float2int, (F(a)), clamped<int>(nearbyintf(F(a)), INT32_MIN, INT32_MAX, 0))
ROUNDED(__float2uint, (F(a)), clamped<unsigned>(nearbyintf(F(a)), 0, UINT32_MAX, 0))
ROUNDED(__float2ll, (F(a)), clamped<int64_t>(nearbyintf(F(a)), INT64_MIN, INT64_MAX, INT64_MIN))
ROUNDED(__double2int, (D(a)), clamped<int>(nearbyint(D(a)), INT32_MIN, INT32_MAX, INT32_MIN))
ROUNDED(__double2ull, (D(a)), clamped<u64>(nearbyint(D(a)), 0, UINT64_MAX, 1ull << 63))

#define EACH_MODE(intrinsic, argument)                        \
    SAME(test##intrinsic##_rn, intrinsic##_rn(argument))      \
    SAME(test##intrinsic##_rz, intrinsic##_rz(argument))      \
    SAME(test##intrinsic##_ru, intrinsic##_ru(argument))      \
    SAME(test##intrinsic##_rd, intrinsic##_rd(argument))

EACH_MODE(__float2half, F(a))
EACH_MODE(__float2bfloat16, F(a))
EACH_MODE(__int2half, I(a))
EACH_MODE(__ll2half, L(a))
SAME(half_of_double, __double2half(D(a)))
SAME(bfloat_of_double, __double2bfloat16(D(a)))
SAME(half_to_float, __half2float(H(a)))
SAME(bfloat_to_float, __bfloat162float(B(a)))
SAME(half_to_int, __half2int_rz(H(a)))
SAME(half_to_short, __half2short_rz(H(a)))
SAME(half_pair, __floats2half2_rn(F(a), F(b)))
SAME(half_add, __hadd(H(a), H(b)))
SAME(half_mul, __hmul(H(a), H(b)))
SAME(half_add_sat, __hadd_sat(H(a), H(b)))
SAME(half_max, __hmax(H(a), H(b)))
SAME(half_min_nan, __hmin_nan(H(a), H(b)))
SAME(half_less, __hlt(H(a), H(b)) + 2 * __hgeu(H(a), H(c)) + 4 * __hne(H(b), H(c)))
SAME(half2_sub, __hsub2(as<__half2>(a), as<__half2>(b)))
SAME(half2_neg, __hneg2(as<__half2>(a)))
SAME(half2_less, __hlt2(as<__half2>(a), as<__half2>(b)))
SAME(half2_mask, __hle2_mask(as<__half2>(a), as<__half2>(b)))
SAME(bfloat_add, __hadd(B(a), B(b)))
SAME(bfloat_mul, __hmul(B(a), B(b)))
SAME(bfloat_min, __hmin(B(a), B(b)))
SAME(e4m3_of_floats, __nv_cvt_float2_to_fp8x2({F(a), F(b)}, __NV_SATFINITE, __NV_E4M3))
SAME(e5m2_of_floats, __nv_cvt_float2_to_fp8x2({F(a), F(b)}, __NV_SATFINITE, __NV_E5M2))
SAME(e4m3_of_halves, __nv_cvt_halfraw2_to_fp8x2(as<__half2>(a), __NV_SATFINITE, __NV_E4M3))
SAME(e4m3_to_halves, __half2(__nv_cvt_fp8x2_to_halfraw2(a, __NV_E4M3)))
SAME(e5m2_to_halves, __half2(__nv_cvt_fp8x2_to_halfraw2(a, __NV_E5M2)))

// Rounded to odd, so that rounding it again is the same as rounding once.
double fused(float a, float b, float c) {
    auto rounded = [=](int mode) {
        volatile double x = a, result;
        fesetround(mode), result = fma(x, double(b), double(c)), fesetround(FE_TONEAREST);
        return result;
    };
    double down = rounded(FE_DOWNWARD), up = rounded(FE_UPWARD);
    return raw(down) & 1 ? down : up;
}
PAIR(half_fma, __hfma(H(a), H(b), H(c)), __double2half(fused(H(a), H(b), H(c))))
PAIR(bfloat_fma, __hfma(B(a), B(b), B(c)), __double2bfloat16(fused(B(a), B(b), B(c))))

// The bounds are those of the CUDA Programming Guide, plus one for the host's own rounding.
#define MATH(function, single_ulps, double_ulps)                                                  \
    CASE(function##_f32, single_ulps + 1, FE_TONEAREST, function##f(F(a)), float(function##l(F(a)))) \
    CASE(function##_f64, double_ulps + 1, FE_TONEAREST, function(D(a)), double(function##l(D(a))))

MATH(exp, 2, 1) MATH(exp2, 2, 1) MATH(expm1, 1, 1) MATH(log, 1, 1) MATH(log2, 1, 1)
MATH(log1p, 1, 1) MATH(sin, 2, 2) MATH(cos, 2, 2) MATH(tan, 4, 2) MATH(asin, 2, 2)
MATH(atan, 2, 2) MATH(sinh, 3, 2) MATH(tanh, 2, 1) MATH(cbrt, 1, 1) MATH(erf, 2, 2)
CASE(pow_f32, 5, FE_TONEAREST, powf(F(a), F(b)), float(powl(F(a), F(b))))
CASE(pow_f64, 3, FE_TONEAREST, pow(D(a), D(b)), double(powl(D(a), D(b))))
CASE(atan2_f32, 4, FE_TONEAREST, atan2f(F(a), F(b)), float(atan2l(F(a), F(b))))
CASE(rsqrt_f32, 3, FE_TONEAREST, rsqrtf(F(a)), float(1 / sqrtl(F(a))))
CASE(rsqrt_f64, 2, FE_TONEAREST, rsqrt(D(a)), double(1 / sqrtl(D(a))))
SAME(fmod_f32, fmodf(F(a), F(b)))
SAME(fmod_f64, fmod(D(a), D(b)))
SAME(round_f32, roundf(F(a)))
SAME(round_f64, round(D(a)))
SAME(floor_f32, floorf(F(a)))
SAME(copysign_f64, copysign(D(a), D(b)))
PAIR(saturate_f32, __saturatef(F(a)), F(a) > 0 ? fminf(F(a), 1) : 0.0f)

#define WIDE(high, low) (u128(high) << 64 | low)
SAME(wide_add, WIDE(a, b) + WIDE(c, a))
SAME(wide_sub, WIDE(a, b) - WIDE(c, a))
SAME(wide_mul, WIDE(a, b) * WIDE(c, a))
SAME(wide_div, WIDE(a, b) / (WIDE(c % 4, c) | 1))
SAME(wide_shift, WIDE(a, b) >> c % 128)
SAME(divide_signed, L(a) / (L(b) | 2) * 1000 + I(a) % (I(c) & ~1 | 2))
PAIR(high_signed, __mul64hi(a, b), u64(__int128(L(a)) * L(b) >> 64))
PAIR(high_unsigned, __umulhi(a, b), unsigned(u64(U(a)) * U(b) >> 32))
PAIR(mul24_signed, __mul24(a, b), unsigned(I(a << 8) >> 8) * unsigned(I(b << 8) >> 8))
PAIR(sad_signed, __sad(a, b, c), unsigned(llabs((long long)I(a) - I(b)) + c))
PAIR(count_bits, __popcll(a) * 10000 + __clz(b) * 100 + __ffsll(c),
     __builtin_popcountll(a) * 10000 + (U(b) ? __builtin_clz(b) : 32) * 100 + __builtin_ffsll(c))
PAIR(funnel_left, __funnelshift_l(a, b, c), unsigned((b << 32 | U(a)) << c % 32 >> 32))
PAIR(funnel_right, __funnelshift_rc(a, b, c), unsigned((b << 32 | U(a)) >> (U(c) > 32 ? 32 : U(c))))

// Puts together what `function` makes of each part of two words.
template <class Part, class Function> unsigned by_part(u64 a, u64 b, Function function) {
    unsigned result = 0, width = 8 * sizeof(Part);
    for (unsigned shift = 0; shift < 32; shift += width)
        result |= (function(Part(a >> shift), Part(b >> shift)) & ((1u << width) - 1)) << shift;
    return result;
}
#define PARTS(intrinsic, Part, expression) \
    PAIR(test##intrinsic, intrinsic(a, b), by_part<Part>(a, b, [](int x, int y) { return expression; }))

PARTS(__vadd4, uint8_t, x + y)
PARTS(__vsub2, int16_t, x - y)
PARTS(__vaddss4, int8_t, clamped(x + y, -128, 127, 0))
PARTS(__vsubus2, uint16_t, x > y ? x - y : 0)
PARTS(__vabsdiffu4, uint8_t, abs(x - y))
PARTS(__vabsdiffs2, int16_t, abs(x - y))
PARTS(__vavgs4, int8_t, int(round((x + y) / 2.0)))
PARTS(__vmaxs2, int16_t, x > y ? x : y)
PARTS(__vminu4, uint8_t, x < y ? x : y)
PARTS(__vcmpgts4, int8_t, -(x > y))
PARTS(__vsetleu2, uint16_t, int(x <= y))

template <class Part, class Function> unsigned total(u64 a, u64 b, Function function) {
    unsigned sum = 0;
    by_part<Part>(a, b, [&](int x, int y) { return sum += function(x, y); });
    return sum;
}
PAIR(sad_bytes, __vsadu4(a, b), total<uint8_t>(a, b, [](int x, int y) { return abs(x - y); }))
PAIR(dot_bytes, __dp4a(I(a), I(b), I(c)), U(c) + total<int8_t>(a, b, [](int x, int y) { return x * y; }))
