//! Restitution, and what a collision conserves.

use warpsmith::Device;
use warpsmith_kernels::glam::{DVec3, Quat, Vec3};
use warpsmith_kernels::rigid::{Body, Plane, Settings, World};

use super::{GRAVITY, Outcome, assert_near, ball, brick, cube, fixed, run, steps, world};

#[test]
fn a_dropped_body_rises_to_the_square_of_its_restitution() -> Outcome {
    let lively = |restitution, body| Body {
        restitution,
        ..body
    };
    let bodies = [
        lively(1.0, ball([0.0, 0.0, 1.5])),
        lively(0.7, ball([5.0, 0.0, 1.5])),
        lively(0.0, ball([10.0, 0.0, 1.5])),
        lively(0.7, cube([15.0, 0.0, 1.5])),
        lively(0.0, cube([20.0, 0.0, 1.5])),
    ];
    let (mut world, dt) = world(&bodies, &[Plane::FLOOR], GRAVITY)?;
    // All have landed, and none for a second time. Their energy is the height that they will reach.
    for body in run(&mut world, steps(0.6, dt))? {
        let height = body.energy(GRAVITY) / f64::from(GRAVITY.length()) - 0.5;
        assert_near("height", height, body.restitution.powi(2), 2e-3);
        assert!(body.angular_velocity.length() < 0.02, "{body:?}");
    }
    Ok(())
}

#[test]
fn collisions_keep_momentum_and_elastic_ones_energy() -> Outcome {
    let thrown = |speed, restitution, friction, body| Body {
        velocity: Vec3::X * speed,
        restitution,
        friction,
        ..body
    };
    let heavy = |body| Body { mass: 3.0, ..body };
    let askew = |body| Body {
        orientation: Quat::from_scaled_axis(Vec3::new(0.3, -0.4, 0.5)),
        ..body
    };
    let start = [
        thrown(2.0, 0.5, 0.0, ball([0.0; 3])),
        thrown(0.0, 0.9, 0.0, heavy(ball([1.3, 0.0, 0.0]))),
        // Across the end of a rod.
        thrown(2.0, 1.0, 0.0, ball([0.0, 20.0, 1.5])),
        thrown(0.0, 1.0, 0.0, brick([1.0, 1.0, 4.0], [1.3, 20.0, 0.0])),
        thrown(2.0, 1.0, 0.0, askew(cube([0.0, 40.0, 0.2]))),
        thrown(-1.0, 1.0, 0.0, heavy(cube([1.7, 40.0, 0.0]))),
        thrown(2.0, 0.3, 0.6, askew(cube([0.0, 60.0, 0.2]))),
        thrown(
            -1.0,
            0.3,
            0.6,
            heavy(brick([1.0, 2.0, 3.0], [1.7, 60.3, 0.0])),
        ),
    ];
    let settings = Settings {
        gravity: Vec3::ZERO,
        dt: 0.01,
        substeps: 4,
    };
    let end = run(
        &mut World::new(&Device::best()?, &start, &[], settings)?,
        30,
    )?;
    assert_near("the light ball's speed", end[0].velocity.x, -0.25, 1e-5);
    assert_near("the heavy ball's speed", end[1].velocity.x, 0.75, 1e-5);
    let impulse = 2.0 * 2.0 / (2.0 + 1.5 * 1.5 / (17.0 / 12.0));
    assert_near("the rod's speed", end[3].velocity.x, impulse, 1e-4);

    for (i, (start, end)) in start.chunks(2).zip(end.chunks(2)).enumerate() {
        let momentum = |body: &Body| (body.velocity * body.mass).as_dvec3();
        let angular = |body: &Body| {
            body.angular_momentum() + (body.position - start[1].position).cross(momentum(body))
        };
        let change = |of: &dyn Fn(&Body) -> DVec3| {
            (of(&end[0]) + of(&end[1])).distance(of(&start[0]) + of(&start[1]))
        };
        assert!(
            momentum(&start[0]).distance(momentum(&end[0])) > 0.5,
            "pair {i} must collide"
        );
        assert_near("change of momentum", change(&momentum), 0, 1e-5);
        assert_near("change of angular momentum", change(&angular), 0, 0.02);
        let energy = |pair: &[Body]| pair[0].energy(Vec3::ZERO) + pair[1].energy(Vec3::ZERO);
        match start[0].restitution == 1.0 {
            true => assert_near("energy", energy(end) / energy(start), 1, 0.01),
            false => assert!(energy(end) < 0.9 * energy(start)),
        }
    }
    Ok(())
}

#[test]
fn a_fast_body_does_not_pass_through_a_thin_wall() -> Outcome {
    let shot = |body| Body {
        velocity: Vec3::X * 2000.0,
        ..body
    };
    let wall = fixed(brick([0.01, 20.0, 20.0], [30.0, 0.0, 0.0]));
    let bodies = [shot(ball([0.0; 3])), shot(cube([0.0, 5.0, 0.0])), wall];
    let settings = Settings {
        gravity: Vec3::ZERO,
        dt: 0.01,
        substeps: 4,
    };
    let end = run(
        &mut World::new(&Device::best()?, &bodies, &[], settings)?,
        2,
    )?;
    for body in &end[..2] {
        assert_near("where it stops", body.position.x, 29.495, 0.05);
    }
    assert_eq!(end[2], wall);
    Ok(())
}

#[test]
fn coincident_bodies_part_without_an_explosion() -> Outcome {
    let (a, b, c) = ([0.0; 3], [10.0; 3], [20.0; 3]);
    let bodies = [ball(a), ball(a), cube(b), cube(b), ball(c), cube(c)];
    for pair in run(&mut world(&bodies, &[], Vec3::ZERO)?.0, 50)?.chunks(2) {
        assert_near(
            "distance",
            pair[0].position.distance(pair[1].position),
            1,
            0.02,
        );
        assert!(pair[0].velocity.length() < 0.05, "{pair:?}");
    }
    Ok(())
}
