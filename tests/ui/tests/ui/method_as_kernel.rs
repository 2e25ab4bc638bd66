use warpsmith::prelude::*;

struct Model;

impl Model {
    #[kernel]
    fn step(&self) {}
}

fn main() {}
