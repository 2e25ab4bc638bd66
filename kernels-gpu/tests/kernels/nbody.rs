//! The n-body family against a sum on the host, and against published values.

use std::array::from_fn;
use std::f64::consts::PI;
use std::ops::Range;
use std::sync::{Barrier, Mutex};

use warpsmith::{Buffer, Device, Plain, Result};
use warpsmith_kernels::nbody::{Alone, Body, Overflow, Simulation, Team};

fn body([x, y, z, vx, vy, vz, mass]: [f64; 7]) -> Body {
    Body {
        position: [x, y, z],
        velocity: [vx, vy, vz],
        mass,
    }
}

/// Bodies spread evenly over the unit cube, by the fractions of multiples of irrational numbers.
fn scattered(count: usize) -> Vec<Body> {
    let roots = [2.0, 3.0, 5.0, 7.0, 11.0, 13.0, 17.0].map(f64::sqrt);
    (1..=count)
        .map(|i| body(roots.map(|root| (root * i as f64).fract())))
        .collect()
}

/// Each acceleration must be right to `f32` precision, measured against the sum of its terms' sizes.
fn assert_matches_host(bodies: &[Body], softening: f64) -> Result<()> {
    let simulation = Simulation::new(&Device::best()?, bodies, softening)?;
    let accelerations = simulation.accelerations()?;
    assert_eq!(accelerations.len(), bodies.len());
    let (mut energy, mut energy_scale) = (0.0, 0.0);
    for (i, this) in bodies.iter().enumerate() {
        let (mut expected, mut scale) = ([0.0; 3], 0.0);
        let kinetic = 0.5 * this.mass * this.velocity.iter().map(|v| v * v).sum::<f64>();
        (energy, energy_scale) = (energy + kinetic, energy_scale + kinetic);
        for (_, other) in bodies.iter().enumerate().filter(|(j, _)| *j != i) {
            let d: [f64; 3] = from_fn(|k| other.position[k] - this.position[k]);
            let r = (d.iter().map(|d| d * d).sum::<f64>() + softening * softening).sqrt();
            expected = from_fn(|k| expected[k] + other.mass * d[k] / r.powi(3));
            scale += other.mass / (r * r);
            let potential = 0.5 * this.mass * other.mass / r;
            (energy, energy_scale) = (energy - potential, energy_scale + potential);
        }
        let got = accelerations[i];
        let is_close = (0..3).all(|k| (got[k] - expected[k]).abs() <= 2e-6 * scale);
        assert!(
            is_close,
            "body {i} of {}: {got:?}, not {expected:?}",
            bodies.len()
        );
    }
    assert!((simulation.energy()? - energy).abs() <= 1e-12 * energy_scale);
    Ok(())
}

#[test]
fn forces_match_the_host_for_any_count() -> Result<()> {
    for count in [0, 1, 2, 15, 16, 17, 255, 256, 257, 600] {
        assert_matches_host(&scattered(count), 0.0)?;
        assert_matches_host(&scattered(count), 0.05)?;
    }
    Ok(())
}

#[test]
fn forces_match_the_host_in_any_units_and_place() -> Result<()> {
    for (length, mass, shift) in [(1e21, 1e42, 0.0), (1e-25, 1e-40, 0.0), (1.0, 1.0, 1e9)] {
        let mut bodies = scattered(40);
        for body in &mut bodies {
            body.position = body.position.map(|x| x * length + shift);
            body.mass *= mass;
        }
        assert_matches_host(&bodies, 0.0)?;
    }
    Ok(())
}

#[test]
fn a_close_pair_far_away_is_resolved() -> Result<()> {
    let at = |x, y| body([x, y, 0.0, 0.0, 0.0, 0.0, 1.0]);
    assert_matches_host(&[at(0.0, 0.0), at(1e6, 3e5), at(1e6 + 0.3, 3e5 - 0.7)], 0.0)
}

/// The orbit of Chenciner and Montgomery (2000).
#[test]
fn the_figure_eight_closes() -> Result<()> {
    let start = [
        [
            0.97000436,
            -0.24308753,
            0.0,
            0.466203685,
            0.43236573,
            0.0,
            1.0,
        ],
        [
            -0.97000436,
            0.24308753,
            0.0,
            0.466203685,
            0.43236573,
            0.0,
            1.0,
        ],
        [0.0, 0.0, 0.0, -0.93240737, -0.86473146, 0.0, 1.0],
    ]
    .map(body);
    let (period, steps) = (6.32591398, 2000);
    let mut simulation = Simulation::new(&Device::best()?, &start, 0.0)?;
    let mut distances = Vec::new();
    for _ in 0..2 {
        (0..steps / 2).try_for_each(|_| simulation.step(period / f64::from(steps)))?;
        let now = simulation.bodies()?;
        let errors =
            (0..9).map(|i| (now[i / 3].position[i % 3] - start[i / 3].position[i % 3]).abs());
        distances.push(errors.fold(0.0, f64::max));
    }
    // Half way round, the outer bodies have changed places.
    assert!(distances[0] > 1.9 && distances[1] < 1e-4, "{distances:?}");
    assert!((simulation.energy()? + 1.287141992).abs() < 1e-6);
    Ok(())
}

/// The Sun and the outer planets of the Computer Language Benchmarks Game, in AU and years.
#[test]
fn the_five_bodies_have_their_published_energy() -> Result<()> {
    #[rustfmt::skip]
    let bodies = [
        [0.0, 0.0, 0.0, -0.000387663407, -0.003275359037, 0.000023935734, 4.0 * PI * PI],
        [4.841431442465, -1.160320044027, -0.103622044471, 0.606326392996, 2.811986844916, -0.025218361660, 0.037693674870],
        [8.343366718245, 4.124798564124, -0.403523417114, -1.010774346179, 1.825662371230, 0.008415761377, 0.011286326132],
        [12.894369562139, -15.111151401699, -0.223307578893, 1.082791006442, 0.868713018170, -0.010832637401, 0.001723724057],
        [15.379697114851, -25.919314609988, 0.179258772950, 0.979090732244, 0.594698998648, -0.034755955504, 0.002033686870],
    ];
    let energy = Simulation::new(&Device::best()?, &bodies.map(body), 0.0)?.energy()?;
    assert!((energy + 0.169075164).abs() < 1e-9, "{energy}");
    Ok(())
}

#[test]
fn an_overflow_names_its_first_step_and_body() -> Result<()> {
    let at = |x, speed| body([x, 0.0, 0.0, 0.0, speed, 0.0, 1.0]);
    // The system's size is 1, so a body overflows `f32` at 3.4e38. Then all do, by the force from it.
    let mut simulation = Simulation::new(&Device::best()?, &[at(0.0, 0.0), at(1.0, 1e38)], 0.0)?;
    (0..3).try_for_each(|_| simulation.step(1.0))?;
    assert_eq!(simulation.overflow()?, None);
    (0..5).try_for_each(|_| simulation.step(1.0))?;
    assert_eq!(simulation.overflow()?, Some(Overflow { step: 4, body: 1 }));
    Ok(())
}

/// A member of a team of host threads, which exchange their shares through a vector.
struct Member<'a> {
    share: Range<usize>,
    words: &'a Mutex<Vec<u32>>,
    barrier: &'a Barrier,
}

impl Team for Member<'_> {
    fn share(&self, _: usize) -> Range<usize> {
        self.share.clone()
    }

    fn gather<T: Plain>(&self, buffer: &mut Buffer<T>) -> Result<()> {
        let (width, mut words) = (size_of::<T>() / 4, buffer.cast_mut::<u32>()?);
        let own = self.share.start * width..self.share.end * width;
        self.words.lock().unwrap()[own.clone()].copy_from_slice(&words.download()?[own]);
        self.barrier.wait();
        let all = self.words.lock().unwrap()[..words.len()].to_vec();
        self.barrier.wait();
        words.upload(&all)
    }
}

#[test]
fn a_team_gives_the_bits_of_one_device() {
    fn run(team: impl Team) -> (Vec<Body>, f64) {
        let device = Device::best().unwrap();
        let mut simulation = Simulation::in_team(team, &device, &scattered(300), 0.01).unwrap();
        (0..3).for_each(|_| simulation.step(0.001).unwrap());
        (simulation.bodies().unwrap(), simulation.energy().unwrap())
    }
    let (words, barrier) = (&Mutex::new(vec![0; 900]), &Barrier::new(3));
    std::thread::scope(|scope| {
        let start = |share| {
            scope.spawn(move || {
                run(Member {
                    share,
                    words,
                    barrier,
                })
            })
        };
        let (members, alone) = ([0..270, 270..270, 270..300].map(start), run(Alone));
        for member in members {
            assert!(member.join().unwrap() == alone);
        }
    });
}
