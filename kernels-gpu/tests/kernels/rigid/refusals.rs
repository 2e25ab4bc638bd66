//! Invalid scenes, and runs that cannot continue.

use warpsmith::Device;
use warpsmith_kernels::glam::{DVec3, Quat, Vec3};
use warpsmith_kernels::rigid::{Body, Error, Plane, Settings, Shape, World};

use super::{GRAVITY, Outcome, ball, cube, fixed, run, world};

#[test]
fn a_body_with_no_meaning_is_named_with_its_rule() {
    type Mistake = fn(&mut Body);
    let mistakes: [(Mistake, &str); 12] = [
        (|body| body.shape = Shape::Sphere { radius: 0.0 }, "radius"),
        (|body| body.mass = -1.0, "mass must be more than 0"),
        (|body| body.mass = f32::NAN, "mass must be more than 0"),
        (|body| body.mass = 1e20, "lightest"),
        (|body| body.inertia.y = 0.0, "inertia"),
        (|body| body.inertia.y = 1e-8, "slender"),
        (|body| body.position.z = f64::NAN, "coordinates"),
        (|body| body.orientation = Quat::IDENTITY * 2.0, "quaternion"),
        (|body| body.angular_velocity.x = f32::INFINITY, "speed"),
        (
            |body| (body.mass, body.velocity) = (f32::INFINITY, Vec3::X),
            "at rest",
        ),
        (|body| body.friction = -0.1, "friction"),
        (|body| body.restitution = 1.5, "restitution"),
    ];
    for (mistake, expected) in mistakes {
        let mut bodies = [ball([0.0; 3]), cube([5.0; 3])];
        mistake(&mut bodies[1]);
        let message = world(&bodies, &[], GRAVITY).unwrap_err().to_string();
        assert!(
            message.starts_with("body 1: ") && message.contains(expected),
            "{message}"
        );
    }
}

#[test]
fn planes_and_settings_with_no_meaning_are_refused() -> Outcome {
    let (device, bodies) = (Device::best()?, [ball([0.0; 3])]);
    let good = Settings::suited_to(&bodies, GRAVITY);
    let long = Plane {
        normal: DVec3::ONE,
        offset: 0.0,
    };
    let result = World::new(&device, &bodies, &[Plane::FLOOR, long], good);
    assert!(matches!(result, Err(Error::Plane { index: 1, .. })));
    let gravity = Vec3::NAN;
    for settings in [
        Settings { dt: -0.01, ..good },
        Settings {
            substeps: 0,
            ..good
        },
        Settings { gravity, ..good },
    ] {
        let result = World::new(&device, &bodies, &[], settings);
        assert!(matches!(result, Err(Error::Settings(_))));
    }
    Ok(())
}

#[test]
fn a_run_that_overflows_names_the_step() -> Outcome {
    // The square of the speed leaves the range of `f32` between three and four times 5e18.
    let settings = Settings {
        gravity: Vec3::X * 5e18,
        dt: 1.0,
        substeps: 4,
    };
    let bodies = [fixed(cube([0.0; 3])), ball([5.0, 0.0, 0.0])];
    let error = run(
        &mut World::new(&Device::best()?, &bodies, &[], settings)?,
        9,
    )
    .unwrap_err();
    assert_eq!(
        error.to_string(),
        "the motion of body 1 overflowed in step 4"
    );
    Ok(())
}

#[test]
fn a_world_in_which_nothing_can_move_stays_as_it_is() -> Outcome {
    for bodies in [&[][..], &[fixed(cube([0.0; 3])), fixed(ball([0.0; 3]))]] {
        let (mut world, _) = world(bodies, &[Plane::FLOOR], GRAVITY)?;
        assert_eq!(run(&mut world, 2)?, bodies);
        assert_eq!(world.contacts()?, []);
    }
    Ok(())
}
