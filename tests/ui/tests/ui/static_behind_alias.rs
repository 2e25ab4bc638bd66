use warpsmith::prelude::*;

type Forever = &'static [f32];

#[kernel]
fn keep(_values: Forever) {}

fn main() {}
