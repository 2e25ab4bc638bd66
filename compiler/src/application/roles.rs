//! Lets the build script's executable also act as the linker, or as Cargo's wrapper of rustc.
//!
//! A build script is the only executable that a package can offer to those tools, and its `main` belongs to the user.
//! So the role is chosen in a constructor that runs before `main`, from the name of the link through which the
//! executable was started.

#![cfg(all(target_os = "linux", target_env = "gnu"))]

use std::path::PathBuf;
use std::{env, process};

use super::{linker, reuse, wrapper};

/// glibc gives `std` the arguments in an earlier entry of this list.
#[used]
#[unsafe(link_section = ".init_array")]
static BEFORE_MAIN: extern "C" fn() = take_role;

extern "C" fn take_role() {
    let mut arguments = env::args_os();
    let link = PathBuf::from(arguments.next().unwrap_or_default());
    let role = match link.file_name().and_then(|name| name.to_str()) {
        Some(linker::FOR_GCC | linker::FOR_CLANG) => linker::run,
        Some(wrapper::NAME) => wrapper::run,
        Some(reuse::NAME) => reuse::run,
        _ => return,
    };
    let status = role(&link, arguments.collect()).unwrap_or_else(|error| {
        eprintln!("{}", error.for_user());
        1
    });
    process::exit(status)
}
