use warpsmith::prelude::*;

#[kernel]
fn keep(_values: Out<'static, f32>) {}

fn main() {}
