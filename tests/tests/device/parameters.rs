use warpsmith::{Error, Grid, Result};
use warpsmith_tests::parameters::*;

use crate::device;

const ONE: Grid = Grid::linear(1);

#[test]
fn values_of_every_size_and_alignment_arrive() -> Result<()> {
    let device = device();
    let (bytes, wide, aligned) = (Bytes(4, 5, 6), [(1 << 64) + 1, 10], Aligned(100));
    let (mut first, mut second) = (device.zeros(1)?, device.zeros(1)?);
    forwards::launch(
        &device, ONE, 3, true, Nothing, bytes, wide, aligned, -7, &mut first,
    )?;
    backwards::launch(
        &device,
        ONE,
        &mut second,
        -7,
        aligned,
        wide,
        bytes,
        Nothing,
        true,
        3,
    )?;
    assert_eq!(
        [first.download()?, second.download()?],
        [[18_446_744_073_709_551_739]; 2]
    );
    no_parameters::launch(&device, ONE)?;
    no_parameters::params().launch(&device, ONE)?;
    device.synchronize()
}

#[test]
fn padded_structs_work_by_value_and_in_buffers() -> Result<()> {
    let device = device();
    let params = |tag, weight, count| Params { tag, weight, count };
    let inputs = device.upload(&[params(1, 0.5, 10), params(2, 1.5, 20)])?;
    let mut out = device.zeros(2)?;
    combine::launch(&device, ONE, params(3, 4.0, 0), &inputs, 7 << 100, &mut out)?;
    assert_eq!(out.download()?, [params(2, 2.0, 17), params(1, 6.0, 27)]);
    Ok(())
}

#[test]
fn a_layout_that_differs_between_the_builds_is_refused() -> Result<()> {
    let device = device();
    let wider = takes_wider::launch(&device, ONE, &device.zeros(1)?)
        .unwrap_err()
        .to_string();
    let sizes = "`_elements` has 4 bytes aligned to 4 on the host, and 8 aligned to 4 on the GPU;";
    assert!(wider.contains(sizes), "{wider}");
    for result in [
        takes_swapped::launch(&device, ONE, Default::default()),
        takes_retyped::launch(&device, ONE, &mut device.zeros(1)?),
    ] {
        let error = result.unwrap_err();
        assert!(matches!(error, Error::Layout { .. }), "{error}");
        assert!(error.to_string().contains("but other fields"), "{error}");
    }
    Ok(())
}
