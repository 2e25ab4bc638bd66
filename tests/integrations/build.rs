//! Builds the test kernels.

fn main() {
    warpsmith_build::kernels();
}
