use warpsmith::prelude::*;

#[kernel]
fn mark(_flags: Out<bool>) {}

fn main() {}
