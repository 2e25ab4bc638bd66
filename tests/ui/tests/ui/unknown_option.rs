use warpsmith::prelude::*;

#[kernel(threads = 64)]
fn wide() {}

fn main() {}
