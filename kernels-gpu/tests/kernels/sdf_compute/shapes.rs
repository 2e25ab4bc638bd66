//! Simple shapes, their changes and their joins.

use std::f32::consts::TAU;
use std::sync::Arc;

use warpsmith_kernels::sdf_compute::Lattice;

use super::*;

#[track_caller]
fn assert_is(device: &Device, shape: Shape, field: impl Fn(Point) -> f64) {
    let mut points = scattered(500);
    // Where the formulas of the gradients divide by zero.
    points.extend([[0.0; 3], [0.0, 0.3, 0.0], [0.0, -1.5, 0.0], [1.0, 0.0, 0.0]]);
    let samples = sample(device, &shape, &points).unwrap();
    assert_matches(&points, &samples, field);
    assert!(
        samples
            .iter()
            .all(|sample| norm(sample.gradient.map(f64::from)) < 1.00001)
    );
}

/// The quadratic smooth minimum in its usual form, which differs from the kernel's formula.
fn smooth_min(a: f64, b: f64, blend: f64) -> f64 {
    let overlap = (blend - (a - b).abs()).max(0.0);
    a.min(b)
        - if overlap > 0.0 {
            overlap * overlap / (4.0 * blend)
        } else {
            0.0
        }
}

#[test]
fn each_shape_has_its_closed_form() -> Result {
    let device = &Device::best()?;
    assert_is(device, Shape::sphere(1.25), |p| norm(p) - 1.25);
    assert_is(device, Shape::ground(), |p| p[1]);
    assert_is(device, Shape::cuboid([2.0, 3.0, 1.5]), |p| {
        to_box(p, [1.0, 1.5, 0.75])
    });
    assert_is(device, Shape::torus(1.0, 0.5), |[x, y, z]| {
        (x.hypot(z) - 1.0).hypot(y) - 0.5
    });
    assert_is(device, Shape::capsule(0.75, 2.0), |[x, y, z]| {
        norm([x, y - y.clamp(-1.0, 1.0), z]) - 0.75
    });
    assert_is(device, Shape::cylinder(1.5, 2.0), |[x, y, z]| {
        match (x.hypot(z) - 1.5, y.abs() - 1.0) {
            (side, end) if side > 0.0 && end > 0.0 => side.hypot(end),
            (side, end) => side.max(end),
        }
    });
    Ok(())
}

#[test]
fn changes_apply_in_their_order() -> Result {
    // A third of a turn about the diagonal takes x to y, y to z, and z to x.
    let shape = (Shape::cuboid([0.5, 1.0, 1.5])
        .grown(0.1)
        .at([0.5, 0.0, 0.1]))
    .turned([2.0; 3], TAU / 3.0)
    .scaled(1.5)
    .at([0.0, -0.25, 0.0]);
    assert_is(&Device::best()?, shape, |[x, y, z]| {
        let local = minus([y + 0.25, z, x].map(|x| x / 1.5), [0.5, 0.0, 0.1]);
        1.5 * (to_box(local, [0.25, 0.5, 0.75]) - 0.1)
    });
    Ok(())
}

#[test]
fn joins_are_smooth_minima_and_maxima() -> Result {
    let device = &Device::best()?;
    let (ball, to_ball) = (
        || Shape::sphere(1.0).at([0.7, 0.1, 0.0]),
        |p| norm(minus(p, [0.7, 0.1, 0.0])) - 1.0,
    );
    let (cube, to_cube) = (|| Shape::cuboid([2.0; 3]), |p| to_box(p, [1.0; 3]));
    for blend in [0.0, -0.0, 0.5] {
        let min = |a, b| smooth_min(a, b, blend.into());
        assert_is(device, cube().union(ball(), blend), |p| {
            min(to_cube(p), to_ball(p))
        });
        assert_is(device, cube().intersection(ball(), blend), |p| {
            -min(-to_cube(p), -to_ball(p))
        });
        assert_is(device, cube().difference(ball(), blend), |p| {
            -min(-to_cube(p), to_ball(p))
        });
        // The deeper side is second here, and a join is turned inside out, grown and scaled.
        let inner = cube().difference(ball(), blend).grown(0.1).scaled(0.5);
        assert_is(device, Shape::ground().difference(inner, blend), |p| {
            let doubled = p.map(|x| 2.0 * x);
            -min(
                -p[1],
                0.5 * (-min(-to_cube(doubled), to_ball(doubled)) - 0.1),
            )
        });
    }
    Ok(())
}

#[test]
fn any_63_shapes_and_any_chain_fit_the_stack() -> Result {
    fn balanced(centres: &[[f32; 3]]) -> Shape {
        match centres.split_at(centres.len() / 2) {
            ([], [centre]) => Shape::sphere(0.25).at(*centre),
            (left, right) => balanced(left).union(balanced(right), 0.0),
        }
    }
    let (device, centres) = (&Device::best()?, scattered(564).split_off(500));
    let nearest = |count: usize, p| {
        let distances = centres[..count]
            .iter()
            .map(|c| norm(minus(p, c.map(f64::from))));
        distances.fold(f64::MAX, f64::min) - 0.25
    };
    assert_is(device, balanced(&centres[..63]), |p| nearest(63, p));
    let chain = centres
        .chunks(1)
        .map(balanced)
        .reduce(|chain, ball| ball.union(chain, 0.0));
    assert_is(device, chain.unwrap(), |p| nearest(64, p));
    let refusal = Scene::new(device, &balanced(&centres));
    assert!(matches!(refusal, Err(Error::Depth { depth: 7, limit: 6 })));
    Ok(())
}

#[test]
fn a_grid_is_exact_at_its_points_and_safe_beyond_them() -> Result {
    let device = &Device::best()?;
    let lattice = Lattice::around([[-1.0, -0.6, -0.8], [1.0, 0.6, 0.8]], 0.1, 23);
    let volume = |shape| Scene::new(device, &shape)?.volume(lattice);
    let ball = Arc::new(volume(Shape::sphere(0.5))?);
    let (grid, samples) = (super::meshes::points(lattice), ball.samples().download()?);
    assert_matches(&grid, &samples, |p| norm(p) - 0.5);

    let points = scattered(3000);
    let shape = Shape::sampled(ball.clone());
    for (point, sample) in points.iter().zip(sample(device, &shape, &points)?) {
        let (radius, distance) = (norm(point.map(f64::from)), f64::from(sample.distance));
        // Interpolation is off by at most an eighth of the squared spacing, times the curvature of 2 / r.
        let error = f64::from(lattice.spacing).powi(2) / 4.0 / (radius.min(0.7) - 0.1).max(0.01);
        let is_within = (0..3).all(|k| point[k].abs() <= -lattice.origin[k]);
        let least = if is_within {
            radius - 0.5 - error
        } else {
            0.7 * (radius - 0.5)
        };
        assert!(
            (least..radius - 0.5 + error).contains(&distance),
            "{point:?}: {sample:?}"
        );
    }

    let floor = Shape::sampled(volume(Shape::ground())?).at([0.0, -0.25, 0.0]);
    let both = sample(
        device,
        &shape.union(floor, 0.0),
        &[[0.0, 0.3, 0.0], [0.9, 0.0, 0.0]],
    )?;
    assert!(
        (both[0].distance + 0.2).abs() < 0.01 && (both[1].distance - 0.25).abs() < 1e-6,
        "{both:?}"
    );
    Ok(())
}

#[test]
fn mistakes_are_named() -> Result {
    let (device, ball) = (&Device::best()?, || Shape::sphere(1.0));
    for (shape, expected) in [
        (
            Shape::sphere(-1.0),
            "a radius is -1.0, but must be finite and at least 0",
        ),
        (
            ball().union(Shape::cuboid([1.0, f32::NAN, 1.0]), 0.0),
            "a length is NaN",
        ),
        (ball().difference(ball(), -0.1), "a blend is -0.1"),
        (ball().scaled(0.0), "a scale is 0.0"),
        (ball().turned([0.0; 3], 1.0), "the length of an axis is 0.0"),
        (ball().at([f32::INFINITY; 3]), "an offset is inf"),
    ] {
        let message = Scene::new(device, &shape).unwrap_err().to_string();
        assert!(message.starts_with(expected), "{message}");
    }
    let scene = Scene::new(device, &ball())?;
    let short = scene.sample(&device.zeros(3)?, &mut device.empty(2)?);
    assert!(matches!(
        short,
        Err(Error::Length {
            inputs: 3,
            outputs: 2
        })
    ));
    for points in [0, 1, 70_000] {
        let volume = scene.volume(Lattice::around([[0.0; 3], [1.0; 3]], 0.0, points));
        assert!(matches!(volume, Err(Error::Lattice { .. })));
    }
    let message = sample(device, &ball(), &[[f32::NAN; 3]])
        .unwrap_err()
        .to_string();
    assert!(message.contains("a point is not finite"), "{message}");
    Ok(())
}
