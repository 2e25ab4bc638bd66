use warpsmith::prelude::*;

#[derive(Clone, Copy, Plain)]
struct Node {
    value: f32,
    next: *const Node,
}

fn main() {}
