//! Random arguments for a kernel, and small changes to them that may just make it fail.

use std::array::from_fn;
use std::iter::repeat_with;
use std::sync::LazyLock;

use fastrand::Rng;

use crate::kernel::{Kernel, Role, Slot};
use crate::model::Memory;

/// Random words, enough for the largest buffer. Buffers are cut from these, since drawing each afresh would
/// be slow.
static NOISE: LazyLock<Vec<u64>> = LazyLock::new(|| {
    let mut rng = Rng::with_seed(0);
    repeat_with(|| rng.u64(..)).take(1 << 18).collect()
});

/// The scalar arguments, of which each kernel uses some.
#[derive(Clone, Debug)]
#[allow(dead_code, reason = "a few seeds need not use every one")]
pub struct Scalars {
    pub a: usize,
    pub b: u32,
    pub c: u8,
    pub d: i32,
    /// From 0 to about 20, for the trips of loops and the widths of rows.
    pub w: usize,
    /// The first two extents of `shape`, until one is changed.
    pub n: usize,
    pub m: usize,
    pub table: [u32; 8],
    /// The indices of the output along each axis.
    pub shape: [usize; 3],
    /// The width of an output that is split into rows.
    pub width: usize,
    /// The shape of the `Tensor`.
    pub image: [usize; 3],
}

#[derive(Clone)]
pub struct Arguments {
    pub scalars: Scalars,
    /// One for each of the kernel's slots.
    pub buffers: Vec<Memory>,
}

/// A value at which an integer type wraps, either directly or once an index below `n` is added or multiplied.
fn extreme(rng: &mut Rng, bits: &[u32], n: usize) -> usize {
    let limit = 1u128 << bits[rng.usize(..bits.len())];
    let near = match rng.u8(..8) {
        0..3 => limit,
        3..6 => limit.wrapping_sub(n as u128),
        6 => limit / n.saturating_sub(1).max(1) as u128,
        _ => rng.u128(..limit),
    };
    (near as usize).wrapping_add_signed(rng.isize(-2..=2))
}

impl Scalars {
    fn random(rng: &mut Rng, shape: [usize; 3]) -> Self {
        let ([n, m, _], w, is_wild) = (shape, rng.usize(..=20), rng.u8(..3) == 0);
        let mut scalar = |bits: &[u32], least: isize| match rng.u8(..8) {
            0..3 if is_wild => extreme(rng, bits, n),
            0..6 => rng.isize(least..6) as usize,
            _ => rng.usize(..=20),
        };
        Self {
            a: scalar(&[8, 16, 31, 31, 32, 32, 32, 33, 63, 64, 64], 0),
            b: scalar(&[8, 15, 16, 31, 32, 32], 0) as u32,
            c: scalar(&[7, 8], 0) as u8,
            d: scalar(&[7, 16, 31, 31, 32], -3) as i32,
            w,
            n,
            m,
            table: from_fn(|_| rng.u32(..20)),
            shape,
            width: w.max(1),
            image: match rng.bool() {
                true => shape.map(|extent| extent + rng.usize(..3)),
                false => shape.map(|extent| extent + 21),
            },
        }
    }
}

impl Arguments {
    /// Most often, each slice is far longer than the kernel needs.
    pub fn random(rng: &mut Rng, kernel: &Kernel, shape: [usize; 3]) -> Self {
        let (scalars, indices) = (Scalars::random(rng, shape), shape.iter().product::<usize>());
        let elements = indices * kernel.chunk;
        let room = match (rng.u8(..4), kernel.is_elementwise) {
            (0, _) => elements + rng.usize(..24),
            (_, true) => elements + [40, elements + 300][rng.usize(..2)],
            (_, false) => 2000,
        };
        let buffer = |slot: &Slot| {
            let len = match slot.role {
                Role::Input | Role::Cells => room,
                Role::Indices => return small_indices(rng, room),
                Role::Starts => return row_starts(rng, room.min(elements + 100)),
                Role::Image => scalars.image[..kernel.axes].iter().product(),
                Role::Owned | Role::Zipped => elements,
                Role::Rows => indices * scalars.width,
            };
            let bytes: &[u8] = bytemuck::cast_slice(&NOISE);
            Memory::new(&bytes[rng.usize(..1 << 16)..][..len * slot.size], slot.size)
        };
        let buffers = kernel.buffers.iter().map(buffer).collect();
        Self { scalars, buffers }
    }

    /// A copy of these arguments, with one buffer shortened to `len` elements.
    pub fn shortened(&self, slot: usize, len: usize) -> Self {
        let mut changed = self.clone();
        changed.buffers[slot].truncate(len);
        changed
    }

    /// Copies of these arguments with one change each. If the originals only just pass, many copies only just
    /// fail.
    pub fn neighbours(&self, rng: &mut Rng, kernel: &Kernel) -> Vec<Self> {
        let mut all = Vec::new();
        for (k, slot) in kernel.buffers.iter().enumerate() {
            let len = self.buffers[k].len();
            if len == 0 {
                continue;
            }
            if slot.has_any_length() || slot.role == Role::Zipped {
                all.push(self.shortened(k, len - 1));
            }
            match slot.role {
                Role::Input if rng.u8(..3) == 0 => all.push(self.shortened(k, rng.usize(..len))),
                Role::Indices | Role::Starts => all.push(self.corrupted(rng, k)),
                Role::Image => {
                    let (axis, image) = (rng.usize(..kernel.axes), self.scalars.image);
                    let mut changed = self.shortened(k, len - len / image[axis]);
                    changed.scalars.image[axis] -= 1;
                    all.push(changed);
                }
                _ => {}
            }
        }
        all.push(self.nudged(rng));
        all
    }

    /// A copy in which one stored index becomes the length of some buffer, a far larger number, or zero.
    fn corrupted(&self, rng: &mut Rng, slot: usize) -> Self {
        let mut changed = self.clone();
        let some_length = self.buffers[rng.usize(..self.buffers.len())].len() as u32;
        let indices = changed.buffers[slot].elements::<u32>();
        indices[rng.usize(..indices.len())] = match rng.u8(..8) {
            0 => 0,
            1 => u32::MAX - rng.u32(..3),
            2 => 1 << 31,
            _ => some_length + rng.u32(..2),
        };
        changed
    }

    /// A copy in which some scalars are larger by one.
    fn nudged(&self, rng: &mut Rng) -> Self {
        let mut changed = self.clone();
        let Scalars {
            a, b, c, d, w, n, ..
        } = &mut changed.scalars;
        match rng.u8(..4) {
            0 => *n += 1,
            1 => *w += 1,
            2 => (*a, *d) = (a.wrapping_add(1), d.wrapping_sub(1)),
            _ => (*b, *c, *d) = (b.wrapping_add(1), c.wrapping_add(1), d.wrapping_add(1)),
        }
        changed
    }
}

fn small_indices(rng: &mut Rng, len: usize) -> Memory {
    let limit = [4, 24, 300][rng.usize(..3)];
    let noise = &NOISE[rng.usize(..1 << 16)..][..len];
    let indices: Vec<_> = noise.iter().map(|&word| (word % limit) as u32).collect();
    Memory::new(bytemuck::cast_slice(&indices), 4)
}

fn row_starts(rng: &mut Rng, len: usize) -> Memory {
    let (longest, mut next) = ([3, 20, 20][rng.usize(..3)], rng.u32(..3));
    let row = || {
        let start = next;
        next += rng.u32(..=longest);
        start
    };
    let starts: Vec<_> = repeat_with(row).take(len).collect();
    Memory::new(bytemuck::cast_slice(&starts), 4)
}
