//! Reads of unwritten memory, NaNs, and the names in the simulator's reports.

use warpsmith::sim::{Fault, FaultKind, Finding};
use warpsmith::{Buffer, Device, Error, Grid, Result, Rows, Simulator, Vector};
use warpsmith_tests::findings::*;

/// The line of the kernels' file that ends in this comment.
fn line(comment: &str) -> u32 {
    let mut lines = include_str!("../../src/findings.rs").lines();
    let found = lines.position(|line| line.ends_with(&format!("// {comment}")));
    found.unwrap() as u32 + 1
}

#[track_caller]
fn found(device: &Device) -> Box<Fault> {
    match device.synchronize() {
        Err(Error::Finding(fault)) => fault,
        other => panic!("expected a finding, got {other:?}"),
    }
}

/// The offset of the first unwritten byte that `add` uses of `right`, if there is one.
fn first_unwritten(device: &Device, right: &Buffer<f32>) -> Result<Option<i64>> {
    let (left, mut sums) = (device.zeros(right.len())?, device.empty(right.len())?);
    add::launch(
        device,
        Grid::linear(right.len()),
        1.0,
        &left,
        right,
        &mut sums,
    )?;
    let Err(Error::Finding(fault)) = device.synchronize() else {
        return sums.download().map(|_| None);
    };
    assert_eq!(fault.site.location.line, line("reads right"), "{fault}");
    match &fault.kind {
        FaultKind::Finding(finding) if let Finding::UnwrittenGlobalRead { target } = &**finding => {
            assert_eq!(target.buffer, "the buffer in parameter `right`");
            Ok(Some(target.offset))
        }
        other => panic!("{other}"),
    }
}

#[test]
fn a_read_of_an_empty_buffer_is_found_until_something_writes_it() -> Result<()> {
    let device = Device::checked()?;
    // The longer one takes the entry that loads 16 bytes at a time.
    for len in [40, 8192] {
        let mut values = device.empty(len)?;
        assert_eq!(first_unwritten(&device, &values)?, Some(0));
        values.slice_mut(..20)?.fill(1.0)?;
        values.slice_mut(24..)?.upload(&vec![2.0; len - 24])?;
        assert_eq!(first_unwritten(&device, &values)?, Some(80));

        // A copy propagates which bytes are unwritten, even into memory that had been written.
        let mut copy = device.zeros(len)?;
        copy.slice_mut(4..)?.copy_from(&*values.slice(..len - 4)?)?;
        assert_eq!(first_unwritten(&device, &copy)?, Some(96));
        copy.slice_mut(24..28)?.clear()?;
        assert_eq!(first_unwritten(&device, &copy)?, None);

        let mut every_other = device.empty(len)?;
        set_even::launch(&device, Grid::linear(len), &mut every_other)?;
        let mut packed = device.empty(len / 2)?;
        let rows = |start, stride| Rows {
            start,
            stride,
            width: 1,
            count: len / 2,
        };
        packed.copy_rows_from(rows(0, 1), &every_other, rows(0, 2))?;
        assert_eq!(first_unwritten(&device, &packed)?, None);
        packed.copy_rows_from(rows(0, 1), &every_other, rows(1, 2))?;
        assert_eq!(first_unwritten(&device, &packed)?, Some(0));
    }

    let lenient = Simulator::new()
        .check(true)
        .allow_unwritten_reads()
        .open()?;
    assert_eq!(first_unwritten(&lenient, &lenient.empty(8)?)?, None);
    Ok(())
}

#[test]
fn an_atomic_update_reads() -> Result<()> {
    let device = Device::checked()?;
    let mut total = device.empty(1)?;
    count::launch(&device, Grid::linear(1), &mut total)?;
    let text = found(&device).to_string();
    let place = format!("findings.rs:{}, ", line("counts"));
    let what = "read of global memory that nothing wrote, at offset 0 of the buffer in parameter `total` (4 bytes)";
    assert!(text.contains(&place) && text.ends_with(what), "{text}");
    Ok(())
}

#[test]
fn what_is_loaded_and_not_used_is_no_finding() -> Result<()> {
    let (device, len) = (Device::checked()?, 8192);
    let mut values = device.empty(len)?;
    blend::launch(&device, Grid::linear(len), 0.0, &mut values)?;
    assert_eq!(values.download()?, vec![1.0; len]);
    let mut values = device.empty(len)?;
    blend::launch(&device, Grid::linear(len), 0.5, &mut values)?;
    assert!(found(&device).to_string().contains("nothing wrote"));

    let mut rows = device.empty::<Vector<u32, 4>>(1)?;
    rows.cast_mut::<u32>()?.slice_mut(..2)?.fill(5)?;
    rows.cast_mut::<u32>()?.slice_mut(3..)?.fill(1)?;
    let mut sums = device.empty(1)?;
    skip_third::launch(&device, Grid::linear(1), &rows, &mut sums)?;
    assert_eq!(sums.download()?, [11]);
    Ok(())
}

#[test]
fn padding_need_not_be_written_but_a_field_must() -> Result<()> {
    let (device, grid) = (Device::checked()?, Grid::linear(3));
    let (mut records, mut copies) = (device.empty(3)?, device.empty(3)?);
    set_fields::launch(&device, grid, true, &mut records)?;
    copy_records::launch(&device, grid, &records, &mut copies)?;
    let (wide, last) = (9, 7);
    assert_eq!(
        copies.download()?,
        [0, 1, 2].map(|tag| Padded { tag, wide, last })
    );

    let mut records = device.empty(3)?;
    set_fields::launch(&device, grid, false, &mut records)?;
    copy_records::launch(&device, grid, &records, &mut copies)?;
    let text = found(&device).to_string();
    assert!(
        text.ends_with("offset 8 of the buffer in parameter `from` (96 bytes)"),
        "{text}"
    );
    Ok(())
}

fn stopping() -> Result<Device> {
    Simulator::new().stop_at_nan(true).open()
}

#[test]
fn the_operation_that_makes_a_nan_is_blamed() -> Result<()> {
    let device = stopping()?;
    for (pair, comment, what) in [
        (
            [1.5, 0.0],
            "divides",
            "`div` made an infinity from 1.5, 0.0",
        ),
        ([0.0, 0.0], "divides", "`div` made a NaN from 0.0, 0.0"),
        (
            [1e30, 1e-30],
            "divides",
            "`div` made an infinity from 1e30, 1e-30",
        ),
        (
            [-1.0, 2.0],
            "takes the logarithm",
            "a math function made a NaN",
        ),
        (
            [0.0, 2.0],
            "takes the logarithm",
            "a math function made an infinity",
        ),
    ] {
        let (pairs, mut results) = (device.upload(&[[1.0, 1.0], pair])?, device.empty(2)?);
        log_of_ratio::launch(&device, Grid::linear(2), &pairs, &mut results)?;
        let fault = found(&device);
        assert_eq!(fault.kind.to_string(), what);
        assert_eq!(
            (fault.site.location.line, fault.site.thread),
            (line(comment), [1, 0, 0])
        );
    }

    // These were not finite before the kernel began.
    let pairs = device.upload(&[[f32::NAN, 1.0], [f32::INFINITY, 1.0], [3.0, 3.0]])?;
    let mut results = device.empty(3)?;
    log_of_ratio::launch(&device, Grid::linear(3), &pairs, &mut results)?;
    assert_eq!(results.download()?, [-100.0, f32::INFINITY, 0.0]);
    Ok(())
}

#[test]
fn a_deliberate_constant_or_a_discarded_value_stops_nothing() -> Result<()> {
    let device = stopping()?;
    let (pairs, mut results) = (device.upload(&[[1.0, 0.0], [1.0, 2.0]])?, device.empty(2)?);
    guarded_ratio::launch(&device, Grid::linear(2), &pairs, &mut results)?;
    assert!(matches!(results.download()?[..], [first, 1.5] if first.is_nan()));

    let (grid, mut weights) = (Grid::linear(1), device.empty(1)?);
    masked_weights::launch(
        &device,
        grid,
        &device.upload(&[[2.0, -1.0, 2.0]])?,
        &mut weights,
    )?;
    assert_eq!(weights.download()?, [[1.0, 0.0, 1.0]]);
    masked_weights::launch(&device, grid, &device.upload(&[[-1.0; 3]])?, &mut weights)?;
    let fault = found(&device);
    assert_eq!(fault.kind.to_string(), "`sub` made a NaN from -inf, -inf");
    assert_eq!(fault.site.location.line, line("subtracts"));
    Ok(())
}

#[test]
fn a_report_has_the_names_of_the_source() -> Result<()> {
    let unnamed = format!("findings.rs:{} (16 bytes)", line("has no name"));
    let names = [
        "offset 256 of the buffer in parameter `second` (260 bytes)",
        "offset 0 of shared `crowded` (32 bytes)",
        &unnamed,
        "offset 0 of the dynamic shared memory (32 bytes)",
        "offset 0 of static `warpsmith_tests::findings::collide::LATEST` (4 bytes)",
    ];
    for (choice, name) in (0..).zip(names) {
        let device = Device::checked()?;
        let mut both = device.zeros(65)?;
        let (mut first, mut second) = both.split_at_mut(64)?;
        let grid = Grid::blocks([1; 3]).shared_bytes(32);
        collide::launch(&device, grid, choice, &mut first, &mut second)?;
        let text = found(&device).to_string();
        assert!(text.contains("data race") && text.contains(name), "{text}");
    }
    Ok(())
}

#[test]
fn the_unwritten_end_of_a_row_may_be_copied_to_the_stack() -> Result<()> {
    let device = Device::checked()?;
    let (mut row, mut sum) = (device.empty::<f32>(4)?, device.empty(1)?);
    row.slice_mut(..3)?.fill(2.0)?;
    sum_prefixes::launch(&device, Grid::linear(1), &*row.cast()?, 3, &mut sum)?;
    assert_eq!(sum.download()?, [6.0]);
    Ok(())
}
