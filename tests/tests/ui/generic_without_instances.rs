use warpsmith::prelude::*;

#[kernel]
fn clear<T: Plain>(_values: Out<T>) {}

fn main() {}
