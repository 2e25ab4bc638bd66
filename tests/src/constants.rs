//! Kernels that read constant memory which the host sets.

use core::sync::atomic::{AtomicU32, Ordering};

use warpsmith::prelude::*;

/// Four times what parameters can hold.
pub type Table = [u32; 4096];

/// It uses so many registers that a large block makes the runtime reload it with a register limit.
#[kernel(registers = 128)]
pub fn look_up(table: Constant<Table>, values: Out<u32>) {
    for (_, value) in values.owned() {
        *value = table[*value as usize];
    }
}

#[derive(Clone, Copy, Plain)]
pub struct Line {
    pub slope: u8,
    pub offset: u64,
}

#[derive(Parameter)]
pub struct Lines<'a> {
    pub inner: Constant<'a, Line>,
    pub outer: Constant<'a, Line>,
}

#[inline(never)]
fn apply(line: &Line, x: u64) -> u64 {
    u64::from(line.slope) * x + line.offset
}

/// Takes two constants of one type, after a zero-sized parameter that has no slot in the PTX.
#[kernel]
pub fn compose(_nothing: [u8; 0], values: Out<u64>, lines: Lines) {
    for (_, value) in values.owned() {
        *value = apply(&lines.outer, apply(&lines.inner, *value));
    }
}

#[kernel(instances(u8, u32))]
pub fn broadcast<T: Plain>(value: Constant<T>, copies: Out<T>) {
    for (_, copy) in copies.owned() {
        *copy = *value;
    }
}

#[kernel]
pub fn after_a_slice(before: &[u32], value: Constant<u32>, copies: Out<u32>) {
    for (_, copy) in copies.owned() {
        *copy = *value + before.len() as u32;
    }
}

#[kernel]
pub fn tenth(value: Constant<f64>, out: Cells<f64>) {
    out.set(0, *value * 0.1);
}

/// Its static may put it in one module with kernels that take all of constant memory.
#[kernel]
pub fn tenth_of_runs(out: Cells<f64>) {
    static RUNS: AtomicU32 = AtomicU32::new(0);
    out.set(0, f64::from(RUNS.fetch_add(1, Ordering::Relaxed)) * 0.1);
}
