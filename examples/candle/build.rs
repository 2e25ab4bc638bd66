//! Has the package's kernels built for the GPU.

fn main() {
    warpsmith_build::kernels();
}
