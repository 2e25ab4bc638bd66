use warpsmith::prelude::*;

#[kernel]
fn place([_x, _y]: [f32; 2]) {}

fn main() {}
