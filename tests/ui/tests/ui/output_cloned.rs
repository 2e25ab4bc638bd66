use warpsmith::prelude::*;

#[kernel]
fn twice(values: Out<f32>) {
    let _copy = values.clone();
}

fn main() {}
