//! Each launch gets the best entry that it may, and the same results as from any other.

use warpsmith::{Device, Error, Grid, Result};
use warpsmith_tests::entries::*;

use crate::device;

/// Runs `launch` on the device under test, and on a simulator that says which entry it ran.
#[track_caller]
pub fn runs_as(entry: &str, launch: impl Fn(&Device) -> Result<()>) {
    launch(&device()).unwrap();
    let counted = Device::counted().unwrap();
    launch(&counted).unwrap();
    let profiles = counted.counters().unwrap().remove(0).profiles;
    let [profile] = &profiles[..] else {
        panic!("{} entries ran", profiles.len())
    };
    let ran = profile.entry.split('$').nth(1).unwrap_or("general");
    assert_eq!(ran, entry);
}

fn triple(device: &Device, grid: Grid, len: usize, [from, to]: [usize; 2]) -> Result<()> {
    let x = Vec::from_iter((0..from + len).map(|i| (i * 7) as u8));
    let (input, mut out) = (device.upload(&x)?, device.zeros(to + len + 40)?);
    tripled::launch(
        device,
        grid,
        &*input.slice(from..)?,
        &mut *out.slice_mut(to..to + len)?,
    )?;
    let mut expected = vec![0; to + len + 40];
    for i in 0..len {
        expected[to + i] = x[from + i].wrapping_mul(3) ^ i as u8;
    }
    assert_eq!(out.download()?, expected, "{len} from {from} to {to}");
    Ok(())
}

#[test]
fn a_thread_takes_several_elements_whatever_the_length() {
    for len in [2048, 2049, 2063, 4095, 4096, 5000] {
        runs_as("wide", |device| {
            triple(device, Grid::linear(len), len, [0, 0])
        });
    }
}

#[test]
fn a_thread_takes_several_elements_only_of_aligned_buffers() {
    for (offsets, entry) in [
        ([16, 32], "wide"),
        ([1, 0], "specialised"),
        ([0, 8], "specialised"),
    ] {
        runs_as(entry, |device| {
            triple(device, Grid::linear(4999), 4999, offsets)
        });
    }
}

#[test]
fn an_unusual_grid_costs_nothing_where_the_kernel_cannot_see_it() {
    for grid in [
        Grid::blocks([1, 1, 1]).block([32, 1, 1]),
        Grid::blocks([2, 3, 1]).block([4, 2, 3]),
    ] {
        runs_as("wide", |device| triple(device, grid, 4999, [0, 0]));
        runs_as("specialised", |device| triple(device, grid, 4999, [1, 1]));
    }
}

#[test]
fn a_kernel_that_sees_its_grid_keeps_it() {
    for (threads, entry) in [(128, "specialised"), (32, "narrow")] {
        runs_as(entry, |device| {
            let mut out = device.zeros(100)?;
            owners::launch(
                device,
                Grid::blocks([1, 1, 1]).block([threads, 1, 1]),
                &mut out,
            )?;
            assert_eq!(
                out.download()?,
                Vec::from_iter((0..100).map(|i| i % threads as u32))
            );
            Ok(())
        });
    }
}

#[test]
fn only_neighbours_are_loaded_together() -> Result<()> {
    let device = device();
    let (x, mut out) = (device.upload(&Vec::from_iter(0..199))?, device.zeros(100)?);
    once_and_twice::launch(&device, Grid::linear(100), &x, &mut out)?;
    assert_eq!(out.download()?, Vec::from_iter((0..100).map(|i| 2001 * i)));
    Ok(())
}

#[test]
fn nothing_is_loaded_that_the_kernel_does_not_read() -> Result<()> {
    let device = device();
    let (x, mut out) = (device.upload(&Vec::from_iter(0..255))?, device.zeros(64)?);
    three_of_four::launch(&device, Grid::linear(64), &x, &mut out)?;
    let expected = (0..255).step_by(4).map(|i| i + (i + 1) * (i + 2));
    assert_eq!(out.download()?, Vec::from_iter(expected));
    Ok(())
}

#[test]
fn the_launcher_checks_a_tree_of_sums_that_fills_its_array() {
    runs_as("specialised", |device| {
        let (x, mut sums) = (device.upload(&Vec::from_iter(0..128))?, device.zeros(2)?);
        tree_sums::launch(
            device,
            Grid::blocks([2, 1, 1]).block([64, 1, 1]),
            &x,
            &mut sums,
        )?;
        assert_eq!(sums.download()?, [2016, 6112]);
        Ok(())
    });
}

#[test]
fn a_range_is_stepped_through_without_overflow() -> Result<()> {
    const LAST: usize = usize::MAX;
    let mut ranges = vec![
        [LAST - 9, LAST, 4],
        [5, LAST, LAST / 3],
        [1, LAST, LAST],
        [3, 1 << 33, 1 << 31],
        [9, 2, 1],
    ];
    ranges.extend((0..120).map(|i| [i % 3, i, 1 + i % 4]));
    let device = device();
    let (input, mut out) = (device.upload(&ranges)?, device.zeros(ranges.len())?);
    stepped_sums::launch(&device, Grid::linear(ranges.len()), &input, &mut out)?;
    let expected = ranges
        .iter()
        .map(|&[start, end, step]| stepped_sum(start, end, step));
    assert_eq!(out.download()?, Vec::from_iter(expected));
    Ok(())
}

#[test]
fn a_cast_to_an_integer_saturates() -> Result<()> {
    let edges = [0, 8, 15, 31, 32, 63, 64, 200].map(|bits| 2f64.powi(bits));
    let near = edges.into_iter().flat_map(|x| [x - 0.5, x, -x, -x - 1.0]);
    let x = Vec::from_iter(near.chain([f64::NAN, f64::INFINITY, f64::NEG_INFINITY]));
    let device = device();
    let (input, mut out) = (device.upload(&x)?, device.zeros(x.len())?);
    cast_all::launch(&device, Grid::linear(x.len()), &input, &mut out)?;
    assert_eq!(out.download()?, Vec::from_iter(x.into_iter().map(casts)));
    Ok(())
}

#[test]
fn arithmetic_stays_exact_past_32_bits() -> Result<()> {
    let device = device();
    let edges = [24, 25, 26, 27, 31, 32, 40].map(|bits| 1usize << bits);
    for width in edges
        .into_iter()
        .flat_map(|edge| [edge - 70_000, edge - 1, edge])
    {
        let mut out = device.zeros(61)?;
        far_indices::launch(&device, Grid::linear(61), width, &mut out)?;
        let expected = (0..61).map(|i| far_index(i, width));
        assert_eq!(out.download()?, Vec::from_iter(expected), "{width}");
    }
    Ok(())
}

#[test]
fn an_inclusive_range_may_end_at_the_end_of_its_type() -> Result<()> {
    let (device, x) = (device(), Vec::from_iter((0..256).map(|i| i * i)));
    let input = device.upload(&x)?;
    for a in [i8::MIN, -1, 0, 1, i8::MAX] {
        let mut out = device.zeros(256)?;
        inclusive_sums::launch(&device, Grid::linear(256), a, &input, &mut out)?;
        let expected = (0..256).map(|i| inclusive_sum(a, i as i8, &x));
        assert_eq!(out.download()?, Vec::from_iter(expected), "from {a}");
    }
    Ok(())
}

#[test]
fn the_launcher_checks_dynamic_shared_memory() {
    let row = |device: &Device, words: usize| {
        let (mut out, grid) = (device.zeros(5)?, Grid::blocks([1, 1, 1]).block([5, 1, 1]));
        pascal::launch(device, grid.shared_bytes(4 * words), 4, &mut out)?;
        assert_eq!(out.download()?, [1, 4, 6, 4, 1]);
        Ok(())
    };
    runs_as("specialised", |device| row(device, 10));
    let device = device();
    row(&device, 10).unwrap();
    assert!(matches!(row(&device, 9), Err(Error::Panic(_))));
}

#[test]
fn a_launch_like_the_one_before_but_for_a_length_is_checked_again() -> Result<()> {
    let device = device();
    let x = device.upload(&[1; 104])?;
    let sums = |len| {
        let mut out = device.zeros(100)?;
        window_sums::launch(&device, Grid::linear(100), 2, &*x.slice(..len)?, &mut out)?;
        out.download()
    };
    assert_eq!([sums(104)?, sums(104)?], [[5; 100]; 2]);
    assert!(matches!(sums(103), Err(Error::Panic(_))));
    Ok(())
}

#[test]
fn a_shift_by_the_high_word_of_a_parameter_is_checked() -> Result<()> {
    let device = device();
    let x = device.upload(&[0, 2, 4, 6])?;
    let run = |packed| {
        let mut out = device.zeros(4)?;
        shifted_by_high_word::launch(&device, Grid::linear(4), packed, &x, &mut out)?;
        out.download()
    };
    assert_eq!(run(1)?, [1, 3, 5, 7]);
    assert!(matches!(run(2 << 32), Err(Error::Panic(_))));
    Ok(())
}

#[test]
fn a_kernel_that_sees_its_grid_through_a_call_keeps_it() -> Result<()> {
    let device = device();
    for blocks in [1, 256] {
        let (mut out, threads) = (device.zeros(8192)?, 32 * blocks as u32);
        owners_by_call::launch(
            &device,
            Grid::blocks([blocks, 1, 1]).block([32, 1, 1]),
            &mut out,
        )?;
        let expected = (0..8192).map(|i| i % threads + 100_000 * threads);
        assert_eq!(out.download()?, Vec::from_iter(expected));
    }
    Ok(())
}

#[test]
fn an_unsigned_minimum_does_not_stand_in_for_a_signed_one() -> Result<()> {
    let device = device();
    let (x, mut below, mut out) = (device.upload(&[7])?, device.zeros(1)?, device.zeros(4)?);
    two_minima::launch(&device, Grid::linear(4), 4, 9, 10, &x, &mut below, &mut out)?;
    let expected = (-5..20).fold(0u32, |sum, _| sum.wrapping_mul(3).wrapping_add(7) ^ 5);
    assert_eq!(
        (below.download()?, out.download()?),
        (vec![4], vec![expected; 4])
    );
    Ok(())
}

#[test]
fn a_neighbours_address_uses_nothing_that_is_computed_after_it() {
    runs_as("specialised", |device| {
        let (x, mut out) = (device.upload(&Vec::from_iter(0..44))?, device.zeros(32)?);
        a_plane_apart::launch(device, Grid::linear(32), &x, 3, 4, &mut out)?;
        let pairs = (0..32).map(|i| i + 2 * (i + 12));
        let expected = pairs.map(|pair: u64| (pair + 17 / (pair | 1)) ^ 17);
        assert_eq!(out.download()?, Vec::from_iter(expected));
        Ok(())
    });
}

#[test]
fn a_reduction_with_a_small_grid_gets_the_cautious_entry() {
    for (blocks, entry) in [(4, "specialised"), (3, "cautious"), (1, "cautious")] {
        runs_as(entry, |device| {
            let x = device.upload(&Vec::from_iter((0..100).map(|i| i as f32)))?;
            let mut totals = device.zeros(2)?;
            moments::launch(device, Grid::blocks([blocks, 1, 1]), &x, &mut totals)?;
            assert_eq!(totals.download()?, [4950.0, 328_350.0]);
            Ok(())
        });
    }
}

#[test]
fn an_index_from_a_merged_load_is_checked() -> Result<()> {
    let device = device();
    let run = |len| {
        let (x, mut out) = (device.upload(&Vec::from_iter(0..len))?, device.zeros(32)?);
        staged_links::launch(&device, Grid::linear(32), &x, &mut out)?;
        out.download()
    };
    assert_eq!(run(38)?, Vec::from_iter((0..32).map(|t| 6 + (t ^ 1))));
    assert!(matches!(run(37), Err(Error::Panic(_))));
    Ok(())
}
