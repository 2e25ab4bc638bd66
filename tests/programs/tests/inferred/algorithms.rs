//! The library's primitives, with closures and with folds that no `instances!` lists.

use warpsmith::{Device, Plain};
use warpsmith_kernels::grid_reduce::{Add, Algorithms, Error, Fold, Workspace, filtering, folding};

/// Applies one affine map after another, which depends on their order.
fn then([a, b]: [u32; 2], [c, d]: [u32; 2]) -> [u32; 2] {
    [a.wrapping_mul(c), b.wrapping_mul(c).wrapping_add(d)]
}

#[test]
fn each_job_is_one_line() -> Result<(), Error> {
    let device = Device::checked()?;
    for len in [0, 1, 20_003] {
        let host = Vec::from_iter((0..len).map(|i: u32| [2 * i + 1, i ^ 5]));
        let (maps, modulus) = (device.upload(&host)?, 3);
        let mut prefixes = vec![[1, 0]];
        (host.iter()).for_each(|&map| prefixes.push(then(prefixes[prefixes.len() - 1], map)));
        assert_eq!(maps.reduce([1, 0], then)?, prefixes[host.len()]);
        assert!(maps.inclusive_scan([1, 0], then)?.download()? == prefixes[1..]);
        assert!(maps.exclusive_scan([1, 0], then)?.download()? == prefixes[..host.len()]);

        let is_kept = move |[_, b]: [u32; 2]| b % modulus == 0;
        let kept = Vec::from_iter(host.iter().copied().filter(|&map| is_kept(map)));
        assert!(maps.filter(is_kept)?.download()? == kept);
        assert_eq!(maps.count(is_kept)?, kept.len());

        let weights = device.tabulate(host.len(), |i| i as u8)?;
        let dot = maps.zip_reduce(
            &weights,
            |[a, _], w| u64::from(a) * u64::from(w),
            0,
            |a, b| a + b,
        )?;
        assert_eq!(
            dot,
            (0..u64::from(len))
                .map(|i| (2 * i + 1) * (i % 256))
                .sum::<u64>()
        );
    }
    Ok(())
}

#[derive(Clone, Copy, Plain)]
struct Largest;

impl Fold for Largest {
    type Input = (u32,);
    type Value = u32;
    const IDENTITY: u32 = 0;

    fn map(self, _: usize, (x,): (u32,)) -> u32 {
        x
    }

    fn combine(earlier: u32, later: u32) -> u32 {
        earlier.max(later)
    }
}

#[test]
fn a_workspace_takes_shipped_folds_unlisted_ones_and_closures() -> Result<(), Error> {
    let device = Device::best()?;
    let (mut workspace, x) = (Workspace::new(&device)?, device.upload(&[4u32, 4, 9, 2])?);
    let [mut one, mut keys, mut totals] = [device.empty(1)?, device.zeros(4)?, device.zeros(4)?];
    workspace.reduce(Add::new(), &x, &mut one)?;
    assert_eq!(one.download()?, [19]);
    workspace.reduce(Largest, &x, &mut one)?;
    assert_eq!(one.download()?, [9]);

    let modulus = 10;
    let product = folding(|(x,)| x, 1, move |a: u32, b| a * b % modulus);
    workspace.reduce_by_key(product, &x, &x, (&mut keys, &mut totals), &mut one)?;
    assert_eq!(totals.download()?, [6, 9, 2, 0]);
    let sums = filtering(|(a, b): (u32, u32)| (a == b).then_some(a + b));
    workspace.compact(sums, (&x, &keys), &mut totals, &mut one)?;
    assert_eq!((totals.download()?[0], one.download()?[0]), (8, 1));
    Ok(())
}
