//! Flows whose answer is known.

use super::*;

const DEPTH: i32 = 12;
/// Ten times the speed of a fall from the surface.
const SOUND: f64 = 15.0;

fn hydrostatic<const D: usize>(particle: &Particle<D>) -> f64 {
    1000.0 * GRAVITY * (f64::from(DEPTH) * SPACING - particle.position[D - 1])
}

/// Each particle's pressure must be right to 5% of that on the floor.
fn assert_comes_to_rest<const D: usize>(
    settings: Settings<D>,
    is_pressed: bool,
    time: f64,
) -> Result {
    let cells = from_fn(|k| if k == D - 1 { DEPTH } else { [16, 4][D - 2] });
    let mut particles = block(cells);
    for particle in particles.iter_mut().filter(|_| is_pressed) {
        particle.pressure = hydrostatic(particle);
    }
    let mut fluid = Fluid::new(&Device::best()?, settings, &particles, &tank(cells))?;
    run(&mut fluid, time)?;
    let (on_floor, particles) = (hydrostatic(&Particle::at([0.0; D])), fluid.particles()?);
    let errors = particles
        .iter()
        .map(|particle| (particle.pressure - hydrostatic(particle)).abs());
    let worst = errors.fold(0.0, f64::max) / on_floor;
    let speeds = particles
        .iter()
        .flat_map(|particle| particle.velocity.map(f64::abs));
    let fastest = speeds.fold(0.0, f64::max);
    println!(
        "{D}-D, {} steps: the pressure is off by {worst:.4}, and the speed is {fastest:.4}",
        fluid.steps()
    );
    assert!(worst < 0.05 && fastest < 0.003 * SOUND);
    Ok(())
}

#[test]
fn a_fluid_with_no_pressure_settles_to_the_hydrostatic_one() -> Result {
    // The viscosity damps the sound waves that switching on gravity starts.
    assert_comes_to_rest(
        Settings::<2> {
            viscosity: 0.06,
            ..water(SOUND)
        },
        false,
        0.2,
    )?;
    assert_comes_to_rest(
        Settings::<3> {
            viscosity: 0.06,
            ..water(SOUND)
        },
        false,
        0.2,
    )
}

#[test]
fn still_water_keeps_its_pressure() -> Result {
    assert_comes_to_rest::<2>(water(SOUND), true, 0.5)
}

/// The speed y² along x has the acceleration 2ν.
fn assert_shear_diffuses<const D: usize>() -> Result {
    let mut particles = block([7; D]);
    for particle in &mut particles {
        particle.velocity[0] = particle.position[1].powi(2);
    }
    let settings = Settings {
        viscosity: 0.01,
        artificial_viscosity: 0.0,
        gravity: [0.0; D],
        ..water(SOUND)
    };
    let accelerations = Fluid::new(&Device::best()?, settings, &particles, &[])?.accelerations()?;
    let ratio = accelerations[particles.len() / 2][0] / (2.0 * settings.viscosity);
    println!("{D}-D: the viscosity is {ratio:.3} of that asked for");
    assert!((ratio - 1.0).abs() < 0.05);
    Ok(())
}

#[test]
fn the_viscosity_is_the_one_asked_for() -> Result {
    assert_shear_diffuses::<2>()?;
    assert_shear_diffuses::<3>()
}

#[test]
fn drops_that_collide_far_from_their_start_keep_their_momentum() -> Result {
    let drop = |start: f64, speed: f64| {
        lattice([5, 5], 0).map(move |[x, y]| Particle {
            velocity: [speed, 1.0],
            ..Particle::at([x + start, y + 0.2 * start])
        })
    };
    let particles: Vec<_> = drop(0.0, 1.0).chain(drop(0.1, -0.5)).collect();
    let settings = Settings {
        gravity: [0.0; 2],
        ..water(SOUND)
    };
    let mut fluid = Fluid::new(&Device::best()?, settings, &particles, &[])?;
    run(&mut fluid, 0.1)?;
    let particles = fluid.particles()?;
    let mean = |some: &[Particle<2>], k: usize| {
        some.iter().map(|p| p.velocity[k]).sum::<f64>() / some.len() as f64
    };
    assert!(mean(&particles[..25], 0) < 0.8, "they did not meet");
    assert!((mean(&particles, 0) - 0.25).abs() < 1e-5 && (mean(&particles, 1) - 1.0).abs() < 1e-5);
    Ok(())
}

#[test]
fn a_fluid_that_is_pulled_apart_tears() -> Result {
    let mut particles = block([8, 8]);
    for particle in &mut particles {
        particle.velocity = particle.position.map(|x| 80.0 * (x - 4.0 * SPACING));
    }
    let mut fluid = Fluid::new(&Device::best()?, water(SOUND), &particles, &[])?;
    run(&mut fluid, 0.003)?;
    let pressures = fluid
        .particles()?
        .into_iter()
        .map(|particle| particle.pressure);
    let least = pressures.fold(0.0, f64::min) / (1000.0 * SOUND * SOUND);
    assert!((least + 0.02).abs() < 1e-6, "{least}");
    Ok(())
}
