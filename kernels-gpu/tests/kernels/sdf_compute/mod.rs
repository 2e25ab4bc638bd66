//! Signed distance fields against closed forms, in `f64`.

mod meshes;
mod shapes;
mod tracing;

use warpsmith::Device;
use warpsmith_kernels::sdf_compute::{Error, Sample, Scene, Shape};

type Point = [f64; 3];
type Result<T = ()> = std::result::Result<T, Error>;

fn norm([x, y, z]: Point) -> f64 {
    (x * x + y * y + z * z).sqrt()
}

fn minus(a: Point, b: Point) -> Point {
    [0, 1, 2].map(|k| a[k] - b[k])
}

/// Inside, the nearest face; outside, the nearest point.
fn to_box(point: Point, half: Point) -> f64 {
    match norm([0, 1, 2].map(|k| point[k] - point[k].clamp(-half[k], half[k]))) {
        0.0 => -(0..3)
            .map(|k| half[k] - point[k].abs())
            .fold(f64::MAX, f64::min),
        outside => outside,
    }
}

/// The gradient by differences; none at a crease, where those from the two sides disagree.
fn slope(field: impl Fn(Point) -> f64, point: Point) -> Option<Point> {
    let side = |step: f64| {
        let moved = |k| [0, 1, 2].map(|j| point[j] + if j == k { step } else { 0.0 });
        [0, 1, 2].map(|k| (field(moved(k)) - field(point)) / step)
    };
    let (ahead, behind) = (side(1e-5), side(-1e-5));
    (norm(minus(ahead, behind)) < 1e-3).then(|| [0, 1, 2].map(|k| ahead[k].midpoint(behind[k])))
}

/// Points all over the cube from -2 to 2.
fn scattered(count: usize) -> Vec<[f32; 3]> {
    let mut random = fastrand::Rng::with_seed(3);
    (0..count)
        .map(|_| [(); 3].map(|()| 4.0 * random.f32() - 2.0))
        .collect()
}

fn sample(device: &Device, shape: &Shape, points: &[[f32; 3]]) -> Result<Vec<Sample>> {
    let mut samples = device.empty(points.len())?;
    Scene::new(device, shape)?.sample(&device.upload(points)?, &mut samples)?;
    Ok(samples.download()?)
}

/// Distances must be within 2e-6, and gradients within 1e-3 wherever there is one.
#[track_caller]
fn assert_matches(points: &[[f32; 3]], samples: &[Sample], field: impl Fn(Point) -> f64) {
    assert_eq!(points.len(), samples.len());
    let mut smooth = 0;
    for (point, sample) in points.iter().map(|point| point.map(f64::from)).zip(samples) {
        let expected = field(point);
        let error = (f64::from(sample.distance) - expected).abs();
        assert!(error < 2e-6, "{point:?}: {sample:?}, not {expected}");
        if let Some(slope) = slope(&field, point) {
            let error = norm(minus(sample.gradient.map(f64::from), slope));
            assert!(error < 1e-3, "{point:?}: {sample:?}, not {slope:?}");
            smooth += 1;
        }
    }
    assert!(2 * smooth > points.len());
}
