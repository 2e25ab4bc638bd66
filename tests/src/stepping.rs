//! Kernels whose results show the order in which the host's work ran.

use warpsmith::prelude::*;

/// The effect of [`step()`] on one value. Steps with different amounts do not commute.
pub fn advance(value: u32, amount: u32) -> u32 {
    value.wrapping_mul(3).wrapping_add(amount)
}

#[kernel]
pub fn step(amount: u32, from: &[u32], to: Out<u32>) {
    for (i, to) in to.owned() {
        *to = advance(from[i], amount);
    }
}

/// Writes some of its output and then panics.
#[kernel]
pub fn fail(values: Out<u32>) {
    for (_, value) in values.owned() {
        *value = 0xbad;
    }
    panic!("as asked");
}

/// One step of Collatz's sequence, which raises the flag on reaching 1.
#[kernel]
pub fn collatz(value: Out<u32>, done: Out<u32>) {
    for (_, (value, done)) in value.owned().zip(done.owned()) {
        *value = if *value % 2 == 0 {
            *value / 2
        } else {
            3 * *value + 1
        };
        *done = (*value == 1).into();
    }
}

#[kernel]
pub fn remainders(values: Out<u8>) {
    for (i, value) in values.owned() {
        *value = (i % 251) as u8;
    }
}

/// Threads swap indices with their mirror image, through shared memory. Without the barrier that is a data race.
#[kernel(block = 64)]
pub fn mirror(barrier: bool, out: Out<u32>) {
    let (slots, me) = (shared![u32; 64], thread::position()[0]);
    slots.set(me as usize, 0);
    block::sync();
    slots.set(me as usize, me);
    if barrier {
        block::sync();
    }
    let opposite = slots.get(63 - me as usize);
    for (_, out) in out.owned() {
        *out = opposite;
    }
}
