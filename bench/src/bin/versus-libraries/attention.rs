//! Attention against the fastest backend of PyTorch's `scaled_dot_product_attention`.

use std::fs;

use half::{bf16, f16};
use warpsmith::Device;
use warpsmith_bench::timing::{RUNS, Race, Side, Stopwatch, alternate};
use warpsmith_kernels::attention::{Attention, Element, Shape};

use crate::Result;
use crate::pytorch::PyTorch;
use crate::table::{Failures, check, verdict};

/// The total tokens of a batch, and the hidden size over all heads, as in the FlashAttention papers.
const POSITIONS: usize = 16384;
const WIDTH: usize = 2048;
/// The number of cache flushes before each run, which matches the Python script's.
const FLUSHES: usize = 32;

/// A float type: its name, its conversions to and from bits, and its machine epsilon.
struct Format<T>(&'static str, fn(f32) -> u16, fn(u16) -> T, f32);
const F16: Format<f16> = Format(
    "f16",
    |x| f16::from_f32(x).to_bits(),
    f16::from_bits,
    1.0 / 1024.0,
);
const BF16: Format<bf16> = Format(
    "bf16",
    |x| bf16::from_f32(x).to_bits(),
    bf16::from_bits,
    1.0 / 128.0,
);

struct Comparison<'a> {
    device: &'a Device,
    pytorch: PyTorch,
    stopwatch: Stopwatch,
    length: usize,
}

pub fn compare(device: &Device, length: usize, failures: &mut Failures) -> Result {
    let (pytorch, stopwatch) = (PyTorch::find()?, Stopwatch::new(device)?);
    if !pytorch.name.ends_with(&device.properties().name) {
        let advice = "choose one for both with CUDA_VISIBLE_DEVICES";
        return Err(format!("{} is not on {device}; {advice}", pytorch.name).into());
    }
    println!("\n{}\n", pytorch.name);
    println!(
        "| attention over {length} | ours, TFLOP/s | PyTorch, TFLOP/s | its backend | share | target | spread |"
    );
    println!("|---|--:|--:|---|--:|---|---|");
    let mut all = Comparison {
        device,
        pytorch,
        stopwatch,
        length,
    };
    for dimension in [128, 64] {
        for is_causal in [false, true] {
            all.row(BF16, dimension, is_causal, 1, failures);
        }
    }
    all.row(BF16, 128, true, 4, failures);
    all.row(F16, 128, false, 1, failures);
    Ok(())
}

impl Comparison<'_> {
    /// Each head of K and V serves `group` heads of Q.
    fn row<T: Element + std::fmt::Debug>(
        &mut self,
        format: Format<T>,
        dimension: usize,
        is_causal: bool,
        group: usize,
        failures: &mut Failures,
    ) {
        let shape = Shape {
            batches: POSITIONS.div_ceil(self.length),
            heads: WIDTH / dimension,
            key_heads: WIDTH / dimension / group,
            queries: self.length,
            keys: self.length,
            dimension,
        };
        let mask = if is_causal { ", causal" } else { "" };
        let title = format!(
            "{}, {} on {} heads of {dimension}{mask}",
            format.0, shape.heads, shape.key_heads
        );
        let outcome = self.race(format, shape, is_causal).map(|(race, backend)| {
            let pairs =
                (shape.batches * self.length.pow(2)) as f64 / if is_causal { 2.0 } else { 1.0 };
            let [ours, theirs] = [race.ours, race.theirs]
                .map(|time| 4.0 * pairs * WIDTH as f64 / time.seconds / 1e12);
            let share = 100.0 / race.ratio();
            println!(
                "| {title} | {ours:.1} | {theirs:.1} | {backend} | {share:.0}% | 100%, {} | {} |",
                verdict(share >= 100.0),
                race.noise()
            );
        });
        failures.note(&title, outcome);
    }

    /// The times, and the name of PyTorch's backend.
    fn race<T: Element + std::fmt::Debug>(
        &mut self,
        Format(name, nearest, from_bits, epsilon): Format<T>,
        shape: Shape,
        is_causal: bool,
    ) -> Result<(Race, String)> {
        let Shape {
            batches,
            heads,
            key_heads,
            keys,
            dimension,
            ..
        } = shape;
        let (device, mut generator) = (self.device, fastrand::Rng::with_seed(1));
        let upload = |bytes: &[u8]| {
            let bits = bytes.as_chunks().0.iter().copied().map(u16::from_le_bytes);
            device.upload(&Vec::from_iter(bits.map(from_bits)))
        };
        let mut tensor = |file, heads: usize| -> Result<_> {
            // A few keys then outweigh the others, so the results are not all near zero.
            let values =
                (0..batches * heads * keys * dimension).map(|_| 6.0 * generator.f32() - 3.0);
            let bytes = Vec::from_iter(values.flat_map(|x| nearest(x).to_le_bytes()));
            fs::write(self.pytorch.file(file), &bytes)?;
            Ok(upload(&bytes)?)
        };
        let (q, k, v) = (
            tensor("q", heads)?,
            tensor("k", key_heads)?,
            tensor("v", key_heads)?,
        );
        let (attention, mut output) = (
            Attention::new(shape).causal(is_causal),
            device.empty(q.len())?,
        );
        attention.run(device, &q, &k, &v, &mut output)?;
        device.synchronize()?;

        let causal = u8::from(is_causal);
        let request =
            format!("prepare {name} {causal} {batches} {heads} {key_heads} {keys} {dimension}");
        let backend = self.pytorch.ask(&request)?;
        let expected = upload(&fs::read(self.pytorch.file("output"))?)?;
        // Each side rounds its weights and its result, and the values reach 3.
        check([&output, &expected], |a, b| {
            (a.into() - b.into()).abs() <= 6.0 * epsilon
        })?;

        let mut has_host_time = false;
        let [ours, theirs] = alternate(RUNS, |side| match side {
            Side::Ours => {
                let (seconds, was_late) = self.stopwatch.sample(FLUSHES, || {
                    Ok(attention.run(device, &q, &k, &v, &mut output)?)
                })?;
                has_host_time |= was_late;
                Ok(seconds)
            }
            Side::Theirs => Ok(self.pytorch.ask("sample")?.parse()?),
        })?;
        Ok((
            Race {
                ours,
                theirs,
                has_host_time,
            },
            backend,
        ))
    }
}
