use warpsmith::prelude::*;

#[kernel]
struct Step;

fn main() {}
