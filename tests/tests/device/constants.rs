//! A `Constant` always has the value that its buffer has at that point in the stream.

use std::array::from_fn;

use warpsmith::{Buffer, Device, Error, Grid, Parameters, Result, Rows};
use warpsmith_tests::constants::{
    Line, LinesArguments, Table, after_a_slice, broadcast, compose, look_up,
};
use warpsmith_tests::stepping::{fail, step};

use crate::{device, refused};

const ONE: Grid = Grid::linear(1);

fn seen(device: &Device, value: &Buffer<u32>) -> Result<u32> {
    let mut copy = device.zeros(1)?;
    broadcast::launch(device, ONE, value, &mut copy)?;
    Ok(copy.download()?[0])
}

#[test]
fn a_large_table_is_current_in_each_version_of_its_kernel() -> Result<()> {
    let (device, indices) = (device(), [0, 1, 2048, 4095]);
    let mut table = device.zeros::<Table>(1)?;
    for factor in [3, 5] {
        table.upload(&[from_fn(|i| factor * i as u32 + 1)])?;
        for threads in [32, 1024, 32] {
            let (grid, mut values) = (ONE.block([threads, 1, 1]), device.upload(&indices)?);
            look_up::launch(&device, grid, &table, &mut values)?;
            assert_eq!(values.download()?, indices.map(|i| factor * i + 1));
        }
    }
    let mut beyond = device.upload(&[4096])?;
    look_up::launch(&device, ONE, &table, &mut beyond)?;
    refused(beyond.download(), "the len is 4096 but the index is 4096");
    Ok(())
}

#[test]
fn two_of_one_type_are_apart() -> Result<()> {
    let device = device();
    let line = |slope, offset| device.upload(&[Line { slope, offset }]);
    let (a, b) = (&line(2, 1)?, &line(3, 100)?);
    for (inner, outer, expected) in [(a, b, 163), (a, a, 43), (b, a, 261), (b, b, 490)] {
        let (lines, mut values) = (LinesArguments { inner, outer }, device.upload(&[10])?);
        compose::launch(&device, ONE, [], &mut values, lines)?;
        assert_eq!(values.download()?, [expected]);
    }
    Ok(())
}

#[test]
fn every_way_to_change_the_buffer_is_seen() -> Result<()> {
    let device = device();
    let mut value = device.upload(&[1])?;
    assert_eq!(seen(&device, &value)?, 1);
    value.upload(&[2])?;
    assert_eq!(seen(&device, &value)?, 2);
    value.fill(3)?;
    assert_eq!(seen(&device, &value)?, 3);
    let mut pinned = device.pinned(1)?;
    pinned[0] = 4;
    let transfer = device.start_upload(pinned, &mut value)?;
    assert_eq!(seen(&device, &value)?, 4);
    transfer.wait()?;
    broadcast::launch(&device, ONE, &device.upload(&[5])?, &mut value)?;
    assert_eq!(seen(&device, &value)?, 5);
    let all = Rows {
        start: 0,
        width: 1,
        stride: 1,
        count: 1,
    };
    value.copy_rows_from(all, &crate::device().upload(&[6])?, all)?;
    assert_eq!(seen(&device, &value)?, 6);
    device.graph(|| value.fill(7))?.replay()?;
    assert_eq!(seen(&device, &value)?, 7);
    Ok(())
}

#[test]
fn another_buffer_or_another_part_is_seen() -> Result<()> {
    let device = device();
    // Each buffer may reuse the previous one's address and count of writes, which must not pass for the same
    // value.
    for value in 0..3 {
        assert_eq!(seen(&device, &device.upload(&[value])?)?, value);
    }
    let both = device.upload(&[8, 9])?;
    assert_eq!(seen(&device, &*both.slice(..1)?)?, 8);
    assert_eq!(seen(&device, &*both.slice(1..)?)?, 9);
    refused(seen(&device, &both), "has 2 elements");

    let (bytes, mut copy) = (device.upload(&[1u8, 2])?, device.zeros::<u8>(1)?);
    let parameters = [
        (&bytes.slice(1..)?).into(),
        (&mut copy).into(),
        1usize.into(),
    ];
    let parameters = Parameters::from_values(parameters)?;
    // SAFETY: these are the slots of the kernel's two parameters.
    unsafe { broadcast::function::<u8>(&device)?.launch(&device, ONE, &parameters)? };
    assert_eq!(copy.download()?, [2u8]);
    Ok(())
}

/// The stand-in driver runs work only when it is waited for, so a missing wait gives a wrong result there.
#[test]
fn streams_take_turns_with_different_values() -> Result<()> {
    let device = device();
    let streams = [device.stream()?, device.stream()?];
    let values = [device.upload(&[10u32])?, device.upload(&[20])?];
    let mut results = Vec::new();
    for (stream, value) in [(0, 0), (1, 0), (1, 1), (0, 1), (0, 0), (1, 1), (0, 1)] {
        let mut copy = streams[stream].zeros(1)?;
        broadcast::launch(&streams[stream], ONE, &values[value], &mut copy)?;
        results.push((copy, [10, 20][value]));
    }
    for (copy, expected) in results.iter().rev() {
        assert_eq!(copy.download()?, [*expected]);
    }
    Ok(())
}

#[test]
fn a_replay_has_the_current_value_and_leaves_no_stale_one() -> Result<()> {
    let device = device();
    let (mut own, other) = (device.upload(&[1])?, device.upload(&[100])?);
    let (mut copy, mut next) = (device.zeros(1)?, device.zeros(1)?);
    assert_eq!(seen(&device, &own)?, 1);
    let mut graph = device.graph(|| {
        broadcast::launch(&device, ONE, &own, &mut copy)?;
        step::launch(&device, ONE, 0, &copy, &mut next)
    })?;
    assert_eq!(graph.steps(), 2);
    for value in [2, 3] {
        own.upload(&[value])?;
        assert_eq!(seen(&device, &other)?, 100);
        graph.replay()?;
        assert_eq!(copy.download()?, [value]);
        assert_eq!(seen(&device, &other)?, 100);
    }
    graph.update_step(0, || broadcast::launch(&device, ONE, &other, &mut copy))?;
    assert_eq!(seen(&device, &own)?, 3);
    graph.replay()?;
    assert_eq!((copy.download()?, graph.steps()), (vec![100], 2));
    Ok(())
}

#[test]
fn a_panic_spoils_a_constant_only_with_its_buffer() -> Result<()> {
    let device = device();
    let (good, mut bad) = (device.upload(&[1])?, device.zeros(1)?);
    let mut copy = device.zeros(1)?;
    let mut graph = device.graph(|| broadcast::launch(&device, ONE, &good, &mut copy))?;
    for is_replay in [false, true] {
        bad.clear()?;
        fail::launch(&device, ONE, &mut bad)?;
        match is_replay {
            false => broadcast::launch(&device, ONE, &good, &mut copy)?,
            true => graph.replay()?,
        }
        assert!(matches!(device.synchronize(), Err(Error::Panic(_))));
        assert_eq!(seen(&device, &good)?, 1);
        assert!(matches!(seen(&device, &bad), Err(Error::Spoiled(_))));
        copy.clear()?;
    }
    Ok(())
}

#[test]
fn the_copy_waits_for_a_writer_though_an_empty_view_has_the_same_address() -> Result<()> {
    let device = device();
    let (writer, reader) = (device.stream()?, device.stream()?);
    let (mut value, mut copy) = (device.upload(&[1u32])?, device.zeros(1)?);
    let two = device.upload(&[2u32])?;
    broadcast::launch(&writer, ONE, &two, &mut value)?;
    let (empty, whole) = value.split_at(0)?;
    after_a_slice::launch(&reader, ONE, &empty, &whole, &mut copy)?;
    assert_eq!(copy.download()?, [2]);
    Ok(())
}
