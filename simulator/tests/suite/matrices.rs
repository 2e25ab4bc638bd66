//! `mma` and the matrix loads, with each layout written as the manual's formulas give it.

use crate::rig::{self, checked, fault, module, shape};
use warpsmith_sim::FaultKind;

/// The row and column of element `i` in the lane with this group and place in the group.
type Layout = fn(usize, usize, usize) -> (usize, usize);

/// A matrix's share of each lane's registers.
struct Fragment {
    bits: usize,
    elements: usize,
    layout: Layout,
    encode: fn(u32) -> u64,
}

/// Whole numbers below 2048, exactly.
fn half(value: u32) -> u64 {
    if value == 0 {
        0
    } else {
        u64::from((value as f32).to_bits() >> 13) - ((127 - 15) << 10)
    }
}

fn single(value: u32) -> u64 {
    (value as f32).to_bits().into()
}

fn sums(bits: usize, elements: usize, encode: fn(u32) -> u64) -> Fragment {
    Fragment {
        bits,
        elements,
        encode,
        layout: |i, group, place| (group + 8 * (i / 2), 2 * place + i % 2),
    }
}

impl Fragment {
    /// Eight words for each lane.
    fn words(&self, value: impl Fn(usize, usize) -> usize) -> Vec<u32> {
        let mut words = vec![0; 32 * 8];
        for (lane, i) in (0..32).flat_map(|lane| (0..self.elements).map(move |i| (lane, i))) {
            let (row, column) = (self.layout)(i, lane / 4, lane % 4);
            let bits = (self.encode)(value(row, column) as u32) << (i * self.bits % 32);
            words[8 * lane + i * self.bits / 32] |= bits as u32;
            words[8 * lane + (i * self.bits / 32 + 1) % 8] |= (bits >> 32) as u32;
        }
        words
    }

    /// Its registers in braces, and the instructions that load or store them at `offset`.
    fn code(&self, name: &str, opcode: &str, offset: usize) -> (String, String) {
        let width = self.bits.max(32);
        let names: Vec<_> = (0..self.elements * self.bits / width)
            .map(|index| format!("{name}{index}"))
            .collect();
        let access =
            |(index, register): (usize, &String)| match (opcode, offset + index * width / 8) {
                ("ld", at) => {
                    format!(".reg .b{width} {register}; ld.b{width} {register}, [%d1+{at}];")
                }
                (_, at) => format!("st.b{width} [%d1+{at}], {register};"),
            };
        (
            format!("{{{}}}", names.join(", ")),
            names.iter().enumerate().map(access).collect(),
        )
    }
}

fn multiply(form: &str, k: usize, a: Fragment, b: Fragment, c: Fragment) {
    let (of_a, of_b, of_c) = (
        |i, j| (3 * i + j * j) % 5,
        |i, j| (i + 2 * j + i * j) % 7,
        |i, j| 8 * i + j,
    );
    let ((ra, load_a), (rb, load_b), (rc, load_c)) = (
        a.code("A", "ld", 0),
        b.code("B", "ld", 1024),
        c.code("C", "ld", 2048),
    );
    let body = format!(
        "mad.wide.u32 %d1, t, 32, data; {load_a} {load_b} {load_c} mma.sync.aligned.{form} {rc}, {ra}, {rb}, {rc}; {}",
        c.code("C", "st", 2048).1
    );
    let (words, _) = rig::launch(
        &module("", &body),
        &shape(1, 32),
        &[a.words(of_a), b.words(of_b), c.words(of_c)].concat(),
    )
    .unwrap();
    assert_eq!(
        words[512..],
        c.words(|i, j| of_c(i, j) + (0..k).map(|p| of_a(i, p) * of_b(p, j)).sum::<usize>()),
        "{form}"
    );
}

#[test]
fn sixteen_bit_factors() {
    let a = |encode| Fragment {
        bits: 16,
        elements: 8,
        encode,
        layout: |i, g, p| (g + 8 * (i / 2 % 2), 2 * p + i % 2 + 8 * (i / 4)),
    };
    let b = |encode| Fragment {
        bits: 16,
        elements: 4,
        encode,
        layout: |i, g, p| (2 * p + i % 2 + 8 * (i / 2), g),
    };
    let brain: fn(u32) -> u64 = |value| single(value) >> 16;
    multiply(
        "m16n8k16.row.col.f32.f16.f16.f32",
        16,
        a(half),
        b(half),
        sums(32, 4, single),
    );
    multiply(
        "m16n8k16.row.col.f16.f16.f16.f16",
        16,
        a(half),
        b(half),
        sums(16, 4, half),
    );
    multiply(
        "m16n8k16.row.col.f32.bf16.bf16.f32",
        16,
        a(brain),
        b(brain),
        sums(32, 4, single),
    );
    multiply(
        "m16n8k8.row.col.f32.f16.f16.f32",
        8,
        Fragment {
            elements: 4,
            ..a(half)
        },
        Fragment {
            elements: 2,
            ..b(half)
        },
        sums(32, 4, single),
    );
}

#[test]
fn wide_factors() {
    let a = Fragment {
        bits: 32,
        elements: 4,
        encode: single,
        layout: |i, g, p| (g + 8 * (i % 2), p + 4 * (i / 2)),
    };
    let b = Fragment {
        bits: 32,
        elements: 2,
        encode: single,
        layout: |i, g, p| (p + 4 * i, g),
    };
    multiply(
        "m16n8k8.row.col.f32.tf32.tf32.f32",
        8,
        a,
        b,
        sums(32, 4, single),
    );
    let double = |layout| Fragment {
        bits: 64,
        elements: 1,
        encode: |value| f64::from(value).to_bits(),
        layout,
    };
    let c = sums(64, 2, |value| f64::from(value).to_bits());
    multiply(
        "m8n8k4.row.col.f64.f64.f64.f64",
        4,
        double(|_, g, p| (g, p)),
        double(|_, g, p| (p, g)),
        c,
    );
}

#[test]
fn integer_factors() {
    let a = Fragment {
        bits: 8,
        elements: 16,
        encode: u64::from,
        layout: |i, g, p| (g + 8 * (i / 4 % 2), 4 * p + i % 4 + 16 * (i / 8)),
    };
    let b = Fragment {
        bits: 8,
        elements: 8,
        encode: u64::from,
        layout: |i, g, p| (4 * p + i % 4 + 16 * (i / 4), g),
    };
    multiply(
        "m16n8k32.row.col.s32.s8.u8.s32",
        32,
        a,
        b,
        sums(32, 4, u64::from),
    );
    let nibbles = |layout| Fragment {
        bits: 4,
        elements: 8,
        encode: u64::from,
        layout,
    };
    multiply(
        "m8n8k32.row.col.s32.s4.s4.s32",
        32,
        nibbles(|i, g, p| (g, 8 * p + i)),
        nibbles(|i, g, p| (8 * p + i, g)),
        sums(32, 2, u64::from),
    );
}

/// Fills shared memory with 16-bit elements that count up, and points lane `l` at row `31 - l`.
const ROWS: &str = ".shared .align 16 .b16 s[256]; mov.u32 %r9, s; mad.lo.u32 %r8, t, 16, %r9;
    mad.lo.u32 %r1, t, 0x80008, 0x10000; add.u32 %r2, %r1, 0x20002; add.u32 %r3, %r2, 0x20002; add.u32 %r4, %r3, 0x20002;
    st.shared.v4.u32 [%r8], {%r1, %r2, %r3, %r4}; bar.warp.sync -1; mad.lo.s32 %r7, t, -16, %r9;";

#[test]
fn tiles_load_store_and_transpose() {
    let second_tile = |body: &str| {
        rig::run(
            "",
            &format!("{ROWS} {body} st.u32 [own], %r2;"),
            &checked(1, 32),
        )
    };
    let element = |row: u32, column: u32| 8 * (31 - 8 - row) + column;
    let plain = rig::table(32, |t| {
        element(t / 4, t % 4 * 2) | element(t / 4, t % 4 * 2 + 1) << 16
    });
    let turned = rig::table(32, |t| {
        element(t % 4 * 2, t / 4) | element(t % 4 * 2 + 1, t / 4) << 16
    });
    let load = "ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%r1, %r2}, [%r7+496];";
    assert_eq!(second_tile(load), plain);
    assert_eq!(
        second_tile(
            "ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%r1, %r2, %r3, %r4}, [%r7+496];"
        ),
        turned
    );
    assert_eq!(
        second_tile(&format!(
            "{load} movmatrix.sync.aligned.m8n8.trans.b16 %r2, %r2;"
        )),
        turned
    );
    assert_eq!(
        second_tile(&format!(
            "{load} stmatrix.sync.aligned.m8n8.x2.trans.shared.b16 [%r7+496], {{%r1, %r2}}; {load}"
        )),
        turned
    );
}

#[test]
fn a_matrix_instruction_needs_a_whole_warp() {
    let kind = fault(
        "",
        "movmatrix.sync.aligned.m8n8.trans.b16 %r1, t;",
        &shape(1, 31),
    )
    .kind;
    assert!(matches!(kind, FaultKind::IllegalInstruction(_)));
}
