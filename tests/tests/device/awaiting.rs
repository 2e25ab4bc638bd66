//! Downloads, streams, events and transfers as futures.

use std::{mem, thread};

use pollster::block_on;
use warpsmith::{Error, Event, Grid, Result};
use warpsmith_tests::elementwise::add;
use warpsmith_tests::stepping::fail;

use crate::{device, refused};

const ONE: Grid = Grid::linear(1);

#[test]
fn an_awaited_download_holds_what_was_queued_before_it() -> Result<()> {
    let device = device();
    let (other, mut values) = (device.stream()?, device.upload(&[1, 2, 3])?);
    let mut downloads = Vec::new();
    for stream in [&device, &other, &device] {
        add::launch(stream, ONE, 10, &mut values)?;
        downloads.push(values.download_async());
    }
    drop(values);
    for (download, n) in downloads.into_iter().zip([10, 20, 30]).rev() {
        let awaited = thread::spawn(|| block_on(download)).join().unwrap();
        assert_eq!(awaited?, [n + 1, n + 2, n + 3]);
    }
    assert_eq!(block_on(device.zeros::<u32>(0)?.download_async())?.len(), 0);
    let large: Vec<u32> = (0..100_003).collect();
    assert_eq!(
        block_on(device.upload(&large)?.slice(2..)?.download_async())?,
        large[2..]
    );
    Ok(())
}

#[test]
fn streams_events_and_transfers_can_be_awaited() -> Result<()> {
    fn sent<T: Send>(future: T) -> T {
        future
    }
    let device = device();
    block_on(sent(async {
        let (event, mut values) = (Event::new(&device)?, device.zeros(2)?);
        (&event).await?;
        let mut host = device.pinned(2)?;
        host.copy_from_slice(&[5, 6]);
        let host = device.start_upload(host, &mut values)?.await?;
        add::launch(&device, ONE, 1, &mut values)?;
        device.record(&event)?;
        (&event).await?;
        assert!(event.is_done()?);
        assert_eq!(*device.start_download(&values, host)?.await?, [6, 7]);
        device.record(&event)?;
        device.synchronize_async().await?;
        assert!(event.is_done()?);
        Ok(())
    }))
}

#[test]
fn a_panic_is_the_error_of_each_future() -> Result<()> {
    let device = device();
    let (event, mut values) = (Event::new(&device)?, device.zeros(1)?);
    for way in 0..4 {
        fail::launch(&device, ONE, &mut values)?;
        device.record(&event)?;
        let result = match way {
            0 => block_on(values.download_async()).map(drop),
            1 => block_on(device.synchronize_async()),
            2 => block_on(&event),
            _ => block_on(device.start_download(&values, device.pinned(1)?)?).map(drop),
        };
        assert!(matches!(result, Err(Error::Panic(_))), "{way}: {result:?}");
        assert!(matches!(
            block_on(values.download_async()),
            Err(Error::Spoiled(_))
        ));
        values.clear()?;
        assert_eq!(block_on(values.download_async())?, [0]);
    }
    Ok(())
}

#[test]
fn a_download_never_gives_what_a_panic_that_was_collected_elsewhere_spoiled() -> Result<()> {
    let device = device();
    let mut values = device.zeros(1)?;
    fail::launch(&device, ONE, &mut values)?;
    let download = values.download_async();
    refused(device.synchronize(), "as asked");
    assert!(matches!(block_on(download), Err(Error::Spoiled(_))));
    Ok(())
}

#[test]
fn a_future_that_is_dropped_or_forgotten_leaves_the_panic_on_its_stream() -> Result<()> {
    let device = device();
    for abandon in [drop, mem::forget] {
        let mut values = device.zeros(1)?;
        fail::launch(&device, ONE, &mut values)?;
        abandon(values.download_async());
        drop(values);
        refused(block_on(device.synchronize_async()), "as asked");
        assert_eq!(block_on(device.upload(&[7])?.download_async())?, [7]);
    }
    Ok(())
}

#[test]
fn a_graph_cannot_hold_a_future() -> Result<()> {
    let device = device();
    let values = device.zeros::<u32>(1)?;
    refused(
        device.graph(|| block_on(values.download_async()).map(drop)),
        "records a graph",
    );
    refused(
        device.graph(|| block_on(device.synchronize_async())),
        "records a graph",
    );
    Ok(())
}
