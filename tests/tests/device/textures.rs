//! Textures against a formula on the host, their order among streams and graphs, and what is refused.

use std::array::from_fn;

use warpsmith::AddressMode::{self, Border, Clamp, Mirror, Wrap};
use warpsmith::{Device, Error, Grid, Result, Sampler, Texel, TextureObject, Vector};
use warpsmith_tests::textures::{PairArguments, far_corners, sample};

use crate::{device, refused};

/// A texel that a test can make from random bits, and whose channels it can read.
trait Known: Texel {
    fn from_bits(next: &mut impl FnMut() -> u16) -> Self;
    fn values(self) -> Vec<f64>;
    fn sampled(sample: Self::Sample) -> Vec<f32>;
}

macro_rules! known {
    ($($number:ty: $make:expr, $largest:literal;)*) => {$(
        impl Known for $number {
            fn from_bits(next: &mut impl FnMut() -> u16) -> Self {
                $make(next())
            }
            fn values(self) -> Vec<f64> {
                vec![f64::from(self) / $largest]
            }
            fn sampled(sample: f32) -> Vec<f32> {
                vec![sample]
            }
        }
        known!(array $number, 2);
        known!(array $number, 4);
    )*};
    (array $number:ty, $channels:literal) => {
        impl Known for [$number; $channels] {
            fn from_bits(next: &mut impl FnMut() -> u16) -> Self {
                from_fn(|_| Known::from_bits(next))
            }
            fn values(self) -> Vec<f64> {
                self.into_iter().flat_map(Known::values).collect()
            }
            fn sampled(sample: [f32; $channels]) -> Vec<f32> {
                sample.to_vec()
            }
        }
    };
}

known! {
    u8: |bits| (bits >> 8) as u8, 255.0;
    u16: u16::from, 65535.0;
    f32: |bits| f32::from(bits) / 65536.0 - 0.5, 1.0;
}

fn random_bits() -> impl FnMut() -> u16 {
    let mut state = 1u64;
    move || {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1);
        (state >> 48) as u16
    }
}

fn samples<T: Texel, const D: usize>(
    device: &Device,
    texture: &TextureObject<T, D>,
    positions: &[[f32; D]],
) -> Result<Vec<T::Sample>> {
    let (grid, mut out) = (
        Grid::linear(positions.len()),
        device.zeros(positions.len())?,
    );
    sample::launch(device, grid, texture, &device.upload(positions)?, &mut out)?;
    out.download()
}

/// The weight of each texel of an axis in a sample at `steps` 256ths of a texel. This reference extends the
/// texture infinitely and puts a box or tent filter on each texel. The simulator instead folds the
/// coordinate.
fn shares(steps: i64, extent: usize, mode: AddressMode, is_linear: bool) -> Vec<f64> {
    let (mut shares, n) = (vec![0.0; extent], extent as i64);
    for cell in -4 * n - 1..=4 * n {
        let distance = (steps - (256 * cell + 128)).abs();
        let share = match is_linear {
            true => (256 - distance).max(0) as f64 / 256.0,
            false => f64::from(distance < 128),
        };
        let texel = match mode {
            Clamp => cell.clamp(0, n - 1),
            Wrap => cell.rem_euclid(n),
            Mirror => cell.rem_euclid(2 * n).min((-1 - cell).rem_euclid(2 * n)),
            Border if (0..n).contains(&cell) => cell,
            Border => continue,
        };
        shares[texel as usize] += share;
    }
    shares
}

fn compare<T: Known, const D: usize>(shape: [usize; D]) -> Result<()> {
    let (device, mut next) = (device(), random_bits());
    // A GPU need not round a coordinate, or the products of weights, as the simulator does.
    let tolerance = match device.properties().is_simulator {
        true => 1e-6,
        false => D as f64 / 128.0,
    };
    let texels: Vec<T> = (0..shape.iter().product())
        .map(|_| T::from_bits(&mut next))
        .collect();
    let values: Vec<_> = texels.iter().map(|texel| texel.values()).collect();
    // Most are near the texture, and some are two periods away. None is at the edge of a texel.
    let mut place = |i: usize| {
        shape.map(|extent| {
            let reach = if i.is_multiple_of(4) {
                512 * extent
            } else {
                200
            };
            let steps = (usize::from(next()) % (256 * extent + 2 * reach)) as i64 - reach as i64;
            steps + 8 * i64::from((steps + 2).rem_euclid(256) < 5)
        })
    };
    let places: Vec<_> = (0..200).map(&mut place).collect();

    let (in_texels, any) = (&[Clamp, Border][..], &[Clamp, Wrap, Mirror, Border][..]);
    for (is_normalized, allowed) in [(false, in_texels), (true, any)] {
        let position = |(i, steps): (usize, &[i64; D])| {
            // To be rounded away, from either side.
            let excess = [-0.4, 0.0, 0.4][i % 3];
            let scale = |k: usize| if is_normalized { shape[k] as f32 } else { 1.0 };
            from_fn(|k| (steps[k] as f32 + excess) / 256.0 / scale(k))
        };
        let positions: Vec<[f32; D]> = places.iter().enumerate().map(position).collect();
        for (first, is_linear) in (0..allowed.len()).flat_map(|i| [(i, false), (i, true)]) {
            let modes: [_; D] = from_fn(|k| allowed[(first + k) % allowed.len()]);
            let sampler = [Sampler::point(), Sampler::linear()][usize::from(is_linear)];
            let sampler = [sampler, sampler.normalized()][usize::from(is_normalized)];
            let sampler = sampler.address_modes(modes);
            let texture = match is_linear {
                true => device.texture(&texels, shape, sampler)?,
                false => device.texture_from(&device.upload(&texels)?, shape, sampler)?,
            };
            for (steps, sample) in places.iter().zip(samples(&device, &texture, &positions)?) {
                let weights = (0..D).fold(vec![1.0], |inner, k| {
                    let along = shares(steps[k], shape[k], modes[k], is_linear);
                    let rows = along.iter().flat_map(|a| inner.iter().map(move |b| a * b));
                    rows.collect()
                });
                for (channel, got) in T::sampled(sample).into_iter().enumerate() {
                    let terms = weights.iter().zip(&values);
                    let expected: f64 = terms.map(|(weight, texel)| weight * texel[channel]).sum();
                    assert!(
                        (f64::from(got) - expected).abs() <= tolerance,
                        "{texture:?} with {sampler:?} at {steps:?} / 256: {got} is not {expected}"
                    );
                }
            }
        }
    }
    Ok(())
}

#[test]
fn floats_in_each_dimension() -> Result<()> {
    compare::<f32, 1>([7])?;
    compare::<f32, 2>([5, 3])?;
    compare::<f32, 3>([3, 4, 5])?;
    compare::<f32, 3>([1, 2, 1])?;
    compare::<[f32; 2], 1>([1])?;
    compare::<[f32; 4], 2>([2, 6])
}

#[test]
fn integers_are_read_from_zero_to_one() -> Result<()> {
    compare::<u8, 3>([5, 3, 2])?;
    compare::<[u8; 2], 2>([3, 3])?;
    compare::<[u8; 4], 2>([4, 1])?;
    compare::<u16, 1>([9])?;
    compare::<[u16; 2], 3>([2, 3, 4])?;
    compare::<[u16; 4], 2>([3, 5])
}

#[test]
fn texel_centres_are_exact_and_far_positions_are_valid() -> Result<()> {
    let device = device();
    let at = [0.5, 1.0, 1.75, 3.5, 4.0, -1e30, f32::INFINITY].map(|x| [x]);
    for (mode, expected) in [
        (Clamp, [8.0, 12.0, 20.0, 64.0, 64.0, 8.0, 64.0]),
        (Border, [8.0, 12.0, 20.0, 64.0, 32.0, 0.0, 0.0]),
    ] {
        let sampler = Sampler::linear().address_mode(mode);
        let texture = device.texture(&[8.0f32, 16.0, 32.0, 64.0], [4], sampler)?;
        assert_eq!(samples(&device, &texture, &at)?, expected);
    }
    let colours = [Vector([1.0f32, 2.0, 3.0, 4.0]), Vector::splat(5.0)];
    let texture = device.texture(&colours, [2], Sampler::linear())?;
    let middle = Vector([3.0, 3.5, 4.0, 4.5]);
    assert_eq!(samples(&device, &texture, &[[1.0]])?, [middle]);
    Ok(())
}

#[test]
fn lanes_choose_among_the_textures_of_a_group() -> Result<()> {
    let device = device();
    let even = &device.texture(&[1.0, 2.0, 3.0], [3, 1], Sampler::point())?;
    let odd = &device.texture(&[4.0, 5.0, 6.0, 7.0], [2, 2], Sampler::linear())?;
    let (pair, mut corners) = (PairArguments { even, odd }, device.zeros(4)?);
    far_corners::launch(&device, Grid::linear(4), pair, &mut corners)?;
    assert_eq!(corners.download()?, [3.0, 7.0, 3.0, 7.0]);
    Ok(())
}

/// The stand-in driver runs work only when it is waited for, so a missing wait gives a wrong result there.
#[test]
fn streams_and_drops_wait_for_each_other() -> Result<()> {
    let (device, one) = (device(), Grid::linear(1));
    let (writer, reader) = (device.stream()?, device.stream()?);
    let (at, mut texels) = (device.upload(&[[0.5]])?, writer.filled(1, 1.0f32)?);
    let mut seen = [reader.zeros(1)?, reader.zeros(1)?, reader.zeros(1)?];
    let mut texture = device.texture_from(&texels, [1], Sampler::point())?;
    sample::launch(&reader, one, &texture, &at, &mut seen[0])?;
    texels.fill(2.0)?;
    writer.copy_to_texture(&texels, &mut texture)?;
    writer.synchronize()?;
    sample::launch(&reader, one, &texture, &at, &mut seen[1])?;
    texture.upload(&[3.0])?;
    sample::launch(&reader, one, &texture, &at, &mut seen[2])?;
    drop(texture);
    for (seen, expected) in seen.iter().zip([1.0, 2.0, 3.0]) {
        assert_eq!(seen.download()?, [expected]);
    }
    Ok(())
}

#[test]
fn a_graph_refills_its_texture_and_keeps_it_alive() -> Result<()> {
    let device = device();
    let (mut texels, at) = (device.zeros::<f32>(4)?, device.upload(&[[1.0, 1.0]])?);
    let mut texture = device.texture_from(&texels, [2, 2], Sampler::linear())?;
    let mut mean = device.zeros(1)?;
    let mut graph = device.graph(|| {
        let made = device.texture_from(&texels, [4], Sampler::point());
        refused(made, "cannot make a texture while this thread records");
        texture.copy_from(&texels)?;
        sample::launch(&device, Grid::linear(1), &texture, &at, &mut mean)
    })?;
    drop(texture);
    for last in [2.0, 6.0] {
        texels.upload(&[1.0, 2.0, 3.0, last])?;
        graph.replay()?;
        assert_eq!(mean.download()?, [(6.0 + last) / 4.0]);
    }
    Ok(())
}

#[test]
fn what_a_panic_left_in_a_texture_is_not_sampled() -> Result<()> {
    let device = device();
    let mut texture = device.texture(&[1.0f32], [1], Sampler::point())?;
    let (no_positions, mut texels) = (device.zeros(0)?, device.zeros(1)?);
    sample::launch(
        &device,
        Grid::linear(1),
        &texture,
        &no_positions,
        &mut texels,
    )?;
    texture.copy_from(&texels)?;
    assert!(matches!(device.synchronize(), Err(Error::Panic(_))));
    let spoiled = samples(&device, &texture, &[[0.5]]);
    assert!(matches!(spoiled, Err(Error::Spoiled(_))));
    texture.upload(&[2.0])?;
    assert_eq!(samples(&device, &texture, &[[0.5]])?, [2.0]);
    Ok(())
}

#[test]
fn the_largest_extents_work_and_larger_ones_are_refused() -> Result<()> {
    let (device, ramp) = (device(), Vec::from_iter((0..=131_072).map(|i| i as f32)));
    let line = device.texture(&ramp[1..], [131_072], Sampler::point())?;
    assert_eq!(samples(&device, &line, &[[131_071.5]])?, [131_072.0]);
    let tower = device.texture(&ramp[..16_384], [1, 1, 16_384], Sampler::point())?;
    assert_eq!(samples(&device, &tower, &[[0.5, 0.5, 2e4]])?, [16_383.0]);
    refused(
        device.texture(&ramp, [131_073], Sampler::point()),
        "the shape [131073]: each extent must be at least 1, and at most [131072]",
    );
    refused(
        device.texture(&ramp[..65_537], [1, 65_537], Sampler::point()),
        "at most [131072, 65536]",
    );
    refused(
        device.texture(&ramp, [usize::MAX; 3], Sampler::point()),
        "at most [16384, 16384, 16384]",
    );
    Ok(())
}

#[test]
fn mistakes_are_refused() -> Result<()> {
    let (device, other, texels) = (device(), device(), [0.0f32; 6]);
    let point = Sampler::point();
    refused(device.texture(&texels[..0], [3, 0], point), "at least 1");
    refused(
        device.texture(&texels, [2, 2], point),
        "a texture of shape [2, 2] has 4 texels, but 6 are given",
    );
    refused(
        device.texture(&texels, [1, 1, 2, 3], Sampler::point()),
        "1 to 3 dimensions, not 4",
    );
    for mode in [Wrap, Mirror] {
        refused(
            device.texture(&texels, [3, 2], point.address_modes([Clamp, mode])),
            &format!("`AddressMode::{mode:?}` needs normalised coordinates"),
        );
    }
    let mut texture = device.texture(&texels, [3, 2], point)?;
    refused(texture.upload(&texels[1..]), "but 5 are given");
    refused(texture.copy_from(&device.zeros(7)?), "but 7 are given");
    let foreign = other.upload(&texels)?;
    refused(texture.copy_from(&foreign), "the buffer belongs to another");
    refused(
        other.copy_to_texture(&foreign, &mut texture),
        "the texture belongs to another",
    );
    refused(
        samples(&other, &texture, &[[0.0; 2]]),
        "the texture for `texture` belongs to another",
    );
    Ok(())
}
