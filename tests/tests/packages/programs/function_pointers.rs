//! Kernels that share a writable static, and call through pointers that are kept in statics.
#![no_std]

use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use warpsmith::prelude::*;

static LAUNCHES: AtomicU32 = AtomicU32::new(0);
static TABLE: [fn(f32, f32) -> f32; 2] = [remainder, fails];
static mut HOOK: Option<fn(f32) -> f32> = None;

fn remainder(x: f32, square: f32) -> f32 {
    x * x - square
}

fn fails(x: f32, _: f32) -> f32 {
    assert!(x < 1.0);
    x
}

fn hooked(x: f32) -> f32 {
    assert!(x < 1.0);
    x
}

#[kernel]
pub fn fused(which: usize, x: f32, out: Out<f32>) {
    LAUNCHES.fetch_add(1, Relaxed);
    out.owned().into_iter().for_each(|(_, out)| *out = TABLE[which](x, x * x));
}

#[kernel(fma = false)]
pub fn unfused(which: usize, x: f32, out: Out<f32>) {
    LAUNCHES.fetch_add(1, Relaxed);
    out.owned().into_iter().for_each(|(_, out)| *out = TABLE[which](x, x * x));
}

#[kernel]
pub fn set_hook() {
    // SAFETY: no other kernel runs, and every thread stores the same.
    unsafe { HOOK = Some(hooked) }
}

#[kernel]
pub fn call_hook(x: f32, out: Out<f32>) {
    // SAFETY: nothing writes it during this launch.
    out.owned().into_iter().for_each(|(_, out)| *out = unsafe { HOOK }.unwrap()(x));
}
