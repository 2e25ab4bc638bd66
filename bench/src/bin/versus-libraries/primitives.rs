//! The `primitives` family against CUB.

use std::fmt::Debug;
use std::iter::repeat_with;

use warpsmith::{Buffer, Device, Plain};
use warpsmith_bench::timing::{Side, Stopwatch};
use warpsmith_kernels::primitives::{Add, Direct, Error, Flagged, Workspace};

use crate::Result;
use crate::cub::Cub;
use crate::table::{Failures, check, verdict};

/// Our time over CUB's.
const TARGET: f64 = 1.0;
/// The mean length of a segment.
const SEGMENT: usize = 1024;

struct Comparison<'a> {
    device: &'a Device,
    stopwatch: Stopwatch,
    cub: &'a Cub,
    workspace: Workspace,
    elements: usize,
}

/// One row of the table.
struct Job<'a, A, B, Out> {
    title: &'a str,
    /// The function in `primitives.cu`, and the count of items that is passed to it.
    algorithm: (&'a str, usize),
    inputs: (&'a Buffer<A>, &'a Buffer<B>),
    /// The lengths of the output and of the extra one, which holds a count or the sorted values.
    outputs: [usize; 2],
    agrees: fn(Out, Out) -> bool,
}

type Outputs<T> = (Buffer<T>, Buffer<u32>);

impl Comparison<'_> {
    /// # Safety
    ///
    /// The job's types and lengths must be those of its algorithm.
    unsafe fn run<A, B, Out: Plain + Debug>(
        &mut self,
        job: Job<A, B, Out>,
        prepare: impl Fn(&mut Outputs<Out>) -> Result,
        ours: impl Fn(&mut Workspace, &mut Outputs<Out>) -> std::result::Result<(), Error>,
    ) -> Result {
        let device = self.device;
        let outputs = || {
            Ok::<_, warpsmith::Error>((
                device.zeros(job.outputs[0])?,
                device.zeros(job.outputs[1])?,
            ))
        };
        let (mut own, mut other) = (outputs()?, outputs()?);
        let ((name, count), to) = (job.algorithm, (&mut other.0, &mut other.1));
        // SAFETY: the caller's promise.
        let mut theirs = unsafe { self.cub.bind(name, count, job.inputs, to)? };
        let race = self.stopwatch.race(
            &mut own,
            |own, side| match side {
                Side::Ours => prepare(own),
                Side::Theirs => Ok(()),
            },
            |own, side| match side {
                Side::Ours => Ok(ours(&mut self.workspace, own)?),
                Side::Theirs => theirs(),
            },
        )?;
        drop(theirs);
        check([&own.0, &other.0], job.agrees)?;
        check([&own.1, &other.1], same)?;
        println!(
            "| {} | {:.3} | {:.3} | {:.1} | {:.2} | {} | {} |",
            job.title,
            race.ours.seconds * 1e3,
            race.theirs.seconds * 1e3,
            self.elements as f64 / race.ours.seconds / 1e9,
            race.ratio(),
            verdict(race.ratio() <= TARGET),
            race.noise()
        );
        Ok(())
    }

    fn random<T: Plain>(&self, mut draw: impl FnMut(&mut fastrand::Rng) -> T) -> Result<Buffer<T>> {
        let mut generator = fastrand::Rng::with_seed(size_of::<T>() as u64);
        let values = repeat_with(|| draw(&mut generator)).take(self.elements);
        Ok(self.device.upload(&Vec::from_iter(values))?)
    }
}

fn same<T: PartialEq>(a: T, b: T) -> bool {
    a == b
}

fn nothing<T>(_: &mut T) -> Result {
    Ok(())
}

pub fn compare(device: &Device, n: usize, failures: &mut Failures) -> Result {
    println!("\nCUB, as nvcc builds it\n");
    let (cub, workspace) = (&Cub::build(device)?, Workspace::new(device)?);
    let mut all = Comparison {
        device,
        stopwatch: Stopwatch::new(device)?,
        cub,
        workspace,
        elements: n,
    };
    let (words, longs) = (&all.random(|r| r.u32(..))?, &all.random(|r| r.u64(..))?);
    let (bytes, flags) = (&all.random(|r| r.u8(..))?, &all.random(|r| r.u8(..2))?);
    let (floats, values) = (&all.random(|r| r.f32())?, &all.random(|r| !r.u32(..))?);
    let (segments, mut generator) = (n.div_ceil(SEGMENT), fastrand::Rng::with_seed(0));
    let mut starts = Vec::from_iter(
        (1..segments)
            .map(|_| generator.u32(..n as u32))
            .chain([0, n as u32]),
    );
    starts.sort_unstable();
    let (starts, none) = (&device.upload(&starts)?, &cub.unused);

    println!(
        "| {n} elements | ours, ms | CUB, ms | ours, G elements/s | ours / CUB | at most {TARGET:.2} | spread |"
    );
    println!("|---|--:|--:|--:|--:|---|---|");
    macro_rules! jobs {
        ($($title:literal: $name:literal($count:expr, $a:expr, $b:expr) -> $outputs:expr, $agrees:expr, $prepare:expr, $ours:expr;)*) => {$(
            let job = Job { title: $title, algorithm: ($name, $count), inputs: ($a, $b), outputs: $outputs, agrees: $agrees };
            // SAFETY: each line has the types and lengths of its namesake in `primitives.cu`.
            failures.note($title, unsafe { all.run(job, $prepare, $ours) });
        )*};
    }
    // Our sorts work in place, so each run starts from a new copy of the input.
    jobs! {
        "sum, u32": "sum_u32"(n, words, none) -> [1, 0], same, nothing,
            |work, (out, _)| work.reduce(Add::new(), words, out);
        "sum, f32": "sum_f32"(n, floats, none) -> [1, 0], |a: f32, b| (a - b).abs() <= 1e-5 * b, nothing,
            |work, (out, _)| work.reduce(Add::new(), floats, out);
        "inclusive scan, u32": "scan_u32"(n, words, none) -> [n, 0], same, nothing,
            |work, (out, _)| work.inclusive_scan(Add::new(), words, out);
        "compaction of half, u32": "select_u32"(n, words, flags) -> [n, 1], same, nothing,
            |work, (out, count)| work.compact(Flagged::new(), (words, flags), out, count);
        "histogram, u8": "histogram_u8"(n, bytes, none) -> [256, 0], same, nothing,
            |work, (out, _)| work.histogram(Direct::new(), bytes, out);
        "segmented sum, u32": "segments_u32"(segments, words, starts) -> [segments, 0], same, nothing,
            |work, (out, _)| work.reduce_segments(Add::new(), words, starts, out);
        "sort, u32": "sort_u32"(n, words, none) -> [n, 0], same::<u32>,
            |(keys, _)| Ok(keys.copy_from(words)?),
            |work, (keys, _)| work.sort(keys);
        "sort, u64": "sort_u64"(n, longs, none) -> [n, 0], same::<u64>,
            |(keys, _)| Ok(keys.copy_from(longs)?),
            |work, (keys, _)| work.sort(keys);
        "sort, pairs of u32": "sort_pairs_u32"(n, words, values) -> [n, n], same::<u32>,
            |(keys, own)| Ok(keys.copy_from(words).and_then(|()| own.copy_from(values))?),
            |work, (keys, own)| work.sort_pairs(keys, own);
    }
    Ok(())
}
