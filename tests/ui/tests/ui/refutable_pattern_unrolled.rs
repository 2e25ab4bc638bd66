use warpsmith::prelude::*;

#[kernel]
fn walk() {
    unroll!(2, for Some(_x) in [Some(1), None] {});
}

fn main() {}
