use warpsmith::prelude::*;

#[kernel]
fn number(values: Out<usize>) {
    for (i, (_, value)) in values.owned().enumerate() {
        *value = i;
    }
}

fn main() {}
