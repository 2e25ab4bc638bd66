use warpsmith::prelude::*;

fn by_pairs(_values: Out<f32, Chunks<2>>) {}

#[kernel]
fn mixed(values: Out<f32>) {
    if thread::index() == 0 {
        by_pairs(values);
    }
}

fn main() {}
