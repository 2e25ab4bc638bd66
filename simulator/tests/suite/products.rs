//! `wgmma` against host loops, with each layout written as the manual's table of canonical layouts gives it.

use crate::dots::{bits_of, pack, registers};
use crate::rig::{self, checked};

/// The bytes of shared memory that each factor gets.
const ROOM: usize = 16384;

/// How a factor lies in shared memory.
#[derive(Clone, Copy, Debug)]
struct Layout {
    /// The bytes of the swizzle, or 16 for none.
    swizzle: usize,
    transposed: bool,
    /// Where the swizzle's pattern starts, and how far along K the factor starts in it.
    origin: usize,
    skip: usize,
}

const PLAIN: Layout = Layout {
    swizzle: 16,
    transposed: false,
    origin: 0,
    skip: 0,
};

impl Layout {
    /// The leading and the stride byte offset, with gaps so that neither follows from the other.
    fn offsets(self) -> (usize, usize) {
        let atom = 8 * self.swizzle;
        match (self.transposed, self.swizzle) {
            (_, 16) => (128, 384),
            (false, _) => (16, 2 * atom),
            (true, _) => (3 * atom, atom),
        }
    }

    /// The offset of byte `byte` of element `k` of a row.
    fn place(self, row: usize, k: usize, byte: usize, size: usize) -> usize {
        let ((leading, stride), t, w) = (self.offsets(), 16 / size, self.swizzle / 16);
        let plain = byte
            + match (self.transposed, w) {
                (false, 1) => row % 8 * 16 + row / 8 * stride + k % t * size + k / t * leading,
                (false, _) => row % 8 * 16 * w + row / 8 * stride + k * size + self.skip,
                (true, 1) => row % t * size + row / t * stride + k % 8 * 16 + k / 8 * leading,
                (true, _) => {
                    row % (t * w) * size + row / (t * w) * leading + k % 8 * 16 * w + k / 8 * stride
                }
            };
        self.origin + (plain ^ (plain >> 3 & (w - 1) << 4))
    }

    /// Less the address of its room.
    fn descriptor(self) -> u64 {
        let (leading, stride) = self.offsets();
        let mode = [16, 128, 64, 32]
            .iter()
            .position(|&it| it == self.swizzle)
            .unwrap();
        let fields = [
            ((self.origin + self.skip) / 16, 0),
            (leading / 16, 16),
            (stride / 16, 32),
            (self.origin / 128 % 8, 49),
            (mode, 62),
        ];
        fields
            .into_iter()
            .map(|(field, shift)| (field as u64) << shift)
            .sum()
    }

    fn words(self, ty: &str, rows: &[Vec<f32>]) -> Vec<u32> {
        let (mut bytes, size) = (vec![0x7e; ROOM], bits_of(ty).div_ceil(8));
        for (row, values) in rows.iter().enumerate() {
            for (at, byte) in pack(ty, values)
                .into_iter()
                .flat_map(u32::to_le_bytes)
                .enumerate()
            {
                bytes[self.place(row, at / size, at % size, size)] = byte;
            }
        }
        (bytes
            .as_chunks()
            .0
            .iter()
            .map(|&word| u32::from_le_bytes(word)))
        .collect()
    }
}

#[derive(Clone, Copy, Debug)]
struct Case {
    /// Those of D, A and B.
    types: [&'static str; 3],
    n: usize,
    /// `None` for registers.
    a: Option<Layout>,
    b: Layout,
    /// `scale-d`, and the scales of A and B.
    scales: [i32; 3],
}

const HALVES: Case = Case {
    types: ["f32", "f16", "f16"],
    n: 16,
    a: Some(PLAIN),
    b: PLAIN,
    scales: [1; 3],
};

/// Multiplies small whole numbers, whose sums are exact.
fn check(case: Case) {
    let Case {
        types: [td, ta, tb],
        n,
        scales,
        ..
    } = case;
    let (k, count) = (256 / bits_of(ta), n * bits_of(td) / 64);
    let mut random = fastrand::Rng::with_seed(n as u64);
    let mut matrix = |ty, rows, columns| {
        let range = match ty {
            "b1" => 0..2,
            "u8" => 0..256,
            "s8" => -128..128,
            _ => -4..5,
        };
        let mut row = |_| Vec::from_iter((0..columns).map(|_| random.i32(range.clone()) as f32));
        Vec::from_iter((0..rows).map(&mut row))
    };
    let (a, b, c) = (matrix(ta, 64, k), matrix(tb, n, k), matrix(td, 64, n));
    // Each thread has four words of A, and then its sums.
    let fragments = |sum: &dyn Fn(usize, usize) -> f32| {
        Vec::from_iter((0..128).flat_map(|thread| {
            let (row, place) = (thread / 32 * 16 + thread % 32 / 4, thread % 4);
            let of_a = (0..4).map(|i| pack(ta, &a[row + i % 2 * 8])[place + i / 2 * 4]);
            let sums = (0..n / 2).map(|i| sum(row + i / 2 % 2 * 8, i / 4 * 8 + 2 * place + i % 2));
            Vec::from_iter(of_a.chain(pack(td, &Vec::from_iter(sums))))
        }))
    };

    let (sums, a_layout) = (registers("c", count), case.a.unwrap_or(PLAIN));
    let mut tail = scales[0].to_string();
    if td != "s32" {
        tail += &format!(", {}, {}", scales[1], scales[2]);
    }
    for layout in [case.a, Some(case.b)].iter().flatten().filter(|_| k == 16) {
        tail += if layout.transposed { ", 1" } else { ", 0" };
    }
    let each = |line: fn(usize, usize) -> String| {
        String::from_iter((0..count).map(|i| line(i, 2 * ROOM + 16 + 4 * i)))
    };
    let body = format!(
        ".reg .b32 a<4>, c<128>; .shared .b8 before[100]; .shared .align 1024 .b8 s[2 * {ROOM}];
        mov.u32 %r1, before; mov.u32 %r1, s; shl.b32 %r2, t, 4;
        FILL: cvt.u64.u32 %d1, %r2; add.u64 %d1, %d1, data; add.u32 %r3, %r1, %r2;
        ld.v4.b32 {{a0, a1, a2, a3}}, [%d1]; st.shared.v4.b32 [%r3], {{a0, a1, a2, a3}};
        add.u32 %r2, %r2, 2048; setp.lt.u32 %p1, %r2, 2 * {ROOM}; @%p1 bra FILL;
        fence.proxy.async; bar.sync 0;
        bfe.u32 %r1, %r1, 4, 14; cvt.u64.u32 %d1, %r1; add.u64 %d2, %d1, {:#x}; add.u64 %d3, %d1, {:#x};
        mad.wide.u32 own, t, 16 + 4 * {count}, data; {} {}
        wgmma.fence.sync.aligned;
        wgmma.mma_async.sync.aligned.m64n{n}k{k}.{td}.{ta}.{tb}{} {sums}, {}, %d3, {tail};
        wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0; {}",
        a_layout.descriptor(),
        case.b.descriptor() + ROOM as u64 / 16,
        String::from_iter((0..4).map(|i| format!("ld.b32 a{i}, [own+{}];", 2 * ROOM + 4 * i))),
        each(|i, at| format!("ld.b32 c{i}, [own+{at}];")),
        if ta == "b1" { ".and.popc" } else { "" },
        case.a.map_or(registers("a", 4), |_| "%d2".into()),
        each(|i, at| format!("st.b32 [own+{at}], c{i};")),
    );
    let words = [
        a_layout.words(ta, &a),
        case.b.words(tb, &b),
        fragments(&|i, j| c[i][j]),
    ]
    .concat();
    let ptx = rig::module("", &body).replace("sm_90", "sm_90a");
    let (words, _) = rig::launch(&ptx, &checked(1, 128), &words)
        .unwrap_or_else(|error| panic!("{case:?}: {error}"));
    let expected = fragments(&|i, j| {
        let dot: f32 = a[i].iter().zip(&b[j]).map(|(a, b)| a * b).sum();
        (scales[1] * scales[2]) as f32 * dot + scales[0] as f32 * c[i][j] + 0.0
    });
    assert!(words[ROOM / 2..] == expected, "{case:?}");
}

#[test]
fn every_type_from_registers_and_from_shared_memory() {
    for types in [
        ["f32", "f16", "f16"],
        ["f16", "f16", "f16"],
        ["f32", "bf16", "bf16"],
        ["f32", "tf32", "tf32"],
        ["f32", "e4m3", "e5m2"],
        ["f16", "e5m2", "e4m3"],
        ["s32", "s8", "u8"],
        ["s32", "u8", "s8"],
        ["s32", "b1", "b1"],
    ] {
        check(Case { types, ..HALVES });
        check(Case {
            types,
            a: None,
            n: 24,
            ..HALVES
        });
    }
}

#[test]
fn the_narrowest_and_the_widest() {
    for n in [8, 200, 256] {
        check(Case { n, ..HALVES });
    }
}

#[test]
fn every_swizzle_either_way_round() {
    for swizzle in [16, 32, 64, 128] {
        for (transposed, origin) in [(false, 0), (true, 0), (false, 384), (true, 128)] {
            let skip = if transposed { 0 } else { swizzle.max(32) - 32 };
            let layout = Layout {
                swizzle,
                transposed,
                origin,
                skip,
            };
            let n = if transposed { 136 } else { 24 };
            check(Case {
                a: Some(layout),
                ..HALVES
            });
            check(Case {
                b: layout,
                a: None,
                n,
                ..HALVES
            });
        }
    }
}

#[test]
fn scales() {
    for scales in [[0, 1, 1], [1, -1, 1], [1, 1, -1], [0, -1, -1]] {
        check(Case { scales, ..HALVES });
        check(Case {
            scales,
            a: None,
            ..HALVES
        });
    }
}
