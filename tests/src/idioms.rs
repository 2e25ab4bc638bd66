//! Everyday Rust that the compiler rewrites as a whole: small choices, iterator adapters, searches and records.

use warpsmith::prelude::*;

use crate::lookups::{lookups, mix};

/// Mixes the items in a `for` loop, which calls `next` where `fold` would not.
#[inline(always)]
fn each<'a>(items: impl Iterator<Item = &'a u32>) -> u32 {
    let mut sum = 1;
    for &value in items {
        sum = mix(sum, value);
    }
    sum
}

/// A float that is a NaN, a zero of either sign or a small number, with many ties.
fn float(value: u32) -> f32 {
    f32::from_bits([0x7fc0_0000, 1 << 31, 0, 0x4000_0000][value as usize % 4] | value >> 2 << 31)
}

#[derive(Clone, Copy)]
enum State {
    Space,
    Word,
    Number,
}

lookups! {
    state_machine: |key, n, x| {
        let (mut state, mut tokens) = (State::Space, 0u32);
        for &value in &x[..n] {
            (state, tokens) = match (state, (value ^ key) % 4) {
                (_, 0) => (State::Space, tokens),
                (State::Space, 1) => (State::Number, tokens + 1),
                (State::Space, _) => (State::Word, tokens + 256),
                (State::Number, 2) => (State::Word, tokens),
                _ => (state, tokens),
            };
        }
        mix(tokens, state as u32)
    };
    checked_arm: |key, n, x| {
        let (mut a, mut b) = (x[0] ^ key, n as u32);
        match key % 8 {
            0 | 5 => a = a.wrapping_add(b),
            1 if a > 3 => {
                assert!(b != 9, "{a} has met {b}");
                b ^= a >> 1;
            }
            2 => (a, b) = (b, a),
            _ => b = 7,
        }
        mix(a, b)
    };
    // The shift overflows wherever it is not chosen.
    unchosen_shift: |key, n, x| {
        let shifted = if key < 32 { x[0] << key } else { key };
        mix(shifted, if shifted < n as u32 { n as u32 - shifted } else { 3 })
    };
    padded_square: |key, n, x| {
        let (width, height) = (3, n as i32);
        let at = |i: i32, j: i32| match i >= 0 && i < width && j >= 0 && j < height {
            true => x[(j * width + i) as usize],
            false => 0,
        };
        let (i, j) = ((key % 5) as i32 - 2, (key / 5 % 8) as i32 - 2);
        mix(mix(at(i, j), at(i + 1, j)), mix(at(i, j + 1), at(i + 1, j + 1)))
    };
    ring: |key, n, x| {
        let mut sum = 0;
        for j in -1isize..=1 {
            for i in (-1isize..=1).rev() {
                if i == 0 && j == key as isize - 1 {
                    continue;
                }
                sum = mix(sum, x[n.wrapping_add_signed(3 * j + i)]);
            }
        }
        for j in -1isize..=1 {
            for i in -1isize..=1 {
                if i == 0 && j == 0 {
                    continue;
                }
                sum = mix(sum, x[n.wrapping_add_signed(3 * j + i)].isqrt());
            }
        }
        sum
    };
    // Each subtraction is valid only after the comparison before it.
    mixed_chain: |key, n, x| {
        let key = key as usize;
        match (key < 2 || key - 2 > n) && !(n >= 3 && key <= n - 3) || key > 30 {
            true => x[key % 4],
            false => x[n],
        }
    };
    byte_ranges: |key, n, x| {
        let [byte, other] = [key as u8, x[n] as u8];
        let tests = [
            byte.is_ascii_digit(),
            !other.is_ascii_digit(),
            (1..=254).contains(&byte),
            (-3..=3).contains(&byte.cast_signed()),
            !(250..255).contains(&byte),
            (1000..=65534).contains(&(key as u16)),
            (-300..300).contains(&(key as i16)),
        ];
        tests.into_iter().fold(0, |sum, it| mix(sum, it.into()))
    };

    over_filter: |key, n, x| each(x[..n].iter().filter(|&&it| (it ^ key) & 3 != 0));
    over_two_filters: |key, n, x| each(x[..n].iter().filter(|&&it| it > key).take(5).filter(|&&it| it & 1 == 0));
    last_of_filter: |key, n, x| {
        let mut last = 1;
        for &value in x[..n].iter().filter(|&&it| it > key) {
            last = value;
        }
        last
    };
    over_take: |key, n, x| mix(each(x.iter().take(n)), x[key as usize]);
    over_skip: |key, n, x| each(x[..n].iter().skip(key as usize));
    over_steps: |key, _, x| each(x[key as usize..].iter().step_by(3));
    over_zipped_steps: |key, n, x| {
        let pairs = x[..n].iter().zip(x).skip(key as usize).step_by(4);
        pairs.fold(1, |sum, (a, b)| mix(sum, a.wrapping_add(*b)))
    };
    // One branch goes back to the start of either loop, and only the way to the outer one changes `first`.
    continue_either: |key, n, x| {
        let (mut k, mut last, mut sum) = (0, key, 0);
        let mut first;
        'runs: loop {
            first = last;
            loop {
                if k >= n {
                    break 'runs mix(sum, first);
                }
                last = x[k];
                (sum, k) = (mix(sum, first ^ last), k + 1);
                match last {
                    0 | 5 | 7 => break,
                    _ => continue,
                }
            }
        }
    };

    gather_if: |key, n, x| {
        let mut sum = 0;
        for &value in &x[..n] {
            if (value ^ key) & 1 == 0 {
                sum = mix(sum, x[value as usize]);
            }
        }
        sum
    };
    gather_in_each_arm: |key, n, x| {
        let mut sum = 0;
        for &value in &x[..n] {
            if value > key {
                sum = mix(sum, x[(value - key) as usize]);
            } else if value & 2 != 0 {
                sum ^= x[value as usize / 2];
            }
        }
        sum
    };

    greatest: |key, n, x| *x[key as usize..n].iter().max().unwrap_or(&5);
    least_signed: |_, n, x| *x[..n].iter().min_by(|a, b| a.cast_signed().cmp(&b.cast_signed())).unwrap();
    // `max_by` keeps the last of equal elements, and `min_by` the first.
    tied_extremes: |key, n, x| {
        let order = |a: &&u32, b: &&u32| ((*a ^ key) & 3).cmp(&((*b ^ key) & 3));
        let [most, least] = [x[..n].iter().max_by(order), x[..n].iter().min_by(order)];
        mix(most.map_or(1, |it| *it), least.map_or(2, |it| *it))
    };
    greatest_float: |key, n, x| {
        let order = |a: &&u32, b: &&u32| float(*a ^ key).partial_cmp(&float(*b ^ key)).unwrap_or(core::cmp::Ordering::Less);
        x[..n].iter().max_by(order).map_or(1, |it| *it)
    };
    greatest_pair: |key, n, x| {
        let best = x[..n].as_chunks::<2>().0.iter().max_by_key(|[a, _]| (a ^ key) & 7);
        best.map_or(1, |[a, b]| mix(*a, *b))
    };
    // The first address is beyond the table unless it is chosen, and two loads depend on the choice.
    latest_or_none: |key, n, x| {
        let (mut latest, mut sum) = (x.get(key as usize), 0);
        for value in &x[..n] {
            sum = mix(sum, *latest.unwrap_or(&0));
            if value & 3 == 0 {
                latest = Some(value);
            }
        }
        mix(sum, latest.map_or(1, |it| *it))
    };

    fields_of_four: |key, _, x| {
        let [low, high, _, weight] = &x.as_chunks().0[key as usize];
        if low & 1 == 0 && *high > 2 { *weight } else { 1 }
    };
    // The last pair may lack its second half, which is read only if the first asks for it.
    fields_of_a_cut_pair: |key, _, x| {
        let first = x[2 * key as usize];
        if first & 1 == 0 { x[2 * key as usize + 1] } else { first }
    };
    fields_of_three: |key, _, x| {
        let [low, high, weight] = &x.as_chunks().0[key as usize];
        if low & 1 == 0 && *high > 2 { *weight } else { 1 }
    };

    equal_parts: |key, n, x| (x[..n] == x[key as usize..][..n]).into();
    rotated: |key, n, x| {
        let mut window = [key, 1, 2, 3, 4];
        for &value in &x[..n] {
            window.rotate_left(1);
            window[4] = mix(window[4], value);
        }
        each(window.iter())
    };
    shifted_bytes: |key, n, x| {
        let mut window = [1, 2, 3, 4, 5, 6, key as u8];
        for &value in &x[..n] {
            window.copy_within(..5, 2);
            window[0] = value as u8;
            window.copy_within(3..6, 2);
        }
        window.into_iter().fold(0, |sum, it| mix(sum, it.into()))
    };
}

/// Each kernel moves part of a row within it, overwrites another part from `from`, and fills a third.
macro_rules! moves {
    ($($name:ident: $ty:ty, $filling:expr;)*) => {$(
        #[kernel]
        pub fn $name(from: &[$ty], places: [usize; 3], byte: u8, out: Out<$ty, EvenRows>) {
            for (_, row) in out.owned() {
                edit(row, from, places, $filling(byte));
            }
        }
    )*};
}

moves! {
    move_bytes: u8, |byte| byte;
    move_triples: [u8; 3], |byte| [byte; 3];
    move_halves: u16, |_| 0xabab;
    move_floats: f32, |_| 0.0;
    move_longs: u64, |_| u64::MAX;
}

#[inline(always)]
pub fn edit<T: Copy>(row: &mut [T], from: &[T], [start, end, to]: [usize; 3], filling: T) {
    row.copy_within(start..end, to);
    row[end..][..from.len()].copy_from_slice(from);
    row[..start / 2].fill(filling);
}

/// The sum of two fields' neighbours. The fields need not have the shape of the output, or of each other.
#[kernel]
pub fn two_fields(a: Tensor<u32, 2>, b: Tensor<u32, 2>, out: Out<u32, Dense<2>>) {
    for (cell, out) in out.owned() {
        let across = |field: &Tensor<u32, 2>| {
            field.clamped(cell, [1, 0]) ^ field.clamped(cell, [0, -1]) << 8
        };
        *out = across(&a) ^ across(&b) << 16;
    }
}

#[kernel]
pub fn squares(x: &[f32], exponent: f32, out: Out<[f32; 2]>) {
    for (i, out) in out.owned() {
        *out = [x[i].powf(2.0), x[i].powf(exponent)];
    }
}

/// Each thread picks different items of the table, and swaps each with its neighbour's.
#[kernel(block = 64)]
pub fn swap_filtered(table: &[u32], out: Out<u32>) {
    let (slots, me, mut sum) = (shared![u32; 64], thread::position()[0], 0);
    for &value in table.iter().filter(|&&it| it % 4 == me % 4) {
        slots.set(me as usize, value);
        block::sync();
        sum = 32 * sum + slots.get(me as usize ^ 1);
        block::sync();
    }
    for (_, out) in out.owned() {
        *out = sum;
    }
}
