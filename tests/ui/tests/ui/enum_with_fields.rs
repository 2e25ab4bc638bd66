use warpsmith::prelude::*;

#[derive(Parameter)]
enum Boundary {
    Periodic,
    Fixed(f32),
}

fn main() {}
