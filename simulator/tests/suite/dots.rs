//! Runs dot products on the tensor cores of an architecture, through `mma`, `wmma` or `wgmma`.

use warpsmith_sim::{Gpu, Launch, Properties};

/// `a . b + c`. The factors are exact in their type, and are padded with zeros to the instruction's K.
pub struct Dot {
    pub a: Vec<f32>,
    pub b: Vec<f32>,
    pub c: f32,
}

/// The bits that a type takes in a register.
pub fn bits_of(ty: &str) -> usize {
    match ty {
        "b1" => 1,
        "e4m3" | "e5m2" | "s8" | "u8" => 8,
        "f16" | "bf16" => 16,
        _ => 32,
    }
}

/// The bits of the nearest value of a type.
pub fn encode(ty: &str, value: f32) -> u32 {
    let (exponent_bits, fraction_bits) = match ty {
        "f32" | "tf32" => return value.to_bits(),
        "bf16" => return value.to_bits() >> 16,
        "f16" => (5, 10),
        "e5m2" => (5, 2),
        "e4m3" => (4, 3),
        _ => return value as i32 as u32 & u32::MAX >> (32 - bits_of(ty)),
    };
    let (sign, lowest) = (
        1 << (exponent_bits + fraction_bits),
        2 - (1 << (exponent_bits - 1)),
    );
    let exponent = ((value.abs().to_bits() >> 23) as i32 - 127).max(lowest);
    let units = (f64::from(value.abs()) * 2f64.powi(fraction_bits - exponent)).round_ties_even();
    let magnitude = match value {
        _ if value.is_nan() => return sign - 1,
        _ if value.is_infinite() => sign - (1 << fraction_bits),
        _ => ((exponent - lowest) << fraction_bits) as u32 + units as u32,
    };
    magnitude | if value.is_sign_negative() { sign } else { 0 }
}

/// Elements side by side, from the low bits of the first word on.
pub fn pack(ty: &str, values: &[f32]) -> Vec<u32> {
    let word = |values: &[f32]| {
        let placed = |(index, &value)| encode(ty, value) << (index * bits_of(ty));
        values.iter().enumerate().map(placed).sum()
    };
    values.chunks(32 / bits_of(ty)).map(word).collect()
}

/// `{r0, r1}` and so on.
pub fn registers(name: &str, count: usize) -> String {
    let names = Vec::from_iter((0..count).map(|index| format!("{name}{index}")));
    format!("{{{}}}", names.join(", "))
}

/// The instructions that multiply the 32 bytes at `dot` by the next 32, in every row and column, into `c0` and on.
fn product(opcode: &str, factor: &str, sum: &str) -> String {
    let k = 256 / bits_of(factor);
    let (a, c) = (registers("a", 4), registers("c", bits_of(sum) / 8));
    let load_a = "ld.b32 a0, [own]; mov.b32 a1, a0; ld.b32 a2, [own+16]; mov.b32 a3, a2;";
    match opcode {
        "mma" => format!(
            "{load_a} ld.b32 b0, [own+32]; ld.b32 b1, [own+48];
            mma.sync.aligned.m16n8k{k}.row.col.{sum}.{factor}.{factor}.{sum} {c}, {a}, {{b0, b1}}, {c};"
        ),
        "wmma" => {
            let (count, types) = match factor {
                "f16" => (8, format!("{sum}.{sum}")),
                _ => (4, format!("{sum}.{factor}.{factor}.{sum}")),
            };
            let [a, b, c] = [("a", count), ("b", count), ("c", bits_of(sum) / 4)].map(|(name, count)| registers(name, count));
            format!(
                "wmma.load.a.sync.aligned.row.m16n16k{k}.{factor} {a}, [dot], 0;
                wmma.load.b.sync.aligned.col.m16n16k{k}.{factor} {b}, [dot+32], 0;
                wmma.mma.sync.aligned.row.col.m16n16k{k}.{types} {c}, {a}, {b}, {c};"
            )
        }
        _ => format!(
            ".shared .align 128 .b32 s[64]; {load_a} ld.b32 b0, [own+32]; ld.b32 b1, [own+48];
            mov.u32 b2, s; mad.lo.u32 b3, t, 4, b2; setp.lt.u32 p, t, 32;
            @p st.shared.b32 [b3], b0; @p st.shared.b32 [b3+128], b1; fence.proxy.async; bar.sync 0;
            bfe.u32 b2, b2, 4, 14; cvt.u64.u32 own, b2; or.b64 own, own, 0x80000;
            wgmma.fence.sync.aligned;
            wgmma.mma_async.sync.aligned.m64n8k{k}.{sum}.{factor}.{factor} {c}, {a}, own, 1, 1, 1 {};
            wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;",
            if k == 16 { ", 0" } else { "" }
        ),
    }
}

/// The bits of each result, which has the type `sum`.
pub fn run(architecture: &str, opcode: &str, factor: &str, sum: &str, dots: &[Dot]) -> Vec<u32> {
    const WORDS: usize = 20;
    let (suffix, threads) = if opcode == "wgmma" {
        ("a", 128)
    } else {
        ("", 32)
    };
    let fill = String::from_iter((0..8).map(|index| format!("ld.b32 c{index}, [dot+64];")));
    // Each block has one dot product, and takes the result from another thread.
    let ptx = format!(
        ".version 8.7 .target {architecture}{suffix} .address_size 64
        .visible .entry test(.param .u64 buffer) {{
            .reg .b32 a<8>, b<8>, c<8>, t, block, r; .reg .b64 dot, own; .reg .pred p;
            ld.param.u64 dot, [buffer]; mov.u32 t, %tid.x; mov.u32 block, %ctaid.x;
            mad.wide.u32 dot, block, 4 * {WORDS}, dot; and.b32 r, t, 3; mad.wide.u32 own, r, 4, dot;
            {fill} {}
            rem.u32 r, block, {threads}; setp.eq.u32 p, r, t; @p st.b32 [dot+68], c1;
        }}",
        product(opcode, factor, sum)
    );
    let mut words = vec![0; WORDS * dots.len()];
    for (dot, words) in dots.iter().zip(words.chunks_mut(WORDS)) {
        let c = [dot.c; 2];
        for (start, ty, values) in [
            (0, factor, &dot.a[..]),
            (8, factor, &dot.b),
            (16, sum, &c[..32 / bits_of(sum)]),
        ] {
            let packed = pack(ty, values);
            words[start..start + packed.len()].copy_from_slice(&packed);
        }
    }
    let mut bytes = Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes()));
    let gpu = Gpu::with_properties(Properties::of_architecture(architecture).unwrap());
    let module = gpu
        .load(&ptx)
        .unwrap_or_else(|error| panic!("{error}\n{ptx}"));
    let buffer = gpu.allocate(bytes.len()).unwrap();
    gpu.write(buffer, &bytes).unwrap();
    let launch = Launch::new([dots.len() as u32, 1, 1], [threads, 1, 1]);
    (gpu.launch(
        &module.kernel("test").unwrap(),
        &launch,
        &buffer.to_le_bytes(),
    ))
    .unwrap();
    gpu.read(buffer, &mut bytes).unwrap();
    let results = bytes.as_chunks().0.chunks(WORDS);
    (results.map(|words| u32::from_le_bytes(words[17]) >> (32 - bits_of(sum)))).collect()
}
