use warpsmith::Device;
use warpsmith_kernels::primitives::*;

use super::{Outcome, around, assert_same, best, random, under_scrutiny};

fn check(device: &Device, workspace: &mut Workspace, len: usize, percent: u8) -> Outcome {
    let (x, flags): (Vec<_>, Vec<_>) =
        random(len, |r| (r.u32(..4), 9 * u8::from(r.u8(..100) < percent)))
            .into_iter()
            .unzip();
    let flagged = || (0..len).filter(|&i| flags[i] != 0);
    let (x_there, flags_there) = (device.upload(&x)?, device.upload(&flags)?);
    let expected: [Vec<u32>; 3] = [
        flagged().map(|i| x[i]).collect(),
        flagged().map(|i| i as u32).collect(),
        x.iter().copied().filter(|&x| x != 0).collect(),
    ];
    for (case, mut expected) in expected.into_iter().enumerate() {
        let (kept, count) = (&mut device.filled(len, 77)?, &mut device.filled(1, 77)?);
        match case {
            0 => workspace.compact(Flagged::new(), (&x_there, &flags_there), kept, count)?,
            1 => workspace.compact(Positions::new(), &flags_there, kept, count)?,
            _ => workspace.compact(NonZero::new(), &x_there, kept, count)?,
        }
        assert_eq!(count.download()?, [expected.len() as u32]);
        expected.resize(len, 77);
        assert_same(&kept.download()?, &expected);
    }
    Ok(())
}

#[test]
fn what_is_kept_matches_a_host_filter_at_every_edge() -> Outcome {
    let (device, mut workspace) = best()?;
    around(&[512, 8192]).try_for_each(|len| check(&device, &mut workspace, len, 40))?;
    [0, 1, 100]
        .into_iter()
        .try_for_each(|percent| check(&device, &mut workspace, 30_000, percent))
}

#[test]
fn a_compaction_has_no_race() -> Outcome {
    under_scrutiny(|device, workspace| check(device, workspace, 30_000, 50))
}
