//! Unrolled loops and joined checks give the host's results, and panic just where it does.

use std::panic::catch_unwind;

use warpsmith::{Buffer, Device, Error, Grid, Result};
use warpsmith_tests::loops::*;

use crate::device;

type Launch = fn(&Device, Grid, &Buffer<u32>, usize, &mut Buffer<u32>) -> Result<()>;

fn agrees(launch: Launch, host: fn(&[u32], usize, usize) -> u32) -> Result<()> {
    let device = device();
    for (len, n) in [1, 37, 70, 140]
        .into_iter()
        .flat_map(|len| [0, 1, 2, 3, 16, 17, 36, 37, 69, 139].map(|n| (len, n)))
    {
        let x = Vec::from_iter((0..len).map(|k| 3 * k + 1));
        let (input, mut out) = (device.upload(&x)?, device.zeros(35)?);
        let launched = launch(&device, Grid::linear(35), &input, n, &mut out);
        let expected = catch_unwind(|| Vec::from_iter((0..35).map(|i| host(&x, i, n))));
        match (launched.and_then(|()| out.download()), expected) {
            (Ok(found), Ok(expected)) => assert_eq!(found, expected, "{n} of {len}"),
            (Err(Error::Panic(_)), Err(_)) => {}
            both => panic!("{n} of {len}: {both:?}"),
        }
    }
    Ok(())
}

macro_rules! each {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() -> Result<()> {
            use warpsmith_tests::loops::$name::launch;
            agrees(|device, grid, x, n, out| launch(device, grid, x, n, out), host::$name)
        }
    )*};
}

each!(signed_steps inclusive_steps skipped_steps first_few two_ends chunk_column row_of_rest periodic three_way_search);
each!(zipped_steps zipped_nth depth_first masked_probe best_even either_end tested_sum mirrored);

fn message<T>(result: Result<T>) -> String {
    match result {
        Err(Error::Panic(panic)) => panic.message,
        _ => panic!("it should panic"),
    }
}

#[test]
fn of_several_checks_in_one_branch_the_first_that_fails_is_reported() -> Result<()> {
    let device = device();
    let x = device.upload(&[1, 2, 3])?;
    let run = |links: [u32; 3]| {
        let mut out = device.zeros(1)?;
        three_neighbours::launch(
            &device,
            Grid::linear(1),
            &device.upload(&links)?,
            &x,
            &mut out,
        )?;
        out.download()
    };
    assert_eq!(run([2, 0, 1])?, [213]);
    for (links, index) in [
        ([7, 8, 9], 7),
        ([0, 8, 9], 8),
        ([0, 0, 9], 9),
        ([7, 0, 0], 7),
        ([0, 8, 0], 8),
    ] {
        let message = message(run(links));
        assert!(
            message.ends_with(&format!("the index is {index}")),
            "{message}"
        );
    }
    Ok(())
}

#[test]
fn no_load_comes_before_the_check_that_it_rests_on() -> Result<()> {
    let device = device();
    let links = device.upload(&[1, 5])?;
    let run = |first: u32| {
        let mut out = device.zeros(1)?;
        linked_twice::launch(
            &device,
            Grid::linear(1),
            &device.upload(&[first])?,
            &links,
            &mut out,
        )?;
        out.download()
    };
    assert_eq!(run(0)?, [5]);
    assert!(message(run(1)).ends_with("the index is 5"));
    assert!(message(run(1 << 30)).ends_with("the index is 1073741824"));
    Ok(())
}

#[test]
fn no_load_comes_before_the_check_that_keeps_a_divisor_from_zero() -> Result<()> {
    let device = device();
    let (zeros, none) = (device.zeros::<u32>(80)?, device.zeros::<u32>(0)?);
    let (grid, mut out) = (Grid::linear(32), device.zeros(32)?);
    let launched = wrapped_link::launch(&device, grid, &zeros, &none, &zeros, &mut out);
    assert!(message(launched.and_then(|()| out.download())).ends_with("the index is 0"));
    let mut out = device.zeros(32)?;
    let launched = wrapped_row::launch(&device, grid, &*zeros.slice(..32)?, 0, &zeros, &mut out);
    assert!(message(launched.and_then(|()| out.download())).starts_with("assertion failed"));
    Ok(())
}

#[test]
fn no_load_comes_before_the_check_of_its_alignment() -> Result<()> {
    let device = device();
    let (bytes, x) = (device.zeros::<u8>(400)?, device.upload(&[7])?);
    let run = |threads, stride, count| {
        let mut out = device.zeros(threads)?;
        packed_words::launch(
            &device,
            Grid::linear(threads),
            &bytes,
            stride,
            count,
            &x,
            &mut out,
        )?;
        out.download()
    };
    assert_eq!(run(2, 8, 32)?, [7, 7]);
    for (threads, count) in [(2, 0), (1, 32)] {
        assert_eq!(message(run(threads, 5, count)), "a word is not aligned");
    }
    Ok(())
}
