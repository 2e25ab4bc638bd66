use warpsmith::prelude::*;

#[kernel]
fn clear(_values: &mut [f32]) {}

fn main() {}
