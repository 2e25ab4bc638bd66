//! The code generators. Each turns a package into one PTX module; all that follows is shared.

mod panics;
mod shared;
mod stock;
mod sysroot;

pub use stock::check_llvm;

use crate::error::{Error, Result};
use crate::package::Package;
use crate::{Arch, Toolchain};

/// The comment in the entry of a kernel that has `fma = false`.
const UNFUSED_MARK: &str = "// warpsmith fma 0";

/// Functions that the driver supplies.
const DRIVER_FUNCTIONS: [&str; 1] = ["vprintf"];

pub trait Generator {
    /// The package's own kernels, and all that they need, as PTX. The entries may have any names:
    /// they are known by the comments that `warpsmith_device::describe!` puts in them.
    fn compile(&self, package: &Package, arch: Arch) -> Result<String>;
}

/// The generator that `WARPSMITH_BACKEND` names.
pub fn chosen() -> Result<Box<dyn Generator>> {
    match crate::variable("WARPSMITH_BACKEND").as_deref() {
        None | Some("stock") => Ok(Box::new(stock::Stock::new()?)),
        Some(other) => Err(Error::UnknownGenerator(other.to_owned())),
    }
}

/// Does now what the first build would: checks the toolchain's LLVM, and compiles `core` for the GPU.
pub fn prepare(toolchain: &Toolchain) -> Result<()> {
    stock::prepare(toolchain)
}

/// Takes the symbols that the finished code uses and does not define.
fn refuse_undefined(mut symbols: Vec<String>) -> Result<()> {
    symbols.retain(|name| !DRIVER_FUNCTIONS.contains(&name.as_str()));
    if symbols.is_empty() {
        return Ok(());
    }
    Err(Error::refusal(format!(
        "a kernel uses `{}`, which is not defined on the GPU\n  \
         = note: only Rust code is built for the GPU; C libraries and the operating system are not there",
        symbols.join("`, `")
    )))
}
