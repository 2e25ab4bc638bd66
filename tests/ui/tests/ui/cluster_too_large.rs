use warpsmith::prelude::*;

#[kernel(cluster = (4, 4))]
fn wide() {}

fn main() {}
