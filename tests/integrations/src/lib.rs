//! The kernels that these tests run.

#![no_std]
#![allow(missing_docs)]

use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use warpsmith::prelude::*;

#[kernel]
pub fn add(amount: u32, values: Out<u32>) {
    for (_, value) in values.owned() {
        *value += amount; // add
    }
}

/// Adds `N` to each value. It panics at 500 or more, which exposes a run that did not start from the user's data.
#[kernel(instances(1, 500, 900))]
pub fn add_once<const N: u32>(values: Out<u32>) {
    for (_, value) in values.owned() {
        assert!(*value < 500, "it has run before");
        *value += N;
    }
}

/// Adds `from` to `to`, and then panics if it is told to.
#[kernel]
pub fn accumulate(fails: bool, from: &[u32], to: Out<u32>) {
    for (i, to) in to.owned() {
        *to += from[i];
        assert!(!fails, "it was told to fail");
    }
}

static RUNS: AtomicU32 = AtomicU32::new(0);

/// Writes memory through each kind of parameter other than `Out`.
#[kernel]
pub fn count(step: Constant<u32>, runs: Cells<u32>, total: Sum<u32>) {
    total.add(*step);
    if thread::index() == 0 {
        runs.set(0, RUNS.fetch_add(1, Relaxed) + 1);
    }
}

#[kernel(target = 90)]
pub fn add_on_hopper(amount: u32, values: Out<u32>) {
    for (_, value) in values.owned() {
        *value += amount;
    }
}

/// Writes each element of the input together with its position.
#[kernel]
pub fn label(input: Tensor<u32, 3>, out: Out<[u32; 4], Dense<3>>) {
    for ([x, y, z], out) in out.owned() {
        *out = [input[[x, y, z]], x as u32, y as u32, z as u32];
    }
}

/// Writes `to` at the address that its tensor map holds, which autotuning cannot replace.
#[kernel(target = 90, block = 1)]
pub fn store_panel(to: TensorMapMut<u32, 2, 1, 4>, value: u32) {
    let room = dynamic_shared::<u8>().as_ptr() as u64;
    // SAFETY: there is one thread, and the launch gives room for a panel that is aligned to 128 bytes.
    unsafe {
        warpsmith::ptx!(
            "{{ .reg .u64 a; cvta.to.shared.u64 a, {0}; add.u64 a, a, 127; and.b64 a, a, -128; \
             st.shared.v4.u32 [a], {{{1}, {1}, {1}, {1}}}; fence.proxy.async; \
             cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [{2}, {{{3}, {3}}}], [a]; \
             cp.async.bulk.commit_group; cp.async.bulk.wait_group 0; }}",
            in(reg64) room, in(reg32) value, in(reg64) to.address(), in(reg32) 0,
        );
    }
}
