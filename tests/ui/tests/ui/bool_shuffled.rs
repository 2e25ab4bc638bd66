use warpsmith::prelude::*;

#[kernel]
fn ask() {
    warp::shuffle(true, 0);
}

fn main() {}
