//! Kernels from structures, fluids, robotics, power systems and instruments.

use core::array::from_fn;

use warpsmith::prelude::*;

use crate::vectors::Vec3;

/// The von Mises stress of each element in plane stress.
#[kernel]
pub fn von_mises(along: &[f32], across: &[f32], shear: &[f32], stress: Out<f32>) {
    for (i, stress) in stress.owned() {
        let (x, y, xy) = (along[i], across[i], shear[i]);
        *stress = (x * x - x * y + y * y + 3.0 * xy * xy).sqrt();
    }
}

/// Subtracts each detector's dark reading and applies its gain, with one thread for each reading.
#[kernel]
pub fn calibrate(raw: &[u16], dark: &[u16], gains: &[f32], out: Cells<f32>, n: u32) {
    let i = thread::index();
    if i < n as usize {
        out.set(i, f32::from(raw[i].saturating_sub(dark[i])) * gains[i]);
    }
}

/// An elastic bar between two nodes.
#[derive(Clone, Copy, Plain)]
#[repr(C)]
pub struct Bar {
    /// The node at one end.
    pub from: u32,
    /// The node at the other end.
    pub to: u32,
    /// The length with no load.
    pub rest: f64,
    /// The force for each unit of stretch.
    pub stiffness: f64,
}

/// Adds the force of each bar of a plane truss to its two nodes. A force is two cells.
#[kernel]
pub fn truss_forces(bars: &[Bar], nodes: &[[f64; 2]], forces: Cells<f64>) {
    let Some(bar) = bars.get(thread::index()) else {
        return;
    };
    let (from, to) = (bar.from as usize, bar.to as usize);
    let span = [nodes[to][0] - nodes[from][0], nodes[to][1] - nodes[from][1]];
    let length = (span[0] * span[0] + span[1] * span[1]).sqrt();
    let tension = bar.stiffness * (length - bar.rest) / length;
    for (axis, part) in span.into_iter().enumerate() {
        forces.atomic(2 * from + axis).add(tension * part);
        forces.atomic(2 * to + axis).add(-tension * part);
    }
}

/// A position and a velocity, with their covariance.
struct Estimate {
    position: f32,
    velocity: f32,
    pp: f32,
    pv: f32,
    vv: f32,
}

impl Estimate {
    fn predict(&mut self, dt: f32, drift: f32) {
        self.position += dt * self.velocity;
        self.pp += dt * (2.0 * self.pv + dt * self.vv);
        self.pv += dt * self.vv;
        self.vv += drift;
    }

    fn correct(&mut self, reading: f32, noise: f32) {
        let (error, variance) = (reading - self.position, self.pp + noise);
        let (kp, kv) = (self.pp / variance, self.pv / variance);
        self.position += kp * error;
        self.velocity += kv * error;
        self.vv -= kv * self.pv;
        self.pv *= 1.0 - kp;
        self.pp *= 1.0 - kp;
    }
}

/// The last position and velocity of each track, by a Kalman filter. A track is a column, with NaN for a lost reading.
#[kernel]
pub fn kalman_tracks(
    readings: Tensor<f32, 2>,
    dt: f32,
    drift: f32,
    noise: f32,
    states: Out<[f32; 2]>,
) {
    let [_, steps] = readings.shape();
    for (track, state) in states.owned() {
        let mut estimate = Estimate {
            position: 0.0,
            velocity: 0.0,
            pp: 10.0,
            pv: 0.0,
            vv: 10.0,
        };
        for step in 0..steps {
            estimate.predict(dt, drift);
            let reading = readings[[track, step]];
            if !reading.is_nan() {
                estimate.correct(reading, noise);
            }
        }
        *state = [estimate.position, estimate.velocity];
    }
}

/// The fifth-order WENO value at each face, from the five cells around it.
#[kernel]
pub fn weno_faces(cells: &[f64], faces: Out<f64>) {
    for (i, face) in faces.owned() {
        let u = &cells[i..i + 5];
        let candidates = [
            2.0 * u[0] - 7.0 * u[1] + 11.0 * u[2],
            -u[1] + 5.0 * u[2] + 2.0 * u[3],
            2.0 * u[2] + 5.0 * u[3] - u[4],
        ];
        let slopes = [
            u[0] - 4.0 * u[1] + 3.0 * u[2],
            u[1] - u[3],
            3.0 * u[2] - 4.0 * u[3] + u[4],
        ];
        let ideal = [0.1, 0.6, 0.3];
        let weights: [f64; 3] = from_fn(|k| {
            let bend = u[k] - 2.0 * u[k + 1] + u[k + 2];
            let roughness = 13.0 / 12.0 * bend.powi(2) + 0.25 * slopes[k].powi(2);
            ideal[k] / (1e-6 + roughness).powi(2)
        });
        let blend: f64 = weights.iter().zip(candidates).map(|(w, c)| w * c).sum();
        *face = blend / (6.0 * weights.iter().sum::<f64>());
    }
}

/// A step of the Gray-Scott reaction on a periodic grid, through tiles with a halo. A cell is two concentrations.
#[kernel(block = (16, 16))]
pub fn gray_scott(
    old: Tensor<[f32; 2], 2>,
    feed: f32,
    kill: f32,
    new: Out<[f32; 2], Tiles<16, 16>>,
) {
    let staged = shared![[f32; 2]; 18 * 18].shaped([18, 18]);
    let [x, y, _] = thread::position().map(|n| n as usize);
    for (corner, tile) in new.owned() {
        for i in Block::stride(0..18 * 18) {
            let cell = [i % 18, i / 18];
            staged.set(cell, old.periodic(corner, cell.map(|n| n as isize - 1)));
        }
        block::sync();
        if tile.contains([x, y]) {
            let at = |dx: usize, dy: usize| staged.get([x + dx, y + dy]);
            let [u, v] = at(1, 1);
            let (left, right, up, down) = (at(0, 1), at(2, 1), at(1, 0), at(1, 2));
            let around = |k: usize| left[k] + right[k] + up[k] + down[k];
            let reaction = u * v * v;
            let du = 0.2 * (around(0) - 4.0 * u) - reaction + feed * (1.0 - u);
            let dv = 0.1 * (around(1) - 4.0 * v) + reaction - (feed + kill) * v;
            tile.set([x, y], [u + du, v + dv]);
        }
        block::sync();
    }
}

/// The magnitude of the curl of a velocity field, by central differences. Beyond an edge the field is as on the edge.
#[kernel]
pub fn vorticity(
    u: Tensor<f32, 3>,
    v: Tensor<f32, 3>,
    w: Tensor<f32, 3>,
    scale: f32,
    out: Out<f32, Dense<3>>,
) {
    for (cell, out) in out.owned() {
        let slope = |field: &Tensor<f32, 3>, step: [isize; 3]| {
            field.clamped(cell, step) - field.clamped(cell, step.map(|n| -n))
        };
        let (x, y, z) = ([1, 0, 0], [0, 1, 0], [0, 0, 1]);
        let curl = [
            slope(&w, y) - slope(&v, z),
            slope(&u, z) - slope(&w, x),
            slope(&v, x) - slope(&u, y),
        ];
        *out = scale * curl.iter().map(|c| c * c).sum::<f32>().sqrt();
    }
}

/// A link of a robot arm, in Denavit-Hartenberg form.
#[derive(Clone, Copy, Plain)]
#[repr(C)]
pub struct Link {
    /// 0 for a joint that turns, 1 for one that slides, and any other number for a fixed one.
    pub kind: u32,
    /// The rotation about z.
    pub angle: f32,
    /// The distance along z.
    pub offset: f32,
    /// The distance along x.
    pub length: f32,
    /// The sine and cosine of the rotation about x.
    pub twist: [f32; 2],
}

enum Joint {
    Turning,
    Sliding,
    Fixed,
}

impl Link {
    fn joint(&self) -> Joint {
        match self.kind {
            0 => Joint::Turning,
            1 => Joint::Sliding,
            _ => Joint::Fixed,
        }
    }

    /// Moves a point from this link's frame to that of the link before it.
    fn carry(&self, setting: f32, [x, y, z]: [f32; 3]) -> [f32; 3] {
        let (angle, offset) = match self.joint() {
            Joint::Turning => (self.angle + setting, self.offset),
            Joint::Sliding => (self.angle, self.offset + setting),
            Joint::Fixed => (self.angle, self.offset),
        };
        let [sin, cos] = self.twist;
        let (x, y, z) = (x + self.length, cos * y - sin * z, sin * y + cos * z);
        let (sin, cos) = angle.sin_cos();
        [cos * x - sin * y, sin * x + cos * y, z + offset]
    }
}

/// The position of an arm's tip in each pose. A pose has a setting for each link.
#[kernel]
pub fn arm_tips(links: &[Link], poses: &[f32], tips: Out<[f32; 3]>) {
    for (i, tip) in tips.owned() {
        let pose = &poses[i * links.len()..(i + 1) * links.len()];
        *tip = links
            .iter()
            .zip(pose)
            .rev()
            .fold([0.0; 3], |point, (link, &setting)| {
                link.carry(setting, point)
            });
    }
}

/// The distance along a ray to the front of a triangle, by the Möller-Trumbore test.
fn intersect(origin: Vec3, direction: Vec3, [a, b, c]: [Vec3; 3]) -> Option<f32> {
    let (ab, ac) = (b - a, c - a);
    let p = direction.cross(ac);
    let determinant = ab.dot(p);
    if determinant < 1e-6 {
        return None;
    }
    let s = origin - a;
    let u = s.dot(p);
    if u < 0.0 || u > determinant {
        return None;
    }
    let q = s.cross(ab);
    let v = direction.dot(q);
    if v < 0.0 || u + v > determinant {
        return None;
    }
    let distance = ac.dot(q) / determinant;
    (distance > 0.0).then_some(distance)
}

/// The range of each lidar beam to the nearest triangle, or `far` if that is less. A beam is an origin and a direction.
#[kernel]
pub fn lidar_ranges(beams: &[[Vec3; 2]], triangles: &[[Vec3; 3]], far: f32, ranges: Out<f32>) {
    for (i, range) in ranges.owned() {
        let [origin, direction] = beams[i];
        *range = triangles
            .iter()
            .filter_map(|&triangle| intersect(origin, direction, triangle))
            .fold(far, f32::min);
    }
}

/// The eccentric anomaly of each orbit, by Newton's method on Kepler's equation.
#[kernel]
pub fn kepler_anomalies(means: &[f64], eccentricities: &[f64], anomalies: Out<f64>) {
    for (i, out) in anomalies.owned() {
        let (mean, e) = (means[i], eccentricities[i]);
        let mut anomaly = mean;
        for _ in 0..20 {
            let (sin, cos) = anomaly.sin_cos();
            let step = (anomaly - e * sin - mean) / (1.0 - e * cos);
            anomaly -= step;
            if step.abs() < 1e-9 {
                break;
            }
        }
        *out = anomaly;
    }
}

/// An ultrasound image of a plane wave's echoes, by delay and sum. `pitch` is the distance between the probe's
/// elements and `spacing` that between pixels, both in samples.
#[kernel]
#[allow(clippy::too_many_arguments)]
pub fn beamform(
    echoes: &[i16],
    elements: i32,
    samples: i32,
    pitch: f32,
    spacing: f32,
    image: Cells<f32>,
    width: i32,
    height: i32,
) {
    let [x, y, _] = thread::position_in_grid().map(|n| n as i32);
    if x >= width || y >= height {
        return;
    }
    let depth = y as f32 * spacing;
    let mut sum = 0.0;
    for element in 0..elements {
        let aside = x as f32 * spacing - element as f32 * pitch;
        let delay = depth + (aside * aside + depth * depth).sqrt();
        let sample = delay as i32;
        if sample + 1 < samples {
            let at = (element * samples + sample) as usize;
            let (early, late) = (f32::from(echoes[at]), f32::from(echoes[at + 1]));
            sum += early + (delay - sample as f32) * (late - early);
        }
    }
    image.set((y * width + x) as usize, sum);
}

/// The real and reactive power into each bus of a network. An admittance is a conductance and a susceptance. One warp
/// takes each bus.
#[kernel]
pub fn bus_power(
    admittances: Tensor<[f32; 2], 2>,
    volts: &[f32],
    phases: &[f32],
    power: Out<[f32; 2], Per<Warp>>,
) {
    for (bus, power) in power.owned() {
        let (mut real, mut reactive) = (0.0f32, 0.0f32);
        for other in Warp::stride(0..volts.len()) {
            let [g, b] = admittances[[other, bus]];
            let (sin, cos) = (phases[bus] - phases[other]).sin_cos();
            real += volts[other] * (g * cos + b * sin);
            reactive += volts[other] * (g * sin - b * cos);
        }
        let sums = [real, reactive].map(|part| warp::reduce(part, |a, b| a + b));
        if let Some(power) = power {
            *power = sums.map(|sum| volts[bus] * sum);
        }
    }
}
