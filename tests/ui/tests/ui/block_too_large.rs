use warpsmith::prelude::*;

#[kernel(block = (64, 32))]
fn wide() {}

fn main() {}
