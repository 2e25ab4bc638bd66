//! Finds the table of the kernels that were compiled when this program was linked.
//!
//! The compiler adds the table as an object file with one section, whose name depends on the object format; see
//! `compiler/src/application/format.rs`. The section is empty or all zeros in a program that has no such kernels.

use core::hint::black_box;

/// The bytes of the table, with any padding after it.
pub fn bytes() -> &'static [u8] {
    let [start, stop] = black_box(ends());
    // SAFETY: those are the ends of a section of constant bytes.
    unsafe { core::slice::from_raw_parts(start, stop.addr() - start.addr()) }
}

#[cfg(target_os = "linux")]
fn ends() -> [*const u8; 2] {
    // Make sure that the section exists, because the linker defines its start and stop symbols only then.
    #[used]
    #[unsafe(link_section = "warpsmith_inferred")]
    static EMPTY: [u8; 0] = [];
    unsafe extern "C" {
        safe static __start_warpsmith_inferred: [u8; 0];
        safe static __stop_warpsmith_inferred: [u8; 0];
    }
    [&__start_warpsmith_inferred, &__stop_warpsmith_inferred].map(|end| end.as_ptr())
}

#[cfg(target_os = "macos")]
fn ends() -> [*const u8; 2] {
    // The linker creates the section if it is missing. The `\x01` keeps LLVM from adding an underscore to a name.
    unsafe extern "C" {
        #[link_name = "\x01section$start$__TEXT$__warpsmith"]
        safe static START: [u8; 0];
        #[link_name = "\x01section$end$__TEXT$__warpsmith"]
        safe static STOP: [u8; 0];
    }
    [&START, &STOP].map(|end| end.as_ptr())
}

#[cfg(windows)]
fn ends() -> [*const u8; 2] {
    // The linker sorts sections by what follows the `$`, so the table lies between these two. They are aligned at
    // least as strictly as it is, so no padding comes before it.
    #[unsafe(link_section = ".rdata$warpsmith_a")]
    static BEFORE: u128 = 0;
    #[unsafe(link_section = ".rdata$warpsmith_z")]
    static AFTER: u128 = 0;
    [(&raw const BEFORE).wrapping_add(1), &raw const AFTER].map(|end| end.cast())
}

#[cfg(not(any(target_os = "linux", target_os = "macos", windows)))]
fn ends() -> [*const u8; 2] {
    [core::ptr::dangling(); 2]
}
