//! Measures what autotuning and the copies of `ndarray` arrays cost the host. It needs no GPU.

use std::hint::black_box;

use cpu_time::ProcessTime;
use ndarray::{Array2, ArrayView2, s};
use warpsmith::{Autotune, Device, Grid, Parameters};
use warpsmith_bench::timing::{Result, Side, alternate};

const EMPTY_KERNEL: &str =
    ".version 8.0\n.target sm_75\n.address_size 64\n.visible .entry empty() { ret; }";

fn main() -> Result {
    let device = Device::best()?;
    println!("on {device}\n");
    autotuning(&device)?;
    println!("\n| array of `f32` | side | ours, µs | plain code, µs |\n|---|---|---|---|");
    for (side, repeats) in [(4, 1000), (4096, 1)] {
        arrays(&device, side, repeats)?;
    }
    Ok(())
}

/// The CPU seconds per call, over `repeats` calls.
fn time(
    repeats: usize,
    mut work: impl FnMut(usize) -> warpsmith::Result<()>,
) -> warpsmith::Result<f64> {
    let start = ProcessTime::now();
    (0..repeats).try_for_each(&mut work)?;
    Ok(start.elapsed().as_secs_f64() / repeats as f64)
}

/// Times launches with and without a tuner that has finished tuning. They go into a graph that is never run.
fn autotuning(device: &Device) -> Result {
    static THREADS: Autotune<usize> = Autotune::new(&[256, 64, 128, 512]);
    let kernel = device.load_ptx(EMPTY_KERNEL)?.function("empty")?;
    let none = Parameters::from_values([])?;
    let plain = |threads: &usize| {
        // SAFETY: it touches no memory.
        unsafe { kernel.launch(device, Grid::linear(1).block([*threads, 1, 1]), &none) }
    };
    let tuned = |size: usize| THREADS.launch(device, [black_box(size)], plain);
    println!("| classes of size in use | ns added to a launch |\n|---|---|");
    for classes in [1, 32] {
        (0..classes).try_for_each(|class| tuned(1 << class))?;
        let [ours, theirs] = alternate(301, |side| {
            let mut seconds = 0.0;
            device.graph(|| {
                seconds = time(200, |i| match side {
                    Side::Ours => tuned(1 << (i % classes)),
                    Side::Theirs => plain(&256),
                })?;
                Ok(())
            })?;
            Ok(seconds)
        })?;
        println!(
            "| {classes} | {:.0} |",
            1e9 * (ours.seconds - theirs.seconds)
        );
    }
    Ok(())
}

/// Compares each copy with what a user would write with `upload` and `download`.
fn arrays(device: &Device, side: usize, repeats: usize) -> Result {
    let square = Array2::from_shape_fn((side, side), |(y, x)| (y * x) as f32);
    let wide = Array2::from_shape_fn((side, 2 * side), |(y, x)| (y * x) as f32);
    let report = |name: &str, work: &dyn Fn(Side) -> warpsmith::Result<()>| -> Result {
        let times = alternate(11, |side| Ok(time(repeats, |_| work(side))?))?;
        let [ours, theirs] = times.map(|time| 1e6 * time.seconds);
        println!("| {name} | {side} | {ours:.2} | {theirs:.2} |");
        Ok(())
    };
    let upload = |view: ArrayView2<f32>, who| match who {
        Side::Ours => device.upload_array(&view).map(drop),
        Side::Theirs => (device.upload(view.as_standard_layout().as_slice().unwrap())).map(drop),
    };
    for (name, view) in [
        ("upload, row-major", square.view()),
        ("upload, column-major", square.t()),
        ("upload, every second column", wide.slice(s![.., ..;2])),
    ] {
        report(name, &|who| upload(view, who))?;
    }
    let (buffer, shape) = device.upload_array(&square)?;
    report("download", &|who| match who {
        Side::Ours => buffer.download_array(shape).map(|it| drop(black_box(it))),
        Side::Theirs => buffer.download().map(|it| drop(black_box(it))),
    })
}
