//! Rigid bodies against closed forms, and against geometry and an integrator on the host.
//!
//! Each test prints what it measured. Several experiments share a world, far apart, to share its steps.

mod flight;
mod friction;
mod geometry;
mod impacts;
mod piles;
mod refusals;

use warpsmith::Device;
use warpsmith_kernels::glam::{DVec3, Vec3};
use warpsmith_kernels::rigid::{Body, Error, Plane, Settings, Shape, World};

type Outcome = Result<(), Error>;

const G: f32 = 9.81;
const GRAVITY: Vec3 = Vec3::new(0.0, 0.0, -G);

/// A sphere of width 1 and mass 1.
fn ball(position: [f64; 3]) -> Body {
    Body::solid(Shape::Sphere { radius: 0.5 }, 1.0, DVec3::from(position))
}

/// A box of mass 1.
fn brick(edges: [f32; 3], position: [f64; 3]) -> Body {
    let half = 0.5 * Vec3::from(edges);
    Body::solid(Shape::Cuboid { half }, 1.0, DVec3::from(position))
}

fn cube(position: [f64; 3]) -> Body {
    brick([1.0; 3], position)
}

fn fixed(body: Body) -> Body {
    Body {
        mass: f32::INFINITY,
        ..body
    }
}

/// A world with the settings that a user gets, and its step.
fn world(bodies: &[Body], planes: &[Plane], gravity: Vec3) -> Result<(World, f32), Error> {
    let settings = Settings::suited_to(bodies, gravity);
    Ok((
        World::new(&Device::best()?, bodies, planes, settings)?,
        settings.dt,
    ))
}

/// The bodies after `steps` more.
fn run(world: &mut World, steps: u32) -> Result<Vec<Body>, Error> {
    (0..steps).try_for_each(|_| world.step())?;
    world.bodies()
}

/// The steps that last at least `time`.
fn steps(time: f32, dt: f32) -> u32 {
    (time / dt).ceil() as u32
}

#[track_caller]
fn assert_near(what: &str, value: impl Into<f64>, expected: impl Into<f64>, tolerance: f64) {
    let (value, expected) = (value.into(), expected.into());
    println!("{what}: {value:.6e}, off by {:.1e}", value - expected);
    assert!(
        (value - expected).abs() <= tolerance,
        "{what} is {value}, not {expected}"
    );
}
