//! Our primitives beside CUB's, in estimated machine instructions and occupancy on sm_90.
//!
//! Both sides run one block at a time, in order. A look-back then finds the prefix of the tile before it at its
//! first read, so neither side is charged for waiting, and the counts are the same on every run.

use std::fmt::Display;
use std::io::Write;

use bytemuck::{Pod, cast_slice};
use warpsmith::sim::{Counters, Launch};
use warpsmith::{Buffer, Device, Plain, Simulator};
use warpsmith_bench::figures::{self, Figures};
use warpsmith_kernels::primitives::{Add, Error, Flagged, Key, Max, NonZero, Workspace};

use super::host::Call;

/// The highest allowed ratio of our machine instructions to CUB's.
const MOST: f64 = 1.05;
/// The share of the executed accesses that an estimate may fail to account for.
const MOST_UNEXPLAINED: f64 = 0.05;
/// The input size of a reduction. Its grid is capped, and its fixed costs fade only at sizes far beyond the
/// cap.
const REDUCED_BYTES: usize = 1 << 28;
/// The other primitives have a block for each tile, so a few dozen tiles are enough.
const SCANNED: usize = 1 << 20;
/// The length of a sort, which is a multiple of each of our tile sizes and of most of CUB's.
const SORTED: usize = 138_240;
/// The input repeats after this many elements, as drawing them all would take long.
const PERIOD: usize = 1 << 20;

/// The counters of ours and of CUB's, for each row of the table.
struct Rows {
    device: Device,
    titles: Vec<(&'static str, usize)>,
    sides: Vec<Counters>,
}

fn random<T: Copy>(len: usize, mut draw: impl FnMut(&mut fastrand::Rng) -> T) -> Vec<T> {
    let mut generator = fastrand::Rng::with_seed(size_of::<T>() as u64);
    Vec::from_iter((0..len.min(PERIOD)).map(|_| draw(&mut generator))).repeat(len.div_ceil(PERIOD))
}

fn total(launches: impl IntoIterator<Item = Counters>) -> Counters {
    let mut total = Counters::default();
    launches.into_iter().for_each(|each| total.add(&each));
    total
}

impl Rows {
    /// Runs the algorithm `name` of `cub.cu`, and ours, which must give the same bits. Our outputs start as `start`.
    fn add<A: Plain + Pod, B: Plain + Pod, X: Plain + Pod, Y: Plain + Pod>(
        &mut self,
        name: &'static str,
        (a, b): (&[A], &[B]),
        start: (&[X], &[Y]),
        ours: impl FnOnce(
            &mut Workspace,
            (&Buffer<A>, &Buffer<B>),
            (&mut Buffer<X>, &mut Buffer<Y>),
        ) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let device = &self.device;
        let inputs = (device.upload(a)?, device.upload(b)?);
        let (mut x, mut y) = (device.upload(start.0)?, device.upload(start.1)?);
        device.reset_counters()?;
        ours(
            &mut Workspace::new(device)?,
            (&inputs.0, &inputs.1),
            (&mut x, &mut y),
        )?;
        let (x, y) = (x.download()?, y.download()?);

        let call = Call {
            name,
            elements: a.len(),
            inputs: [cast_slice(a), cast_slice(b)],
            outputs: [size_of_val(start.0), size_of_val(start.1)],
            // An H100 holds 132 times 8 of CUB's blocks, while runtime.cpp reports 2 blocks per
            // multiprocessor. With this many multiprocessors, a looping block gets at least the work that it
            // would get on an H100 with 2^28 elements.
            multiprocessors: ((132 * 8 / 2 * a.len()) >> 28).max(1) as u32,
        };
        let (theirs, launches) = call.run(Launch {
            counters: true,
            ..Launch::new([1; 3], [1; 3])
        });
        assert!(
            theirs == [cast_slice::<_, u8>(&x), cast_slice(&y)],
            "{name}: the results differ"
        );
        // We clear our scratch memory with a fill, which is not counted, so CUB's clearing kernels are left
        // out too.
        let launches = launches
            .into_iter()
            .filter(|each| !each.kernel.contains("InitKernel"));
        self.sides
            .extend([total(device.counters()?), total(launches)]);
        self.titles.push((name, a.len()));
        Ok(())
    }

    fn unary<T: Plain + Pod>(
        &mut self,
        name: &'static str,
        (input, results): (Vec<T>, usize),
        ours: impl FnOnce(&mut Workspace, &Buffer<T>, &mut Buffer<T>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let start = vec![T::zeroed(); results];
        self.add::<T, u8, T, u8>(
            name,
            (&input, &[]),
            (&start, &[]),
            |work, (a, _), (out, _)| ours(work, a, out),
        )
    }

    fn sort<K: Key + Pod>(&mut self, name: &'static str, keys: &[K]) -> Result<(), Error> {
        self.add::<K, u8, K, u8>(name, (keys, &[]), (keys, &[]), |work, _, (keys, _)| {
            work.sort(keys)
        })
    }

    fn sort_pairs<K: Key + Pod, V: Plain + Pod>(
        &mut self,
        name: &'static str,
        pairs: (&[K], &[V]),
    ) -> Result<(), Error> {
        self.add(name, pairs, pairs, |work, _, (keys, values)| {
            work.sort_pairs(keys, values)
        })
    }
}

fn run_all() -> Result<Rows, Error> {
    let mut rows = Rows {
        device: Simulator::new().check(false).count(true).open()?,
        titles: Vec::new(),
        sides: Vec::new(),
    };
    // The floats are small whole numbers, so that their sums are exact in any order.
    let words = |len| random(len, |r| r.u32(..));
    let longs = |len| random(len, |r| r.u64(..));
    let singles = |len| random(len, |r| f32::from(r.i8(-3..=3)));
    let doubles = |len| random(len, |r| f64::from(r.i8(..)));

    let n = REDUCED_BYTES / 4;
    rows.unary("sum_u32", (words(n), 1), |work, x, y| {
        work.reduce(Add::new(), x, y)
    })?;
    rows.unary("sum_f32", (singles(n), 1), |work, x, y| {
        work.reduce(Add::new(), x, y)
    })?;
    rows.unary("sum_f64", (doubles(n / 2), 1), |work, x, y| {
        work.reduce(Add::new(), x, y)
    })?;
    rows.unary("max_f64", (doubles(n / 2), 1), |work, x, y| {
        work.reduce(Max::new(), x, y)
    })?;

    let n = SCANNED;
    rows.unary("inclusive_sum_u32", (words(n), n), |work, x, y| {
        work.inclusive_scan(Add::new(), x, y)
    })?;
    rows.unary("inclusive_sum_f32", (singles(n), n), |work, x, y| {
        work.inclusive_scan(Add::new(), x, y)
    })?;
    rows.unary("exclusive_sum_u64", (longs(n), n), |work, x, y| {
        work.exclusive_scan(Add::new(), x, y)
    })?;
    rows.unary("inclusive_sum_f64", (doubles(n), n), |work, x, y| {
        work.inclusive_scan(Add::new(), x, y)
    })?;

    // Each selection keeps half of the elements.
    let (flags, start) = (random(n, |r| r.u8(..2)), (&*vec![0; n], &[0][..]));
    rows.add(
        "select_flagged_u32",
        (&words(n), &flags),
        start,
        |work, inputs, (out, count)| work.compact(Flagged::new(), inputs, out, count),
    )?;
    let sparse = random(n, |r| r.u32(..) * r.u32(..2));
    rows.add::<_, u8, _, _>(
        "select_non_zero_u32",
        (&sparse, &[]),
        start,
        |work, (x, _), (out, count)| work.compact(NonZero::new(), x, out, count),
    )?;

    let (words, longs) = (&*words(SORTED), &*longs(SORTED));
    rows.sort("sort_u32", words)?;
    rows.sort("sort_f32", &random(SORTED, |r| r.f32() - 0.5))?;
    rows.sort("sort_u64", longs)?;
    rows.sort_pairs("sort_pairs_u32_u32", (words, words))?;
    rows.sort_pairs("sort_pairs_u32_u64", (words, longs))?;
    rows.sort_pairs("sort_pairs_u64_u32", (longs, words))?;
    rows.sort_pairs("sort_pairs_u64_u64", (longs, longs))?;
    Ok(rows)
}

fn ratio([ours, theirs]: &[Figures; 2]) -> f64 {
    ours.instructions() as f64 / theirs.instructions() as f64
}

fn both<T: Display>(sides: &[Figures; 2], figure: impl Fn(&Figures) -> T) -> String {
    format!("{} / {}", figure(&sides[0]), figure(&sides[1]))
}

/// A warp's instruction counts once for each of its 32 lanes.
fn cells(len: usize, sides: &[Figures; 2]) -> [String; 8] {
    let for_each = |count: u64| format!("{:.1}", 32.0 * count as f64 / len as f64);
    [
        both(sides, |side| for_each(side.instructions())),
        format!("{:.2}", ratio(sides)),
        both(sides, |side| side.main().kernel.resources.registers),
        both(sides, |side| {
            side.main().kernel.resources.shared_bytes as usize + side.main().profile.shared_bytes
        }),
        both(sides, |side| side.occupancy()),
        both(sides, |side| side.local_bytes()),
        both(sides, |side| for_each(side.counts.sectors)),
        both(sides, |side| for_each(side.counts.bank_conflicts)),
    ]
}

fn misses(sides: &[Figures; 2]) -> impl Iterator<Item = &'static str> {
    let ([ours, theirs], mut entries) = (sides, sides.iter().flat_map(|side| &side.entries));
    let targets = [
        (ratio(sides) > MOST, "too many machine instructions"),
        (ours.occupancy() < theirs.occupancy(), "lower occupancy"),
        (ours.local_bytes() != 0, "local memory"),
        (
            entries.any(|entry| entry.estimate.unexplained > MOST_UNEXPLAINED),
            "a doubtful estimate",
        ),
    ];
    (targets.into_iter()).filter_map(|(is_missed, miss)| is_missed.then_some(miss))
}

/// `WARPSMITH_MACHINE_CODE` names the start of the rows whose listings are printed.
#[test]
fn each_primitive_is_at_the_level_of_cub() {
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build();
    let Rows { titles, sides, .. } = one_thread.unwrap().install(run_all).unwrap();
    let figures = figures::of_all(&sides).unwrap();
    let rows = || titles.iter().zip(figures.as_chunks::<2>().0);

    println!(
        "| ours / CUB's | instructions for each element | ratio | registers | shared bytes | occupancy, % | local bytes \
         | sectors for 32 elements | bank conflicts for 32 elements |\n{}|",
        "|---".repeat(9)
    );
    let mut missed = Vec::new();
    for (&(name, len), sides) in rows() {
        println!("| `{name}` | {} |", cells(len, sides).join(" | "));
        missed.extend(misses(sides).map(|miss| format!("{name}: {miss}")));
    }
    if let Ok(start) = std::env::var("WARPSMITH_MACHINE_CODE") {
        let out = &mut std::io::stdout().lock();
        for ((name, _), sides) in rows().filter(|((name, _), _)| name.starts_with(&start)) {
            for entry in sides.iter().flat_map(|side| &side.entries) {
                let (estimate, entry_name) = (&entry.estimate, &entry.profile.entry);
                let (total, unexplained) = (estimate.instructions(), estimate.unexplained);
                writeln!(
                    out,
                    "\n{name}, `{entry_name}`: {total} instructions, {unexplained:.3} unexplained"
                )
                .unwrap();
                entry.write_machine_code(out).unwrap();
            }
        }
    }
    assert!(missed.is_empty(), "targets are missed: {missed:#?}");
}
