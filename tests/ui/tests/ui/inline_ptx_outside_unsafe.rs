use warpsmith::prelude::*;

#[kernel]
fn pause() {
    warpsmith::ptx!("nanosleep.u32 100;");
}

fn main() {}
