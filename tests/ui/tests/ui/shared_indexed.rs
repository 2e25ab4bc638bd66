use warpsmith::prelude::*;

#[kernel]
fn first() {
    let tile = shared![f32; 32];
    tile[0] = 1.0;
}

fn main() {}
