//! Kernels that take every sort of value, and types on which the two builds disagree.

use warpsmith::prelude::*;

#[derive(Clone, Copy, Plain)]
pub struct Nothing;

#[derive(Clone, Copy, Plain)]
pub struct Bytes(pub u8, pub u8, pub u8);

#[derive(Clone, Copy, Plain)]
#[repr(align(32))]
pub struct Aligned(pub u64);

fn total(a: u8, b: bool, d: Bytes, e: [u128; 2], f: Aligned, g: i16) -> i128 {
    let small = i128::from(a) + i128::from(b) + i128::from(d.0 + d.1 + d.2) + i128::from(g);
    small + (e[0] + e[1]) as i128 + i128::from(f.0)
}

#[kernel]
#[allow(clippy::too_many_arguments)]
pub fn forwards(
    a: u8,
    b: bool,
    _c: Nothing,
    d: Bytes,
    e: [u128; 2],
    f: Aligned,
    g: i16,
    sum: Out<i128>,
) {
    for (_, sum) in sum.owned() {
        *sum = total(a, b, d, e, f, g);
    }
}

#[kernel]
#[allow(clippy::too_many_arguments)]
pub fn backwards(
    sum: Out<i128>,
    g: i16,
    f: Aligned,
    e: [u128; 2],
    d: Bytes,
    _c: Nothing,
    b: bool,
    a: u8,
) {
    for (_, sum) in sum.owned() {
        *sum = total(a, b, d, e, f, g);
    }
}

/// Padded, generic, and with the name of the struct that `#[kernel]` generates.
#[derive(Clone, Copy, Debug, PartialEq, Plain)]
#[repr(C)]
pub struct Params<T> {
    pub tag: u8,
    pub weight: T,
    pub count: u16,
}

/// Its parameters have the names of the launcher's own.
#[kernel]
pub fn combine(
    device: self::Params<f64>,
    grid: &[Params<f64>],
    r#type: i128,
    out: Out<Params<f64>>,
) {
    for (i, out) in out.owned() {
        *out = Params {
            tag: device.tag ^ grid[i].tag,
            weight: device.weight * grid[i].weight,
            count: grid[i].count + (r#type >> 100) as u16,
        };
    }
}

#[kernel]
pub fn no_parameters() {}

#[derive(Clone, Copy, Default, Plain)]
pub struct Wider {
    pub value: u32,
    #[cfg(target_os = "cuda")]
    pub extra: u32,
}

#[derive(Clone, Copy, Default, Plain)]
#[repr(C)]
pub struct Swapped {
    #[cfg(target_os = "cuda")]
    pub second: u32,
    pub first: u32,
    #[cfg(not(target_os = "cuda"))]
    pub second: u32,
}

#[cfg(target_os = "cuda")]
pub type Retyped = u32;
#[cfg(not(target_os = "cuda"))]
pub type Retyped = f32;

#[kernel]
pub fn takes_wider(_elements: &[Wider]) {}

#[kernel]
pub fn takes_swapped(_nested: [Swapped; 2]) {}

#[kernel]
pub fn takes_retyped(_elements: Out<Retyped>) {}
