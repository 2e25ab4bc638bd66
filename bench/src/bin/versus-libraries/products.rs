//! Matrix multiply against cuBLAS.

use std::fmt::Debug;

use warpsmith::{Buffer, Device, Plain};
use warpsmith_bench::timing::{Side, Stopwatch};
use warpsmith_kernels::matmul::{Shape, multiply};

use crate::Result;
use crate::cublas::{Cublas, Type};
use crate::table::{Failures, check, verdict};

/// The speed and the accuracy that a row of the table must reach.
#[derive(Clone, Copy)]
struct Standard {
    /// The least share of cuBLAS's speed, in percent.
    target: f64,
    /// The relative errors allowed for each addition, and for the final rounding.
    errors: [f32; 2],
}

const F32: Standard = Standard {
    target: 90.0,
    errors: [f32::EPSILON, 0.0],
};

struct Comparison<'a> {
    device: &'a Device,
    stopwatch: Stopwatch,
    side: usize,
    failures: &'a mut Failures,
}

pub fn compare(device: &Device, sides: &[usize], failures: &mut Failures) -> Result {
    let cublas = &Cublas::find(device)?;
    println!("\n{cublas}");
    for &side in sides {
        let (stopwatch, failures) = (Stopwatch::new(device)?, &mut *failures);
        let mut all = Comparison {
            device,
            stopwatch,
            side,
            failures,
        };
        println!(
            "\n| {side} by {side} | ours, TFLOP/s | cuBLAS, TFLOP/s | share | target | spread |"
        );
        println!("|---|--:|--:|--:|---|---|");
        let shape = Shape {
            m: side,
            n: side,
            k: side,
        };
        #[cfg(feature = "sm80")]
        all.tensor_cores(cublas, shape);
        all.row(
            "f32",
            F32,
            |x| x,
            |[a, b], c| Ok(multiply(device, shape, a, b, c)?),
            // SAFETY: the type is that of the square buffers.
            |factors, c| unsafe { cublas.multiply(Type::F32, side, false, factors, c) },
        );
    }
    if cfg!(not(feature = "sm80")) {
        println!(
            "\nBuilt without the feature `sm80`: this is the portable kernel, and there is none for halves."
        );
    }
    Ok(())
}

impl Comparison<'_> {
    #[cfg(feature = "sm80")]
    fn tensor_cores(&mut self, cublas: &Cublas, shape: Shape) {
        use half::{bf16, f16};
        use warpsmith::F8E4M3;
        use warpsmith_kernels::matmul::Gemm;

        let (device, side) = (self.device, self.side);
        let standard = |errors| Standard {
            target: 100.0,
            errors,
        };
        macro_rules! halves {
            ($title:literal, $half:ident, $element:ident, $transposes:literal) => {
                self.row(
                    $title,
                    standard([f32::EPSILON, $half::EPSILON.into()]),
                    $half::from_f32,
                    |[a, b], c| {
                        Ok(Gemm::new(shape)
                            .transpose_b($transposes)
                            .run(device, a, b, c)?)
                    },
                    // SAFETY: the type is that of the square buffers.
                    |factors, c| unsafe {
                        cublas.multiply(Type::$element, side, $transposes, factors, c)
                    },
                )
            };
        }
        halves!("bf16, A B", bf16, Bf16, false);
        halves!("bf16, A Bᵀ", bf16, Bf16, true);
        halves!("f16, A B", f16, F16, false);
        halves!("f16, A Bᵀ", f16, F16, true);

        let title = "e4m3 to bf16, A Bᵀ";
        match crate::cublas::Fp8Product::new(cublas, side) {
            Ok(mut product) => self.row(
                title,
                // Hopper cuts a sum of fp8 to 13 bits, once in every 32 additions.
                standard([1.0 / 8192.0 / 32.0, bf16::EPSILON.into()]),
                F8E4M3::from_f32,
                |[a, b], c| Ok(Gemm::new(shape).transpose_b(true).run(device, a, b, c)?),
                |factors, c| product.queue(factors, c),
            ),
            Err(error) => self.failures.note(title, Err(error)),
        }
    }

    fn row<T: Plain, O: Plain + Debug + Into<f32>>(
        &mut self,
        title: &str,
        Standard { target, errors }: Standard,
        convert: fn(f32) -> T,
        ours: impl Fn([&Buffer<T>; 2], &mut Buffer<O>) -> Result,
        mut theirs: impl FnMut([&Buffer<T>; 2], &mut Buffer<O>) -> Result,
    ) {
        let (device, side, mut generator) = (self.device, self.side, fastrand::Rng::with_seed(1));
        let mut measure = || -> Result {
            let mut matrix = || {
                device.upload(&Vec::from_iter(
                    (0..side * side).map(|_| convert(generator.f32() - 0.5)),
                ))
            };
            let factors = [&matrix()?, &matrix()?];
            let mut products = [device.zeros(side * side)?, device.zeros(side * side)?];
            let race = self.stopwatch.race(
                &mut products,
                |_, _| Ok(()),
                |[own, other], whose| match whose {
                    Side::Ours => ours(factors, own),
                    Side::Theirs => theirs(factors, other),
                },
            )?;
            // Each of the `side` additions may round a sum of about this size.
            let tolerance = side as f32 * errors[0] * (side as f32).sqrt() / 12.0;
            check(products.each_ref(), |a, b| {
                (a.into() - b.into()).abs() <= tolerance.max(1e-6) + errors[1] * b.into().abs()
            })?;
            let operations = 2.0 * (side as f64).powi(3);
            let [ours, theirs] =
                [race.ours, race.theirs].map(|time| operations / time.seconds / 1e12);
            let share = 100.0 / race.ratio();
            println!(
                "| {title} | {ours:.1} | {theirs:.1} | {share:.0}% | {target}%, {} | {} |",
                verdict(share >= target),
                race.noise()
            );
            Ok(())
        };
        let outcome = measure();
        self.failures.note(&format!("{title} at {side}"), outcome);
    }
}
