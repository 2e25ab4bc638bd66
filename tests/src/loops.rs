//! Loops in the forms that users write, which the compiler counts and unrolls, and gathers whose checks it joins.

use core::cmp::Ordering;

use warpsmith::prelude::*;

fn mix(sum: u32, value: &u32) -> u32 {
    sum.wrapping_mul(31) ^ value
}

/// Each function becomes a module with a version for the host, and a kernel that calls it for each index.
macro_rules! forms {
    ($($(#[$doc:meta])* fn $name:ident($x:ident, $i:ident, $n:ident) $body:block)*) => {
        pub mod host {
            use super::*;
            $($(#[$doc])* #[inline(always)] pub fn $name($x: &[u32], $i: usize, $n: usize) -> u32 $body)*
        }
        $(#[kernel]
        pub fn $name(x: &[u32], n: usize, out: Out<u32>) {
            for (i, out) in out.owned() {
                *out = host::$name(x, i, n);
            }
        })*
    };
}

forms! {
    fn signed_steps(x, i, n) {
        let mut sum = 1;
        for k in (i as i32..n as i32).step_by(3) {
            sum = mix(sum, &x[k as usize]);
        }
        sum
    }

    fn inclusive_steps(x, i, n) {
        let mut sum = 1;
        for k in (i..=n).step_by(2) {
            sum = mix(sum, &x[k]);
        }
        sum
    }

    fn skipped_steps(x, i, n) {
        x.iter().skip(i).step_by(n / 40 + 1).fold(1, mix)
    }

    fn first_few(x, i, n) {
        let mut sum = i as u32;
        for (k, value) in x.iter().enumerate().take(n) {
            sum = mix(sum, value) ^ k as u32;
        }
        sum
    }

    fn two_ends(x, i, n) {
        let (mut sum, mut k) = (1, 0);
        while k < n && i + k < x.len() {
            sum = mix(sum, &x[i + k]);
            k += 1;
        }
        sum
    }

    fn chunk_column(x, i, n) {
        x.chunks(n / 30 + 1).map(|row| &row[i % 2]).fold(1, mix)
    }

    fn row_of_rest(x, i, n) {
        x[i * n..][..n].iter().fold(1, mix)
    }

    fn periodic(x, i, n) {
        x[(i + n - 1) % n]
    }

    fn three_way_search(x, i, n) {
        let (mut low, mut high) = (0, n);
        while low < high {
            let middle = (low + high) / 2;
            match (x[middle] as i8).cmp(&(i as i8)) {
                Ordering::Less => low = middle + 1,
                Ordering::Equal => return middle as u32,
                Ordering::Greater => high = middle,
            }
        }
        !(low as u32)
    }

    fn zipped_steps(x, i, n) {
        let mut sum = 1;
        for (a, b) in x.iter().zip(&x[n / 2..]).skip(i).step_by(3) {
            sum = mix(sum, a) + b;
        }
        sum
    }

    /// `nth` may skip nothing, to the end, or so far that the index would wrap.
    fn zipped_nth(x, i, n) {
        let mut pairs = x.iter().zip(&x[n / 2..]);
        let mut next = |skipped| pairs.nth(skipped).map_or(7, |(a, b)| mix(*a, b));
        let (first, second) = (next(i), next(if i & 3 == 0 { usize::MAX - n } else { n }));
        first + 3 * second + 5 * next(i % 2)
    }

    /// The stack overflows for some arguments.
    fn depth_first(x, i, n) {
        let (mut stack, mut depth, mut sum) = ([i + 1; 6], 1, 1);
        while depth > 0 {
            depth -= 1;
            let node = stack[depth];
            sum = mix(sum, &x[node % x.len()]);
            for child in [2 * node, 2 * node + 1] {
                if child < n {
                    stack[depth] = child;
                    depth += 1;
                }
            }
        }
        sum
    }

    fn masked_probe(x, i, n) {
        let (mut slot, mut sum) = (i & n, 0);
        while sum < 200 {
            sum += x[slot];
            if sum % 3 == 0 {
                continue;
            }
            slot = (slot + 1) & n;
        }
        sum
    }

    fn best_even(x, i, n) {
        let even = x[..n].iter().filter(|&&it| it % 2 == 0);
        let best = even.max_by(|&a, &b| (a ^ i as u32).cmp(&(b ^ i as u32)));
        best.map_or(0, |&it| it) + x[..n].iter().find(|&&it| it > 9 * i as u32).unwrap_or(&1)
    }

    fn either_end(x, i, n) {
        let (front, back) = x.split_at(n);
        (if i % 3 == 1 { front } else { back })[i / 2]
    }

    fn tested_sum(x, i, n) {
        let sum = (i as u32).wrapping_add(x[0].wrapping_sub(n as u32));
        x[if (sum as usize) < x.len() { sum as usize } else { 0 }]
    }

    fn mirrored(x, i, n) {
        let distance = (i as i32 - n as i32).abs();
        x[distance as usize] ^ (i32::MIN + i as i32).wrapping_abs() as u32
    }
}

#[kernel]
pub fn three_neighbours(links: &[u32], x: &[u32], out: Out<u32>) {
    let n = links.len() / 3;
    for (i, out) in out.owned() {
        let a = x[links[i] as usize];
        let b = x[links[n + i] as usize];
        let c = x[links[2 * n + i] as usize];
        *out = a + 10 * b + 100 * c;
    }
}

/// Only the first check keeps the second load within its buffer.
#[kernel]
pub fn linked_twice(first: &[u32], links: &[u32], out: Out<u32>) {
    for (i, out) in out.owned() {
        let at = first[i] as usize;
        *out = links[links[at] as usize];
    }
}

/// Only the first check keeps the divisor from being 0.
#[kernel]
pub fn wrapped_link(first: &[u32], links: &[u32], x: &[u32], out: Out<u32>) {
    for (i, out) in out.owned() {
        let own = links[first[i] as usize];
        *out = own + x[links[i % links.len()] as usize];
    }
}

/// Like `wrapped_link`, but in a loop.
#[kernel]
pub fn wrapped_row(keys: &[u32], n: usize, x: &[u32], out: Out<u32>) {
    for (i, out) in out.owned() {
        for (k, &key) in keys.iter().enumerate() {
            assert!((key as usize) < n);
            *out += x[(i + 1000) % n + k];
        }
    }
}

/// Only a run-time check keeps its loads aligned, so they must not be moved above that check.
#[allow(unsafe_code)]
#[kernel]
pub fn packed_words(bytes: &[u8], stride: usize, count: usize, x: &[u32], out: Out<u32>) {
    let word = |k: usize| {
        let word = bytes[k * stride..][..4].as_ptr().cast::<u32>();
        assert!(word.is_aligned(), "a word is not aligned");
        // SAFETY: it is aligned, and within the slice.
        unsafe { *word }
    };
    for (i, out) in out.owned() {
        *out = x[word(i) as usize];
        for k in 0..count {
            *out += word(k);
        }
    }
}

/// The ends of these loops are close together only if they are read as signed bytes.
#[kernel]
pub fn every_byte(x: &[u32], out: Out<u32>) {
    for (i, out) in out.owned() {
        let mut hash = x[i];
        for byte in 0..250u8 {
            hash = hash.rotate_left(5).wrapping_mul(hash | 1)
                ^ u32::from(byte.wrapping_mul(hash as u8));
        }
        for byte in 0..=255u8 {
            hash = hash.rotate_left(5).wrapping_mul(hash | 1)
                ^ u32::from(byte.wrapping_mul(hash as u8));
        }
        *out = hash;
    }
}
