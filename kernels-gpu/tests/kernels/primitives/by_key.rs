use warpsmith::Device;
use warpsmith_kernels::primitives::*;

use super::{Outcome, around, assert_same, best, random, under_scrutiny};

const TILE: usize = 1024;

/// The outputs hold `room` runs.
fn totals(
    device: &Device,
    workspace: &mut Workspace,
    rows: &[(u32, u32)],
    room: usize,
) -> Outcome<Vec<(u32, u32)>> {
    let (keys, values): (Vec<_>, Vec<_>) = rows.iter().copied().unzip();
    let (keys, values) = (device.upload(&keys)?, device.upload(&values)?);
    let (mut run_keys, mut sums) = (device.zeros(room)?, device.zeros(room)?);
    let (outputs, mut count) = ((&mut run_keys, &mut sums), device.filled(1, 77)?);
    workspace.reduce_by_key(Add::new(), &keys, &values, outputs, &mut count)?;
    let count = count.download()?[0] as usize;
    let pairs = run_keys.download()?.into_iter().zip(sums.download()?);
    Ok(pairs.take(count).collect())
}

/// Runs of about `mean` elements, whose keys come back.
fn check(device: &Device, workspace: &mut Workspace, len: usize, mean: usize) -> Outcome {
    let mut key = 0;
    let rows = random(len, |r| {
        key = (key + u32::from(r.usize(..mean) == 0)) % 3;
        (key, r.u32(..1000))
    });
    let runs = rows.chunk_by(|a, b| a.0 == b.0);
    let expected = Vec::from_iter(runs.map(|run| (run[0].0, run.iter().map(|row| row.1).sum())));
    let room = expected.len() + len.is_multiple_of(2) as usize;
    assert_same(&totals(device, workspace, &rows, room)?, &expected);
    Ok(())
}

#[test]
fn runs_of_any_length_match_a_loop() -> Outcome {
    let (device, mut workspace) = best()?;
    for len in around(&[4, 128, TILE, 34 * TILE]) {
        for mean in [1, 3, 2 * TILE, usize::MAX] {
            check(&device, &mut workspace, len, mean)?;
        }
    }
    Ok(())
}

#[test]
fn a_reduction_by_key_has_no_race() -> Outcome {
    under_scrutiny(|device, workspace| check(device, workspace, 5 * TILE + 3, 700))
}

#[test]
fn too_many_runs_are_an_error() -> Outcome {
    let (device, mut workspace) = best()?;
    let error = totals(&device, &mut workspace, &[(0, 1), (1, 1)], 1).unwrap_err();
    assert!(error.to_string().contains("more runs of keys"), "{error}");
    Ok(())
}
