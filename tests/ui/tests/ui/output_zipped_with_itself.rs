use warpsmith::prelude::*;

#[kernel]
fn twice(values: Out<f32>) {
    for (_, (_a, _b)) in values.owned().zip(values.owned()) {}
}

fn main() {}
