use std::mem::swap;

use warpsmith::{Error, Grid, Result};
use warpsmith_tests::elementwise::{add, length, saxpy};
use warpsmith_tests::stepping::{remainders, step};

use crate::{device, refused};

#[test]
fn contents_survive_the_round_trip() {
    let values: Vec<u64> = (0..100_003).map(|i| i * i).collect();
    let mut buffer = device().upload(&values).unwrap();
    assert_eq!(buffer.download().unwrap(), values);
    buffer.clear().unwrap();
    assert_eq!(buffer.download().unwrap(), vec![0; values.len()]);
}

#[test]
fn zeros_are_zeros_after_other_data() {
    let device = device();
    drop(device.upload(&[9u8; 1001]).unwrap());
    assert_eq!(
        device.zeros::<u8>(1001).unwrap().download().unwrap(),
        [0; 1001]
    );
}

#[test]
fn empty_buffers_work_everywhere() {
    let device = device();
    let x = device.upload::<f32>(&[]).unwrap();
    let mut y = device.zeros::<f32>(0).unwrap();
    y.copy_from(&x).unwrap();
    y.fill(1.0).unwrap();
    y.copy_from(&crate::device().empty(0).unwrap()).unwrap();
    assert!(x.slice(..).unwrap().is_empty());
    let host = device
        .start_download(&x, device.pinned(0).unwrap())
        .unwrap()
        .wait()
        .unwrap();
    device.start_upload(host, &mut y).unwrap().wait().unwrap();
    saxpy::launch(&device, Grid::linear(0), 2.0, &x, &mut y).unwrap();
    saxpy::launch(&device, Grid::linear(1), 2.0, &x, &mut y).unwrap();
    assert_eq!(y.download().unwrap(), [0.0; 0]);
    let mut len = device.upload(&[9usize]).unwrap();
    length::launch(&device, Grid::linear(1), &x, &mut len).unwrap();
    assert_eq!(len.download().unwrap(), [0]);
    assert_eq!(
        device
            .zeros::<[u8; 0]>(5)
            .unwrap()
            .download()
            .unwrap()
            .len(),
        5
    );
}

#[test]
fn too_large_a_buffer_is_an_error() {
    let device = device();
    // The first size fits a `usize` but no device. The byte size of the second wraps round to 4.
    for count in [1 << 50, (1 << 62) + 1, usize::MAX] {
        let error = device.zeros::<u32>(count).unwrap_err();
        assert!(
            matches!(error, Error::OutOfMemory { count: c, size: 4 } if c == count),
            "{error}"
        );
    }
    refused(device.pinned::<u32>((1 << 62) + 1), "the host has no room");
    refused(device.pinned::<u32>(1 << 50), "the host has no room");
    assert_eq!(device.upload(&[1u32]).unwrap().download().unwrap(), [1]);
}

#[test]
fn an_upload_of_another_length_changes_nothing() {
    let mut buffer = device().upload(&[1u32, 2]).unwrap();
    let error = buffer.upload(&[3, 4, 5]).unwrap_err();
    assert_eq!(
        error.to_string(),
        "the buffer has 2 elements, but the slice has 3"
    );
    assert_eq!(buffer.download().unwrap(), [1, 2]);
}

#[test]
fn an_input_may_be_dropped_while_its_kernel_is_queued() {
    let (device, n) = (device(), 1_000_000);
    let x = device.upload(&vec![3.0f32; n]).unwrap();
    let mut y = device.zeros::<f32>(n).unwrap();
    saxpy::launch(&device, Grid::linear(n), 2.0, &x, &mut y).unwrap();
    drop(x);
    let _nines = device.upload(&vec![9.0f32; n]).unwrap();
    drop(device);
    assert_eq!(y.download().unwrap(), vec![6.0; n]);
}

#[test]
fn a_buffer_of_another_device_is_refused() {
    let (first, second) = (device(), device());
    let (mut a, mut b) = (
        first.zeros::<u32>(4).unwrap(),
        second.zeros::<u32>(4).unwrap(),
    );
    let error = add::launch(&first, Grid::linear(4), 1, &mut b).unwrap_err();
    assert!(
        matches!(
            error,
            Error::WrongDevice {
                parameter: "values"
            }
        ),
        "{error}"
    );
    for _ in 0..100 {
        add::launch(&first, Grid::linear(4), 1, &mut a).unwrap();
        add::launch(&second, Grid::linear(4), 1, &mut b).unwrap();
    }
    assert_eq!(
        [a.download().unwrap(), b.download().unwrap()],
        [[100; 4]; 2]
    );
}

#[test]
fn host_threads_share_a_device() {
    let device = device();
    let workers = [1, 2, 3, 4, 5, 6, 7, 8].map(|t| {
        let device = device.clone();
        std::thread::spawn(move || {
            let mut values = device.zeros::<u32>(40).unwrap();
            for _ in 0..100 {
                add::launch(&device, Grid::linear(40), t, &mut values).unwrap();
            }
            (t, values)
        })
    });
    for (t, values) in workers.map(|worker| worker.join().unwrap()) {
        assert_eq!(values.download().unwrap(), [100 * t; 40]);
    }
}

#[test]
fn any_element_fills_a_buffer_or_a_part_of_one() -> Result<()> {
    fn check<T: warpsmith::Plain + PartialEq + std::fmt::Debug>(old: T, new: T) -> Result<()> {
        for len in [2, 3, 1000, 70_001] {
            let mut buffer = device().filled(len, old)?;
            buffer.slice_mut(1..len - 1)?.fill(new)?;
            let mut expected = vec![old; len];
            expected[1..len - 1].fill(new);
            assert!(buffer.download()? == expected, "{len} of {new:?}");
        }
        Ok(())
    }
    check(7u8, 9)?;
    check(0x0102u16, 0x0304)?;
    check(1.5f32, -2.5)?;
    check([1u8, 2, 3, 4], [5, 6, 7, 8])?;
    check([1u8, 2, 3], [4, 4, 5])?;
    check([0.5f32; 3], [1.0, 2.0, 3.0])?;
    check(u128::MAX - 1, 1 << 100)
}

#[test]
fn a_launch_takes_parts_of_buffers() -> Result<()> {
    let device = device();
    let mut values = device.upload(&[1, 2, 3, 0, 0, 0, 9])?;
    {
        let (front, mut back) = values.split_at_mut(3)?;
        step::launch(
            &device,
            Grid::linear(2),
            1,
            &*front.slice(1..)?,
            &mut *back.slice_mut(1..=2)?,
        )?;
    }
    add::launch(&device, Grid::linear(1), 10, &mut *values.slice_mut(..1)?)?;
    add::launch(&device, Grid::linear(1), 10, &mut *values.slice_mut(7..)?)?;
    values.slice_mut(3..4)?.upload(&[5])?;
    assert_eq!(values.download()?, [11, 2, 3, 5, 7, 10, 9]);
    let (front, back) = values.split_at(5)?;
    assert_eq!((front.len(), back.download()?), (5, vec![10, 9]));
    Ok(())
}

#[test]
fn a_part_must_lie_within_its_buffer() -> Result<()> {
    let mut values = device().zeros::<u32>(4)?;
    refused(
        values.slice(2..5),
        "the range from 2 to 5 does not lie within a buffer of 4 elements",
    );
    refused(values.slice(5..), "from 5 to 4");
    refused(values.slice(..=usize::MAX), "does not lie within");
    refused(values.slice(1..3)?.slice(..3), "a buffer of 2 elements");
    refused(values.split_at_mut(5), "from 0 to 5");
    Ok(())
}

#[test]
fn a_part_that_is_swapped_out_of_its_borrow_cannot_alias() -> Result<()> {
    let device = device();
    let (mut whole, mut part) = (device.upload(&[1, 2, 3])?, device.zeros::<u32>(1)?);
    swap(&mut *whole.slice_mut(1..)?, &mut part);
    refused(
        step::launch(&device, Grid::linear(2), 0, &whole, &mut part),
        "the buffer for `to` overlaps an earlier one",
    );
    refused(part.copy_from(&*whole.slice(..2)?), "overlap");
    let loan = device.lend(&whole)?;
    refused(part.clear(), "on loan");
    refused(part.upload(&[0, 0]), "on loan");
    drop(loan);
    drop(whole);
    assert_eq!(part.download()?, [2, 3]);
    Ok(())
}

#[test]
#[ignore = "it takes 4 GiB, and over a minute on the simulator"]
fn indices_pass_32_bits() -> Result<()> {
    let (device, len) = (device(), (1 << 32) + 5);
    let mut values = device.empty::<u8>(len)?;
    for grid in [Grid::linear(len), Grid::resident()] {
        values.fill(255)?;
        remainders::launch(&device, grid, &mut values)?;
        for (at, expected) in [(0, 0), (1 << 31, 187), (1 << 32, 123), ((1 << 32) + 4, 127)] {
            assert_eq!(values.slice(at..=at)?.download()?, [expected], "{grid}");
        }
    }
    Ok(())
}
