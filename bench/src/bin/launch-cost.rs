//! Measures the host's time for each kind of call that reaches the driver, against a more direct equivalent,
//! on tiny and large buffers. A launch is compared with a bare `cuLaunchKernel` of the same kernel, with the
//! same arguments and stream. Each ratio is between the medians of alternating batches.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::time::Instant;

use libloading::Library;
use warpsmith::{Device, Grid};
use warpsmith_bench::timing::{Result, Side, alternate};
use warpsmith_kernels::nbody::kernels::{Units, kick};

type Pointer = *mut c_void;
type LaunchKernel = unsafe extern "C" fn(
    Pointer,
    u32,
    u32,
    u32,
    u32,
    u32,
    u32,
    u32,
    Pointer,
    *mut Pointer,
    *mut Pointer,
) -> u32;

/// The calls in a batch. They fit in the driver's queue, so that no launch waits for the GPU.
const LAUNCHES: usize = 200;
const BATCHES: usize = 101;
const UNITS: Units = Units {
    origin: [0.0; 3],
    per_length: 1.0,
    per_mass: 1.0,
    acceleration: 1.0,
};

const BLOCK: u32 = 32;
const LARGE_BODIES: usize = 1 << 16;
const LARGE_BYTES: usize = 16 << 20;

fn main() -> Result {
    let device = Device::best()?;
    if device.raw_handles().is_none() {
        return Err("this measures the driver, so it needs a GPU".into());
    }
    println!(
        "The host's time on {device}. The aim for a typed launch is a ratio of at most 1.1.\n"
    );
    println!(
        "| what | size | ns | against | ns | ratio | spreads |\n|---|---|---|---|---|---|---|"
    );
    for bodies in [1, LARGE_BODIES] {
        launches(&device, bodies)?;
    }
    for bytes in [4, LARGE_BYTES] {
        memory(&device, bytes)?;
    }
    Ok(())
}

fn launches(device: &Device, n: usize) -> Result {
    let function = kick::function(device)?;
    let handles = device.raw_handles().zip(function.raw_handle());
    let (handles, function_handle) = handles.ok_or("the device has no handles")?;
    // SAFETY: this is the library that the device has opened, and the type is that of `cuda.h`.
    let driver = unsafe { Library::new("libcuda.so").or_else(|_| Library::new("libcuda.so.1"))? };
    // SAFETY: likewise.
    let launch_kernel = unsafe { driver.get::<LaunchKernel>(b"cuLaunchKernel")? };

    let (accelerations, mut bodies) = (device.zeros(n)?, device.zeros(n)?);
    let (from, to) = (
        device.lend(&accelerations)?.address(),
        device.lend_mut(&mut bodies)?.address(),
    );
    // The last two parameters are for reporting a panic, which cannot happen with these lengths.
    let (dt, units, mut words) = (0.0f64, UNITS, [from, n as u64, to, n as u64, 0, 0]);
    let mut parameters: Vec<Pointer> = vec![
        (&raw const dt).cast_mut().cast(),
        (&raw const units).cast_mut().cast(),
    ];
    parameters.extend(words.iter_mut().map(|word| (&raw mut *word).cast()));
    let sizes = function.signature().iter().map(|parameter| parameter.size);
    if !sizes.eq([8, size_of::<Units>(), 8, 8, 8, 8]) {
        return Err("the kernel's parameters are not those of the bare launch".into());
    }

    let (blocks, stream, list) = (
        (n as u32).div_ceil(BLOCK),
        handles.stream,
        parameters.as_mut_ptr(),
    );
    let bare = || {
        // SAFETY: the context is current, the parameters are the kernel's, and each batch is waited for.
        match unsafe {
            launch_kernel(
                function_handle,
                blocks,
                1,
                1,
                BLOCK,
                1,
                1,
                0,
                stream,
                list,
                null_mut(),
            )
        } {
            0 => Ok(()),
            code => Err(format!("cuLaunchKernel failed with {code}").into()),
        }
    };
    let (grid, size) = (
        Grid::linear(n).block([BLOCK as usize, 1, 1]),
        format!("{n} elements"),
    );
    let typed = || {
        Ok(kick::launch(
            device,
            grid,
            dt,
            UNITS,
            &accelerations,
            &mut bodies,
        )?)
    };
    compare(
        device,
        &size,
        LAUNCHES,
        ("a typed launch", typed),
        ("a bare launch", bare),
    )?;
    // SAFETY: the stream and both buffers outlive the borrows, and are used only in the stream's order.
    let call = || unsafe {
        let stream = device.borrow_stream(stream)?;
        let (from, mut to) = (stream.borrow_raw(from, n)?, stream.borrow_raw_mut(to, n)?);
        Ok(kick::launch(&stream, grid, dt, UNITS, &from, &mut to)?)
    };
    compare(
        device,
        &size,
        LAUNCHES,
        ("a framework's call", call),
        ("a bare launch", bare),
    )?;
    Ok(device.release_stream(stream)?)
}

fn memory(device: &Device, bytes: usize) -> Result {
    let (size, repeats) = (
        format!("{bytes} bytes"),
        if bytes < LARGE_BYTES { 20 } else { 1 },
    );
    let pooled = || Ok(device.empty::<u8>(bytes).map(drop)?);
    let unpooled = || Ok(device.empty_unpooled::<u8>(bytes).map(drop)?);
    compare(
        device,
        &size,
        repeats,
        ("making and dropping a buffer", pooled),
        ("an unpooled one", unpooled),
    )?;
    let buffer = device.zeros::<u8>(bytes)?;
    let awaited = || Ok(pollster::block_on(buffer.download_async()).map(drop)?);
    let blocking = || Ok(buffer.download().map(drop)?);
    compare(
        device,
        &size,
        repeats,
        ("an awaited download", awaited),
        ("a blocking one", blocking),
    )
}

/// Prints a row with the time of one call of each side. The wait after each batch is off the clock.
fn compare(
    device: &Device,
    size: &str,
    repeats: usize,
    (what, mut ours): (&str, impl FnMut() -> Result),
    (against, mut theirs): (&str, impl FnMut() -> Result),
) -> Result {
    let times = alternate(BATCHES, |side| {
        let start = Instant::now();
        match side {
            Side::Ours => (0..repeats).try_for_each(|_| ours())?,
            Side::Theirs => (0..repeats).try_for_each(|_| theirs())?,
        }
        let time = start.elapsed();
        device.synchronize()?;
        Ok(time.as_secs_f64() / repeats as f64)
    })?;
    let [a, b] = times.map(|time| time.seconds * 1e9);
    let [x, y] = times.map(|time| time.spread * 100.0);
    println!(
        "| {what} | {size} | {a:.0} | {against} | {b:.0} | {:.2} | {x:.1}% / {y:.1}% |",
        a / b
    );
    Ok(())
}
