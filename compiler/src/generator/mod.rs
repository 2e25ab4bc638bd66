//! The code generators. Each turns a package into one PTX module; all that follows is shared.

mod shared;
mod stock;

use crate::error::{Error, Result};
use crate::package::Package;
use crate::{Arch, Toolchain};

/// The comment in the entry of a kernel that has `fma = false`.
const UNFUSED_MARK: &str = "// warpsmith fma 0";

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
