use warpsmith::prelude::*;

#[kernel(instances(f32))]
fn clear<T: Plain, const N: usize>(_values: Out<T, Chunks<N>>) {}

fn main() {}
