use warpsmith::prelude::*;

#[kernel]
async fn later() {}

fn main() {}
