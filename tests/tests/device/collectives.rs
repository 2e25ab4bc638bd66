use warpsmith::{Grid, Result};
use warpsmith_tests::collectives::*;

use crate::device;

#[test]
fn reductions_and_scans_keep_their_order_in_blocks_of_any_size() -> Result<()> {
    let device = device();
    for block in [
        [1, 1, 1],
        [31, 1, 1],
        [32, 1, 1],
        [33, 1, 1],
        [7, 5, 3],
        [256, 1, 1],
        [1024, 1, 1],
    ] {
        let threads: usize = block.iter().product();
        let maps: Vec<Affine> = (0..2 * threads as u32)
            .map(|i| [2 * i + 3, i * i + 1])
            .collect();
        let mut out = device.zeros(maps.len())?;
        combine::launch(
            &device,
            Grid::blocks([2, 1, 1]).block(block),
            &device.upload(&maps)?,
            &mut out,
        )?;
        let in_group = |group: &[Affine], i: usize| {
            let fold = |first, count| group[..count].iter().copied().fold(first, compose);
            [
                fold([1, 0], group.len()),
                fold([1, 0], i + 1),
                fold(FIRST, i),
            ]
        };
        for (i, results) in out.download()?.into_iter().enumerate() {
            let (block, t) = (maps.chunks(threads).nth(i / threads).unwrap(), i % threads);
            let warp = block.chunks(32).nth(t / 32).unwrap();
            assert_eq!(
                results,
                [in_group(warp, t % 32), in_group(block, t)],
                "thread {i} of {threads}"
            );
        }
    }
    Ok(())
}

#[test]
fn votes_count_every_thread() -> Result<()> {
    let device = device();
    // An even warp, two mixed ones, and a block that is all odd. Some keys differ only in their top half.
    let key = |i: u64| match i {
        0..32 => 2 * (i % 3),
        32..96 => (i % 5) | (i % 2) << 40,
        _ => 1,
    };
    let keys: Vec<_> = (0..150).map(key).collect();
    let mut out = device.zeros(150)?;
    votes::launch(&device, Grid::linear(150), &device.upload(&keys)?, &mut out)?;
    let padded = [&keys[..], &[u64::MAX; 42]].concat();
    for (i, results) in out.download()?.into_iter().enumerate() {
        let (warp, block) = (&padded[i / 32 * 32..][..32], &padded[i / 96 * 96..][..96]);
        let lanes = |test: &dyn Fn(u64) -> bool| {
            warp.iter()
                .rev()
                .fold(0, |bits, &key| bits << 1 | u32::from(test(key)))
        };
        let (odd, count) = (
            lanes(&|key| key % 2 == 1),
            block.iter().filter(|&key| key % 2 == 1).count() as u32,
        );
        let same = lanes(&|key| key == keys[i]);
        let expected = [
            odd,
            (odd != 0).into(),
            (odd == !0).into(),
            same,
            lanes(&|key| key % 2 == keys[i] % 2),
            lanes(&|key| key % 16 == keys[i] % 16),
            count,
            (count > 0).into(),
            (count == 96).into(),
        ];
        assert_eq!(results, expected, "thread {i}");
    }
    Ok(())
}

#[test]
fn a_warp_barrier_orders_shared_memory() -> Result<()> {
    let device = device();
    let mut values = device.upload(&(0..64).collect::<Vec<u32>>())?;
    reverse_in_warp::launch(&device, Grid::linear(32), &mut values)?;
    assert!(
        values
            .download()?
            .into_iter()
            .eq((0..32).rev().chain((32..64).rev()))
    );
    Ok(())
}

#[test]
fn dynamic_shared_memory_is_aligned_apart_and_checked() -> Result<()> {
    let device = device();
    let run = |groups, bytes| {
        let mut out = device.zeros(1)?;
        dynamic_regions::launch(
            &device,
            Grid::linear(1).shared_bytes(bytes),
            groups,
            &mut out,
        )?;
        out.download()
    };
    assert_eq!(run(32, 16 + 32 * 16)?, [[1998.0, 32.0]]);
    // More than the 48 KiB that a block gets without asking.
    assert_eq!(
        run(3500, 16 + 3500 * 16)?,
        [[14.0 + 2.0 * 3499.0 * 3500.0, 3500.0]]
    );
    assert!(
        run(32, 15 + 32 * 16)
            .unwrap_err()
            .to_string()
            .ends_with("the len is 31 but the index is 31")
    );
    assert!(
        run(0, 2)
            .unwrap_err()
            .to_string()
            .contains("from 0 to 3 is out of bounds for a slice of length 2")
    );
    Ok(())
}
