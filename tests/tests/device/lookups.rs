//! An index that comes from data gives the host's element, or the host's panic.

use std::panic::catch_unwind;

use warpsmith::{Buffer, Device, Grid, Result};
use warpsmith_tests::lookups::*;

use crate::device;
use crate::entries::runs_as;
use crate::specialised::outcome;

type Launcher =
    fn(&Device, Grid, &Buffer<u32>, usize, &Buffer<u32>, &mut Buffer<u32>) -> Result<()>;
type Lookup = (&'static str, Launcher, fn(u32, usize, &[u32]) -> u32);

macro_rules! lookups {
    ($($name:ident)*) => { [$((stringify!($name), $name::launch as Launcher, plainly::$name as _)),*] };
}

fn table(len: u32) -> Vec<u32> {
    (0..len).map(|k| 30 + 3 * k).collect()
}

/// Compares with the host, for each key beside a harmless one.
fn agrees((name, launch, read): Lookup, keys: &[u32], parameters: &[usize]) {
    let (device, mut outcomes) = (device(), [0, 0]);
    for table in [0, 1, 9, 64].map(table) {
        let input = device.upload(&table).unwrap();
        for (key, &n) in (keys.iter()).flat_map(|&key| parameters.iter().map(move |n| (key, n))) {
            let keys = [0, key];
            let expected = catch_unwind(|| keys.map(|key| read(key, n, &table)).to_vec()).ok();
            outcomes[usize::from(expected.is_some())] += 1;
            let keys = device.upload(&keys).unwrap();
            // The second has too few threads for the specialised entry.
            for threads in [2, 1] {
                let grid = Grid::blocks([1, 1, 1]).block([threads, 1, 1]);
                let mut out = device.zeros(2).unwrap();
                launch(&device, grid, &keys, n, &input, &mut out).unwrap();
                let len = table.len();
                assert_eq!(
                    outcome(&out),
                    expected,
                    "{name} of {key:#x}, with n = {n} and {len} elements"
                );
            }
        }
    }
    assert!(
        !outcomes.contains(&0),
        "{name} tried only one side of its limit"
    );
}

#[test]
fn a_float_saturates_as_an_index() {
    let floats = [
        -0.0,
        -1.5,
        0.9,
        8.9,
        9.0,
        4294967040.0,
        4294967296.0,
        4294967808.0,
        f32::INFINITY,
        f32::NAN,
    ];
    for lookup in lookups!(at_float at_capped_float) {
        agrees(
            lookup,
            &floats.map(f32::to_bits),
            &[8, u32::MAX as usize, usize::MAX],
        );
    }
}

#[test]
fn a_sum_with_a_loaded_index_does_not_wrap_in_32_bits() {
    let keys = [
        7,
        8,
        9,
        63,
        i32::MAX as u32,
        1 << 31,
        u32::MAX - 1,
        u32::MAX,
    ];
    for lookup in lookups!(with_successor at_saturated_sum bordered_line) {
        agrees(
            lookup,
            &keys,
            &[1, 9, 1 << 30, isize::MAX as usize, usize::MAX],
        );
    }
}

#[test]
fn a_search_or_a_walk_may_end_beyond_its_table() {
    for lookup in lookups!(at_partition at_greatest two_ranges) {
        agrees(lookup, &[3, 30, 31, 54, 55, 255], &[0, 1, 8, 9, 64, 65]);
    }
}

#[test]
fn a_skipped_access_does_not_disturb_the_next() {
    for lookup in lookups!(bordered_window after_even_start) {
        agrees(lookup, &[1, 2, 3, 8, 51, 200], &[0, 9, 10, 64]);
    }
}

#[test]
fn a_loop_with_steps_or_a_triangle_makes_every_iteration() {
    for lookup in lookups!(between_loaded_ends triangular) {
        agrees(lookup, &[1, 25, 26, 29, 30, 31, u32::MAX], &[0]);
    }
}

#[test]
fn a_signed_neighbour_and_the_start_of_a_chunk_are_right_where_they_wrap() {
    let keys = [
        1,
        2,
        0x10,
        0x13,
        0x20,
        0x2f,
        0x7fff_ffdf,
        i32::MAX as u32,
        1 << 31,
        u32::MAX,
    ];
    let sizes = [0, 4, 32, 48, 1 << 30, i32::MAX as usize, 1 << 31, 1 << 63];
    for lookup in lookups!(beside_signed in_nth_chunk) {
        agrees(lookup, &keys, &sizes);
    }
}

#[test]
fn a_short_table_that_a_byte_indexes_keeps_only_its_own_check() {
    for (len, entry) in [(256, "specialised"), (255, "cautious"), (10, "cautious")] {
        runs_as(entry, |device| {
            let (keys, mut out) = (device.upload(&[0x109, 0, 3])?, device.zeros(3)?);
            at_byte::launch(
                device,
                Grid::linear(3),
                &keys,
                0,
                &device.upload(&table(len))?,
                &mut out,
            )?;
            assert_eq!(out.download()?, [57, 30, 39]);
            Ok(())
        });
    }
    let [lookup] = lookups!(at_byte);
    agrees(lookup, &[8, 9, 63, 64, 255, 256], &[0]);
}
