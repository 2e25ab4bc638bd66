use warpsmith::{Buffer, Device};
use warpsmith_kernels::primitives::kernels::reduce;
use warpsmith_kernels::primitives::*;

use super::{Outcome, around, assert_same, best, random, under_scrutiny};

fn reduced<F: Fold>(device: &Device, fold: F, inputs: impl Inputs<F::Input>) -> Outcome<F::Value>
where
    (): reduce::Instance<F>,
{
    let mut result = device.empty(1)?;
    Workspace::new(device)?.reduce(fold, inputs, &mut result)?;
    Ok(result.download()?[0])
}

fn check_integers(device: &Device, len: usize) -> Outcome {
    let x = random(len, |r| r.i32(..));
    let buffer = device.upload(&x)?;
    let sum = x.iter().fold(0, |sum: i32, &x| sum.wrapping_add(x));
    assert_eq!(reduced(device, Add::new(), &buffer)?, sum, "{len}");
    let least = x.iter().copied().min().unwrap_or(i32::MAX);
    assert_eq!(reduced(device, Min::new(), &buffer)?, least, "{len}");
    let greatest = x.iter().copied().max().unwrap_or(i32::MIN);
    assert_eq!(reduced(device, Max::new(), &buffer)?, greatest, "{len}");
    Ok(())
}

#[test]
fn integers_match_a_host_loop_at_every_edge() -> Outcome {
    let device = Device::best()?;
    around(&[512, 4096, 9 * 4096]).try_for_each(|len| check_integers(&device, len))
}

#[test]
fn a_block_reduces_several_tiles_of_a_long_input() -> Outcome {
    let (device, len) = (Device::best()?, 2048 * 4096 + 5);
    assert_eq!(
        reduced(&device, Add::new(), &device.filled(len, 3u32)?)?,
        3 * len as u32
    );
    Ok(())
}

#[test]
fn a_reduction_has_no_race() -> Outcome {
    under_scrutiny(|device, _| check_integers(device, 20_000))
}

#[test]
fn a_float_sum_has_the_same_bits_for_any_schedule_and_alignment() -> Outcome {
    let x = random(70_001, |r| (r.f32() - 0.3) * 1e3);
    let device = Device::best()?;
    let sum = reduced(&device, Add::new(), &device.upload(&x)?)?;
    let exact: f64 = x.iter().map(|&x| f64::from(x)).sum();
    assert!((f64::from(sum) / exact - 1.0).abs() < 1e-6, "{sum} {exact}");
    for seed in 1..4 {
        let device = Device::seeded(seed)?;
        let shifted = device.upload(&[&vec![0.0; seed as usize], &x[..]].concat())?;
        let again = reduced(&device, Add::new(), &*shifted.slice(seed as usize..)?)?;
        assert_eq!(again.to_bits(), sum.to_bits());
    }
    Ok(())
}

#[test]
fn a_dot_product_reads_two_inputs() -> Outcome {
    let device = Device::best()?;
    let x = random(10_000, |r| f64::from(r.i8(..)));
    let y: Vec<_> = x.iter().rev().map(|x| x + 0.5).collect();
    let dot = reduced(
        &device,
        Dot::new(),
        (&device.upload(&x)?, &device.upload(&y)?),
    )?;
    assert_eq!(dot, x.iter().zip(&y).map(|(x, y)| x * y).sum::<f64>());
    Ok(())
}

#[test]
fn extremes_are_the_first_of_their_kind_and_never_nan() -> Outcome {
    let device = Device::best()?;
    let mut x = random(20_000, |r| r.f32());
    for (i, value) in [
        (0, f32::NAN),
        (9000, -2.0),
        (4100, -2.0),
        (19_999, 5.0),
        (77, 5.0),
    ] {
        x[i] = value;
    }
    let found = |index, value| Found { index, value };
    let x = device.upload(&x)?;
    assert_eq!(reduced(&device, ArgMin::new(), &x)?, found(4100, -2.0));
    assert_eq!(reduced(&device, ArgMax::new(), &x)?, found(77, 5.0));
    assert_eq!(reduced(&device, Min::new(), &x)?, -2.0);
    assert_eq!(reduced(&device, Max::new(), &x)?, 5.0);

    let pairs = device.upload(&[f64::NAN, 1.0, 2.0, f64::NAN])?;
    assert_eq!(reduced(&device, Min::new(), &pairs)?, 1.0);
    assert_eq!(reduced(&device, Max::new(), &pairs)?, 2.0);

    let infinite = device.upload(&[f32::NAN, f32::INFINITY])?;
    assert_eq!(
        reduced(&device, ArgMin::new(), &infinite)?,
        found(1, f32::INFINITY)
    );
    let none: Buffer<f32> = device.empty(0)?;
    assert_eq!(
        reduced(&device, ArgMin::new(), &none)?,
        found(usize::MAX, f32::INFINITY)
    );
    Ok(())
}

fn check_segments(device: &Device, workspace: &mut Workspace, lengths: &[u32]) -> Outcome {
    let mut starts = vec![3];
    lengths
        .iter()
        .for_each(|len| starts.push(starts[starts.len() - 1] + len));
    let x = random(starts[lengths.len()] as usize + 2, |r| r.u32(..1000));
    let sum = |ends: &[u32]| x[ends[0] as usize..ends[1] as usize].iter().sum();
    let expected: Vec<u32> = starts.windows(2).map(sum).collect();
    let (x, starts) = (device.upload(&x)?, device.upload(&starts)?);
    let mut sums = device.filled(lengths.len(), 7)?;
    workspace.reduce_segments(Add::new(), &x, &starts, &mut sums)?;
    assert_same(&sums.download()?, &expected);
    Ok(())
}

#[test]
fn segments_of_any_length_match_a_host_loop() -> Outcome {
    let (device, mut workspace) = best()?;
    check_segments(&device, &mut workspace, &[])?;
    check_segments(&device, &mut workspace, &random(500, |r| r.u32(..6)))?;
    check_segments(&device, &mut workspace, &random(40, |r| r.u32(..800)))?;
    under_scrutiny(|device, workspace| {
        check_segments(device, workspace, &[0, 9000, 1, 0, 128, 1025])
    })
}
