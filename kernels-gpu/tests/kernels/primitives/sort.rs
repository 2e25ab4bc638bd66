use std::cmp::Ordering;

use warpsmith::Device;
use warpsmith_kernels::primitives::*;

use super::{Outcome, around, assert_same, best, random, under_scrutiny};

/// The keys of 32 bits that a block sorts, and those that have 64 bits in the key or the value.
const TILE: usize = 7680;
const WIDE_TILE: usize = 5760;

/// Sorts the keys alone, and with their indices as values of each size, against the standard stable sort.
fn check<K: Key>(
    device: &Device,
    workspace: &mut Workspace,
    keys: &[K],
    compare: fn(&K, &K) -> Ordering,
) -> Outcome {
    let indices: Vec<_> = (0..keys.len() as u32).collect();
    let mut order = indices.clone();
    order.sort_by(|&i, &j| compare(&keys[i as usize], &keys[j as usize]));
    let widen = |indices: &[u32]| indices.iter().map(|&i| [i, !i]).collect::<Vec<_>>();
    let (mut narrow, mut wide) = (device.upload(&indices)?, device.upload(&widen(&indices))?);

    let mut sorted = [
        device.upload(keys)?,
        device.upload(keys)?,
        device.upload(keys)?,
    ];
    workspace.sort(&mut sorted[0])?;
    workspace.sort_pairs(&mut sorted[1], &mut narrow)?;
    workspace.sort_pairs(&mut sorted[2], &mut wide)?;
    assert_same(&narrow.download()?, &order);
    assert_same(&wide.download()?, &widen(&order));
    for sorted in sorted {
        let sorted = sorted.download()?;
        let is_wrong = |i: &usize| compare(&sorted[*i], &keys[order[*i] as usize]).is_ne();
        assert_eq!((0..keys.len()).find(is_wrong), None, "of {}", keys.len());
    }
    Ok(())
}

#[test]
fn keys_match_the_standard_sort_at_every_edge() -> Outcome {
    let (device, mut workspace) = best()?;
    around(&[WIDE_TILE, TILE]).try_for_each(|len| {
        check(
            &device,
            &mut workspace,
            &random(len, |r| r.u32(..)),
            Ord::cmp,
        )
    })
}

#[test]
fn equal_keys_keep_their_order() -> Outcome {
    let (device, mut workspace) = best()?;
    let few = random(3 * TILE + 9, |r| {
        [0, 1, 256, 1 << 31, u32::MAX][r.usize(..5)]
    });
    check(&device, &mut workspace, &few, Ord::cmp)?;
    check(&device, &mut workspace, &vec![u64::MAX; TILE + 1], Ord::cmp)
}

#[test]
fn signed_and_float_keys_go_in_their_own_order() -> Outcome {
    let (device, workspace) = &mut best()?;
    let len = TILE + 100;
    macro_rules! check_kinds {
        ($signed:ident, $unsigned:ident, $float:ident) => {
            let integers = [
                random(len, |r| r.$signed(..)),
                vec![$signed::MAX, -1, 0, $signed::MIN],
            ];
            check(device, workspace, &integers.concat(), Ord::cmp)?;
            let mut floats = random(len, |r| $float::from_bits(r.$unsigned(..)));
            let last = $float::from_bits($unsigned::MAX >> 1);
            floats.extend([
                last,
                -last,
                0.0,
                -0.0,
                $float::INFINITY,
                $float::NEG_INFINITY,
            ]);
            check(device, workspace, &floats, $float::total_cmp)?;
        };
    }
    check_kinds!(i32, u32, f32);
    check_kinds!(i64, u64, f64);
    check(device, workspace, &random(len, |r| r.u64(..)), Ord::cmp)
}

#[test]
fn small_keys_take_only_the_passes_that_they_need() -> Outcome {
    let device = Device::counted()?;
    let mut workspace = Workspace::new(&device)?;
    for (greatest, passes) in [(0, 0), (255, 1), (256, 2), (1 << 32, 5)] {
        let mut keys = random(WIDE_TILE + 1, |r| r.u64(..=greatest));
        keys[0] = greatest;
        let mut order = Vec::from_iter(0..keys.len() as u32);
        let (mut sorted, mut values) = (device.upload(&keys)?, device.upload(&order)?);
        device.reset_counters()?;
        workspace.sort_pairs_up_to(greatest, &mut sorted, &mut values)?;
        order.sort_by_key(|&i| keys[i as usize]);
        keys.sort();
        assert_same(&values.download()?, &order);
        assert_same(&sorted.download()?, &keys);
        let sweeps = device.counters()?.into_iter();
        let sweeps = sweeps.filter(|counters| counters.kernel.contains("sweep"));
        assert_eq!(sweeps.map(|sweep| sweep.launches).sum::<u64>(), passes);
    }
    Ok(())
}

#[test]
fn a_sort_has_no_race() -> Outcome {
    let keys = random(2 * TILE + 5, |r| r.i32(..));
    under_scrutiny(|device, workspace| check(device, workspace, &keys, Ord::cmp))
}

#[test]
fn a_smaller_call_reuses_the_scratch_memory() -> Outcome {
    let (device, mut workspace) = best()?;
    workspace.sort(&mut device.upload(&random(TILE, |r| r.u64(..)))?)?;
    let bytes = workspace.bytes();
    assert!(bytes >= 8 * TILE, "{bytes}");
    check(
        &device,
        &mut workspace,
        &random(1000, |r| r.u32(..)),
        Ord::cmp,
    )?;
    assert_eq!(workspace.bytes(), bytes);
    Ok(())
}
