//! Finds the table of the kernels that were compiled when this program was linked.
//!
//! The compiler adds the table as an object file with one section, whose name depends on the object format. The section
//! is empty or all zeros in a program that has no such kernels.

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
    #[unsafe(link_section = warpsmith_abi::table_section!(elf))]
    static EMPTY: [u8; 0] = [];
    unsafe extern "C" {
        #[link_name = concat!("__start_", warpsmith_abi::table_section!(elf))]
        safe static START: [u8; 0];
        #[link_name = concat!("__stop_", warpsmith_abi::table_section!(elf))]
        safe static STOP: [u8; 0];
    }
    [&START, &STOP].map(|end| end.as_ptr())
}

#[cfg(target_os = "macos")]
fn ends() -> [*const u8; 2] {
    // The linker creates the section if it is missing. The `\x01` keeps LLVM from adding an underscore to a name.
    unsafe extern "C" {
        #[link_name = concat!("\x01section$start$", warpsmith_abi::table_section!(mach_o, "$"))]
        safe static START: [u8; 0];
        #[link_name = concat!("\x01section$end$", warpsmith_abi::table_section!(mach_o, "$"))]
        safe static STOP: [u8; 0];
    }
    [&START, &STOP].map(|end| end.as_ptr())
}

#[cfg(windows)]
fn ends() -> [*const u8; 2] {
    // The table lies between these two. They are aligned at least as strictly as it is, so no padding comes before it.
    #[unsafe(link_section = warpsmith_abi::table_section!(coff, before))]
    static BEFORE: u128 = 0;
    #[unsafe(link_section = warpsmith_abi::table_section!(coff, after))]
    static AFTER: u128 = 0;
    [(&raw const BEFORE).wrapping_add(1), &raw const AFTER].map(|end| end.cast())
}

#[cfg(not(any(target_os = "linux", target_os = "macos", windows)))]
fn ends() -> [*const u8; 2] {
    [core::ptr::dangling(); 2]
}
