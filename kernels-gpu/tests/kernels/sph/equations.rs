//! Each step against sums over all pairs, in `f64` and in SI units.

use std::f64::consts::PI;

use super::*;

const H: f64 = 1.3 * SPACING;

fn dot<const D: usize>(a: [f64; D], b: [f64; D]) -> f64 {
    (0..D).map(|k| a[k] * b[k]).sum()
}

fn minus<const D: usize>(a: [f64; D], b: [f64; D]) -> [f64; D] {
    from_fn(|k| a[k] - b[k])
}

/// Each of `others` in reach of `this`, the offset from it, Wendland's W, and W′ / r.
fn around<const D: usize>(
    this: [f64; D],
    others: &[Particle<D>],
) -> impl Iterator<Item = (&Particle<D>, [f64; D], f64, f64)> {
    let norm = [7.0 / (4.0 * PI * H * H), 21.0 / (16.0 * PI * H.powi(3))][D - 2];
    let is_near = move |other: &&Particle<D>| (other.position[0] - this[0]).abs() < 2.0 * H;
    others.iter().filter(is_near).filter_map(move |other| {
        let d = minus(this, other.position);
        let q = dot(d, d).sqrt() / H;
        let (w, slope) = (
            (1.0 - 0.5 * q).powi(4) * (2.0 * q + 1.0),
            -5.0 * (1.0 - 0.5 * q).powi(3) / (H * H),
        );
        (q < 2.0).then_some((other, d, norm * w, norm * slope))
    })
}

struct Model<const D: usize> {
    settings: Settings<D>,
    walls: Vec<Particle<D>>,
}

impl<const D: usize> Model<D> {
    fn mass(&self) -> f64 {
        self.settings.density * SPACING.powi(D as i32)
    }

    fn density(&self, particle: &Particle<D>) -> f64 {
        self.settings.density + particle.pressure / self.settings.sound_speed.powi(2)
    }

    /// Moves `fluid` and changes its pressure.
    fn drift(&self, fluid: &mut [Particle<D>], dt: f64) {
        for particle in fluid.iter_mut() {
            particle.position = from_fn(|k| particle.position[k] + dt * particle.velocity[k]);
        }
        let (
            Settings {
                sound_speed: c,
                gravity,
                density,
                ..
            },
            before,
        ) = (self.settings, fluid.to_vec());
        for this in fluid {
            let (rho, mut rate, mut rate_of_walls) = (self.density(this), 0.0, 0.0);
            for (other, d, _, slope) in around(this.position, &before) {
                let volume = self.mass() / self.density(other);
                let excess = rho - self.density(other) - density * dot(gravity, d) / (c * c);
                rate += volume
                    * slope
                    * (rho * dot(minus(this.velocity, other.velocity), d) + 0.2 * H * c * excess);
            }
            for (_, d, _, slope) in around(this.position, &self.walls) {
                rate_of_walls += rho * self.mass() / density * slope * dot(this.velocity, d);
            }
            let free = this.pressure + c * c * dt * rate;
            this.pressure = (free + c * c * dt * rate_of_walls)
                .max(free.min(0.0))
                .max(-0.02 * density * c * c);
        }
    }

    /// A particle of a wall, as the fluid feels it.
    fn ghost(&self, wall: &Particle<D>, fluid: &[Particle<D>]) -> Particle<D> {
        let near: Vec<_> = around(wall.position, fluid).collect();
        let (mut ghost, total) = (*wall, near.iter().map(|&(_, _, w, _)| w).sum::<f64>());
        for (other, d, w, _) in near {
            ghost.pressure +=
                w / total * (other.pressure + self.density(other) * dot(self.settings.gravity, d));
            ghost.velocity = from_fn(|k| ghost.velocity[k] - w / total * other.velocity[k]);
        }
        ghost.pressure = ghost.pressure.max(0.0);
        ghost
    }

    fn accelerations(&self, fluid: &[Particle<D>]) -> Vec<[f64; D]> {
        let settings = self.settings;
        let ghosts: Vec<_> = self
            .walls
            .iter()
            .map(|wall| self.ghost(wall, fluid))
            .collect();

        let artificial = settings.artificial_viscosity * H * settings.sound_speed;
        let acceleration = |this: &Particle<D>| {
            let mut sum = settings.gravity;
            for (others, own, friction) in [
                (fluid, this.pressure, artificial),
                (&ghosts, this.pressure.max(0.0), 0.0),
            ] {
                for (other, d, _, slope) in around(this.position, others) {
                    let v = minus(this.velocity, other.velocity);
                    let parting = dot(v, d) / (dot(d, d) + 0.01 * H * H);
                    let stress = own + other.pressure - settings.density * friction * parting;
                    let factor = self.mass() * slope / (self.density(this) * self.density(other));
                    let drag = 2.0 * settings.density * settings.viscosity;
                    sum = from_fn(|k| sum[k] + factor * (drag * v[k] - stress * d[k]));
                }
            }
            sum
        };
        fluid.iter().map(acceleration).collect()
    }
}

/// A block with noise in all its numbers is thrown along a tank that is far from the origin.
fn assert_follows_host<const D: usize>(cells: [i32; D], steps: usize) -> Result {
    let mut random = fastrand::Rng::with_seed(3);
    let mut noise = |size: f64| size * (2.0 * random.f64() - 1.0);
    let mut particles = block(cells);
    for particle in &mut particles {
        particle.position = particle.position.map(|x| 1e4 + x + noise(0.1 * SPACING));
        particle.velocity = from_fn(|k| [1.5, 0.0, 0.0][k] + noise(0.3));
        particle.pressure = noise(1000.0);
    }
    let walls = tank(from_fn(|k| cells[k] + [3, 0, 0][k])).into_iter();
    let walls: Vec<_> = walls.map(|wall: [f64; D]| wall.map(|x| 1e4 + x)).collect();
    let settings = Settings {
        viscosity: 1e-3,
        density: 900.0,
        ..water(12.0)
    };
    let mut fluid = Fluid::new(&Device::best()?, settings, &particles, &walls)?;
    let model = Model {
        settings,
        walls: walls.into_iter().map(Particle::at).collect(),
    };

    let assert_near = |found: [f64; D], expected: [f64; D], tolerance: f64| {
        assert!(
            minus(found, expected).iter().all(|d| d.abs() < tolerance),
            "{found:?} for {expected:?}"
        );
    };
    let mut accelerations = model.accelerations(&particles);
    for _ in 0..steps {
        let (dt, before) = (fluid.stable_step(), fluid.time());
        fluid.step(f64::INFINITY)?;
        assert!((fluid.time() - before - dt).abs() < 1e-12 && dt < H / settings.sound_speed);
        let kick = |particles: &mut [Particle<D>], accelerations: &[[f64; D]]| {
            for (particle, a) in particles.iter_mut().zip(accelerations) {
                particle.velocity = from_fn(|k| particle.velocity[k] + 0.5 * dt * a[k]);
            }
        };
        kick(&mut particles, &accelerations);
        model.drift(&mut particles, dt);
        accelerations = model.accelerations(&particles);
        kick(&mut particles, &accelerations);
    }
    for (found, expected) in fluid.accelerations()?.into_iter().zip(accelerations) {
        assert_near(found, expected, 0.01);
    }
    for (found, expected) in fluid.particles()?.iter().zip(&particles) {
        assert_near(found.position, expected.position, 1e-6);
        assert_near(found.velocity, expected.velocity, 1e-4);
        assert_near([found.pressure; D], [expected.pressure; D], 0.5);
    }
    Ok(())
}

#[test]
fn steps_in_two_dimensions_follow_the_host() -> Result {
    assert_follows_host([13, 9], 30)
}

#[test]
fn steps_in_three_dimensions_follow_the_host() -> Result {
    assert_follows_host([5, 3, 4], 12)
}
