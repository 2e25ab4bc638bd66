//! Recognises, by their mangled symbols, the functions between a panic and its report.
//!
//! `link` replaces some of them and inlines the rest. A kernel whose panics all have constant messages then needs no
//! `core::fmt` and no stack.

use warpsmith_abi::message;

/// The end of the symbol of a function in `core`, and its replacement in `warpsmith-device`.
pub const LEAN_PANICS: [(&str, &str); 3] = [
    (
        "4core9panicking18panic_bounds_check",
        "warpsmith_panic_bounds_check",
    ),
    (
        "4core5slice5index16slice_index_fail",
        "warpsmith_slice_index_fail",
    ),
    ("4core6option13expect_failed", "warpsmith_expect_failed"),
];

/// A substring of the symbols in `warpsmith_device::fault::report`.
const REPORTING: &str = "16warpsmith_device5fault6report";

/// Whether it is one of the functions that write a report, which are never inlined.
pub fn is_report(symbol: &str) -> bool {
    symbol.contains(REPORTING) && symbol.ends_with("_outlined")
}

/// Whether it is a report function that needs no `core::fmt`.
pub fn is_lean_report(symbol: &str) -> bool {
    is_report(symbol) && !symbol.ends_with("formatted_outlined")
}

/// Whether to inline a function, so that the handler can see that a message is fixed.
pub fn is_on_path(symbol: &str) -> bool {
    let ends = ["4core6option13unwrap_failed", "17rust_begin_unwind"];
    // `assert_eq!` always formats, so inlining it would gain nothing.
    symbol.contains("4core9panicking") && !symbol.contains("assert_failed")
        || symbol.contains(REPORTING) && !is_report(symbol)
        || ends.iter().any(|end| symbol.ends_with(end))
        || message::FUNCTIONS.contains(&symbol)
        || LEAN_PANICS.iter().any(|(_, lean)| symbol == *lean)
}
