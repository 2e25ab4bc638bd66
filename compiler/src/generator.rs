//! A code generator: a front end that turns Rust into LLVM IR, and a back end that turns IR into PTX. Everything
//! between the two is the `pipeline`.

use std::path::{Path, PathBuf};

use warpsmith_abi::Target;

use crate::builder::Backend;
use crate::cargo::{Artifact, Inputs, Package};
use crate::error::{Error, Result};
use crate::llvm::{self, Machine, Module};
use crate::nvvm::{LibNvvm, RustCuda, Search};
use crate::stock::{Nvptx, Rustc};
use crate::toolchain::Toolchain;

/// The architectures that added instructions which the device library or LLVM uses automatically.
pub const DEFAULT_TARGETS: [Target; 3] = [Target::LOWEST, Target::Sm80, Target::Sm90];

/// The flags that every front end passes to rustc for every crate, `core` included.
pub const RUSTFLAGS: [&str; 5] = [
    "-Copt-level=3",
    "-Ccodegen-units=1",
    // `panics` finds the functions of `core` by these names.
    "-Csymbol-mangling-version=v0",
    // Jump threading would copy a barrier into both arms of a branch, which hangs a GPU. So rustc's own jump threading
    // is turned off, and LLVM's passes are delayed until calls have been marked convergent.
    "-Zmir-enable-passes=-JumpThreading",
    "-Cno-prepopulate-passes",
];

/// The prefix of the functions in `warpsmith_device::generator::substitutes`.
pub const SUBSTITUTE_PREFIX: &str = "warpsmith_for_";

/// The name of the shared memory whose size a launch gives.
pub const DYNAMIC_SHARED: &str = "warpsmith_dynamic_shared";
/// The alignment of that memory, which the device library relies on.
pub const DYNAMIC_SHARED_ALIGN: u32 = 16;

/// A copy of a kernel's hidden parameters in shared memory, for the functions that are not inlined into it.
pub const HIDDEN_COPY: &str = "warpsmith_hidden_parameters";

/// Functions that the driver supplies.
const DRIVER_FUNCTIONS: [&str; 1] = ["vprintf"];

pub struct Generator {
    /// The toolchain whose LLVM runs the passes.
    pub toolchain: Toolchain,
    /// The LLVM that was loaded for it.
    pub llvm: llvm::Loaded,
    pub front: Box<dyn FrontEnd>,
    pub back: Box<dyn BackEnd>,
    /// The libraries that it uses besides the toolchain.
    pub tools: Vec<PathBuf>,
}

/// Turns Rust into LLVM's IR.
pub trait FrontEnd: Sync {
    /// `core` for `target`, which is built if this is its first use.
    fn sysroot(&self, target: Target) -> Result<PathBuf>;

    /// Has rustc compile the package and its dependencies, which see `target` in `cfg(target_feature)`.
    fn build(
        &self,
        package: &Package,
        target: Target,
        inputs: &mut Inputs,
    ) -> Result<Vec<Artifact>>;

    /// The bitcode modules of a crate that [`build`](Self::build) has compiled.
    fn bitcode(&self, rlib: &Path) -> Result<Vec<Vec<u8>>>;

    /// Corrects the linked module, so that it means what rustc's own code generator would have written.
    fn raise(&self, module: &Module) -> Result<()>;
}

/// Turns one kernel's IR into PTX.
pub trait BackEnd: Sync {
    /// A text for the cache's key, which differs between two back ends that could write different PTX.
    fn identity(&self) -> &str;

    /// Compiles the module to PTX. `machine` must be for `target`. The module cannot be used afterwards.
    fn emit(&self, module: &Module, machine: &Machine, target: Target) -> Result<String>;
}

impl Generator {
    /// `search` is called only if NVIDIA's tools are needed.
    pub fn new(backend: Backend, search: impl FnOnce() -> Search) -> Result<Self> {
        Self::of(Toolchain::current()?, backend, search)
    }

    pub fn of(
        toolchain: Toolchain,
        backend: Backend,
        search: impl FnOnce() -> Search,
    ) -> Result<Self> {
        let llvm = llvm::provide(&toolchain, crate::tools::may_install())?;
        let mut generator = Self {
            front: Box::new(Rustc(toolchain.clone())),
            back: Box::new(Nvptx),
            tools: Vec::new(),
            llvm,
            toolchain,
        };
        if backend == Backend::Stock {
            return Ok(generator);
        }
        let search = search();
        if backend == Backend::Nvvm {
            let front = RustCuda::new(&search)?;
            generator.tools.push(front.backend.clone());
            generator.front = Box::new(front);
        }
        let toolkit = search.toolkit()?;
        generator.tools.push(toolkit.libnvvm.clone());
        generator.back = Box::new(LibNvvm::new(toolkit)?);
        Ok(generator)
    }
}

/// The targets to compile a kernel for, given the `lowest` target that it runs on and the targets that the build wants.
pub fn targets_of_kernel(lowest: Target, wanted: &[Target]) -> Vec<Target> {
    let suited = wanted
        .iter()
        .filter(|&&target| target.is_within(lowest) || lowest.is_within(target));
    let mut targets: Vec<_> = suited.map(|&target| target.max(lowest)).collect();
    targets.dedup();
    targets
}

/// Refuses the symbols that the finished code uses without defining them, except those that the driver supplies.
pub fn refuse_undefined(mut symbols: Vec<String>) -> Result<()> {
    symbols.retain(|name| !DRIVER_FUNCTIONS.contains(&name.as_str()) && name != DYNAMIC_SHARED);
    match symbols.is_empty() {
        true => Ok(()),
        false => Err(Error::Undefined(symbols)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kernel_gets_no_target_below_its_own() {
        use Target::*;
        let wanted = [Sm75, Sm80, Sm90, Sm100];
        assert_eq!(targets_of_kernel(Sm75, &wanted), wanted);
        assert_eq!(targets_of_kernel(Sm86, &wanted), [Sm86, Sm90, Sm100]);
        assert_eq!(targets_of_kernel(Sm90a, &wanted), [Sm90a]);
        assert_eq!(targets_of_kernel(Sm100, &[Sm90a]), []);
        assert_eq!(targets_of_kernel(Sm120, &wanted), [Sm120]);
    }
}
