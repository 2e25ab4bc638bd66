use warpsmith::prelude::*;

#[kernel]
fn first(mut values: Out<f32>) {
    values[0] = 1.0;
}

fn main() {}
