//! Kernels with the options and controls that CUDA C++ programmers expect.

use warpsmith::prelude::*;

/// Each round, every element takes the value of the one 100 further on.
#[kernel(cooperative)]
pub fn rotate_grid(rounds: u32, fails: usize, values: Cells<u32>) {
    let i = thread::index();
    assert!(i != fails, "this thread fails");
    for _ in 0..rounds {
        let next = values.get((i + 100) % values.len());
        grid::sync();
        values.set(i, next);
        grid::sync();
    }
}

/// Each thread reads its slot of the next block of the cluster, which may already have returned.
#[kernel(block = 32, cluster = 4)]
pub fn pass_round_cluster(step: usize, values: Out<u32>) {
    let slots = shared![u32; 32];
    for (_, value) in values.owned() {
        slots.set(thread::index_in_block(), *value);
        cluster::sync();
        let next = slots.in_block(step * ((cluster::rank() + 1) % cluster::blocks()));
        *value = next.get(thread::index_in_block());
    }
}

#[kernel(target = 90)]
pub fn produce(values: Out<u32>) {
    grid::launch_dependents();
    for (i, value) in values.owned() {
        *value = i as u32;
    }
}

#[kernel(dependent)]
pub fn consume(values: &[u32], doubled: Out<u32>) {
    for (i, doubled) in doubled.owned() {
        *doubled = 2 * values[i];
    }
}

constant! {
    /// Binomial coefficients.
    pub static WEIGHTS: [u32; 5] = [1, 4, 6, 4, 1];
}

#[kernel(registers = 32)]
pub fn weigh(which: usize, values: Out<u32>) {
    for (_, value) in values.owned() {
        *value *= WEIGHTS[which];
    }
}

/// Sums of the values up to the first 0, leaving out those of 7; with 1, 3 and 4 passes in a round.
#[kernel]
pub fn unrolled(values: &[u32], sums: Out<[u32; 3]>) {
    for (_, sums) in sums.owned() {
        unroll!(
            1,
            for &value in values.iter().take_while(|&&value| value != 0) {
                sums[0] += if value == 7 { 0 } else { value };
            }
        );
        unroll!(
            3,
            for &value in values {
                match value {
                    0 => break,
                    7 => continue,
                    _ => sums[1] += value,
                }
            }
        );
        unroll!(
            4,
            'values: for &value in values {
                for step in 0.. {
                    match value {
                        0 => break 'values,
                        7 => continue 'values,
                        _ if step == value => break,
                        _ => sums[2] += 1,
                    }
                }
            }
        );
    }
}

#[kernel]
pub fn unrolled_by_eight(values: &[f32; 64], sums: Out<f32>) {
    for (_, sum) in sums.owned() {
        unroll!(
            8,
            for value in values {
                *sum += value;
            }
        );
    }
}

#[kernel]
pub fn greet(width: usize) {
    warpsmith::println!("thread {} says 100%s {:é<width$}\0!", thread::index(), 1.5);
}

#[allow(unsafe_code)]
pub mod unchecked {
    use warpsmith::prelude::*;

    /// Reverses the bits of each word.
    ///
    /// # Safety
    ///
    /// All three buffers must have `count` elements.
    #[kernel]
    pub unsafe fn reverse_bits(count: usize, from: *const u32, to: *mut u32, copy: Cells<u32>) {
        for i in grid::stride(count) {
            let reversed: u32;
            // SAFETY: the index is below the count, and the instruction touches only its registers.
            unsafe {
                warpsmith::ptx!("brev.b32 {to}, {};", in(reg32) *from.add(i), to = out(reg32) reversed, options(pure, nomem));
                *to.add(i) = reversed;
                copy.set_unchecked(i, reversed);
            }
        }
    }
}
