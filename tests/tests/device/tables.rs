//! Tables that are passed by value, against the same functions on the host.

use std::array::from_fn;

use warpsmith::{Grid, Result, Vector};
use warpsmith_tests::tables::*;

use crate::{device, refused};

/// A grid with a thread for each index, which gets the specialised entry, and a grid with fewer threads.
const GRIDS: [Grid; 2] = [Grid::linear(256), Grid::linear(32).block([32, 1, 1])];

fn taps() -> Taps {
    let taps = from_fn(|i| (i * i + 11) as u32);
    Taps { taps, len: 77 }
}

macro_rules! agree {
    ($($test:ident: $module:ident,)*) => {$(
        #[test]
        fn $test() -> Result<()> {
            let device = device();
            let bytes = from_fn(|i| 3 * i as u8 + 1);
            let entries = from_fn(|i| Entry { tag: i as u8, weight: (7 * i as u64) << 40, count: 900 - i as u16 });
            let aligned = Aligned(from_fn(|i| Vector(from_fn(|j| (100 * i + j) as u32))));
            let expected: Vec<_> = (0..256).map(|i| $module::read(i, taps(), bytes, entries, aligned)).collect();
            for grid in GRIDS {
                let mut out = device.zeros(256)?;
                $module::in_kernel::launch(&device, grid, taps(), bytes, entries, aligned, &mut out)?;
                assert_eq!(out.download()?, expected);
            }
            Ok(())
        }
    )*};
}

agree! {
    elements_of_every_size_are_found: indexed,
    iterators_see_each_element: iterated,
    another_function_can_read_it: passed_on,
    a_write_is_seen: written,
    a_write_in_some_threads_is_seen_by_those: written_in_some_threads,
    a_copy_in_another_order_keeps_that_order: rearranged,
}

#[test]
fn a_group_keeps_its_tables_apart() -> Result<()> {
    let device = device();
    let (table, bytes, len) = (taps(), from_fn(|i| 200 - i as u8), 256);
    let signal: Vec<_> = (0..256).rev().collect();
    let on_host = Filter {
        table,
        signal: &signal,
        bytes,
        len,
    };
    let expected: Vec<_> = (0..256).map(|i| filter(i, &on_host)).collect();
    let signal = &device.upload(&signal)?;
    for grid in GRIDS {
        let mut out = device.zeros(256)?;
        filter_in_group::launch(
            &device,
            grid,
            FilterArguments {
                table,
                signal,
                bytes,
                len,
            },
            &mut out,
        )?;
        assert_eq!(out.download()?, expected);
    }
    Ok(())
}

#[test]
fn a_thread_chooses_its_table_and_its_index_is_checked() -> Result<()> {
    let device = device();
    let (even, odd) = (from_fn(|i| 2 * i as u16), from_fn(|i| 2 * i as u16 + 1));
    let mut out = device.zeros(40)?;
    either_table::launch(&device, Grid::linear(40), even, odd, &mut out)?;
    assert_eq!(out.download()?, Vec::from_iter(0..40));
    either_table::launch(&device, Grid::linear(41), even, odd, &mut device.zeros(41)?)?;
    refused(device.synchronize(), "the len is 20 but the index is 20");
    Ok(())
}
