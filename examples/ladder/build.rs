//! Builds the kernels.

fn main() {
    warpsmith_build::kernels();
}
