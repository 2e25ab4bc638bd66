use warpsmith::Device;
use warpsmith_kernels::primitives::*;

use super::{Outcome, around, assert_same, best, random, under_scrutiny};

/// The elements of 32 bits that a warp scans, and a block.
const CHUNK: usize = 896;
const TILE: usize = 7168;

/// The sums before each element, and then the total.
fn sums_before<T: Copy + Default + std::ops::Add<Output = T>>(
    x: impl Iterator<Item = T>,
) -> Vec<T> {
    let mut sums = vec![T::default()];
    x.for_each(|x| sums.push(sums[sums.len() - 1] + x));
    sums
}

fn check_sums(device: &Device, workspace: &mut Workspace, len: usize) -> Outcome {
    let x = random(len, |r| r.u32(..1000));
    let expected = sums_before(x.iter().copied());
    let (x, mut sums) = (device.upload(&x)?, device.filled(len + 1, 7)?);
    workspace.exclusive_scan(Add::new(), &x, &mut *sums.slice_mut(..len)?)?;
    assert_same(&sums.download()?, &[&expected[..len], &[7]].concat());
    workspace.exclusive_scan(Add::new(), &x, &mut sums)?;
    assert_same(&sums.download()?, &expected);
    sums.clear()?;
    // This output is misaligned for wide stores.
    workspace.inclusive_scan(Add::new(), &x, &mut *sums.slice_mut(1..)?)?;
    assert_same(&sums.download()?, &expected);
    Ok(())
}

#[test]
fn sums_match_a_host_loop_at_every_edge() -> Outcome {
    let (device, mut workspace) = best()?;
    around(&[CHUNK, TILE, 2 * TILE]).try_for_each(|len| check_sums(&device, &mut workspace, len))
}

#[test]
fn a_scan_has_no_race() -> Outcome {
    under_scrutiny(|device, workspace| check_sums(device, workspace, 5 * TILE + 3))
}

#[test]
fn values_of_two_words_pass_between_many_blocks() -> Outcome {
    let x = random(70 * TILE / 2 + 1, |r| r.u64(..1 << 40));
    let expected = sums_before(x.iter().copied());
    for device in [Device::best()?, Device::seeded(3)?] {
        let mut sums = device.empty(x.len() + 1)?;
        Workspace::new(&device)?.exclusive_scan(Add::new(), &device.upload(&x)?, &mut sums)?;
        assert_same(&sums.download()?, &expected);
    }
    Ok(())
}

#[test]
fn a_scan_moves_each_element_once_in_and_once_out() -> Outcome {
    let (device, len) = (Device::counted()?, 32 * TILE);
    let (x, mut sums) = (device.filled(len, 1.0f32)?, device.empty(len)?);
    Workspace::new(&device)?.inclusive_scan(Add::new(), &x, &mut sums)?;
    assert_eq!(sums.download()?[len - 1], len as f32);
    let [counters] = &device.counters()?[..] else {
        panic!("a scan is one kernel");
    };
    // How often a block polls depends on the schedule, so the look-back is counted apart.
    let mut elements = [0; 3];
    for line in counters
        .lines
        .iter()
        .filter(|line| !line.location.to_string().contains("chain.rs"))
    {
        elements[0] += line.counts.global.bytes_read;
        elements[1] += line.counts.global.bytes_written;
        elements[2] += line.counts.sectors * 32;
    }
    let (all, bytes) = (counters.total, 4 * len as u64);
    assert_eq!(elements, [bytes, bytes, 2 * bytes], "{counters}");
    // For each tile: its ticket, its total and its prefix.
    assert_eq!(all.global.bytes_written - bytes, 32 * 3 * 8);
    assert_eq!((all.bank_conflicts, all.local.bytes_written), (0, 0));
    Ok(())
}

#[test]
fn a_mask_gives_the_counts_before_each_byte() -> Outcome {
    assert_eq!(
        prefix_sum_mask(&[1, 0, 1, 1, 0, 1]),
        (vec![0, 1, 1, 2, 3, 3], 4)
    );
    let (_, mut workspace) = best()?;
    let mut check = |mask: Vec<u8>| {
        let expected = sums_before(mask.iter().map(|&byte| u32::from(byte != 0)));
        let (before, total) = workspace.prefix_sum_mask(&mask)?;
        assert_same(&[before, vec![total]].concat(), &expected);
        Outcome::Ok(())
    };
    let draw = |r: &mut fastrand::Rng| r.u8(..) * u8::from(r.bool());
    for len in around(&[256, CHUNK, TILE, 2 * TILE]) {
        [vec![0; len], vec![1; len], random(len, draw)]
            .into_iter()
            .try_for_each(&mut check)?;
    }
    check(random(10_000_000, draw))
}
