//! Builds the test kernels.

fn main() {
    warpsmith_build::Builder::new()
        .without_debug_checks()
        .build();
}
