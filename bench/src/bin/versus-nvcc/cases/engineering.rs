//! The kernels of `engineering.cu`.

use warpsmith::Grid;
use warpsmith_twins::engineering::{self as twins, Bar, Link};
use warpsmith_twins::vectors::Vec3;

use super::inputs::{arrays, below, doubles, floats, signed};
use super::{linear, picture, uneven};
use crate::duel::{Duel, Outcome};

pub fn von_mises(duel: &Duel, n: usize) -> Outcome {
    let (device, n) = (duel.device, uneven(n));
    let random = |seed| device.upload(&signed(seed, n, |x| x));
    let (along, across, shear) = (random(1)?, random(2)?, random(3)?);
    duel.run(
        linear(n),
        vec![0.0f32; n],
        |grid, out| twins::von_mises::launch(device, grid, &along, &across, &shear, out),
        |out| values![&along, &across, &shear, out, n as i32],
    )
}

pub fn calibrate(duel: &Duel, n: usize) -> Outcome {
    let (device, n) = (duel.device, uneven(n));
    let readings =
        |seed, limit| Vec::from_iter(below(seed, n, limit).into_iter().map(|x| x as u16));
    let (raw, dark) = (
        device.upload(&readings(1, 4096))?,
        device.upload(&readings(2, 200))?,
    );
    let gains = device.upload(&floats(3, n))?;
    duel.run(
        linear(n),
        vec![0.0f32; n],
        |grid, out| twins::calibrate::launch(device, grid, &raw, &dark, &gains, out, n as u32),
        |out| values![&raw, &dark, &gains, out, n as i32],
    )
}

/// Four bars lead from each node to later nodes nearby.
pub fn truss_forces(duel: &Duel, n: usize) -> Outcome {
    let (device, n) = (duel.device, uneven(n / 4));
    let count = n / 4 + 41;
    let bars = below(1, n, 40).into_iter().zip(doubles(2, n)).zip(0u32..);
    let bars = bars.map(|((gap, rest), i)| Bar {
        from: i / 4,
        to: i / 4 + 1 + gap,
        rest,
        stiffness: 2.0 + rest,
    });
    let bars = device.upload(&Vec::from_iter(bars))?;
    let nodes = device.upload(&arrays::<_, 2>(doubles(3, 2 * count)))?;
    duel.run(
        linear(n),
        vec![0.0f64; 2 * count],
        |grid, forces| twins::truss_forces::launch(device, grid, &bars, &nodes, forces),
        |forces| values![&bars, n as i32, &nodes, forces],
    )
}

/// One reading in sixteen is lost.
pub fn kalman_tracks(duel: &Duel, n: usize) -> Outcome {
    let (device, tracks, steps) = (duel.device, uneven(n / 64), 50);
    let (dt, drift, noise) = (0.1f32, 0.05f32, 2.0f32);
    let readings = signed(1, tracks * steps, |x| if x > 3.5 { f32::NAN } else { x });
    let readings = device.upload(&readings)?;
    duel.run(
        linear(tracks),
        vec![[0.0f32; 2]; tracks],
        |grid, states| {
            let readings = (&readings, [tracks, steps]);
            twins::kalman_tracks::launch(device, grid, readings, dt, drift, noise, states)
        },
        |states| {
            values![
                &readings,
                tracks as i32,
                steps as i32,
                dt,
                drift,
                noise,
                states
            ]
        },
    )
}

pub fn weno_faces(duel: &Duel, n: usize) -> Outcome {
    let (device, n) = (duel.device, uneven(n / 4));
    let cells = device.upload(&doubles(1, n + 4))?;
    duel.run(
        linear(n),
        vec![0.0f64; n],
        |grid, faces| twins::weno_faces::launch(device, grid, &cells, faces),
        |faces| values![&cells, faces, n as i32],
    )
}

pub fn gray_scott(duel: &Duel, n: usize) -> Outcome {
    let (device, shape @ [w, h], feed, kill) = (duel.device, picture(n / 2), 0.04f32, 0.06f32);
    let old = device.upload(&arrays::<_, 2>(floats(1, 2 * w * h)))?;
    duel.run(
        Grid::blocks([w.div_ceil(16), h.div_ceil(16), 1]).block([16, 16, 1]),
        vec![[0.0f32; 2]; w * h],
        |grid, new| {
            twins::gray_scott::launch(device, grid, (&old, shape), feed, kill, (new, shape))
        },
        |new| values![&old, feed, kill, new, w as i32, h as i32],
    )
}

pub fn vorticity(duel: &Duel, n: usize) -> Outcome {
    let (device, [w, h], d, scale) = (duel.device, picture(n / 64), 30, 0.5f32);
    let shape = [w, h, d];
    let random = |seed| device.upload(&signed(seed, w * h * d, |x| x));
    let (vx, vy, vz) = (random(1)?, random(2)?, random(3)?);
    duel.run(
        Grid::volume(shape).block([32, 4, 2]),
        vec![0.0f32; w * h * d],
        |grid, out| {
            let (vx, vy, vz) = ((&vx, shape), (&vy, shape), (&vz, shape));
            twins::vorticity::launch(device, grid, vx, vy, vz, scale, (out, shape))
        },
        |out| values![&vx, &vy, &vz, scale, out, w as i32, h as i32, d as i32],
    )
}

pub fn arm_tips(duel: &Duel, n: usize) -> Outcome {
    let (device, n, kinds) = (duel.device, uneven(n / 16), [0u32, 0, 1, 0, 0, 0, 2]);
    let count = kinds.len();
    let sizes = arrays::<_, 4>(floats(1, 4 * count));
    let links = kinds
        .into_iter()
        .zip(sizes)
        .map(|(kind, [angle, offset, length, twist])| Link {
            kind,
            angle,
            offset,
            length,
            twist: [twist.sin(), twist.cos()],
        });
    let links = device.upload(&Vec::from_iter(links))?;
    let poses = device.upload(&signed(2, count * n, |x| 0.75 * x))?;
    duel.run(
        linear(n),
        vec![[0.0f32; 3]; n],
        |grid, tips| twins::arm_tips::launch(device, grid, &links, &poses, tips),
        |tips| values![&links, count as i32, &poses, tips, n as i32],
    )
}

/// The coordinates are small integers, so each test of a hit is exact.
pub fn lidar_ranges(duel: &Duel, n: usize) -> Outcome {
    let (device, n, count, far) = (duel.device, uneven(n / 64), 50, 10.0f32);
    let points = |seed, count: usize| {
        let points = arrays::<_, 3>(signed(seed, 3 * count, |x| (4.0 * x).round()));
        Vec::from_iter(points.into_iter().map(Vec3::from))
    };
    let beams = device.upload(&arrays::<_, 2>(points(1, 2 * n)))?;
    let triangles = device.upload(&arrays::<_, 3>(points(2, 3 * count)))?;
    duel.run(
        linear(n),
        vec![0.0f32; n],
        |grid, out| twins::lidar_ranges::launch(device, grid, &beams, &triangles, far, out),
        |out| values![&beams, &triangles, count as i32, far, out, n as i32],
    )
}

/// The eccentricities are below 0.7, so Newton's method converges from the mean anomaly.
pub fn kepler_anomalies(duel: &Duel, n: usize) -> Outcome {
    let (device, n) = (duel.device, uneven(n / 16));
    let means = device.upload(&signed(1, n, |x| 0.78 * f64::from(x)))?;
    let eccentricities = device.upload(&signed(2, n, |x| 0.17 * f64::from(x.abs())))?;
    duel.run(
        linear(n),
        vec![0.0f64; n],
        |grid, out| twins::kepler_anomalies::launch(device, grid, &means, &eccentricities, out),
        |out| values![&means, &eccentricities, out, n as i32],
    )
}

/// The echoes are smooth and longer than any delay, so the rounding of a delay matters little.
pub fn beamform(duel: &Duel, n: usize) -> Outcome {
    let (device, shape @ [w, h]) = (duel.device, picture(n / 16));
    let (elements, samples, pitch, spacing) = (32i32, 512i32, 8.0f32, 256.0 / w as f32);
    let echoes = (0..elements * samples).map(|i| (1000.0 * (0.2 * i as f32).sin()) as i16);
    let echoes = device.upload(&Vec::from_iter(echoes))?;
    let (width, height) = (w as i32, h as i32);
    duel.run(
        Grid::plane(shape).block([16, 16, 1]),
        vec![0.0f32; w * h],
        |grid, image| {
            twins::beamform::launch(
                device, grid, &echoes, elements, samples, pitch, spacing, image, width, height,
            )
        },
        |image| {
            values![
                &echoes, elements, samples, pitch, spacing, image, width, height
            ]
        },
    )
}

pub fn bus_power(duel: &Duel, n: usize) -> Outcome {
    let (device, n) = (duel.device, uneven(n.isqrt()));
    let admittances = device.upload(&arrays::<_, 2>(signed(1, 2 * n * n, |x| x)))?;
    let volts = device.upload(&signed(2, n, |x| 1.0 + 0.01 * x))?;
    let phases = device.upload(&floats(3, n))?;
    duel.run(
        linear(32 * n),
        vec![[0.0f32; 2]; n],
        |grid, power| {
            twins::bus_power::launch(device, grid, (&admittances, [n, n]), &volts, &phases, power)
        },
        |power| values![&admittances, &volts, &phases, power, n as i32],
    )
}
