//! Builds the test kernels.

fn main() {
    #[cfg(feature = "run")]
    warpsmith_build::Builder::new()
        .without_debug_checks()
        .build();
}
