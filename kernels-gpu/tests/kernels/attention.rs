use half::{bf16, f16};
use warpsmith::{Device, Simulator};
use warpsmith_kernels::attention::{Attention, Element, Error, Shape};

use crate::architectures::{devices, on_hopper};

/// A type's conversion, and the distance from 1 to its next value.
type Format<T> = (fn(f32) -> T, f64);
const F16: Format<f16> = (f16::from_f32, 1.0 / 1024.0);
const BF16: Format<bf16> = (bf16::from_f32, 1.0 / 128.0);

#[derive(Clone, Copy, Debug)]
struct Case {
    shape: Shape,
    is_causal: bool,
    scale: Option<f32>,
    /// Where the tensors start in their buffers.
    offset: usize,
}

fn one_head(queries: usize, keys: usize, dimension: usize, is_causal: bool) -> Case {
    let shape = Shape {
        batches: 1,
        heads: 1,
        key_heads: 1,
        queries,
        keys,
        dimension,
    };
    Case {
        shape,
        is_causal,
        scale: None,
        offset: 0,
    }
}

/// Compares with the definition, in `f64`.
fn check<T: Element>(
    device: &Device,
    (nearest, epsilon): Format<T>,
    case: Case,
) -> Result<(), Error> {
    let Case {
        shape,
        is_causal,
        scale,
        offset,
    } = case;
    let Shape {
        batches,
        heads,
        key_heads,
        queries,
        keys,
        dimension,
    } = shape;
    let mut generator = fastrand::Rng::with_seed(7);
    // The scores differ by several units, so that a row's maximum keeps changing and a wrong key shows.
    let tensors = [heads * queries, key_heads * keys, key_heads * keys].map(|rows| {
        let len = offset + batches * rows * dimension;
        Vec::from_iter((0..len).map(|_| nearest(6.0 * generator.f32() - 3.0)))
    });
    let [q, k, v] = tensors.each_ref().map(|tensor| device.upload(tensor));
    let mut output = device.filled(tensors[0].len(), nearest(f32::NAN))?;
    let mut output = output.slice_mut(offset..)?;
    let attention = Attention::new(shape).causal(is_causal);
    scale
        .map_or(attention, |scale| attention.scale(scale))
        .run(
            device,
            &*q?.slice(offset..)?,
            &*k?.slice(offset..)?,
            &*v?.slice(offset..)?,
            &mut output,
        )?;

    let widen = |tensor: &[T]| Vec::from_iter(tensor.iter().map(|&x| f64::from(x.into())));
    let [q, k, v] = tensors.each_ref().map(|tensor| widen(&tensor[offset..]));
    let scale = scale.map_or(1.0 / (dimension as f64).sqrt(), f64::from);
    for (row, actual) in widen(&output.download()?).chunks(dimension).enumerate() {
        let (batch, head, query) = (row / queries / heads, row / queries % heads, row % queries);
        let first = (batch * key_heads + head / (heads / key_heads)) * keys;
        let seen = (0..keys).filter(|key| !is_causal || key + queries <= query + keys);
        let scores = Vec::from_iter(seen.map(|key| {
            let (start, mut score) = ((first + key) * dimension, 0.0);
            for i in 0..dimension {
                score += q[row * dimension + i] * k[start + i];
            }
            (start, scale * score)
        }));
        let greatest = scores
            .iter()
            .fold(f64::MIN, |most, (_, score)| score.max(most));
        let total: f64 = scores
            .iter()
            .map(|(_, score)| (score - greatest).exp())
            .sum();
        let mut sums = vec![(0.0, 0.0); dimension];
        for (start, score) in scores {
            let weight = (score - greatest).exp() / total;
            for (sum, value) in sums.iter_mut().zip(&v[start..]) {
                *sum = (sum.0 + weight * value, sum.1 + weight * value.abs());
            }
        }
        for (i, (actual, (expected, size))) in actual.iter().zip(sums).enumerate() {
            // The weights are rounded, and so is the result, each by half of `epsilon`. The rest is for `f32`.
            assert!(
                (actual - expected).abs() <= 1.25 * epsilon * size,
                "{case:?} on {device}, row {row} at {i}: {actual}, not {expected}"
            );
        }
    }
    Ok(())
}

#[test]
fn each_type_and_dimension_matches_the_definition() -> Result<(), Error> {
    for device in devices()? {
        check(&device, F16, one_head(40, 270, 64, false))?;
        check(&device, F16, one_head(70, 70, 128, true))?;
        check(&device, BF16, one_head(130, 130, 64, true))?;
        check(&device, BF16, one_head(1, 128, 128, false))?;
    }
    Ok(())
}

#[test]
fn a_causal_mask_ends_at_the_last_key() -> Result<(), Error> {
    for device in devices()? {
        check(&device, F16, one_head(35, 161, 64, true))?;
        // The first tile of queries sees no key at all, and the second starts with rows that see none.
        check(&device, F16, one_head(150, 9, 64, true))?;
    }
    Ok(())
}

#[test]
fn groups_of_heads_share_their_keys() -> Result<(), Error> {
    let case = Case {
        scale: Some(0.3),
        ..one_head(3, 5, 64, false)
    };
    let shape = Shape {
        batches: 2,
        heads: 4,
        key_heads: 2,
        ..case.shape
    };
    (devices()?.iter()).try_for_each(|device| check(device, F16, Case { shape, ..case }))
}

#[test]
fn the_buffers_may_be_misaligned_or_empty() -> Result<(), Error> {
    for device in devices()? {
        check(
            &device,
            F16,
            Case {
                offset: 1,
                ..one_head(9, 70, 64, true)
            },
        )?;
        check(
            &device,
            BF16,
            Case {
                offset: 2,
                ..one_head(9, 3, 128, false)
            },
        )?;
        check(&device, F16, one_head(0, 5, 64, false))?;
        check(&device, F16, one_head(5, 0, 64, false))?;
    }
    Ok(())
}

#[test]
fn scores_that_cannot_be_weighed_give_nan() -> Result<(), Error> {
    for device in devices()? {
        let queries = [1.0, 60000.0, f32::NAN].map(|x| [f16::from_f32(x); 64]);
        let (q, k) = (
            device.upload(queries.as_flattened())?,
            device.filled(64, f16::from_f32(999.0))?,
        );
        let mut output = device.empty(3 * 64)?;
        Attention::new(one_head(3, 1, 64, false).shape).run(&device, &q, &k, &k, &mut output)?;
        let output = output.download()?;
        assert_eq!(output[..64], [f16::from_f32(999.0); 64]);
        assert!(output[64..].iter().all(|x| x.is_nan()), "{output:?}");
    }
    Ok(())
}

#[test]
fn there_is_no_bank_conflict() -> Result<(), Error> {
    let device = Simulator::new().architecture("sm_80").count(true).open()?;
    check(&device, F16, one_head(3, 5, 64, false))?;
    check(&device, F16, one_head(3, 5, 128, false))?;
    let counters = device.counters()?;
    assert!(!counters.is_empty());
    for counts in counters.iter().map(|kernel| &kernel.total) {
        assert!(counts.shared_requests > 0);
        assert_eq!((counts.bank_conflicts, counts.local.bytes_written), (0, 0));
    }
    Ok(())
}

#[test]
fn a_mistake_in_the_shape_is_named() -> Result<(), Error> {
    let device = Device::best()?;
    let (x, mut output) = (device.zeros::<f16>(128)?, device.zeros(128)?);
    let mut refusal = |attention: Attention| {
        attention
            .run(&device, &x, &x, &x, &mut output)
            .unwrap_err()
            .to_string()
    };
    let shape = one_head(2, 2, 64, false).shape;
    for (shape, expected) in [
        (
            Shape { keys: 3, ..shape },
            "K has 128 elements, but the shape makes it [1, 1, 3, 64]",
        ),
        (
            Shape {
                batches: (1 << 63) + 1,
                ..shape
            },
            "Q has 128 elements",
        ),
        (
            Shape {
                dimension: 32,
                ..shape
            },
            "a head's dimension is 32, but must be 64 or 128",
        ),
        (
            Shape {
                heads: 3,
                key_heads: 2,
                ..shape
            },
            "the 3 heads of Q cannot be shared evenly among the 2",
        ),
        (
            Shape {
                key_heads: 0,
                ..shape
            },
            "the 1 heads of Q cannot",
        ),
    ] {
        let message = refusal(Attention::new(shape));
        assert!(message.starts_with(expected), "{message}");
    }
    for scale in [0.0, -1.0, f32::NAN, f32::INFINITY] {
        assert!(refusal(Attention::new(shape).scale(scale)).starts_with("the scale is"));
    }
    Ok(())
}

#[test]
fn hopper_takes_aligned_tensors() -> Result<(), Error> {
    let conflicts = on_hopper(3, |device| {
        // Each stage of keys is filled again. Then the first tile of queries sees no key, and the second only some.
        check(device, BF16, one_head(70, 390, 128, false))?;
        check(device, F16, one_head(330, 140, 64, true))?;
        // There are more tiles than blocks.
        let mut case = one_head(3, 130, 64, false);
        (case.shape.batches, case.shape.heads, case.shape.key_heads) = (3, 6, 2);
        check(device, BF16, case)
    })?;
    assert_eq!(conflicts, 0);
    Ok(())
}
