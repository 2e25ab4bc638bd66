//! Mistakes that must not compile, one to a file. The `.stderr` files are what the user reads.

#[test]
fn mistakes_are_explained() {
    // SAFETY: this is the only test of this binary, so no other thread reads the environment.
    unsafe { std::env::set_var("WARPSMITH_NO_PTX", "1") };
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}
