use proptest::prelude::*;
use warpsmith::{Device, Error, Grid, Result, Rows};
use warpsmith_tests::elementwise::add;
use warpsmith_tests::stepping::fail;

use crate::{device, refused};

fn indices(rows: Rows) -> Vec<usize> {
    let run = |row| (0..rows.width).map(move |i| rows.start + row * rows.stride + i);
    (0..rows.count).flat_map(run).collect()
}

#[test]
fn a_copy_follows_the_work_on_both_devices() -> Result<()> {
    let first = device();
    for second in [first.clone(), device(), Device::simulator()?] {
        let (mut a, mut b) = (first.upload(&[1, 2, 3])?, second.zeros::<u32>(4)?);
        add::launch(&first, Grid::linear(3), 10, &mut a)?;
        add::launch(&second, Grid::linear(4), 5, &mut b)?;
        b.slice_mut(1..)?.copy_from(&a)?;
        a.clear()?;
        assert_eq!(b.download()?, [5, 11, 12, 13]);
        refused(b.copy_from(&a), "cannot copy 3 elements to a buffer of 4");
        a.copy_from(&*b.slice(..3)?)?;
        assert_eq!(a.download()?, [5, 11, 12]);
    }
    Ok(())
}

#[test]
fn a_copy_between_devices_can_be_larger_than_its_stage() -> Result<()> {
    let values: Vec<u64> = (0..(2 << 20) + 3).collect();
    let mut copy = Device::simulator()?.empty(values.len())?;
    copy.copy_from(&device().upload(&values)?)?;
    assert!(copy.download()? == values);
    Ok(())
}

#[test]
fn a_copy_hands_on_no_spoiled_result() -> Result<()> {
    let (first, second) = (device(), device());
    let (mut bad, mut near, mut far) = (first.zeros(1)?, first.zeros(1)?, second.upload(&[7])?);
    fail::launch(&first, Grid::linear(1), &mut bad)?;
    near.copy_from(&bad)?;
    let transfer = first.start_download(&bad, first.pinned(1)?)?;
    assert!(matches!(far.copy_from(&bad), Err(Error::Panic(_))));
    assert!(matches!(near.download(), Err(Error::Spoiled(_))));
    assert!(matches!(transfer.wait(), Err(Error::Spoiled(_))));
    assert_eq!(far.download()?, [7]);
    Ok(())
}

#[test]
fn writing_part_of_a_spoiled_buffer_mends_only_that_part() -> Result<()> {
    let device = device();
    let mut values = device.upload(&[1, 2, 3, 4, 5])?;
    fail::launch(&device, Grid::linear(4), &mut *values.slice_mut(1..)?)?;
    refused(device.synchronize(), "as asked");
    values.slice_mut(2..3)?.upload(&[9])?;
    let good = |at: usize| values.slice(at..=at).unwrap().download().ok();
    assert_eq!(
        [0, 1, 2, 3].map(good),
        [Some(vec![1]), None, Some(vec![9]), None]
    );
    let ends = Rows {
        start: 0,
        width: 1,
        stride: 4,
        count: 2,
    };
    values.copy_rows_from(ends, &device.zeros(2)?, ends.packed())?;
    refused(values.slice(3..4)?.download(), "holds no good result");
    Ok(())
}

#[test]
fn a_stream_refuses_memory_of_another_device() -> Result<()> {
    let (first, second) = (device(), device());
    let (mut a, mut b) = (first.zeros::<u32>(1)?, second.zeros::<u32>(1)?);
    let expected = "the buffer belongs to another device";
    refused(first.stream()?.fill(&mut b, 1), expected);
    refused(first.copy(&a, &mut b), expected);
    refused(first.copy(&b, &mut a), expected);
    refused(first.lend(&b), expected);
    refused(first.start_download(&b, first.pinned(1)?), expected);
    refused(
        first.start_upload(second.pinned(1)?, &mut a),
        "the pinned memory belongs to another device",
    );
    Ok(())
}

#[test]
fn halos_are_exchanged_within_and_between_devices() -> Result<()> {
    // The driver takes the first pitch in one call, and may need a call a row for the second.
    for stride in [128, 7] {
        let first = device();
        for second in [first.clone(), device()] {
            let cells: Vec<u32> = (0..5 * stride as u32).collect();
            let (left, mut right) = (first.upload(&cells)?, second.zeros::<u32>(cells.len())?);
            let columns = |start| Rows {
                start,
                width: 2,
                stride,
                count: 5,
            };
            right.copy_rows_from(columns(0), &left, columns(stride - 2))?;
            let expected = (0..cells.len()).map(|i| {
                if i % stride < 2 {
                    cells[i + stride - 2]
                } else {
                    0
                }
            });
            assert_eq!(right.download()?, expected.collect::<Vec<_>>());
        }
    }
    Ok(())
}

#[test]
fn a_strided_copy_is_checked() -> Result<()> {
    let device = device();
    let (from, mut to) = (device.zeros::<u32>(12)?, device.zeros::<u32>(12)?);
    let good = Rows {
        start: 0,
        width: 2,
        stride: 4,
        count: 3,
    };
    for bad in [
        Rows { start: 3, ..good },
        Rows { stride: 1, ..good },
        Rows {
            stride: usize::MAX,
            ..good
        },
    ] {
        refused(
            device.copy_rows(&from, bad, &mut to, good),
            "lie within its buffer of 12 elements",
        );
        refused(
            device.copy_rows(&from, good, &mut to, bad),
            "lie within its buffer of 12 elements",
        );
    }
    refused(
        to.copy_rows_from(Rows { count: 2, ..good }, &from, good),
        "cannot copy 3 runs of 2 elements to 2 runs of 2",
    );
    Ok(())
}

proptest! {
    #[test]
    fn a_strided_copy_within_a_buffer_is_right_or_refused(
        [from, to] in prop::array::uniform2((0..12usize, 0..9usize)),
        (width, count) in (0..4usize, 0..5usize),
    ) {
        let [from, to] = [from, to].map(|(start, gap)| Rows { start, width, stride: width + gap, count });
        let mut expected: Vec<u32> = (0..64).collect();
        let mut buffer = device().upload(&expected)?;
        let (read, written) = (indices(from), indices(to));
        let result = buffer.copy_rows_within(from, to);
        if read.iter().any(|index| written.contains(index)) {
            prop_assert!(matches!(result, Err(Error::Overlap)));
        } else {
            result?;
            read.iter().zip(written).for_each(|(&from, to)| expected[to] = from as u32);
        }
        prop_assert_eq!(buffer.download()?, expected);
    }
}

#[test]
fn transfers_own_their_memory_and_keep_their_place() -> Result<()> {
    let device = device();
    let (up, down) = (device.stream()?, device.stream()?);
    let (mut host, mut values) = (device.pinned::<u32>(1000)?, device.empty(1000)?);
    assert_eq!(*host, [0; 1000]);
    host.fill(4);
    let upload = up.start_upload(host, &mut values)?;
    add::launch(&device, Grid::linear(1000), 1, &mut values)?;
    let download = down.start_download(&values, device.pinned(1000)?)?;
    add::launch(&device, Grid::linear(1000), 1, &mut values)?;
    drop(down.start_download(&values, device.pinned(1000)?)?);
    let last = down.start_download(&values, upload.wait()?)?;
    refused(
        down.start_download(&values, device.pinned(3)?),
        "the buffer has 1000 elements, but the slice has 3",
    );
    drop(values);
    while !last.is_done()? {}
    assert_eq!(
        (&*download.wait()?, &*last.wait()?),
        (&[5; 1000][..], &[6; 1000][..])
    );
    Ok(())
}
