use warpsmith::prelude::*;

#[kernel]
fn both(line: Out<f32>, plane: Out<f32, Dense<2>>) {
    let _ = line.owned().zip(plane.owned());
}

fn main() {}
