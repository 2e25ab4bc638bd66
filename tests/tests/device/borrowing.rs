//! Borrowed memory, on any device. A buffer of ours stands for the other library's.

use std::mem;

use warpsmith::{Error, Grid, Result};
use warpsmith_tests::constants::broadcast;
use warpsmith_tests::elementwise::add;
use warpsmith_tests::stepping::{advance, fail, step};

use crate::{device, refused};

const ONE: Grid = Grid::linear(1);

#[test]
fn the_owners_stream_comes_before_and_after_our_work_on_any_stream() -> Result<()> {
    let device = device();
    let (other, mut theirs) = (device.stream()?, device.upload(&[1, 2])?);
    add::launch(&device, ONE, 1, &mut theirs)?;
    let address = device.lend_mut(&mut theirs)?.address();
    {
        // SAFETY: these are the two elements of `theirs`, which is not used meanwhile.
        let (from, mut to) = unsafe {
            (
                device.borrow_raw(address, 1)?,
                device.borrow_raw_mut(address + 4, 1)?,
            )
        };
        step::launch(&other, ONE, 5, &from, &mut to)?;
    }
    assert_eq!(theirs.download()?, [2, advance(2, 5)]);
    Ok(())
}

#[test]
fn a_borrow_is_checked_and_cannot_be_kept() -> Result<()> {
    let device = device();
    let mut theirs = device.upload(&[1u32, 2])?;
    let address = device.lend_mut(&mut theirs)?.address();
    let mut escaped = device.zeros::<u32>(2)?;
    // SAFETY: `theirs` is not used meanwhile, and what is wrong here is refused.
    unsafe {
        refused(
            device.borrow_raw::<u32>(address + 1, 1),
            "aligned to 4 bytes",
        );
        refused(device.borrow_raw::<u32>(0, 1), "aligned to 4 bytes");
        add::launch(&device, ONE, 1, &mut *device.borrow_raw_mut(0, 0)?)?;
        let (from, mut to) = (
            device.borrow_raw(address + 4, 1)?,
            device.borrow_raw_mut(address, 2)?,
        );
        let aliased = step::launch(&device, ONE, 0, &from, &mut to);
        assert!(matches!(aliased, Err(Error::Aliased { .. })));
        refused(
            device.graph(|| to.clear()),
            "cannot record a graph with borrowed memory",
        );
        mem::swap(&mut escaped, &mut to);
    }
    refused(
        add::launch(&device, ONE, 1, &mut escaped),
        "gone back to its owner",
    );
    refused(escaped.download(), "gone back to its owner");
    refused(device.lend(&escaped), "gone back to its owner");
    assert_eq!(theirs.download()?, [1, 2]);
    Ok(())
}

#[test]
fn nothing_is_remembered_from_one_borrow_to_the_next() -> Result<()> {
    let device = device();
    let (mut theirs, mut out) = (device.upload(&[0u32])?, device.zeros(1)?);
    let address = device.lend_mut(&mut theirs)?.address();
    // SAFETY: `theirs` is used only between the borrows.
    let borrow = || unsafe { device.borrow_raw_mut::<u32>(address, 1) };
    fail::launch(&device, ONE, &mut *borrow()?)?;
    refused(device.synchronize(), "as asked");
    for value in [3, 4] {
        theirs.fill(value)?;
        broadcast::launch(&device, ONE, &*borrow()?, &mut out)?;
        assert_eq!(out.download()?, [value]);
    }
    Ok(())
}
