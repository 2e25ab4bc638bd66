//! The instances of `Gemm` that the library ships. The others, and epilogues, are in `tests/own_kernels`.

use half::{bf16, f16};
use warpsmith::{Device, F8E4M3, Simulator};
use warpsmith_kernels::matmul::{Error, Factor, Gemm, Output, Shape};

use crate::architectures::{devices, on_hopper};

/// What a test needs of a type.
trait Number: Copy + Into<f32> {
    const NEAREST: fn(f32) -> Self;
}

macro_rules! numbers {
    ($($number:ty: $nearest:expr),*) => {$(
        impl Number for $number {
            const NEAREST: fn(f32) -> Self = $nearest;
        }
    )*};
}
numbers!(f32: |x| x, f16: f16::from_f32, bf16: bf16::from_f32, F8E4M3: F8E4M3::from_f32);

#[derive(Clone, Copy, Debug)]
struct Case {
    sizes: [usize; 3],
    transposes: [bool; 2],
    alpha: f32,
    beta: f32,
    batches: usize,
    strides: Option<[usize; 3]>,
    /// Where the matrices start in their buffers.
    offsets: [usize; 3],
}

const PLAIN: Case = Case {
    sizes: [24, 40, 56],
    transposes: [false; 2],
    alpha: 1.0,
    beta: 0.0,
    batches: 1,
    strides: None,
    offsets: [0; 3],
};
const LAYOUTS: [[bool; 2]; 4] = [[false, false], [false, true], [true, false], [true, true]];

/// Compares all of C's buffer with a host loop in `f64`. The elements are small integers, so the sums are exact.
fn check<T: Factor + Number, O: Output + Number>(device: &Device, case: Case) -> Result<(), Error> {
    let Case {
        sizes: [m, n, k],
        transposes,
        alpha,
        beta,
        batches,
        offsets,
        ..
    } = case;
    let sizes = [m * k, k * n, m * n];
    let strides = case.strides.unwrap_or(sizes);
    let mut generator = fastrand::Rng::with_seed(7);
    let [a, b, mut c] = [0, 1, 2].map(|i| {
        let len = offsets[i]
            + batches
                .checked_sub(1)
                .map_or(0, |last| last * strides[i] + sizes[i]);
        Vec::from_iter((0..len).map(|_| f32::from(generator.i8(-3..=3))))
    });
    if beta == 0.0 {
        c.fill(f32::NAN);
    }
    let factor = |x: &[f32]| device.upload(&Vec::from_iter(x.iter().copied().map(T::NEAREST)));
    let (a_there, b_there) = (factor(&a)?, factor(&b)?);
    let mut c_there = device.upload(&Vec::from_iter(c.iter().copied().map(O::NEAREST)))?;
    let gemm = Gemm::new(Shape { m, n, k })
        .alpha(alpha)
        .beta(beta)
        .batches(batches);
    let gemm = gemm.transpose_a(transposes[0]).transpose_b(transposes[1]);
    (case
        .strides
        .map_or(gemm, |strides| gemm.batch_strides(strides)))
    .run(
        device,
        &*a_there.slice(offsets[0]..)?,
        &*b_there.slice(offsets[1]..)?,
        &mut *c_there.slice_mut(offsets[2]..)?,
    )?;

    for (batch, index) in (0..batches).flat_map(|batch| (0..m * n).map(move |i| (batch, i))) {
        let [of_a, of_b, of_c] = [0, 1, 2].map(|i| offsets[i] + batch * strides[i]);
        let (row, column, mut sum) = (index / n, index % n, 0.0);
        for i in 0..k {
            let left = a[of_a
                + if transposes[0] {
                    i * m + row
                } else {
                    row * k + i
                }];
            let right = b[of_b
                + if transposes[1] {
                    column * k + i
                } else {
                    i * n + column
                }];
            sum += f64::from(left) * f64::from(right);
        }
        let old = if beta == 0.0 {
            0.0
        } else {
            beta * c[of_c + index]
        };
        c[of_c + index] = O::NEAREST(alpha * sum as f32 + old).into();
    }
    for (index, (actual, expected)) in c_there.download()?.into_iter().zip(c).enumerate() {
        let actual: f32 = actual.into();
        assert!(
            actual == expected || actual.is_nan() && expected.is_nan(),
            "{case:?} on {device}, at {index}: {actual}, not {expected}"
        );
    }
    Ok(())
}

#[test]
fn either_factor_can_be_transposed() -> Result<(), Error> {
    for device in devices()? {
        for transposes in LAYOUTS {
            // Rows of whole vectors, with each slot filled again; and rows that are not.
            for sizes in [[24, 40, 136], [19, 35, 37]] {
                check::<f16, f32>(
                    &device,
                    Case {
                        sizes,
                        transposes,
                        ..PLAIN
                    },
                )?;
            }
            let sizes = [16, 48, 112];
            check::<F8E4M3, bf16>(
                &device,
                Case {
                    sizes,
                    transposes,
                    ..PLAIN
                },
            )?;
        }
    }
    Ok(())
}

#[test]
fn every_layout_crosses_the_edges_of_its_tiles() -> Result<(), Error> {
    let ampere = Simulator::new().architecture("sm_80").open()?;
    for device in [Device::best()?, ampere] {
        for transposes in LAYOUTS {
            let sizes = [136, 264, 40];
            check::<bf16, bf16>(
                &device,
                Case {
                    sizes,
                    transposes,
                    ..PLAIN
                },
            )?;
        }
    }
    Ok(())
}

#[test]
fn alpha_and_beta_reach_every_type_of_result() -> Result<(), Error> {
    for device in devices()? {
        for sizes in [[24, 40, 16], [9, 7, 5], [5, 6, 0]] {
            let case = Case {
                sizes,
                alpha: -0.5,
                beta: 3.0,
                ..PLAIN
            };
            check::<f16, f16>(&device, case)?;
            check::<bf16, f32>(&device, case)?;
            check::<F8E4M3, bf16>(&device, case)?;
        }
    }
    Ok(())
}

#[test]
fn batches_can_have_gaps_and_share_a_factor() -> Result<(), Error> {
    for device in devices()? {
        // With the odd strides, only some of the matrices are aligned.
        for strides in [
            None,
            Some([0, 128, 136]),
            Some([64, 0, 128]),
            Some([67, 131, 129]),
        ] {
            let (sizes, transposes) = ([8, 16, 8], [false, true]);
            check::<bf16, bf16>(
                &device,
                Case {
                    sizes,
                    transposes,
                    batches: 3,
                    strides,
                    ..PLAIN
                },
            )?;
        }
    }
    let case = Case {
        sizes: [136, 8, 8],
        batches: 2,
        beta: 1.0,
        ..PLAIN
    };
    check::<f16, f32>(&Device::best()?, case)
}

#[test]
fn any_buffer_may_be_misaligned_or_empty() -> Result<(), Error> {
    for device in devices()? {
        for offsets in [[1, 0, 0], [0, 4, 0], [0, 0, 1]] {
            check::<f16, f16>(
                &device,
                Case {
                    offsets,
                    beta: 1.0,
                    ..PLAIN
                },
            )?;
            check::<F8E4M3, bf16>(&device, Case { offsets, ..PLAIN })?;
        }
        for sizes in [[0, 8, 8], [8, 0, 8], [8, 8, 0]] {
            check::<f16, f32>(
                &device,
                Case {
                    sizes,
                    batches: 2,
                    ..PLAIN
                },
            )?;
        }
        check::<f16, f32>(
            &device,
            Case {
                batches: 0,
                ..PLAIN
            },
        )?;
    }
    Ok(())
}

#[test]
fn every_e4m3_value_is_multiplied_exactly() -> Result<(), Error> {
    let all = Vec::from_iter((0..=255).map(F8E4M3::from_bits));
    for device in devices()? {
        let (a, b) = (
            device.upload(&[F8E4M3::from_f32(1.0)])?,
            device.upload(&all)?,
        );
        let mut c = device.empty::<bf16>(256)?;
        Gemm::new(Shape { m: 1, n: 256, k: 1 }).run(&device, &a, &b, &mut c)?;
        for (actual, expected) in c.download()?.into_iter().zip(&all) {
            let (actual, expected) = (actual.to_f32(), expected.to_f32());
            assert!(
                actual == expected || actual.is_nan() && expected.is_nan(),
                "{actual}, not {expected}"
            );
        }
    }
    Ok(())
}

#[test]
fn no_layout_has_a_bank_conflict() -> Result<(), Error> {
    let device = Simulator::new().architecture("sm_80").count(true).open()?;
    for transposes in LAYOUTS {
        check::<f16, f16>(
            &device,
            Case {
                transposes,
                ..PLAIN
            },
        )?;
        check::<F8E4M3, bf16>(
            &device,
            Case {
                transposes,
                ..PLAIN
            },
        )?;
    }
    let counters = device.counters()?;
    assert!(!counters.is_empty());
    for counts in counters.iter().map(|kernel| &kernel.total) {
        assert!(counts.shared_requests > 0);
        assert_eq!((counts.bank_conflicts, counts.local.bytes_written), (0, 0));
    }
    Ok(())
}

#[test]
fn a_buffer_that_does_not_suit_the_batch_is_named() -> Result<(), Error> {
    let device = Device::best()?;
    let (twelve, mut c) = (device.zeros::<f16>(12)?, device.zeros::<f32>(8)?);
    let mut refusal = |gemm: Gemm| {
        gemm.run(&device, &twelve, &twelve, &mut c)
            .unwrap_err()
            .to_string()
    };
    let one = Gemm::new(Shape { m: 2, n: 2, k: 3 });
    assert_eq!(
        refusal(one.transpose_a(true)),
        "A has 12 elements, but the shape gives it 3 rows of 2"
    );
    assert_eq!(
        refusal(one.batches(2).batch_strides([6, 7, 4])),
        "B has 12 elements, but 2 matrices of 3 rows of 2 that start 7 apart take 13"
    );
    assert_eq!(
        refusal(one.batches(2).batch_strides([6, 6, 3])),
        "the matrices of C start 3 elements apart, but each has 4"
    );
    assert!(refusal(one.batches(2).batch_strides([0, 6, 4])).starts_with("A has 12"));
    assert!(refusal(one.batches((1 << 63) + 2)).starts_with("A has 12"));
    Ok(())
}

#[test]
fn hopper_takes_every_layout_whose_rows_are_aligned() -> Result<(), Error> {
    on_hopper(4, |device| {
        for transposes in LAYOUTS {
            // Both blocks of a cluster have rows, and each stage is filled again.
            let case = Case {
                sizes: [200, 264, 328],
                transposes,
                ..PLAIN
            };
            check::<bf16, f32>(device, case)?;
        }
        let whole_tile = Case {
            sizes: [72, 264, 8],
            alpha: 0.5,
            beta: -2.0,
            ..PLAIN
        };
        check::<f16, f16>(device, whole_tile)?;
        let sizes = [136, 264, 656];
        check::<F8E4M3, bf16>(
            device,
            Case {
                sizes,
                transposes: [false, true],
                ..whole_tile
            },
        )?;
        // There are more tiles than clusters, with gaps between the matrices of A and of C.
        let strides = Some([24 * 56 + 8, 0, 24 * 40 + 16]);
        check::<bf16, bf16>(
            device,
            Case {
                batches: 19,
                strides,
                beta: 1.0,
                ..PLAIN
            },
        )
    })?;
    Ok(())
}

#[test]
fn a_long_fp8_sum_keeps_more_than_the_13_bits_of_the_tensor_cores() -> Result<(), Error> {
    let (device, k) = (Device::best()?, 1024);
    // The first product is 2^16. After the first stage, each of the others would be too small to add to that.
    let mut row = vec![F8E4M3::from_f32(1.0); k];
    row[..128].fill(F8E4M3::from_f32(0.0));
    row[0] = F8E4M3::from_f32(256.0);
    let (factor, mut c) = (device.upload(&row.repeat(8))?, device.empty::<bf16>(64)?);
    let gemm = Gemm::new(Shape { m: 8, n: 8, k }).transpose_b(true);
    gemm.run(&device, &factor, &factor, &mut c)?;
    assert_eq!(c.download()?, [bf16::from_f32(65536.0 + 896.0); 64]);
    Ok(())
}
