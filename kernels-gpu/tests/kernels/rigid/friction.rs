//! Sliding, sticking and rolling.

use warpsmith_kernels::glam::{DVec3, Quat, Vec3};
use warpsmith_kernels::rigid::{Body, Plane};

use super::{G, GRAVITY, Outcome, assert_near, ball, brick, cube, fixed, run, steps, world};

#[test]
fn a_sliding_sphere_rolls_at_five_sevenths_of_its_speed() -> Outcome {
    let (velocity, speed) = (Vec3::new(2.4, 1.8, 0.0), 3.0);
    let sliding = |friction, body| Body {
        friction,
        velocity,
        ..body
    };
    let shell = Body {
        inertia: Vec3::splat(2.0 / 3.0 * 0.25),
        ..ball([0.0, 40.0, 0.5])
    };
    let bodies = [
        sliding(0.2, ball([0.0, 0.0, 0.5])),
        sliding(0.9, ball([0.0, 10.0, 0.5])),
        sliding(0.5, ball([0.0, 20.0, 1.5])),
        sliding(0.5, shell),
        sliding(0.0, ball([0.0, 50.0, 0.5])),
        fixed(brick([10.0, 10.0, 1.0], [0.0, 20.0, 0.5])),
    ];
    let (mut world, dt) = world(&bodies, &[Plane::FLOOR], GRAVITY)?;
    let slip = |body: &Body| (body.velocity - body.angular_velocity.cross(Vec3::Z * 0.5)).length();
    let mut time = 0.0;
    while slip(&world.bodies()?[0]) > 1e-3 && time < 1.0 {
        world.step()?;
        time += dt;
    }
    assert_near(
        "time of sliding",
        time,
        2.0 * speed / (7.0 * 0.2 * G),
        dt.into(),
    );
    let end = run(&mut world, 10)?;
    for (body, share) in end
        .iter()
        .zip([5.0 / 7.0, 5.0 / 7.0, 5.0 / 7.0, 3.0 / 5.0, 1.0])
    {
        assert_near(
            "share of the speed",
            body.velocity.dot(velocity) / (speed * speed),
            share,
            1e-5,
        );
        assert!(body.velocity.cross(velocity).length() < 1e-3, "{body:?}");
    }
    Ok(())
}

#[test]
fn a_box_slides_as_far_as_coulomb_says_in_any_direction_and_over_seams() -> Outcome {
    let sliding = |velocity: [f32; 3], body| Body {
        velocity: Vec3::from(velocity),
        ..body
    };
    let mut bodies = vec![
        sliding([3.0, 0.0, 0.0], cube([0.0, 0.0, 0.5])),
        sliding([-1.8, 2.4, 0.0], cube([0.0, 10.0, 0.5])),
        sliding([3.0, 0.0, 0.0], cube([-0.2, 20.0, 1.5])),
    ];
    bodies.extend([0.0, 1.0, 2.0].map(|x| fixed(cube([x, 20.0, 0.5]))));
    let (mut world, dt) = world(&bodies, &[Plane::FLOOR], GRAVITY)?;
    let end = run(&mut world, steps(0.8, dt))?;
    for (start, end) in bodies.iter().zip(&end).take(3) {
        let way = start.velocity * 3.0 / (2.0 * 0.5 * G);
        let error = end.position.distance(start.position + way.as_dvec3());
        assert_near("error of the way", error / f64::from(way.length()), 0, 0.01);
        assert!(
            end.velocity.length() < 1e-3 && end.orientation.xyz().length() < 0.01,
            "{end:?}"
        );
    }
    Ok(())
}

#[test]
fn on_a_slope_a_box_sticks_or_slides_and_a_sphere_rolls() -> Outcome {
    let angle = 0.4f32;
    let orientation = Quat::from_rotation_y(angle);
    let slope = Plane {
        normal: (orientation * Vec3::Z).as_dvec3(),
        offset: 2.0,
    };
    let placed = |friction, body: Body| Body {
        position: body.position + slope.normal * 2.5,
        orientation,
        friction,
        ..body
    };
    let bodies = [
        placed(1.05 * angle.tan(), cube([0.0; 3])),
        placed(0.3, cube([0.0, 5.0, 0.0])),
        placed(0.5, ball([0.0, 10.0, 0.0])),
    ];
    let (mut world, dt) = world(&bodies, &[slope], GRAVITY)?;
    let (early, late) = (run(&mut world, 20)?, run(&mut world, 40)?);
    let creep = DVec3::distance(early[0].position, late[0].position);
    assert_near("creep", creep, 0, 1e-4);
    let rates = [angle.sin() - 0.3 * angle.cos(), 5.0 / 7.0 * angle.sin()];
    for (i, rate) in [1, 2].into_iter().zip(rates) {
        let acceleration = early[i].velocity.distance(late[i].velocity) / (40.0 * dt);
        assert_near("acceleration", acceleration / (G * rate), 1, 1e-3);
    }
    Ok(())
}
