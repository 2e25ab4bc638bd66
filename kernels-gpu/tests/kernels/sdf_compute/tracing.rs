//! Rays and pictures.

use warpsmith_kernels::sdf_compute::{Camera, Hit, Limits, Outcome, Ray};

use super::*;

const LIMITS: Limits = Limits {
    reach: 20.0,
    tolerance: 1e-6,
    spread: 0.0,
    steps: 2000,
};

fn trace(shape: &Shape, rays: &[Ray], limits: Limits) -> Result<Vec<Hit>> {
    let device = Device::best()?;
    let mut hits = device.empty(rays.len())?;
    Scene::new(&device, shape)?.trace(&device.upload(rays)?, limits, &mut hits)?;
    Ok(hits.download()?)
}

#[test]
fn rays_meet_a_sphere_at_the_roots_of_its_equation() -> Result {
    let rays: Vec<_> = (scattered(2000).chunks(2))
        .map(|pair| Ray {
            origin: pair[0],
            direction: pair[1],
        })
        .collect();
    let mut counts = [0; 3];
    for (ray, hit) in rays.iter().zip(trace(&Shape::sphere(1.5), &rays, LIMITS)?) {
        let (origin, way) = (ray.origin.map(f64::from), ray.direction.map(f64::from));
        let way = way.map(|x| x / norm(way));
        let nearest = -(0..3).map(|k| origin[k] * way[k]).sum::<f64>();
        let half_chord = (1.5 * 1.5 - norm(origin).powi(2) + nearest * nearest).sqrt();
        let roots = [nearest - half_chord, nearest + half_chord];
        let root = roots.iter().position(|&root| root >= 0.0);
        counts[root.unwrap_or(2)] += 1;
        let Some(length) = root.map(|i| roots[i]) else {
            assert_eq!(hit.outcome(), Outcome::Miss, "{ray:?}");
            continue;
        };
        let normal = [0, 1, 2].map(|k| (origin[k] + length * way[k]) / 1.5);
        assert_eq!(hit.outcome(), Outcome::Hit, "{ray:?}");
        assert!(
            (f64::from(hit.length) - length).abs() < 1e-4,
            "{ray:?}: {hit:?}"
        );
        assert!(
            norm(minus(hit.normal.map(f64::from), normal)) < 1e-4,
            "{ray:?}: {hit:?}"
        );
    }
    // From outside, from inside, and past it.
    assert!(counts.iter().all(|&count| count > 50), "{counts:?}");
    Ok(())
}

#[test]
fn a_ray_that_stops_short_says_why() -> Result {
    let ray = |height, fall: f32| Ray {
        origin: [0.0, height, 0.0],
        direction: [1.0, -fall, 0.0],
    };
    let rays = [ray(1.0, 1.0), ray(1.0, 0.04), ray(1e-3, 0.0)];
    let outcomes: Vec<_> = trace(&Shape::ground(), &rays, LIMITS)?
        .iter()
        .map(Hit::outcome)
        .collect();
    assert_eq!(outcomes, [Outcome::Hit, Outcome::Miss, Outcome::Undecided]);

    let aimless = Ray {
        origin: [1.0; 3],
        direction: [0.0; 3],
    };
    let message = trace(&Shape::ground(), &[aimless], LIMITS)
        .unwrap_err()
        .to_string();
    assert!(message.contains("a direction"), "{message}");
    Ok(())
}

const CAMERA: Camera = Camera {
    eye: [0.0, 0.0, 5.0],
    target: [0.0; 3],
    field_of_view: 0.8,
    size: [45, 35],
    samples: 1,
};

fn render(shape: &Shape, camera: Camera) -> Result<Vec<[u8; 3]>> {
    let device = Device::best()?;
    let mut pixels = device.empty(camera.size[0] * camera.size[1])?;
    Scene::new(&device, shape)?.render(&camera, &mut pixels)?;
    Ok(pixels.download()?)
}

#[test]
fn a_picture_shows_a_sphere_where_the_camera_projects_it() -> Result {
    let centre = [1.0, 0.5, 0.0];
    let ball = Shape::sphere(1.0).at(centre).coloured([1.0, 0.0, 0.0]);
    let pitch = 2.0 * 0.4f64.tan() / 35.0;
    for (i, [red, _, blue]) in render(&ball, CAMERA)?.into_iter().enumerate() {
        let way = [
            ((i % 45) as f64 - 22.0) * pitch,
            (17.0 - (i / 45) as f64) * pitch,
            -1.0,
        ];
        let to_centre = minus(centre.map(f64::from), [0.0, 0.0, 5.0]);
        let along = (0..3).map(|k| way[k] * to_centre[k]).sum::<f64>() / norm(way);
        let gap = (norm(to_centre).powi(2) - along * along).sqrt() - 1.0;
        // A ray within a quarter of a pixel may count as a hit.
        assert!(
            (red > blue) == (gap < 0.0) || (0.0..1.5 * pitch).contains(&gap),
            "pixel {i}"
        );
    }
    let blind = render(
        &ball,
        Camera {
            target: CAMERA.eye,
            ..CAMERA
        },
    );
    assert!(matches!(blind, Err(Error::Range { .. })));
    Ok(())
}

#[test]
fn a_ball_casts_a_shadow_away_from_the_sun() -> Result {
    let shape = Shape::ground().union(Shape::sphere(0.5).at([0.0, 1.5, 0.0]), 0.0);
    let from_above = Camera {
        eye: [0.0, 8.0, 0.0],
        samples: 2,
        ..CAMERA
    };
    let pixels = render(&shape, from_above)?;
    // The sun is over (-0.6, 0.45) for each unit of height, and a pixel is 0.19 wide on the ground.
    let (shaded, lit) = (
        pixels[(17 - 3) * 45 + 22 + 5],
        pixels[(17 + 3) * 45 + 22 - 5],
    );
    assert!(shaded[0] < 130 && lit[0] > 200, "{shaded:?}, {lit:?}");
    Ok(())
}
