//! When threads return early, the others get the right result or an error. A panic always ends the launch.

use warpsmith::{Device, Error, Grid, Result, Total};
use warpsmith_tests::collectives::{Affine, FIRST, compose};
use warpsmith_tests::leaving::*;

use crate::{device, refused};

/// Which threads stay: all, a prefix, none of the first warp or of a middle one, no lane 0, and a scattering.
pub fn patterns(threads: usize) -> impl Iterator<Item = Vec<u8>> {
    let rules: [fn(usize) -> bool; 6] = [
        |_| true,
        |i| i < 45,
        |i| i >= 32,
        |i| i / 32 != 1,
        |i| i % 32 != 0,
        |i| i * i % 7 == 2,
    ];
    (rules.into_iter()).map(move |rule| (0..threads).map(|i| rule(i).into()).collect())
}

#[test]
fn collectives_are_over_the_threads_that_remain() -> Result<()> {
    let device = device();
    for threads in [100, 128] {
        let maps: Vec<Affine> = (0..threads as u32).map(|i| [2 * i + 3, i ^ 5]).collect();
        for stay in patterns(threads) {
            let (grid, mut out) = (
                Grid::linear(threads).block([threads, 1, 1]),
                device.zeros(threads)?,
            );
            combine_some::launch(
                &device,
                grid,
                &device.upload(&stay)?,
                &device.upload(&maps)?,
                &mut out,
            )?;
            for (i, got) in out
                .download()?
                .into_iter()
                .enumerate()
                .filter(|(i, _)| stay[*i] == 1)
            {
                let over = |start, end| (start..end).filter(|&k| stay[k] == 1).map(|k| maps[k]);
                let expected = [(i / 32 * 32, threads.min(i / 32 * 32 + 32)), (0, threads)].map(
                    |(start, end)| {
                        let [all, through] =
                            [end, i + 1].map(|end| over(start, end).reduce(compose).unwrap());
                        [all, through, over(start, i).fold(FIRST, compose)]
                    },
                );
                assert_eq!(got, expected, "thread {i} of {stay:?}");
            }
        }
    }
    let mut sums = device.zeros(300)?;
    block_sums::launch(
        &device,
        Grid::linear(300),
        &device.filled(300, 1)?,
        &mut sums,
    )?;
    assert_eq!(sums.download()?, [vec![256; 256], vec![44; 44]].concat());
    Ok(())
}

#[test]
fn a_shuffle_from_a_lane_that_is_gone_gives_the_own_value() -> Result<()> {
    let (device, grid) = (device(), Grid::linear(100).block([100, 1, 1]));
    for (stay, by) in patterns(100).zip([5, 16, 1, 31, 0, 3]) {
        let mut out = device.zeros(100)?;
        shuffle_some::launch(&device, grid, &device.upload(&stay)?, by, &mut out)?;
        let heard = out.download()?;
        for i in (0..100).filter(|&i| stay[i] == 1) {
            let lane = i % 32;
            let is_there = |from| from < 32 && stay.get(i - lane + from) == Some(&1);
            let expected = [by, lane.wrapping_sub(by), lane + by, lane ^ by]
                .map(|from| if is_there(from) { from } else { lane });
            assert_eq!(heard[i], expected, "thread {i} of {stay:?}, by {by}");
        }
    }
    Ok(())
}

#[test]
fn sums_and_tallies_take_the_parts_of_threads_that_returned() -> Result<()> {
    let device = device();
    let (mut all, mut met) = (Total::new(&device)?, Total::new(&device)?);
    for stay in patterns(200) {
        let (grid, mut bins) = (Grid::linear(200).block([100, 1, 1]), device.zeros(40)?);
        collect_some::launch(
            &device,
            grid,
            &device.upload(&stay)?,
            &mut all,
            &mut met,
            &mut bins,
        )?;
        let squared = |group: &[u8]| group.iter().map(|&one| u32::from(one)).sum::<u32>().pow(2);
        let warps = stay.chunks(100).flat_map(|block| block.chunks(32));
        let expected = [
            stay.chunks(100).map(squared).sum(),
            warps.map(squared).sum(),
        ];
        assert_eq!(
            (all.download()?, met.download()?),
            (100.0, expected),
            "{stay:?}"
        );
        for (bin, tally) in bins.download()?.into_iter().enumerate() {
            let count = (0..200)
                .filter(|&i| stay[i] == 1 && i % 100 % 40 == bin)
                .count();
            assert_eq!(tally.value(), count as f64, "{stay:?}");
        }
    }
    Ok(())
}

/// A device without the checker, which would report a missed collective before the runtime's own error could.
pub fn unchecked_device() -> Result<Device> {
    match device() {
        device if device.properties().is_simulator => {
            warpsmith::Simulator::new().check(false).open()
        }
        device => Ok(device),
    }
}

#[test]
fn threads_at_different_meetings_are_an_error() -> Result<()> {
    let device = unchecked_device()?;
    let grid = Grid::linear(128).block([128, 1, 1]);
    let (mut first, mut second) = (device.zeros(128)?, device.zeros(70)?);
    two_block_sums::launch(&device, grid, &mut first, &mut second)?;
    assert_eq!(
        (first.download()?, second.download()?),
        (vec![128; 128], vec![140; 70])
    );
    for len in [64, 70] {
        two_block_sums::launch(&device, grid, &mut device.zeros(len)?, &mut first)?;
        refused(device.synchronize(), "and others at a different one");
        first.clear()?;
    }
    let mut x = vec![1; 200];
    let mut sums = device.zeros(200)?;
    sum_unless_zero::launch(&device, grid, &device.upload(&x)?, &mut sums)?;
    assert_eq!(sums.download()?, [vec![128; 128], vec![72; 72]].concat());
    for skipping in [32..64, 0..1] {
        x[skipping].fill(0);
        sum_unless_zero::launch(&device, grid, &device.upload(&x)?, &mut device.zeros(200)?)?;
        refused(device.synchronize(), "or in another pass");
    }
    fill_shared_memory::launch(&device, Grid::linear(64), &mut first)?;
    assert_eq!(first.download()?[..2], [63, 62]);
    fill_shared_memory::launch(&device, Grid::linear(64), &mut device.zeros(96)?)?;
    refused(device.synchronize(), "and others at a different one");
    shuffle_then_sync::launch(&device, grid, &mut device.zeros(64)?)?;
    device.synchronize()?;
    shuffle_then_sync::launch(&device, grid, &mut second)?;
    refused(device.synchronize(), "and others at a different one");
    Ok(())
}

#[test]
fn a_block_that_skips_the_grids_barrier_is_an_error() -> Result<()> {
    let (device, grid) = (device(), Grid::blocks([4, 1, 1]));
    for blocks in [4, 3, 0, 4, 1, 4] {
        desert_grid::launch(&device, grid, blocks)?;
        match blocks {
            0 | 4 => device.synchronize()?,
            _ => refused(device.synchronize(), "without reaching `grid::sync`"),
        }
    }
    Ok(())
}

#[test]
fn a_blocks_memory_lasts_as_long_as_its_cluster() -> Result<()> {
    let (device, _) = crate::attributes::hopper()?;
    let (grid, mut out) = (Grid::blocks([2, 1, 1]), device.zeros(64)?);
    read_first_block::launch(&device, grid, 40, false, &mut out)?;
    assert!(
        out.download()?
            .into_iter()
            .eq((0..32).chain(0..8).chain([0; 24]))
    );
    read_first_block::launch(&device, grid, 64, true, &mut out)?;
    assert_panicked(&device, "the first block fails")
}

#[track_caller]
fn assert_panicked(device: &Device, message: &str) -> Result<()> {
    let result = device.synchronize();
    assert!(
        matches!(&result, Err(Error::Panic(panic)) if panic.message.contains(message)),
        "{result:?}"
    );
    assert_eq!(device.upload(&[1])?.download()?, [1]);
    Ok(())
}

#[test]
fn no_thread_waits_for_ever_on_one_that_panicked() -> Result<()> {
    let device = device();
    converge::launch(
        &device,
        Grid::linear(40),
        &device.filled(40, 1.0)?,
        &mut device.zeros(40)?,
    )?;
    assert_panicked(&device, "the len is 40")?;
    let (keys, mut table) = (device.upload(&[0, 9, 1, 1])?, device.zeros(2)?);
    count_under_lock::launch(
        &device,
        Grid::linear(4),
        &mut device.zeros(1)?,
        &keys,
        &mut table,
    )?;
    assert_panicked(&device, "the index is 9")?;
    let grid = Grid::blocks([3, 1, 1]).block([64, 1, 1]);
    wait_with_patience::launch(&device, grid, &mut device.zeros(1)?, 4, u64::MAX)?;
    assert_panicked(&device, "the index is 4")?;
    wait_in_a_call::launch(&device, grid, &mut device.zeros(1)?, 0)?;
    device.synchronize()?;
    wait_in_a_call::launch(&device, grid, &mut device.zeros(1)?, 5)?;
    assert_panicked(&device, "the index is 5")
}

#[test]
fn a_loop_that_only_resembles_one_that_ends_is_ended_by_a_panic() -> Result<()> {
    let (device, grid) = (device(), Grid::blocks([2, 1, 1]).block([1, 1, 1]));
    macro_rules! each {
        ($($name:ident)*) => {$(
            $name::launch(&device, grid, &mut device.zeros(2)?, 0, u32::MAX)?;
            device.synchronize()?;
            $name::launch(&device, grid, &mut device.zeros(2)?, 5, u32::MAX)?;
            assert_panicked(&device, "the index is 5")?;
        )*};
    }
    each!(wait_in_wrapping_search wait_in_stalling_search wait_in_spoilt_retry);
    each!(wait_around_retry wait_by_steps_of_zero wait_by_steps_past_the_end wait_in_two_states);
    wait_to_panic::launch(&device, grid, &mut device.zeros(2)?, 5, u32::MAX)?;
    assert_panicked(&device, "the index is 5")
}

#[test]
fn a_search_and_a_retry_end_without_a_poll() -> Result<()> {
    let (device, sorted) = (device(), [1, 4, 4, 9, 16, 25, 90]);
    let (mut cells, mut highest) = (device.upload(&sorted)?, device.zeros(1)?);
    let (grid, mut places) = (Grid::linear(70), device.zeros(70)?);
    search_and_retry::launch(&device, grid, &mut cells, &mut highest, &mut places)?;
    let expected = (0..70).map(|key| [sorted.partition_point(|&it| it < key); 2]);
    assert_eq!(places.download()?, Vec::from_iter(expected));
    assert_eq!(highest.download()?, [6]);
    Ok(())
}

#[test]
fn a_panic_spoils_a_static_until_it_is_reset() -> Result<()> {
    let (device, one) = (device(), Grid::linear(1));
    let (other, mut out) = (device.stream()?, device.zeros(1)?);
    let mut graph = device.graph(|| count_runs::launch(&device, one, &mut out))?;
    count_runs::launch(&other, one, &mut other.zeros(1)?)?;
    graph.replay()?;
    assert_eq!(out.download()?, [11]);

    count_runs::launch(&device, one, &mut device.zeros(0)?)?;
    assert_panicked(&device, "the len is 0")?;
    for retry in [count_runs::launch(&other, one, &mut out), graph.replay()] {
        assert!(matches!(retry, Err(Error::Spoiled(_))), "{retry:?}");
    }
    count_runs::function(&device)?.reset_statics()?;
    graph.replay()?;
    assert_eq!(out.download()?, [10]);
    Ok(())
}
