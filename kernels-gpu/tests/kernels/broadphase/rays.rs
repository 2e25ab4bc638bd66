//! Rays through the tree against the same rays through every box, in `f64`.

use fastrand::Rng;
use warpsmith::Device;
use warpsmith_kernels::broadphase::{Aabb, Bvh, Error, Hit, Pairs, Ray};
use warpsmith_kernels::glam::Vec3;

use super::{Outcome, lattice, point, scattered};

fn entry(ray: &Ray, bounds: &Aabb) -> Option<f64> {
    let (mut near, mut far) = (0.0, f64::from(ray.reach));
    for k in 0..3 {
        let (origin, direction) = (f64::from(ray.origin[k]), f64::from(ray.direction[k]));
        let (low, high) = (
            f64::from(bounds.min[k]) - origin,
            f64::from(bounds.max[k]) - origin,
        );
        if direction != 0.0 {
            near = (low / direction).min(high / direction).max(near);
            far = (low / direction).max(high / direction).min(far);
        } else if low > 0.0 || high < 0.0 {
            return None;
        }
    }
    (near <= far).then_some(near)
}

/// Returns how many of the rays hit.
fn assert_matches_host(boxes: &[Aabb], rays: &[Ray]) -> Result<usize, Error> {
    let device = Device::best()?;
    let (mut tree, mut pairs) = (Bvh::new(&device)?, Pairs::new(&device, 1)?);
    let (on_device, mut hits) = (device.upload(rays)?, device.zeros(rays.len())?);
    tree.build(&device.upload(boxes)?)?;
    tree.cast(&on_device, &mut hits)?;
    tree.crossings(&on_device, &mut pairs)?;

    let (hits, mut crossings) = (hits.download()?, Vec::new());
    for ((i, ray), hit) in (0..).zip(rays).zip(&hits) {
        let met: Vec<(u32, f64)> = ((0..).zip(boxes))
            .filter_map(|(index, bounds)| Some((index, entry(ray, bounds)?)))
            .collect();
        crossings.extend(met.iter().map(|&(index, _)| [i, index]));
        match met
            .into_iter()
            .min_by(|a, b| a.1.partial_cmp(&b.1).unwrap())
        {
            None => assert_eq!(*hit, Hit::MISS, "{ray:?}"),
            Some((index, distance)) => {
                assert_eq!(hit.index, index, "{ray:?}");
                assert!(
                    (f64::from(hit.distance) - distance).abs() <= 1e-6 * distance,
                    "{ray:?}"
                );
            }
        }
    }
    assert!(pairs.download()? == crossings);
    Ok(hits.iter().filter(|&&hit| hit != Hit::MISS).count())
}

#[test]
fn rays_meet_the_boxes_that_they_pass_through() -> Outcome {
    let rng = &mut Rng::with_seed(1);
    let rays: Vec<_> = (0..400)
        .map(|i| Ray {
            origin: (point(rng) - 0.5) * 24.0,
            direction: point(rng) - 0.5,
            reach: if i % 3 == 0 { 8.0 } else { f32::INFINITY },
        })
        .collect();
    // Each box occurs twice, and the copy with the lower index must be the hit.
    let boxes = scattered(300, 20.0, |rng| 4.0 * rng.f32().powi(3)).repeat(2);
    assert!((100..300).contains(&assert_matches_host(&boxes, &rays)?));
    assert_eq!(assert_matches_host(&[], &rays)?, 0);
    assert!(assert_matches_host(&[Aabb::around(Vec3::ZERO, Vec3::splat(5.0))], &rays)? > 20);
    Ok(())
}

#[test]
fn a_ray_along_a_face_or_an_edge_meets_the_box() -> Outcome {
    let directions = [
        Vec3::X,
        -Vec3::Y,
        Vec3::new(0.0, 2.0, -2.0),
        Vec3::ONE,
        Vec3::ZERO,
    ];
    let origins = lattice(5).into_iter().map(|cube| cube.min - Vec3::Y);
    let rays: Vec<_> = origins
        .flat_map(|origin| directions.map(|direction| Ray::new(origin, direction)))
        .collect();
    assert!((100..rays.len()).contains(&assert_matches_host(&lattice(3), &rays)?));
    Ok(())
}

#[test]
fn rays_with_no_meaning_or_no_room_are_refused() -> Outcome {
    let device = Device::best()?;
    let tree = Bvh::new(&device)?;
    let rays = device.upload(&[Ray::new(Vec3::NAN, Vec3::X)])?;
    let error = tree.cast(&rays, &mut device.zeros(2)?).unwrap_err();
    assert!(matches!(error, Error::Hits { rays: 1, hits: 2 }), "{error}");
    let error = tree
        .crossings(&rays, &mut Pairs::new(&device, 0)?)
        .unwrap_err();
    assert!(
        error.to_string().contains("a ray needs a finite origin"),
        "{error}"
    );
    Ok(())
}
