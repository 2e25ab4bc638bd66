use warpsmith::prelude::*;

static KEPT: std::sync::Mutex<Option<&mut f32>> = std::sync::Mutex::new(None);

#[kernel]
fn keep(values: Out<f32>) {
    for (_, value) in values.owned() {
        *KEPT.lock().unwrap() = Some(value);
    }
}

fn main() {}
