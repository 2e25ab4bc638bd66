use warpsmith::prelude::*;

#[kernel]
fn greet(_name: String) {}

fn main() {}
