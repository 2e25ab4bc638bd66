//! Code that the compiler rewrites as a whole gives the host's result, or the host's panic.

use std::fmt::Debug;
use std::panic::{AssertUnwindSafe, catch_unwind};

use warpsmith::{Buffer, Device, Error, Grid, Result};
use warpsmith_tests::idioms::*;

use crate::device;
use crate::entries::runs_as;

type Launcher =
    fn(&Device, Grid, &Buffer<u32>, usize, &Buffer<u32>, &mut Buffer<u32>) -> Result<()>;
type Idiom = (&'static str, Launcher, fn(u32, usize, &[u32]) -> u32);

macro_rules! idioms {
    ($($name:ident)*) => { [$((stringify!($name), $name::launch as Launcher, plainly::$name as _)),*] };
}

/// What `work` returns, or the message of its panic.
fn on_host<T>(work: impl FnOnce() -> T) -> std::result::Result<T, String> {
    catch_unwind(AssertUnwindSafe(work))
        .map_err(|it| it.downcast_ref::<String>().cloned().unwrap_or_default())
}

/// Asserts that the device agrees with the host. A bad index and an assertion must have the same message on both.
#[track_caller]
fn assert_same<T: Debug + PartialEq>(
    found: Result<T>,
    expected: &std::result::Result<T, String>,
    case: &str,
) {
    match (found, expected) {
        (Ok(found), Ok(expected)) => assert_eq!(&found, expected, "{case}"),
        (Err(Error::Panic(panic)), Err(message)) => {
            if message.starts_with("index out of bounds") || message.contains("has met") {
                assert_eq!(&panic.message, message, "{case}");
            }
        }
        (found, _) => panic!("{case} gave {found:?}, and the host {expected:?}"),
    }
}

/// Small numbers with many ties. Some are too large to index the table, and some are negative as an `i32`.
fn table(len: u32) -> Vec<u32> {
    let value = |k: u32| match k {
        11 | 30 => u32::MAX - k,
        _ => (k * k + 3 * k / 2 + 5) % 13,
    };
    (0..len).map(value).collect()
}

/// Compares with the host, on tables that are empty, of one element, of odd length and long enough for each unrolled
/// group.
fn agrees(idioms: &[Idiom], keys: &[u32], parameters: &[usize]) {
    let device = device();
    for table in [0, 1, 9, 16, 39].map(table) {
        let input = device.upload(&table).unwrap();
        for (&key, &n) in (keys.iter()).flat_map(|key| parameters.iter().map(move |n| (key, n))) {
            let (keys, len) = (device.upload(&[key; 2]).unwrap(), table.len());
            for (name, launch, read) in idioms {
                let expected = on_host(|| vec![read(key, n, &table); 2]);
                // The second has too few threads for the specialised entry.
                for threads in [2, 1] {
                    let grid = Grid::blocks([1, 1, 1]).block([threads, 1, 1]);
                    let mut out = device.zeros(2).unwrap();
                    launch(&device, grid, &keys, n, &input, &mut out).unwrap();
                    let case = format!("{name} of {key}, with n = {n} and {len} elements");
                    assert_same(out.download(), &expected, &case);
                }
            }
        }
    }
}

const LENGTHS: [usize; 7] = [0, 1, 2, 9, 11, 16, 39];

#[test]
fn a_choice_without_branches_takes_the_same_arm_and_makes_the_same_check() {
    let keys = [0, 1, 2, 3, 5, 9, 17, 31, 32, u32::MAX];
    let idioms = idioms!(state_machine checked_arm unchosen_shift);
    agrees(&idioms, &keys, &[0, 9, 39]);
}

#[test]
fn a_chain_of_comparisons_in_one_branch_takes_the_same_arm() {
    let keys = Vec::from_iter((0..40).chain([u32::MAX]));
    agrees(&idioms!(padded_square mixed_chain), &keys, &[0, 3, 9]);
}

#[test]
fn an_inclusive_range_skips_only_the_iteration_that_continues() {
    agrees(&idioms!(ring), &[0, 1, 2, 3], &[3, 4, 5, 34, 35]);
}

#[test]
fn a_range_of_small_integers_includes_its_ends_and_no_more() {
    let bytes = [0, 1, 3, 4, 47, 48, 57, 58, 249, 250, 252, 253, 254, 255];
    let halves = [299, 300, 999, 1000, 65235, 65236, 65534, 65535, 65536];
    agrees(&idioms!(byte_ranges), &[&bytes[..], &halves].concat(), &[0]);
}

#[test]
fn a_loop_over_an_adapter_sees_each_item_once() {
    let idioms = idioms!(over_filter over_two_filters last_of_filter continue_either);
    agrees(&idioms, &[0, 1, 6, u32::MAX], &LENGTHS);
    let idioms = idioms!(over_take over_skip over_steps over_zipped_steps);
    let keys = [0, 1, 8, 9, 10, 39, u32::MAX];
    agrees(&idioms, &keys, &[0, 1, 9, 39, 40, usize::MAX]);
}

#[test]
fn threads_that_filter_differently_meet_once_for_each_item() -> Result<()> {
    let (device, table) = (device(), [0, 4, 8, 1, 2, 3, 7, 5, 11, 6, 10, 9]);
    let (input, mut out) = (device.upload(&table)?, device.zeros(64)?);
    swap_filtered::launch(&device, Grid::linear(64), &input, &mut out)?;
    let sum = |me: u32| {
        let items = table.iter().filter(|&it| it % 4 == (me ^ 1) % 4);
        items.fold(0, |sum, it| 32 * sum + it)
    };
    assert_eq!(out.download()?, Vec::from_iter((0..64).map(sum)));
    Ok(())
}

#[test]
fn a_check_inside_an_if_fails_only_if_it_is_reached() {
    let idioms = idioms!(gather_if gather_in_each_arm);
    agrees(&idioms, &[0, 1, 4, u32::MAX - 20, u32::MAX], &LENGTHS);
}

#[test]
fn a_search_keeps_the_same_element_among_ties_and_nans() {
    let idioms = idioms!(greatest least_signed tied_extremes greatest_float greatest_pair);
    agrees(&idioms, &[0, 1, 2, 7], &LENGTHS);
}

#[test]
fn a_search_loads_nothing_through_an_address_that_it_did_not_choose() {
    let keys = [0, 8, 9, 16, 39, 1 << 20, u32::MAX];
    agrees(&idioms!(latest_or_none), &keys, &LENGTHS);
}

#[test]
fn no_field_is_loaded_from_beyond_the_last_record() {
    let idioms = idioms!(fields_of_four fields_of_a_cut_pair fields_of_three);
    agrees(&idioms, &Vec::from_iter(0..21), &[0]);
}

#[test]
fn slices_are_compared_and_small_arrays_are_moved_in_full() {
    let idioms = idioms!(equal_parts rotated shifted_bytes);
    agrees(&idioms, &[0, 1, 26], &[0, 1, 2, 4, 5, 9]);
}

#[test]
fn a_copy_moves_the_same_elements_however_it_overlaps() -> Result<()> {
    const WIDTH: usize = 41;
    let device = device();
    let places = [
        [0, 0, 0],
        [4, 5, 40],
        [3, 38, 3],
        [3, 38, 4],
        [3, 38, 2],
        [0, 19, 22],
        [21, 40, 0],
        [7, 24, 13],
        [5, 4, 0],
        [3, 38, 7],
        [0, 42, 0],
    ];
    macro_rules! compare {
        ($($name:ident: $element:expr, $filling:expr;)*) => {$(
            let all = Vec::from_iter((1..=3 * WIDTH as u8).map($element));
            let (rows, from) = all.split_at(2 * WIDTH);
            for (places, len) in places.into_iter().flat_map(|it| [0, 1, 3, 19].map(|len| (it, len))) {
                let expected = on_host(|| {
                    let mut rows = rows.to_vec();
                    rows.chunks_mut(WIDTH).for_each(|row| edit(row, &from[..len], places, $filling));
                    rows
                });
                let (from, mut out) = (device.upload(&from[..len])?, device.upload(rows)?);
                $name::launch(&device, Grid::linear(2), &from, places, 0xcd, (&mut out, WIDTH))?;
                let case = format!("{} at {places:?}, with {len} elements", stringify!($name));
                assert_same(out.download(), &expected, &case);
            }
        )*};
    }
    compare! {
        move_bytes: |k| k, 0xcd;
        move_triples: |k| [k, !k, k / 2], [0xcd; 3];
        move_halves: |k| u16::from(k) * 259, 0xabab;
        move_floats: |k| f32::from(k) / 7.0, 0.0;
        move_longs: |k| u64::from(k) * 0x0102_0304_0506_0709, u64::MAX;
    }
    Ok(())
}

#[test]
fn fields_of_different_shapes_are_each_clamped_to_their_own() {
    let shape = [5, 4];
    for (shapes, entry) in [
        ([shape, shape], "specialised"),
        ([shape, [4, 4]], "cautious"),
        ([shape, [5, 1]], "cautious"),
        ([[6, 4], shape], "cautious"),
        ([[3, 2], [7, 5]], "cautious"),
    ] {
        let across = |[width, height]: [usize; 2], x: usize, y: usize| {
            let at = |x: usize, y: usize| (x.min(width - 1) + y.min(height - 1) * width) as u32;
            at(x + 1, y) ^ at(x, y.saturating_sub(1)) << 8
        };
        let sum =
            |k: usize| across(shapes[0], k % 5, k / 5) ^ across(shapes[1], k % 5, k / 5) << 16;
        runs_as(entry, |device| {
            let field = |[w, h]: [usize; 2]| device.upload(&Vec::from_iter(0..(w * h) as u32));
            let (a, b, mut out) = (field(shapes[0])?, field(shapes[1])?, device.zeros(20)?);
            let grid = Grid::blocks([1, 1, 1]).block([8, 4, 1]);
            let (a, b) = ((&a, shapes[0]), (&b, shapes[1]));
            two_fields::launch(device, grid, a, b, (&mut out, shape))?;
            assert_eq!(out.download()?, Vec::from_iter((0..20).map(sum)));
            Ok(())
        });
    }
}

#[test]
fn a_power_of_two_is_the_rounded_square() -> Result<()> {
    let x = [
        -0.0,
        -1.0,
        0.1,
        -3.7,
        1e-21,
        2e19,
        f32::NEG_INFINITY,
        f32::NAN,
    ];
    let device = device();
    let (input, mut out) = (device.upload(&x)?, device.zeros(x.len())?);
    squares::launch(&device, Grid::linear(x.len()), &input, 2.0, &mut out)?;
    let bits = |it: f32| (!it.is_nan()).then(|| it.to_bits());
    for (x, found) in x.into_iter().zip(out.download()?) {
        assert_eq!(found.map(bits), [bits(x * x); 2], "{x}");
    }
    Ok(())
}
