use warpsmith::Device;
use warpsmith_kernels::primitives::*;

use super::{Outcome, around, assert_same, best, random, under_scrutiny};

fn check(device: &Device, workspace: &mut Workspace, len: usize, bins: usize) -> Outcome {
    let x = random(len, |r| r.u32(..bins as u32 + 3));
    let mut expected = vec![0; bins + 3];
    x.iter().for_each(|&x| expected[x as usize] += 1);
    let mut counts = device.filled(bins, 7)?;
    workspace.histogram(Direct::new(), &device.upload(&x)?, &mut counts)?;
    assert_same(&counts.download()?, &expected[..bins]);
    Ok(())
}

#[test]
fn counts_match_a_host_loop_in_shared_and_global_memory() -> Outcome {
    let (device, mut workspace) = best()?;
    around(&[512, 8192]).try_for_each(|len| check(&device, &mut workspace, len, 10))?;
    around(&[8192]).try_for_each(|bins| check(&device, &mut workspace, 20_000, bins))
}

#[test]
fn a_histogram_has_no_race() -> Outcome {
    under_scrutiny(|device, workspace| {
        check(device, workspace, 20_000, 700)?;
        check(device, workspace, 9000, 9000)
    })
}

#[test]
fn a_block_counts_several_tiles_of_a_long_input() -> Outcome {
    let (device, mut workspace) = best()?;
    let (len, mut counts) = (5_000_001, device.empty(3)?);
    workspace.histogram(Direct::new(), &device.filled(len, 1u8)?, &mut counts)?;
    assert_eq!(counts.download()?, [0, len as u32, 0]);
    Ok(())
}

#[test]
fn even_bins_hold_their_low_edge_and_not_their_high_one() -> Outcome {
    let (device, mut workspace) = best()?;
    let inside = [-1.0, -0.51, -0.5, 0.0, 0.25, 0.5, 1f32.next_down()];
    let outside = [-1.001, 1.0, f32::NAN, f32::INFINITY, f32::NEG_INFINITY];
    let (x, mut counts) = (
        device.upload(&[&inside[..], &outside].concat())?,
        device.empty(4)?,
    );
    workspace.histogram(Even::try_from(-1f32..1.0)?, &x, &mut counts)?;
    assert_eq!(counts.download()?, [2, 1, 2, 2]);
    Ok(())
}
