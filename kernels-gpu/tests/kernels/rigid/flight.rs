//! Bodies that touch nothing.

use warpsmith::Device;
use warpsmith_kernels::glam::{DQuat, DVec3, Quat, Vec3};
use warpsmith_kernels::rigid::{Body, Settings, World};

use super::{GRAVITY, Outcome, assert_near, ball, brick, run};

/// The orientation after `time`, by Runge-Kutta steps of Euler's equations in the body's axes.
fn by_euler(body: &Body, time: f64) -> DQuat {
    const STEPS: u32 = 2000;
    let (inertia, h) = (body.inertia.as_dvec3(), time / f64::from(STEPS));
    let slope = |(q, w): (DQuat, DVec3)| {
        (
            q * DQuat::from_vec4(w.extend(0.0)) * 0.5,
            (inertia * w).cross(w) / inertia,
        )
    };
    let ahead = |(q, w): (DQuat, DVec3), (dq, dw): (DQuat, DVec3), h: f64| (q + dq * h, w + dw * h);
    let q = body.orientation.as_dquat();
    let mut state = (q, q.inverse() * body.angular_velocity.as_dvec3());
    for _ in 0..STEPS {
        let k1 = slope(state);
        let k2 = slope(ahead(state, k1, h / 2.0));
        let k3 = slope(ahead(state, k2, h / 2.0));
        let k4 = slope(ahead(state, k3, h));
        for (k, weight) in [(k1, 1.0), (k2, 2.0), (k3, 2.0), (k4, 1.0)] {
            state = ahead(state, k, weight * h / 6.0);
        }
    }
    state.0.normalize()
}

#[test]
fn a_free_body_keeps_its_angular_momentum_and_tumbles_as_euler_says() -> Outcome {
    let spun = |body, orientation: Quat, spin: [f32; 3]| Body {
        orientation,
        angular_velocity: orientation * Vec3::from(spin),
        velocity: Vec3::new(1.0, 0.0, 20.0),
        mass: 3.0,
        ..body
    };
    let askew = Quat::from_scaled_axis(Vec3::new(0.3, -0.8, 0.5));
    let start = [
        // About the middle axis, which is unstable.
        spun(
            brick([1.0, 2.0, 3.0], [0.0; 3]),
            Quat::IDENTITY,
            [0.3, 4.0, 0.0],
        ),
        spun(
            brick([2.0, 0.2, 1.0], [0.0, 50.0, 0.0]),
            askew,
            [2.0, -1.0, 3.0],
        ),
        spun(
            brick([0.02, 0.02, 2.0], [0.0, 100.0, 0.0]),
            askew,
            [1.0, 2.0, 5.0],
        ),
        spun(ball([1e9, 0.0, 0.0]), askew, [1.0, 2.0, 3.0]),
    ];
    let settings = Settings {
        gravity: GRAVITY,
        dt: 0.03125,
        substeps: 4,
    };
    let end = run(
        &mut World::new(&Device::best()?, &start, &[], settings)?,
        96,
    )?;
    let time = 3.0;
    for (start, end) in start.iter().zip(&end) {
        let (before, after) = (start.angular_momentum(), end.angular_momentum());
        assert_near(
            "change of angular momentum",
            before.distance(after) / before.length(),
            0,
            1e-6,
        );
        let spin_energy = |body: &Body| body.angular_momentum().dot(body.angular_velocity.into());
        assert_near(
            "energy of spin",
            spin_energy(end) / spin_energy(start),
            1,
            1e-4,
        );
        let turn = by_euler(start, time).inverse() * end.orientation.as_dquat();
        // The momentum is rounded to `f32`, and about a rod's long axis a small error in it is a large error
        // in spin.
        let rounding = f64::from(f32::EPSILON / (start.mass * start.inertia.min_element()));
        let tolerance = 2e-4 + 4.0 * rounding * before.length() * time;
        assert_near(
            "angle from Euler's",
            2.0 * turn.xyz().length(),
            0,
            tolerance,
        );
        let fall = start.velocity.as_dvec3() * time + GRAVITY.as_dvec3() * (0.5 * time * time);
        // Each of the 384 substeps rounds the speed by up to 1e-6. Substeps alone would be off by 0.1.
        assert_near(
            "distance from the parabola",
            end.position.distance(start.position + fall),
            0,
            6e-4,
        );
    }
    assert!((end[0].orientation * Vec3::Y).y < -0.5, "it has flipped");
    Ok(())
}
