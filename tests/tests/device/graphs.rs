use std::panic::{AssertUnwindSafe, catch_unwind};
use std::{mem, thread};

use warpsmith::{Error, Event, Grid, Result};
use warpsmith_tests::elementwise::add;
use warpsmith_tests::stepping::{advance, collatz, fail, step};

use crate::{device, refused};

const ONE: Grid = Grid::linear(1).block([1, 1, 1]);

#[test]
fn ten_thousand_steps_of_ping_pong_are_watched_as_they_go() -> Result<()> {
    let device = device();
    let (mut a, mut b, mut expected) = (device.upload(&[1, 2])?, device.zeros(2)?, [1, 2]);
    let mut graph = device.graph(|| {
        step::launch(&device, ONE, 1, &a, &mut b)?;
        step::launch(&device, ONE, 2, &b, &mut a)
    })?;
    assert_eq!((graph.steps(), a.download()?), (2, vec![1, 2]));
    for pair in 1..=5000 {
        graph.replay()?;
        expected = expected.map(|value| advance(advance(value, 1), 2));
        if pair % 500 == 0 {
            assert_eq!(a.download()?, expected);
        }
    }
    Ok(())
}

#[test]
fn a_loop_ends_on_a_flag_of_the_device() -> Result<()> {
    let stream = device().stream()?;
    let (mut value, mut done) = (stream.upload(&[27])?, stream.zeros(1)?);
    let mut graph = stream.graph(|| collatz::launch(&stream, ONE, &mut value, &mut done))?;
    let mut steps = 0;
    while done.download()? == [0] {
        graph.replay()?;
        steps += 1;
    }
    assert_eq!(steps, 111);
    Ok(())
}

#[test]
fn a_graph_keeps_its_buffers_and_clears_its_scratch() -> Result<()> {
    let device = device();
    let (input, mut out) = (device.upload(&[4])?, device.zeros(2)?);
    let mut graph = device.graph(|| {
        let mut scratch = device.zeros(1)?;
        add::launch(&device, ONE, 5, &mut scratch)?;
        add::launch(&device, Grid::linear(0), 5, &mut scratch)?;
        out.slice_mut(..1)?.copy_from(&scratch)?;
        step::launch(&device, ONE, 0, &input, &mut *out.slice_mut(1..)?)
    })?;
    drop((input, device));
    graph.replay()?;
    graph.replay()?;
    drop(graph);
    assert_eq!(out.download()?, [5, 12]);
    Ok(())
}

#[test]
fn an_update_changes_only_later_replays() -> Result<()> {
    let device = device();
    let (mut a, mut b) = (device.zeros(1)?, device.zeros(1)?);
    let mut graph = device.graph(|| Ok(()))?;
    graph.replay()?;
    graph.update(|| {
        add::launch(&device, ONE, 1, &mut a).and(add::launch(&device, ONE, 10, &mut a))
    })?;
    graph.replay()?;
    graph.update_step(1, || add::launch(&device, ONE, 100, &mut b))?;
    graph.replay()?;
    assert_eq!([a.download()?, b.download()?], [[12], [100]]);
    graph.update(|| b.fill(7))?;
    graph.replay()?;
    assert_eq!([a.download()?, b.download()?], [[12], [7]]);
    Ok(())
}

#[test]
fn an_update_is_checked_and_a_refused_one_changes_nothing() -> Result<()> {
    let device = device();
    let (mut a, mut b, mut alias) = (device.upload(&[1])?, device.zeros(1)?, device.zeros(1)?);
    let mut graph = device.graph(|| step::launch(&device, ONE, 0, &a, &mut b))?;
    mem::swap(&mut *a.slice_mut(..)?, &mut alias);
    refused(
        graph.update_step(0, || step::launch(&device, ONE, 0, &a, &mut alias)),
        "overlaps",
    );
    refused(
        graph.update(|| add::launch(&device, Grid::blocks([0; 3]), 0, &mut b)),
        "the grid's x is 0",
    );
    refused(
        graph.update_step(1, || Ok(())),
        "there is no step 1; the graph has 1",
    );
    graph.replay()?;
    assert_eq!(b.download()?, [3]);
    Ok(())
}

#[test]
fn what_a_graph_cannot_hold_is_refused() -> Result<()> {
    let device = device();
    let (mut values, event, mut other) = (
        device.upload(&[1])?,
        Event::new(&device)?,
        device.graph(|| Ok(()))?,
    );
    let expected = "while this thread records a graph";
    refused(device.graph(|| values.download().map(drop)), expected);
    refused(device.graph(|| values.upload(&[2])), expected);
    refused(device.graph(|| device.synchronize()), expected);
    refused(device.graph(|| device.record(&event)), expected);
    refused(device.graph(|| device.lend(&values).map(drop)), expected);
    refused(
        device.graph(|| device.start_download(&values, device.pinned(1)?).map(drop)),
        expected,
    );
    refused(device.graph(|| device.graph(|| Ok(())).map(drop)), expected);
    refused(device.graph(|| other.replay()), expected);
    let unwound = catch_unwind(AssertUnwindSafe(|| {
        device.graph(|| values.clear().map(|()| panic!("on the host")))
    }));
    assert!(unwound.is_err());
    assert_eq!(values.download()?, [1]);
    Ok(())
}

#[test]
fn a_panic_in_a_replay_spoils_what_the_graph_writes() -> Result<()> {
    let device = device();
    let stream = device.stream()?;
    let (mut before, mut bad, mut derived) = (device.zeros(1)?, device.zeros(1)?, device.zeros(1)?);
    let mut graph = stream.graph(|| {
        bad.clear()?;
        fail::launch(&device, ONE, &mut bad)
    })?;
    for round in 1..3 {
        add::launch(&stream, ONE, 1, &mut before)?;
        graph.replay()?;
        refused(
            stream.synchronize(),
            "`warpsmith_tests::stepping::fail` panicked",
        );
        assert_eq!(before.download()?, [round]);
        let mut reader = device.graph(|| step::launch(&device, ONE, 0, &bad, &mut derived))?;
        assert!(matches!(reader.replay(), Err(Error::Spoiled(_))));
    }
    Ok(())
}

#[test]
fn a_download_never_sees_half_a_replay() -> Result<()> {
    let device = device();
    let (stream, mut values) = (device.stream()?, device.zeros::<u32>(2)?);
    let mut graph = stream.graph(|| {
        (0..2).try_for_each(|i| add::launch(&stream, ONE, 1, &mut *values.slice_mut(i..=i)?))
    })?;
    let replays = thread::spawn(move || (0..500).try_for_each(|_| graph.replay()));
    while !replays.is_finished() {
        let seen = values.download()?;
        assert_eq!(seen[0], seen[1]);
        thread::yield_now();
    }
    replays.join().unwrap()?;
    assert_eq!(values.download()?, [500, 500]);
    Ok(())
}

#[test]
fn a_replay_is_refused_while_its_buffer_is_on_loan() -> Result<()> {
    let device = device();
    let mut values = device.upload(&[1])?;
    let add_two =
        || warpsmith_tests::elementwise::add::launch(&device, Grid::linear(1), 2, &mut values);
    let mut graph = device.graph(add_two)?;
    let loan = device.lend(&values)?;
    assert!(matches!(graph.replay(), Err(warpsmith::Error::Held)));
    drop(loan);
    graph.replay()?;
    assert_eq!(values.download()?, [3]);
    Ok(())
}
