//! The fluid against its equations on the host, and against closed forms.

mod equations;
mod flows;

use std::array::from_fn;

use warpsmith::Device;
use warpsmith_kernels::sph::{Error, Fluid, Particle, Settings};

type Result<T = ()> = std::result::Result<T, Error>;

const SPACING: f64 = 0.01;
const GRAVITY: f64 = 9.81;

/// Water, with the last axis up.
fn water<const D: usize>(sound_speed: f64) -> Settings<D> {
    Settings::water(
        SPACING,
        sound_speed,
        from_fn(|k| if k == D - 1 { -GRAVITY } else { 0.0 }),
    )
}

/// The middles of the cells from `-margin` to `margin` past `cells`.
fn lattice<const D: usize>(cells: [i32; D], margin: i32) -> impl Iterator<Item = [f64; D]> {
    let sides = cells.map(|cells| cells + 2 * margin);
    let stride = move |k: usize| sides[..k].iter().product::<i32>();
    (0..stride(D))
        .map(move |i| from_fn(|k| (f64::from(i / stride(k) % sides[k] - margin) + 0.5) * SPACING))
}

fn block<const D: usize>(cells: [i32; D]) -> Vec<Particle<D>> {
    lattice(cells, 0).map(Particle::at).collect()
}

/// The floor and the sides of a tank.
fn tank<const D: usize>(cells: [i32; D]) -> Vec<[f64; D]> {
    let is_wall = |x: &[f64; D]| {
        (0..D).any(|k| x[k] < 0.0 || k < D - 1 && x[k] > f64::from(cells[k]) * SPACING)
    };
    lattice(cells, Settings::<D>::WALL_LAYERS as i32)
        .filter(is_wall)
        .collect()
}

fn run<const D: usize>(fluid: &mut Fluid<D>, until: f64) -> Result {
    while fluid.time() < until {
        fluid.step(until)?;
    }
    Ok(())
}

#[test]
fn a_fluid_that_cannot_be_right_is_refused() -> Result {
    let (device, good) = (Device::best()?, water::<2>(10.0));
    let lost = [Particle::at([0.0; 2]), Particle::at([0.0, f64::NAN])];
    let squeezed = [Particle {
        pressure: 6e4,
        ..lost[0]
    }];
    for (settings, fluid, wall, expected) in [
        (
            Settings {
                spacing: 0.0,
                ..good
            },
            &lost[..1],
            1.0,
            "the spacing is 0.0",
        ),
        (
            Settings {
                viscosity: -1.0,
                ..good
            },
            &lost[..1],
            1.0,
            "the viscosity is -1.0",
        ),
        (
            Settings {
                gravity: [0.0, f64::INFINITY],
                ..good
            },
            &lost[..1],
            1.0,
            "gravity is inf",
        ),
        (good, &lost, 1.0, "particle 1 of the fluid"),
        (good, &lost[..1], f64::INFINITY, "particle 0 of the walls"),
        (good, &lost[..1], 200.0, "span 20000 spacings"),
        (good, &squeezed, 1.0, "blew up at step 0"),
    ] {
        let message = Fluid::new(&device, settings, fluid, &[[wall; 2]])
            .unwrap_err()
            .to_string();
        assert!(message.contains(expected), "{message}");
    }
    Ok(())
}

#[test]
fn a_fluid_that_outruns_sound_stops_and_names_the_step() -> Result {
    let mut fluid = Fluid::new(&Device::best()?, water(1.0), &block([3, 3]), &[])?;
    let error = run(&mut fluid, 1.0).unwrap_err();
    assert!(
        matches!(error, Error::BlowUp { step } if step == fluid.steps()),
        "{error}"
    );
    assert!(
        (fluid.time() * GRAVITY - 1.0).abs() < 0.05,
        "{}",
        fluid.time()
    );
    assert!(fluid.particles().is_err() && fluid.step(1.0).is_err());
    Ok(())
}
