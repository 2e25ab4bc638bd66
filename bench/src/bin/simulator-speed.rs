//! Measures the simulator on nvcc's PTX: against scalar C, on two cores, under the checker and the
//! counters, and its memory. Each ratio is of the best of several alternating runs: in CPU time on
//! one core, which a busy machine disturbs less, and in elapsed time for two.

use cpu_time::ProcessTime;
use std::alloc::{GlobalAlloc, Layout, System};
use std::error::Error;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Instant;
use warpsmith_bench::arguments::Arguments;
use warpsmith_bench::baselines::{BASELINES, Case, SOFTENING_SQUARED, linear, uniform};
use warpsmith_bench::toolkit;
use warpsmith_sim::{Gpu, Kernel, Launch, Module};

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

const BODIES: u32 = 16_384;
const ELEMENTS: u32 = 1 << 21;
const RUNS: usize = 5;

/// The system's allocator, which also records the peak memory in use.
struct Gauge;

static IN_USE: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

// SAFETY: it passes each call on to `System` unchanged.
unsafe impl GlobalAlloc for Gauge {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        PEAK.fetch_max(
            IN_USE.fetch_add(layout.size(), Relaxed) + layout.size(),
            Relaxed,
        );
        // SAFETY: the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        IN_USE.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the same contract.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Gauge = Gauge;

/// In seconds.
#[derive(Clone, Copy)]
struct Time {
    cpu: f64,
    elapsed: f64,
}

/// The least time that each task takes.
fn race<const N: usize>(mut task: impl FnMut(usize) -> Result) -> Result<[Time; N]> {
    let mut best = [Time {
        cpu: f64::INFINITY,
        elapsed: f64::INFINITY,
    }; N];
    for index in (0..N).cycle().take(RUNS * N) {
        let (cpu, start) = (ProcessTime::now(), Instant::now());
        task(index)?;
        let best = &mut best[index];
        best.elapsed = best.elapsed.min(start.elapsed().as_secs_f64());
        best.cpu = best.cpu.min(cpu.elapsed().as_secs_f64());
    }
    Ok(best)
}

fn on_cores(launch: &Launch, cores: usize) -> Launch {
    Launch {
        host_threads: Some(cores),
        ..launch.clone()
    }
}

fn kernel(module: &Module, name: &str) -> Result<Kernel> {
    Ok(module.kernel(name).ok_or(format!("no kernel `{name}`"))?)
}

fn against_c(gpu: &Gpu, module: &Module) -> Result {
    let scalar =
        "-Xcompiler=-march=native,-fno-math-errno,-fno-tree-vectorize,-fno-tree-slp-vectorize";
    let build = toolkit::build("nbody.c", &[scalar])?;
    // SAFETY: this is the signature in nbody.c.
    let in_c = unsafe {
        build
            .host
            .get::<unsafe extern "C" fn(*const f32, *mut f32, f32, u32)>(b"nbody")?
    };
    let bodies = uniform(1, 4 * BODIES);
    let mut expected = bodies.clone();
    let arguments = Arguments::new(gpu)
        .buffer(&bodies)
        .buffer(&bodies)
        .value(SOFTENING_SQUARED)
        .value(BODIES);
    let kernel = kernel(module, "nbody")?;
    // SAFETY: both slices hold four floats for each body.
    let in_c = |result: &mut [f32]| unsafe {
        in_c(
            bodies.as_ptr(),
            result.as_mut_ptr(),
            SOFTENING_SQUARED,
            BODIES,
        )
    };
    let [c, one, two, c_twice] = race(|task| {
        match task {
            0 => in_c(&mut expected),
            1 | 2 => {
                _ = gpu.launch(&kernel, &on_cores(&linear(BODIES), task), arguments.bytes())?
            }
            // The best speed-up that two cores can give here, which on a busy machine is well under 2.
            _ => std::thread::scope(|scope| {
                scope.spawn(|| in_c(&mut bodies.clone()));
                in_c(&mut expected);
            }),
        }
        Ok(())
    })?;
    let largest = expected
        .iter()
        .fold(0.0, |largest, value| value.abs().max(largest));
    if !arguments
        .result::<f32>()
        .iter()
        .zip(&expected)
        .all(|(a, b)| (a - b).abs() <= 1e-5 * largest)
    {
        return Err("the simulator and C disagree".into());
    }
    println!(
        "n-body, {BODIES} bodies: scalar C {:.3} s, simulator {:.3} s",
        c.cpu, one.cpu
    );
    println!("  one core takes {:.2}x the time of C", one.cpu / c.cpu);
    println!(
        "  two cores are {:.2}x as fast as one; for C they are {:.2}x\n",
        one.elapsed / two.elapsed,
        2.0 * c.elapsed / c_twice.elapsed
    );
    Ok(())
}

fn options(gpu: &Gpu, module: &Module) -> Result {
    println!(
        "{:14}{:>10}{:>16}{:>11}{:>9}{:>10}",
        "kernel", "one core", "ns/instruction", "two cores", "checker", "counters"
    );
    for (name, make) in BASELINES {
        let case = make(
            gpu,
            if name == "nbody" {
                16 * ELEMENTS
            } else {
                ELEMENTS
            },
        );
        let (kernel, plain) = (kernel(module, name)?, on_cores(&case.launch, 1));
        let launches = [
            plain.clone(),
            on_cores(&plain, 2),
            Launch {
                check: true,
                ..plain.clone()
            },
            Launch {
                counters: true,
                ..plain
            },
        ];
        let launch = |index: usize| gpu.launch(&kernel, &launches[index], case.arguments.bytes());
        let instructions = launch(3)?.counters.ok_or("no counters")?.total.instructions;
        case.verify()?;
        let [one, two, checked, counted] = race(|index| Ok(launch(index).map(drop)?))?;
        let each = one.cpu * 1e9 / instructions as f64;
        println!(
            "{name:14}{:>7.1} ms{each:>16.1}{:>10.2}x{:>8.1}x{:>9.1}x",
            one.cpu * 1e3,
            one.elapsed / two.elapsed,
            checked.cpu / one.cpu,
            counted.cpu / one.cpu
        );
    }
    Ok(())
}

fn memory(gpu: &Gpu, module: &Module) -> Result {
    println!(
        "\n{:26}{:>14}{:>14}{:>14}",
        "peak heap of saxpy, KiB", "buffers", "launch", "with checker"
    );
    let kernel = kernel(module, "saxpy")?;
    for (label, size, grid) in [
        ("as above", 1, 1),
        ("10x the grid", 1, 10),
        ("10x the grid and buffers", 10, 1),
    ] {
        let Case {
            mut launch,
            arguments,
            ..
        } = BASELINES[0].1(gpu, size * ELEMENTS);
        launch.grid[0] *= grid;
        let peak = |check| {
            let before = IN_USE.load(Relaxed);
            PEAK.store(before, Relaxed);
            let report = gpu.launch(
                &kernel,
                &Launch {
                    check,
                    ..on_cores(&launch, 1)
                },
                arguments.bytes(),
            );
            report.map(|_| (PEAK.load(Relaxed) - before) >> 10)
        };
        println!(
            "{label:26}{:>14}{:>14}{:>14}",
            arguments.buffer_bytes() >> 10,
            peak(false)?,
            peak(true)?
        );
    }
    Ok(())
}

fn measure() -> Result {
    let gpu = Gpu::new();
    let module = gpu.load(&toolkit::ptx("baselines.cu", &["-arch=sm_90"])?)?;
    against_c(&gpu, &module)?;
    options(&gpu, &module)?;
    memory(&gpu, &module)
}

fn main() {
    if let Err(error) = measure() {
        eprintln!("error: {error}");
        std::process::exit(1);
    }
}
