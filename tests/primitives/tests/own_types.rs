//! Each against the same trait's methods in a host loop.

use warpsmith::Device;
use warpsmith_kernels::grid_reduce::kernels::scan;
use warpsmith_kernels::grid_reduce::{Error, Fold, Workspace};
use warpsmith_primitive_tests::{Above, Failing, Product, Remainder, Tallies};

fn scrambled(len: u64) -> Vec<u64> {
    (1..=len)
        .map(|i| i.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 7)
        .collect()
}

#[test]
fn an_operator_that_does_not_commute_keeps_the_order() -> Result<(), Error> {
    let b = scrambled(20_003);
    let a: Vec<_> = b.iter().map(|&b| (b >> 20) as u8).collect();
    let step = |total, i: usize| Product::combine(total, Product.map(i, (a[i], b[i])));
    let product = |range: std::ops::Range<usize>| range.fold(Product::IDENTITY, step);
    let mut prefixes = vec![Product::IDENTITY];
    (0..a.len()).for_each(|i| prefixes.push(step(prefixes[i], i)));

    for device in [Device::best()?, Device::checked()?, Device::seeded(5)?] {
        let mut workspace = Workspace::new(&device)?;
        let inputs = (&device.upload(&a)?, &device.upload(&b)?);
        let (mut one, mut two, mut all) = (
            device.empty(1)?,
            device.empty(2)?,
            device.empty(a.len() + 1)?,
        );
        workspace.reduce(Product, inputs, &mut one)?;
        assert_eq!(one.download()?, [product(0..a.len())]);
        workspace.reduce_segments(Product, inputs, &device.upload(&[5, 70, 9000])?, &mut two)?;
        assert_eq!(two.download()?, [product(5..70), product(70..9000)]);
        workspace.exclusive_scan(Product, inputs, &mut all)?;
        assert!(all.download()? == prefixes);
    }
    Ok(())
}

fn check_tallies<const N: usize>(device: &Device) -> Result<(), Error>
where
    (): scan::Instance<Tallies<N>>,
{
    let x = Vec::from_iter(scrambled(4000).iter().map(|&x| x as u8));
    let mut expected = vec![[0; N]];
    for (i, &x) in x.iter().enumerate() {
        expected.push(expected[i]);
        expected[i + 1][usize::from(x) % N] += 1;
    }
    let (mut workspace, x) = (Workspace::new(device)?, device.upload(&x)?);
    let mut all = device.empty(x.len() + 1)?;
    workspace.exclusive_scan(Tallies, &x, &mut all)?;
    assert!(all.download()? == expected);
    workspace.inclusive_scan(Tallies, &x, &mut *all.slice_mut(1..)?)?;
    assert!(all.download()? == expected);
    Ok(())
}

#[test]
fn a_scan_takes_values_of_any_size() -> Result<(), Error> {
    let device = Device::checked()?;
    check_tallies::<3>(&device)?;
    check_tallies::<7>(&device)?;
    check_tallies::<20>(&device)
}

#[test]
fn blocks_stop_waiting_for_one_that_has_panicked() -> Result<(), Error> {
    const TILE: usize = 7168;
    for device in [Device::best()?, Device::seeded(1)?] {
        let mut workspace = Workspace::new(&device)?;
        let (x, mut counts) = (device.zeros(6 * TILE)?, device.empty(6 * TILE)?);
        // A tile's first element belongs to the thread that posts its total.
        for bad in [0, 2 * TILE, 3 * TILE + 5000] {
            workspace.inclusive_scan(Failing(bad), &x, &mut counts)?;
            let error = counts.download().unwrap_err().to_string();
            assert!(error.contains("this element is bad"), "{error}");
        }
        workspace.inclusive_scan(Failing(usize::MAX), &x, &mut counts)?;
        assert!(counts.download()?.into_iter().eq(1..=x.len() as u32));
    }
    Ok(())
}

#[test]
fn a_filter_has_parameters_and_reads_three_inputs() -> Result<(), Error> {
    let (device, numbers) = (Device::best()?, scrambled(5000));
    let [x, y, z] = [0, 8, 16]
        .map(|shift| Vec::from_iter(numbers.iter().map(|n| f32::from((n >> shift) as u8))));
    let expected = Vec::from_iter(
        (0..5000)
            .filter(|&i| z[i] > 99.0)
            .map(|i| [x[i], y[i], z[i]]),
    );
    let inputs = (
        &device.upload(&x)?,
        &device.upload(&y)?,
        &device.upload(&z)?,
    );
    let (mut kept, mut count) = (device.zeros(5000)?, device.empty(1)?);
    Workspace::new(&device)?.compact(Above(99.0), inputs, &mut kept, &mut count)?;
    assert_eq!(count.download()?, [expected.len() as u32]);
    assert!(kept.download()?[..expected.len()] == expected);
    Ok(())
}

#[test]
fn a_histogram_takes_any_bins() -> Result<(), Error> {
    let (device, numbers) = (Device::best()?, Vec::from_iter(0..1000));
    let mut counts = device.empty(3)?;
    Workspace::new(&device)?.histogram(Remainder, &device.upload(&numbers)?, &mut counts)?;
    assert_eq!(counts.download()?, [334, 333, 333]);
    Ok(())
}
