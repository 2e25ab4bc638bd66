use warpsmith::{Grid, Result};
use warpsmith_tests::cooperation::*;

use crate::device;

#[test]
fn a_barrier_between_two_equal_tests_holds_all_threads() -> Result<()> {
    let device = device();
    let input = device.upload(&(1..=200).collect::<Vec<u32>>())?;
    let (mut direct, mut looped) = (device.zeros(200)?, device.zeros(200)?);
    rotate::launch(&device, Grid::linear(200), &input, &mut direct)?;
    // One block, which makes two passes.
    rotate_in_loop::launch(&device, Grid::linear(1), &input, &mut looped)?;
    let out = direct.download()?;
    assert_eq!(
        (out[0], out[127], out[199], out.iter().sum()),
        (2, 1, 0, 19_971)
    );
    assert_eq!(looped.download()?, out);
    Ok(())
}

#[test]
fn shuffles_move_whole_values_between_the_right_lanes() -> Result<()> {
    let device = device();
    let mut out = device.zeros(32)?;
    shuffles::launch(&device, Grid::linear(32), 33, &mut out)?;
    let expected = (0..32u64).map(|lane| {
        let up = lane.checked_sub(2).unwrap_or(lane);
        let down = if lane < 30 { lane + 2 } else { lane };
        [9, up, down, lane ^ 3, lane].map(|from| from << 32 | from)
    });
    assert_eq!(out.download()?, expected.collect::<Vec<_>>());
    Ok(())
}

#[test]
fn shuffles_between_two_equal_tests_include_all_lanes() -> Result<()> {
    let device = device();
    let mut totals = device.zeros(20)?;
    sum_of_some_lanes::launch(&device, Grid::linear(32), &mut totals)?;
    assert_eq!(totals.download()?, [190; 20]);
    Ok(())
}

#[test]
fn atomics_order_stores_across_blocks() -> Result<()> {
    let device = device();
    for launch in [
        count_with_ordering::launch,
        count_with_fences::launch,
        count_with_exchange::launch,
    ] {
        let (mut slots, mut state) = (device.zeros(256)?, device.zeros(2)?);
        launch(
            &device,
            Grid::linear(256).block([64, 1, 1]),
            &mut slots,
            &mut state,
        )?;
        assert_eq!(state.download()?, [256, 32_896]);
    }
    Ok(())
}

#[test]
fn shared_arrays_are_aligned_and_apart() -> Result<()> {
    let device = device();
    let mut total = device.zeros(1)?;
    three_regions::launch(&device, Grid::linear(1), &mut total)?;
    assert_eq!(total.download()?, [1998.0]);
    Ok(())
}

#[test]
fn atomics_work_in_local_variables() -> Result<()> {
    let device = device();
    let (mut global, mut out) = (device.upload(&[6])?, device.zeros(1)?);
    local_atomics::launch(&device, Grid::linear(1), 5, &mut global, &mut out)?;
    assert_eq!(
        (out.download()?, global.download()?),
        (vec![[53, 53, 2, 5]], vec![2])
    );
    Ok(())
}
