//! The contacts of bodies in any position, against distances found on the host in `f64`.

use fastrand::Rng;
use warpsmith_kernels::glam::{DVec3, Quat, Vec3};
use warpsmith_kernels::rigid::{Body, ContactPoint, Partner, Plane, Shape};

use super::{Outcome, ball, brick, cube, world};

fn axes(body: &Body) -> [DVec3; 3] {
    DVec3::AXES.map(|axis| body.orientation.as_dquat() * axis)
}

/// The signed distance from the surface.
fn distance(body: &Body, point: DVec3) -> f64 {
    let local = body.orientation.as_dquat().inverse() * (point - body.position);
    match body.shape {
        Shape::Sphere { radius } => local.length() - f64::from(radius),
        Shape::Cuboid { half } => {
            let beyond = local.abs() - half.as_dvec3();
            beyond.max(DVec3::ZERO).length() + beyond.max_element().min(0.0)
        }
    }
}

/// The support function: how far the body reaches along `direction`.
fn extent(body: &Body, direction: DVec3) -> f64 {
    let Shape::Cuboid { half } = body.shape else {
        return body.position.dot(direction) + f64::from(body.shape.radius());
    };
    let corner =
        |i: u32| half * Vec3::from([1, 2, 4].map(|bit| if i & bit == 0 { 1.0 } else { -1.0 }));
    let along = |i| (body.position + (body.orientation * corner(i)).as_dvec3()).dot(direction);
    (0..8).map(along).fold(f64::MIN, f64::max)
}

/// The gap, or minus the least move that ends an overlap.
fn separation(a: &Body, b: &Body) -> f64 {
    for (sphere, other) in [(a, b), (b, a)] {
        if let Shape::Sphere { radius } = sphere.shape {
            return distance(other, sphere.position) - f64::from(radius);
        }
    }
    let across = axes(a)
        .into_iter()
        .flat_map(|u| axes(b).map(|v| u.cross(v)));
    (axes(a).into_iter().chain(axes(b)).chain(across))
        .filter_map(DVec3::try_normalize)
        .flat_map(|axis| [axis, -axis])
        .map(|axis| -extent(b, -axis) - extent(a, axis))
        .fold(f64::MIN, f64::max)
}

fn random_body(rng: &mut Rng, position: DVec3) -> Body {
    let is_round = rng.u32(..4) == 0;
    let mut vector = || Vec3::new(rng.f32(), rng.f32(), rng.f32());
    let body = match is_round {
        true => ball(position.into()),
        false => brick((0.5 + vector()).into(), position.into()),
    };
    Body {
        orientation: Quat::from_scaled_axis(6.0 * vector() - 3.0),
        ..body
    }
}

fn contacts(bodies: &[Body], planes: &[Plane]) -> Result<Vec<ContactPoint>, super::Error> {
    let (mut world, _) = world(bodies, planes, Vec3::ZERO)?;
    world.step()?;
    world.contacts()
}

#[test]
fn pairs_touch_where_and_as_deeply_as_on_the_host() -> Outcome {
    let (rng, mut bodies) = (&mut Rng::with_seed(2), Vec::new());
    for i in 0..400 {
        let a = random_body(rng, DVec3::X * 10.0 * f64::from(i));
        let direction = (DVec3::new(rng.f64(), rng.f64(), rng.f64()) - 0.5).normalize();
        let (mut b, wanted) = (
            random_body(rng, a.position + direction * 2.0),
            0.1 * rng.f64() - 0.06,
        );
        for _ in 0..3 {
            b.position -= direction * (separation(&a, &b) - wanted);
        }
        bodies.extend([a, b]);
    }
    let (all, mut by_count) = (contacts(&bodies, &[])?, [0; 5]);
    for (i, pair) in bodies.chunks(2).enumerate() {
        let (a, b, expected) = (&pair[0], &pair[1], separation(&pair[0], &pair[1]));
        let points: Vec<_> = all.iter().filter(|point| point.body == 2 * i).collect();
        by_count[points.len()] += 1;
        for point in &points {
            assert_eq!(point.partner, Partner::Body(2 * i + 1));
            let (normal, on_a) = (point.normal.as_dvec3(), a.position + point.lever.as_dvec3());
            let on_b = on_a + normal * f64::from(point.gap);
            assert!(
                distance(a, on_a).abs() < 1e-4 && distance(b, on_b).abs() < 1e-4,
                "{i}: {point:?}"
            );
            if expected < 0.0 {
                let along_normal = -extent(b, -normal) - extent(a, normal);
                assert!((along_normal - expected).abs() < 0.006, "{i}: {point:?}");
            }
        }
        // A face is preferred to two edges that are hardly better, and clipping may cut off its deepest point.
        let gap = points
            .iter()
            .map(|point| f64::from(point.gap))
            .fold(f64::MAX, f64::min);
        assert!(gap > expected - 0.006, "{i}: {gap}, not {expected}");
        assert!(
            expected > -0.01 || gap < expected + 0.02,
            "{i}: {gap}, not {expected}"
        );
    }
    assert!(by_count[..3].iter().all(|&count| count > 5), "{by_count:?}");
    Ok(())
}

#[test]
fn a_plane_is_touched_by_the_lowest_point() -> Outcome {
    let plane = Plane {
        normal: DVec3::new(0.0, 0.6, 0.8),
        offset: -0.55,
    };
    let rng = &mut Rng::with_seed(3);
    let bodies: Vec<_> = (0..100)
        .map(|i| random_body(rng, DVec3::X * 5.0 * f64::from(i)))
        .collect();
    let all = contacts(&bodies, &[plane])?;
    for (i, body) in bodies.iter().enumerate() {
        let expected = -extent(body, -plane.normal) - plane.offset;
        let own = all
            .iter()
            .filter(|point| (point.body, point.partner) == (i, Partner::Plane(0)));
        match own.map(|point| f64::from(point.gap)).reduce(f64::min) {
            Some(gap) => assert!((gap - expected).abs() < 1e-5, "{body:?}"),
            None => assert!(expected > 0.0, "{body:?}"),
        }
    }
    assert!(all.len() > 50);
    Ok(())
}

#[test]
fn faces_that_lie_flat_touch_at_four_points_around_their_overlap() -> Outcome {
    let twisted = Body {
        orientation: Quat::from_rotation_z(std::f32::consts::FRAC_PI_4),
        ..cube([0.0, 0.0, 1.0])
    };
    for (upper, area) in [
        (cube([0.0, 0.0, 1.0]), 1.0),
        (cube([0.5, 0.25, 1.0]), 0.375),
        (brick([0.5, 3.0, 1.0], [0.0, 0.0, 1.0]), 0.5),
        (brick([3.0, 3.0, 1.0], [0.3, 0.0, 1.0]), 1.0),
        (brick([0.4, 0.5, 1.0], [0.1, 0.0, 1.0]), 0.2),
        // Every other corner of an octagon.
        (twisted, 2.0 - 2f32.sqrt()),
    ] {
        let points = contacts(&[cube([0.0; 3]), upper], &[])?;
        let [a, b, c, d] = points.iter().map(|point| point.lever).collect::<Vec<_>>()[..] else {
            panic!("{points:?}");
        };
        let diagonals = [(a - b, c - d), (a - c, b - d), (a - d, b - c)];
        let spanned = diagonals
            .map(|(u, v)| 0.5 * u.cross(v).length())
            .into_iter()
            .fold(0.0, f32::max);
        assert!((spanned - area).abs() < 0.01, "{spanned}, not {area}");
        assert!(
            points
                .iter()
                .all(|point| point.normal.z > 0.999_999 && point.gap.abs() < 1e-6)
        );
    }
    Ok(())
}
