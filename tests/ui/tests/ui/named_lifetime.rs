use warpsmith::prelude::*;

#[kernel]
fn read<'a>(_values: &'a [f32]) {}

fn main() {}
