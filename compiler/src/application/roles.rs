//! Lets the build script's executable also act as the linker, or as Cargo's wrapper of rustc.
//!
//! A build script is the only executable that a package can offer to those tools, and its `main` belongs to the user.
//! So the role is chosen in a constructor that runs before `main`, from the name of the link through which the
//! executable was started.

use std::path::PathBuf;
use std::{env, process};

use super::{driver, linker, reuse, wrapper};

/// Whether `std` knows the program's arguments before `main`. With musl, for one, it does not.
pub const ARE_TAKEN: bool = cfg!(any(
    all(target_os = "linux", target_env = "gnu"),
    target_os = "macos",
    windows
));

/// An entry in the system's list of functions to run before `main`. glibc gives `std` the arguments in an earlier one.
#[used]
#[cfg_attr(
    all(target_os = "linux", target_env = "gnu"),
    unsafe(link_section = ".init_array")
)]
#[cfg_attr(
    target_os = "macos",
    unsafe(link_section = "__DATA,__mod_init_func,mod_init_funcs")
)]
#[cfg_attr(windows, unsafe(link_section = ".CRT$XCU"))]
static BEFORE_MAIN: extern "C" fn() = take_role;

extern "C" fn take_role() {
    let mut arguments = env::args_os();
    let link = PathBuf::from(arguments.next().unwrap_or_default());
    let role = match link.file_stem().and_then(|name| name.to_str()) {
        Some(driver::FOR_GCC | driver::FOR_CLANG) => linker::run,
        Some(wrapper::NAME) => wrapper::run,
        Some(reuse::NAME) => reuse::run,
        _ if env::var_os(reuse::LISTING).is_some() => process::exit(0),
        _ => return,
    };
    let status = role(&link, arguments.collect()).unwrap_or_else(|error| {
        eprintln!("{}", error.for_user());
        1
    });
    process::exit(status)
}
