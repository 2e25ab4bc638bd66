use warpsmith::prelude::*;

#[kernel]
fn clear(values: &[f32]) {
    values[0] = 0.0;
}

fn main() {}
