use warpsmith::prelude::*;

#[kernel]
fn share() {
    let _slots = shared![&f32; 32];
}

fn main() {}
