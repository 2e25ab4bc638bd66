use warpsmith::prelude::*;

#[derive(Clone, Copy, Plain)]
enum Mode {
    Fast,
    Exact,
}

fn main() {}
