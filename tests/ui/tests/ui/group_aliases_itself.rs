use warpsmith::{Device, Grid};
use warpsmith_tests::generics::*;

fn main() -> warpsmith::Result<()> {
    let device = Device::best()?;
    let mut positions = device.zeros(3)?;
    let clock = ClockArguments { step: 1.0, direction: Direction::Still };
    let particles = ParticlesArguments { velocities: &positions, clock, positions: &mut positions };
    advance::launch(&device, Grid::linear(3), particles)
}
