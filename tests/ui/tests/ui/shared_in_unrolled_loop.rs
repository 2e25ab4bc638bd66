use warpsmith::prelude::*;

#[kernel]
fn fill() {
    unroll!(2, for i in 0..4 {
        shared![u32; 4].set(i, 0);
    });
}

fn main() {}
