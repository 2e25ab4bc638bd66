use warpsmith::{Buffer, Device, Grid, Plain, Result};
use warpsmith_tests::generics::*;

use crate::device;

const ONE: Grid = Grid::linear(1);

#[test]
fn a_generic_launcher_picks_the_instance() -> Result<()> {
    fn twice<T: Plain + std::ops::Mul<Output = T>>(
        device: &Device,
        by: T,
        values: &mut Buffer<T>,
    ) -> Result<Vec<T>>
    where
        (): scale::Instance<T>,
    {
        scale::launch(device, ONE, by, values)?;
        scale::params::<T>()
            .values(values)
            .factor(by)
            .launch(device, ONE)?;
        values.download()
    }
    let device = device();
    assert_eq!(twice(&device, 3u32, &mut device.upload(&[1, 2])?)?, [9, 18]);
    assert_eq!(
        twice(&device, 0.5f32, &mut device.upload(&[1.0, 2.0])?)?,
        [0.25, 0.5]
    );

    let mut floats = device.upload(&[1.5f32])?;
    scale::launch(&device, ONE, 2.0, &mut floats)?;
    assert_eq!(floats.download()?, [3.0]);
    Ok(())
}

#[test]
fn instances_are_added_with_and_without_a_name() -> Result<()> {
    let device = device();
    let mut wide = device.upload(&[1 << 40])?;
    scale_wide::launch(&device, ONE, 3, &mut wide)?;
    assert_eq!(wide.download()?, [3 << 40]);
    let mut largest = device.zeros(1)?;
    folds::fold::launch::<Largest, 5>(
        &device,
        ONE,
        &device.upload(&[-4, 9, 2, 11, 3, 99])?,
        &mut largest,
    )?;
    assert_eq!(largest.download()?, [11]);
    Ok(())
}

#[test]
fn each_shared_array_is_its_own() -> Result<()> {
    let device = device();
    let mut out = device.zeros(1)?;
    distinct_arrays::launch(&device, ONE, &mut out)?;
    assert_eq!(out.download()?, [[0, 1, 2, 3]]);
    Ok(())
}

#[test]
fn a_group_holds_buffers_groups_and_enums() -> Result<()> {
    let device = device();
    let (velocities, mut positions) = (device.upload(&[1.0, 2.0])?, device.zeros(2)?);
    for (step, direction) in [
        (10.0, Direction::Forwards),
        (100.0, Direction::Still),
        (0.5, Direction::Backwards),
    ] {
        let particles = ParticlesArguments {
            velocities: &velocities,
            clock: ClockArguments { step, direction },
            positions: &mut positions,
        };
        // The lifetimes of these two have nothing to do with each other.
        let launch = |device: &warpsmith::Device, particles: ParticlesArguments<f32>| {
            advance::launch(device, ONE, particles)
        };
        launch(&device, particles)?;
    }
    assert_eq!(positions.download()?, [9.5, 19.0]);
    Ok(())
}

#[test]
fn records_aligned_to_256_bytes_work_everywhere() -> Result<()> {
    let device = device();
    let mut pages = device.upload(&[Page(1), Page(2)])?;
    add_pages::launch(
        &device,
        ONE,
        Page(10),
        &device.upload(&[Page(200)])?,
        &mut pages,
    )?;
    assert_eq!(pages.download()?, [Page(211), Page(212)]);
    let error =
        add_pages::launch(&device, ONE, Page(0), &device.zeros(0)?, &mut pages).unwrap_err();
    assert!(
        error
            .to_string()
            .ends_with("`second` has 0 elements, but a `&T` needs exactly one"),
        "{error}"
    );
    Ok(())
}
