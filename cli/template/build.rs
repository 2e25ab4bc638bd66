//! Builds the library's kernels for the GPU.

fn main() {
    warpsmith_build::kernels();
}
