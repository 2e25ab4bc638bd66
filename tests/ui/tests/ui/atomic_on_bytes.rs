use warpsmith::prelude::*;

#[kernel]
fn count(bins: Cells<u8>) {
    bins.atomic(0).add(1);
}

fn main() {}
