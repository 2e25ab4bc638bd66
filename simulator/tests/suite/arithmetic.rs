//! Single instructions, against values worked out from the manual and against the host.

use crate::rig::{self, module, shape};
use fastrand::Rng;

/// Runs `code` for each triple. It finds them in `A`, `B`, `C`, in the same cut to 32 bits as `a`,
/// `x`, `c`, and to 16 as `ha`, `hb`, `hc`. It leaves its result in `D`, `d`, `hd` or `p`.
fn evaluate(code: &str, inputs: &[[u64; 3]]) -> Vec<u64> {
    let body = format!(
        "{{ .reg .b64 A, B, C, D, at; .reg .b32 a, x, c, d; .reg .b16 ha, hb, hc, hd; .reg .pred p, q;
        mad.wide.u32 at, g, 24, data; ld.u64 A, [at]; ld.u64 B, [at+8]; ld.u64 C, [at+16];
        cvt.u32.u64 a, A; cvt.u32.u64 x, B; cvt.u32.u64 c, C; cvt.u16.u64 ha, A; cvt.u16.u64 hb, B; cvt.u16.u64 hc, C;
        mov.b64 D, 0; mov.b32 d, 0; mov.b16 hd, 0; mov.pred p, 0;
        {code};
        cvt.u64.u32 A, d; cvt.u64.u16 B, hd; selp.b64 C, 1, 0, p;
        or.b64 D, D, A; or.b64 D, D, B; or.b64 D, D, C; st.u64 [at], D; }}"
    );
    let words: Vec<u32> = inputs
        .as_flattened()
        .iter()
        .flat_map(|&value| [value as u32, (value >> 32) as u32])
        .collect();
    let (words, _) =
        rig::launch(&module("", &body), &shape(1, inputs.len() as u32), &words).unwrap();
    words
        .chunks(6)
        .map(|words| u64::from(words[1]) << 32 | u64::from(words[0]))
        .collect()
}

/// Each line is code, `;;`, up to three hexadecimal inputs, `->`, and the result.
fn check(table: &str) {
    let hex = |text: &str| u64::from_str_radix(text, 16).unwrap();
    let mut wrong = Vec::new();
    for line in table.trim().lines() {
        let (code, values) = line.split_once(";;").unwrap();
        let (inputs, expected) = values.split_once("->").unwrap();
        let mut inputs = inputs.split_whitespace().map(hex);
        let actual = evaluate(code, &[[(); 3].map(|()| inputs.next().unwrap_or(0))])[0];
        if actual != hex(expected.trim()) {
            wrong.push(format!("{line}, but got {actual:x}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn integers() {
    check(include_str!("cases/integers.txt"));
}

#[test]
fn floats() {
    check(include_str!("cases/floats.txt"));
}

#[test]
fn conversions() {
    check(include_str!("cases/conversions.txt"));
}

fn triples(seed: u64, mut value: impl FnMut(&mut Rng) -> u64) -> Vec<[u64; 3]> {
    let mut random = Rng::with_seed(seed);
    (0..1024)
        .map(|_| [(); 3].map(|()| value(&mut random)))
        .collect()
}

#[track_caller]
fn agree(code: &str, inputs: &[[u64; 3]], host: impl Fn([u64; 3]) -> u64) {
    for (&input, actual) in inputs.iter().zip(evaluate(code, inputs)) {
        assert_eq!(actual, host(input), "{code} of {input:x?}");
    }
}

#[test]
fn integer_operations_agree_with_wide_arithmetic() {
    let inputs = triples(1, |random| {
        (random.i64(..) >> random.u32(..64)) as u64
            ^ u64::from(random.bool()) << [15, 31, 63][random.usize(..3)]
    });
    for (bits, [d, a, b, c]) in [
        (16, ["hd", "ha", "hb", "hc"]),
        (32, ["d", "a", "x", "c"]),
        (64, ["D", "A", "B", "C"]),
    ] {
        for sign in ["s", "u"] {
            let value = |cell: u64| {
                if sign == "s" {
                    i128::from(cell) << (128 - bits) >> (128 - bits)
                } else {
                    i128::from(cell) % (1 << bits)
                }
            };
            let test = |opcode: &str, more: &str, host: fn(i128, i128, i128, u32) -> i128| {
                let code = format!("{opcode}.{sign}{bits} {d}, {a}, {b}{more}");
                let inputs: Vec<_> = inputs
                    .iter()
                    .copied()
                    .filter(|input| value(input[1]) != 0)
                    .collect();
                agree(&code, &inputs, |[a, b, c]| {
                    host(value(a), value(b), value(c), bits) as u64 & !0 >> (64 - bits)
                });
            };
            test("sub", "", |a, b, _, _| a - b);
            test("div", "", |a, b, _, _| a / b);
            test("rem", "", |a, b, _, _| a % b);
            test("min", "", |a, b, _, _| a.min(b));
            test("mul.hi", "", |a, b, _, bits| a.wrapping_mul(b) >> bits);
            test("mad.lo", &format!(", {c}"), |a, b, c, _| {
                a.wrapping_mul(b).wrapping_add(c)
            });
            test("mad.hi", &format!(", {c}"), |a, b, c, bits| {
                (a.wrapping_mul(b) >> bits) + c
            });
            test("sad", &format!(", {c}"), |a, b, c, _| (a - b).abs() + c);
            agree(
                &format!("setp.gt.{sign}{bits} p, {a}, {b}"),
                &inputs,
                |[a, b, _]| (value(a) > value(b)).into(),
            );
            let shift = format!("rem.u32 x, x, 70; shr.{sign}{bits} {d}, {a}, x");
            agree(&shift, &inputs, |[a, b, _]| {
                (value(a) >> (b as u32 % 70)) as u64 & !0 >> (64 - bits)
            });
            agree(
                &format!("cvt.s64.{sign}{bits} D, {a}"),
                &inputs,
                |[a, ..]| value(a) as u64,
            );
            agree(
                &format!("cvt.rn.f32.{sign}{bits} d, {a}"),
                &inputs,
                |[a, ..]| (value(a) as f32).to_bits().into(),
            );
        }
    }
    let wide = |high: u64, low: u64| u128::from(high) << 64 | u128::from(low);
    agree(
        "add.cc.u64 D, A, B; addc.u64 D, C, A",
        &inputs,
        |[a, b, c]| (wide(c, a).wrapping_add(wide(a, b)) >> 64) as u64,
    );
    agree(
        "sub.cc.u64 D, A, B; subc.u64 D, C, A",
        &inputs,
        |[a, b, c]| (wide(c, a).wrapping_sub(wide(a, b)) >> 64) as u64,
    );
    agree(
        "lop3.b32 d, a, x, c, (0xf0 & 0xcc) ^ ~0xaa & 0xff",
        &inputs,
        |[a, b, c]| (a & b ^ !c) & 0xffff_ffff,
    );
}

/// Down and up must be the two floats next to the exact value, and zero the smaller of them.
#[test]
fn directed_roundings_bracket_the_exact_value() {
    let single = |cell: u64| f64::from(f32::from_bits(cell as u32));
    // Exponents this close keep each sum and product exact in double precision.
    let inputs = triples(2, |random| {
        ((random.f32() + 1.0) * [-4.0, 0.25, 1.0, -1.0][random.usize(..4)])
            .to_bits()
            .into()
    });
    type Excess = fn(f64, [f64; 3]) -> f64;
    let cases: [(&str, &str, Excess); 5] = [
        ("add", "a, x", |result, [a, b, _]| result - (a + b)),
        ("mul", "a, x", |result, [a, b, _]| result - a * b),
        ("fma", "a, x, c", |result, [a, b, c]| result - (a * b + c)),
        ("div", "a, x", |result, [a, b, _]| (result * b - a) * b),
        ("abs.f32 a, a; sqrt", "a", |result, [a, ..]| {
            result * result - a.abs()
        }),
    ];
    for (opcode, operands, excess) in cases {
        let [down, up, zero] = ["rm", "rp", "rz"]
            .map(|mode| evaluate(&format!("{opcode}.{mode}.f32 d, {operands}"), &inputs));
        for (index, input) in inputs.iter().enumerate() {
            let (down, up, excess) = (single(down[index]), single(up[index]), |result| {
                excess(result, input.map(single))
            });
            let adjacent =
                (down as f32).next_up() == up as f32 && excess(down) < 0.0 && excess(up) > 0.0;
            assert!(
                adjacent || down == up && excess(up) == 0.0,
                "{opcode} of {input:x?}"
            );
            assert_eq!(
                single(zero[index]).abs(),
                down.abs().min(up.abs()),
                "{opcode} of {input:x?}"
            );
        }
    }
}

/// `.relu` takes the integer arithmetic where the plain form takes the host's, and changes nothing
/// in a result that is not negative.
#[test]
fn both_ways_to_half_precision_agree() {
    let inputs = triples(4, |random| {
        random.u64(..) & [!0, 0x83ff_83ff, 0x4701_4701, 0x387f_f000][random.usize(..4)]
    });
    for ty in ["f16", "bf16"] {
        for code in [
            format!("fma.rn*.{ty} hd, ha, hb, hc"),
            format!("cvt.rn*.{ty}.f32 hd, a"),
        ] {
            let [plain, clamped] =
                ["", ".relu"].map(|relu| evaluate(&code.replace('*', relu), &inputs));
            assert_eq!(
                plain
                    .iter()
                    .map(|&bits| if bits < 0x8000 { bits } else { 0 })
                    .collect::<Vec<_>>(),
                clamped,
                "{code}"
            );
        }
    }
}

#[test]
fn approximations_stay_within_two_units_in_the_last_place() {
    let inputs = triples(3, |random| (random.f32() * 100.0).to_bits().into());
    type Function = fn(f64) -> f64;
    let functions: [(&str, Function); 7] = [
        ("ex2", f64::exp2),
        ("lg2", f64::log2),
        ("sin", f64::sin),
        ("cos", f64::cos),
        ("tanh", f64::tanh),
        ("rcp", f64::recip),
        ("rsqrt", |x| x.powf(-0.5)),
    ];
    for (opcode, function) in functions {
        for (&[a, ..], actual) in inputs
            .iter()
            .zip(evaluate(&format!("{opcode}.approx.f32 d, a"), &inputs))
        {
            let expected = function(f32::from_bits(a as u32).into()) as f32;
            assert!(
                actual.abs_diff(expected.to_bits().into()) <= 2,
                "{opcode} of {a:x}"
            );
        }
    }
}
