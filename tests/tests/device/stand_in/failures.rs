//! Makes each call to the driver fail in turn. The stand-in aborts at a leak, or at a use after a free.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicUsize, Ordering};

use pollster::block_on;
use warpsmith::tensor_map::{Description, Element};
use warpsmith::{
    BankWidth, CachePreference, Device, Error, Event, Grid, Parameters, Result, Rows, Sampler,
};
use warpsmith_harness::on_stand_in;
use warpsmith_tests::elementwise::add;
use warpsmith_tests::leaving::count_runs;
use warpsmith_tests::stepping::{fail, step};
use warpsmith_tests::textures::sample;

use crate::attributes::HOPPER;
use crate::modules::PORTABLE;

const ONE: Grid = Grid::linear(1).block([1, 1, 1]);
const OUT_OF_MEMORY: u32 = 2;
const UNKNOWN: u32 = 999;
const EXCHANGE: &str = "cuThreadExchangeStreamCaptureMode";

fn memory() -> Result<()> {
    let (device, peer) = (Device::cuda(0)?, Device::cuda(1)?);
    device.available_memory()?;
    // The limit stays raised, so each run asks for more.
    static STACK: AtomicUsize = AtomicUsize::new(2048);
    device.reserve_stack(STACK.fetch_add(1, Ordering::Relaxed))?;
    let (mut a, mut b) = (device.filled(256, 0x0102_0304u32)?, peer.upload(&[5; 256])?);
    let column = |start| Rows {
        start,
        width: 1,
        stride: 128,
        count: 2,
    };
    a.copy_rows_from(column(0), &b, column(1))?;
    b.copy_from(&a)?;
    let host = peer.start_download(&b, peer.pinned(256)?)?.wait()?;
    assert_eq!(host[127..130], [0x0102_0304, 5, 0x0102_0304]);
    peer.start_upload(host, &mut b)?.is_done()?;
    assert_eq!(device.filled(3, [1u8, 2, 3])?.download()?, [[1, 2, 3]; 3]);
    Ok(())
}

fn order() -> Result<()> {
    let device = Device::cuda(0)?;
    let (stream, event) = (device.stream_with_priority(-1)?, Event::new(&device)?);
    let (mut a, mut b) = (device.zeros(1)?, stream.zeros(1)?);
    device.time(|| add::launch(&device, ONE, 1, &mut a))?;
    let mut graph = stream.graph(|| step::launch(&stream, ONE, 0, &a, &mut b))?;
    graph.update(|| step::launch(&stream, ONE, 1, &a, &mut b))?;
    graph.replay()?;
    let (first, module) = (device.zeros::<u32>(1)?, device.load_ptx(HOPPER)?);
    let (chained, mut second) = (module.function("chained")?, device.zeros::<u32>(1)?);
    device.graph(|| {
        second.fill(1)?;
        device.copy(&first, &mut second)?;
        let parameters = Parameters::from_values([(&mut second).into()])?;
        // SAFETY: the graph is never replayed.
        unsafe {
            chained.launch(&device, ONE.cooperative(), &parameters)?;
            chained.launch(&device, ONE.programmatic(), &parameters)
        }
    })?;
    stream.record(&event)?;
    device.wait_for(&event)?;
    fail::launch(&device, ONE, &mut a)?;
    match a.download() {
        Err(Error::Panic(_)) => {}
        result => panic!("{:?} was handed out", result?),
    }
    assert_eq!(b.download()?, [4]);
    Ok(())
}

fn modules() -> Result<()> {
    let owner = Device::cuda(0)?;
    let handles = owner.raw_handles().unwrap();
    // SAFETY: `owner` is dropped last, and the cubin is a whole one of the stand-in's.
    let (device, module) = unsafe {
        let device = Device::from_raw(handles.context, handles.stream)?;
        let module = device.load_cubin(format!("\x7fELF{PORTABLE}\0").as_bytes())?;
        (device, module)
    };
    let (function, mut size) = (module.function("shared_size")?, device.zeros::<u32>(1)?);
    function.set_cache_preference(CachePreference::Shared)?;
    function.set_bank_width(BankWidth::FourBytes)?;
    let grid = Grid::linear(1)
        .best_block()
        .shared_bytes(60_000)
        .cooperative();
    // SAFETY: the kernel writes one word.
    unsafe {
        function.launch(
            &device,
            grid,
            &Parameters::from_values([(&mut size).into()])?,
        )?
    };
    assert_eq!(size.download()?, [60_000]);
    Ok(())
}

fn statics() -> Result<()> {
    count_runs::function(&Device::cuda(0)?)?.reset_statics()
}

fn textures() -> Result<()> {
    let device = Device::cuda(0)?;
    let (texels, at) = (device.upload(&[3.0, 4.0])?, device.upload(&[[1.5]])?);
    let mut texture = device.texture(&[1.0f32, 2.0], [2], Sampler::point())?;
    let mut samples = device.zeros(1)?;
    texture.copy_from(&texels)?;
    sample::launch(&device, ONE, &texture, &at, &mut samples)?;
    assert_eq!(samples.download()?, [4.0]);
    Ok(())
}

fn tensor_maps() -> Result<()> {
    let device = Device::cuda(0)?;
    let description = Description {
        element: Element::F32,
        rank: 1,
        extents: [4, 1, 1, 1, 1],
        box_extents: [4, 1, 1, 1, 1],
        ..Description::default()
    };
    device
        .tensor_map(&device.empty::<f32>(4)?, &description)
        .map(drop)
}

fn borrowing() -> Result<()> {
    let (owner, device) = (Device::cuda(0)?, Device::cuda(0)?);
    let (handle, mut theirs) = (owner.raw_handles().unwrap().stream, owner.upload(&[1u32])?);
    let (address, other) = (owner.lend_mut(&mut theirs)?.address(), device.stream()?);
    // SAFETY: `owner` is dropped last, and `theirs` is not used meanwhile.
    let (stream, input) = (
        unsafe { device.borrow_stream(handle)? },
        device.upload(&[2u32])?,
    );
    // SAFETY: likewise.
    let mut borrowed = unsafe { stream.borrow_raw_mut(address, 1)? };
    Device::keeping_context(|| other.copy(&input, &mut borrowed))??;
    stream.copy(&input, &mut device.empty_unpooled(1)?)?;
    drop((borrowed, input));
    assert_eq!(theirs.download()?, [2]);
    Ok(())
}

fn awaiting() -> Result<()> {
    let device = Device::cuda(0)?;
    let (values, event) = (device.upload(&[3u32])?, Event::new(&device)?);
    assert_eq!(block_on(values.download_async())?, [3]);
    device.record(&event)?;
    block_on(&event)
}

fn is_retried_after_trim(call: &str, after: &str) -> bool {
    let rest = after
        .split_once("cuMemPoolTrimTo")
        .map_or("", |(_, rest)| rest);
    let next = rest.lines().skip(1).find(|name| !is_preparation(name));
    next.is_some_and(|name| name.starts_with(call))
}

/// Whether the call only sets up the thread's state, or orders a free after the work that uses the memory.
fn is_preparation(call: &str) -> bool {
    let calls = [
        "cuCtxSetCurrent",
        EXCHANGE,
        "cuStreamIsCapturing",
        "cuStreamCreate",
        "cuEventRecord",
        "cuStreamWaitEvent",
    ];
    calls.iter().any(|name| call.starts_with(name))
}

#[test]
fn every_failure_is_an_error_and_leaks_nothing() {
    on_stand_in(|control| {
        // The driver is initialised once in a process, and other tests make that fail.
        Device::gpu_count()?;
        let mut failed = BTreeSet::new();
        for (scenario, code) in [
            memory,
            order,
            modules,
            statics,
            textures,
            tensor_maps,
            borrowing,
            awaiting,
        ]
        .into_iter()
        .flat_map(|scenario| [(scenario, UNKNOWN), (scenario, OUT_OF_MEMORY)])
        {
            for calls in 0.. {
                control.take_log();
                control.fail_after(calls, code);
                let (result, log) = (scenario(), control.take_log());
                assert_eq!(control.objects(), 0, "{log}");
                let Some((before, after)) = log.split_once(" FAILED") else {
                    result?;
                    break;
                };
                let call = before.lines().last().unwrap_or_default();
                match result {
                    Err(error) => {
                        let text = error.to_string();
                        assert!(
                            text.contains(call)
                                || text.contains("no room") && code == OUT_OF_MEMORY,
                            "{call}: {text}"
                        );
                    }
                    // With no room, the pool is trimmed and the call is made again.
                    Ok(()) if code == OUT_OF_MEMORY && is_retried_after_trim(call, after) => {}
                    // A destructor cannot return an error, so it must have retried the call, or waited in
                    // another way.
                    Ok(()) => {
                        let later = after.lines().skip(1);
                        let retry: Vec<_> = match call {
                            EXCHANGE => later.take(1).filter(|name| *name == EXCHANGE).collect(),
                            _ => (later.filter(|name| !is_preparation(name)))
                                .take(1)
                                .collect(),
                        };
                        let releases = |name: &&str| {
                            let words = ["Free", "Destroy", "Unload", "Trim", "CtxSynchronize"];
                            *name == EXCHANGE || words.iter().any(|word| name.contains(word))
                        };
                        let waits = is_preparation(call)
                            && retry.iter().any(|name| name.contains("StreamSynchronize"));
                        assert!(
                            retry.iter().any(releases) || waits,
                            "{call} failed unseen, before {retry:?}"
                        );
                    }
                }
                failed.insert(call.to_owned());
            }
        }
        let declared = include_str!("../../../../runtime/src/host/backend/cuda/driver.rs")
            .split("fn cu")
            .skip(1);
        let declared =
            declared.map(|rest| format!("cu{}", rest.split('(').next().unwrap_or_default()));
        let spared: Vec<_> = declared.filter(|call| !failed.contains(call)).collect();
        // The third is made only after another has failed. The pool is made once, as the driver is initialised.
        assert_eq!(
            spared,
            [
                "cuInit",
                "cuDriverGetVersion",
                "cuCtxSynchronize",
                "cuMemPoolCreate"
            ]
        );
        Ok(())
    });
}
