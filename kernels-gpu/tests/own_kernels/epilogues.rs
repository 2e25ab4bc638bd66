//! The instances of `Gemm` that are compiled with a program: epilogues, and types that the library does not ship.

use half::{bf16, f16};
use warpsmith::{Device, F8E5M2, Plain, Simulator};
use warpsmith_kernels::matmul::{Epilogue, Error, Gemm, Place, Shape, epilogue};

/// The default device, and one that has only the kernel for sm_80.
fn devices() -> Result<[Device; 2], Error> {
    let ampere = Simulator::new().architecture("sm_80").check(true);
    Ok([Device::best()?, ampere.open()?])
}

/// Multiplies each product of a batch by a factor of its own.
#[derive(Clone, Copy, Plain)]
struct PerBatch {
    offset: f32,
}

impl Epilogue for PerBatch {
    type Data = u32;

    fn apply(self, place: Place, value: f32, factors: &[u32]) -> f32 {
        value * factors[place.batch] as f32 + self.offset
    }
}

#[test]
fn a_closure_sees_each_element_of_c_and_no_other() -> Result<(), Error> {
    let (batches, floor) = (2, -5.0);
    let mut generator = fastrand::Rng::with_seed(7);
    let mut integers = |len| Vec::from_iter((0..len).map(|_| f32::from(generator.i8(-3..=3))));
    for device in devices()? {
        for [m, n, k] in [[136, 24, 8], [3, 261, 5]] {
            let [a, b, old, bias] = [batches * m * k, k * n, batches * m * n, n].map(&mut integers);
            let upload =
                |x: &[f32]| device.upload(&Vec::from_iter(x.iter().map(|&x| bf16::from_f32(x))));
            let mut c = device.upload(&old)?;
            let finish = epilogue(move |at: Place, value, bias: &[bf16]| {
                assert!(at.row < m);
                (value + bias[at.column].to_f32()).max(floor) + (1000 * at.batch + at.row) as f32
            });
            let gemm = Gemm::new(Shape { m, n, k })
                .alpha(2.0)
                .beta(-1.0)
                .batches(batches);
            let gemm = gemm.batch_strides([m * k, 0, m * n]);
            gemm.run_with(
                &device,
                &upload(&a)?,
                &upload(&b)?,
                &mut c,
                finish,
                &upload(&bias)?,
            )?;
            for (index, actual) in c.download()?.into_iter().enumerate() {
                let (batch, row, column) = (index / n / m, index / n % m, index % n);
                let sum: f32 = (0..k)
                    .map(|i| a[index / n * k + i] * b[i * n + column])
                    .sum();
                let expected = (2.0 * sum - old[index] + bias[column]).max(floor);
                assert_eq!(
                    actual,
                    expected + (1000 * batch + row) as f32,
                    "{m}x{n}x{k} at {index}"
                );
            }
        }
    }
    Ok(())
}

#[test]
fn every_e5m2_value_goes_through_a_named_epilogue() -> Result<(), Error> {
    // The products pick the first element of each row of B, whose others are zeros.
    let row = |first| {
        core::array::from_fn::<_, 16, _>(|i| F8E5M2::from_bits(if i == 0 { first } else { 0 }))
    };
    let (one, all) = (
        row(F8E5M2::from_f32(1.0).to_bits()),
        Vec::from_iter((0..=255).map(row)),
    );
    for device in devices()? {
        let (a, b) = (device.upload(&one)?, device.upload(all.as_flattened())?);
        let mut c = device.empty::<f16>(256)?;
        let gemm = Gemm::new(Shape {
            m: 1,
            n: 256,
            k: 16,
        })
        .transpose_b(true)
        .alpha(0.5);
        let doubling = PerBatch { offset: 0.0 };
        gemm.run_with(&device, &a, &b, &mut c, doubling, &device.upload(&[2])?)?;
        for (actual, row) in c.download()?.into_iter().zip(&all) {
            let (actual, expected) = (actual.to_f32(), row[0].to_f32());
            assert!(
                actual == expected || actual.is_nan() && expected.is_nan(),
                "{actual}, not {expected}"
            );
        }

        gemm.run_with(&device, &a, &b, &mut c, doubling, &device.empty(0)?)?;
        let error = c.download().unwrap_err().to_string();
        assert!(error.contains("index out of bounds"), "{error}");
    }
    Ok(())
}
