use warpsmith::prelude::*;

#[kernel]
fn twice(values: Out<f32>) {
    for (_, _a) in values.owned() {}
    for (_, _b) in values.owned() {}
}

fn main() {}
