//! Measures the host's time to choose a kernel's entry and to work out its arguments.
//!
//! Each kernel is launched as a `#[kernel]`, and as a plain entry of the same PTX, for which there is nothing to
//! choose. The launches are recorded into a graph that is never run, so this needs no GPU. Each time is the first
//! decile of many short batches, in the thread's CPU time. A busy machine raises the median, and the minimum is erratic.

use cpu_time::ThreadTime;
use warpsmith::{Device, Function, Grid, Parameters, Value};
use warpsmith_bench::timing::Result;
use warpsmith_twins::{learning, untuned};

const LAUNCHES: usize = 200;
const BATCHES: usize = 1000;

type Launch = (Grid, Parameters);

fn main() -> Result {
    let device = Device::best()?;
    let module = device.load_ptx(warpsmith_twins::PTX)?;
    let (x, mut y) = (device.zeros::<f32>(1 << 18)?, device.zeros::<f32>(1 << 18)?);
    let (x, y) = (Value::from(&x), Value::from(&mut y));
    let buffer = |address: &Value, len: usize| vec![address.clone(), len.into()];
    let tensor = |address: &Value, len, shape| [buffer(address, len), vec![shape]].concat();
    let launch =
        |grid, values: &[Vec<Value>]| Ok((grid, Parameters::from_values(values.concat())?));

    type Case<'a> = (&'a str, Function, &'a dyn Fn(usize) -> Result<Launch>);
    let cases: [Case; 4] = [
        (
            "saxpy",
            warpsmith_twins::saxpy::function(&device)?,
            &|side| {
                let n = side * side;
                launch(
                    Grid::linear(n),
                    &[vec![2f32.into()], buffer(&x, n), buffer(&y, n)],
                )
            },
        ),
        ("matmul", untuned::matmul::function(&device)?, &|side| {
            let [a, c] = [&x, &y].map(|it| tensor(it, side * side, Value::of([side; 2])));
            launch(Grid::plane([side; 2]), &[a.clone(), a, c])
        }),
        (
            "stencil3d",
            untuned::stencil3d::function(&device)?,
            &|side| {
                let [input, out] = [&x, &y].map(|it| tensor(it, side.pow(3), Value::of([side; 3])));
                launch(
                    Grid::volume([side; 3]),
                    &[input, vec![0.4f32.into(), 0.1f32.into()], out],
                )
            },
        ),
        (
            "split_heads",
            learning::split_heads::function(&device)?,
            &|side| {
                let n = side * side * 12;
                let extents = [side, 12, side, n].map(|it| (it as u32).into()).into();
                launch(Grid::linear(n), &[buffer(&x, n), extents, buffer(&y, n)])
            },
        ),
    ];
    println!(
        "| kernel | added ns, sizes as before | added ns, new sizes | ns with nothing to choose |\n|---|---|---|---|"
    );
    for (name, kernel, case) in cases {
        let (plain, launches) = (module.function(name)?, [case(48)?, case(60)?]);
        let (one, both) = (&launches[..1], &launches[..]);
        let runs = [
            (&kernel, one),
            (&plain, one),
            (&kernel, both),
            (&plain, both),
        ];
        let mut times = runs.map(|_| Vec::new());
        for _ in 0..BATCHES {
            for (times, (function, launches)) in times.iter_mut().zip(runs) {
                times.push(batch(&device, function, launches)? * 1e9);
            }
        }
        let [same, base, new, new_base] =
            times.map(|mut times| *times.select_nth_unstable_by(BATCHES / 10, f64::total_cmp).1);
        println!(
            "| {name} | {:.0} | {:.0} | {base:.0} |",
            same - base,
            new - new_base
        );
    }
    Ok(())
}

/// The seconds to record one launch in a graph, cycling through `launches`.
fn batch(device: &Device, function: &Function, launches: &[Launch]) -> Result<f64> {
    let mut seconds = 0.0;
    device.graph(|| {
        let start = ThreadTime::now();
        for (grid, parameters) in launches.iter().cycle().take(LAUNCHES) {
            // SAFETY: the graph is never run.
            unsafe { function.launch(device, *grid, parameters)? };
        }
        seconds = start.elapsed().as_secs_f64();
        Ok(())
    })?;
    Ok(seconds / LAUNCHES as f64)
}
