use warpsmith::prelude::*;

#[kernel]
fn pair(_pair: (u32, u8)) {}

fn main() {}
