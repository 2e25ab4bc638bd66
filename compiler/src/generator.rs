//! What the two code generators have in common.

use std::path::Path;

use warpsmith_abi::Target;

use crate::cargo::{Artifact, Inputs, Package};
use crate::error::{Error, Result};
use crate::ptx::{Code, Files};
use crate::sysroot;

/// What the functions in `warpsmith_device::generator::substitutes` start with.
pub const SUBSTITUTE_PREFIX: &str = "warpsmith_for_";

/// The name of the shared memory whose size a launch gives.
pub const DYNAMIC_SHARED: &str = "warpsmith_dynamic_shared";
/// The alignment that the device library takes it to have.
pub const DYNAMIC_SHARED_ALIGN: u32 = 16;

/// A copy of a kernel's hidden parameters in shared memory, for the functions that are not inlined into it.
pub const HIDDEN_COPY: &str = "warpsmith_hidden_parameters";

/// Functions that the driver supplies.
const DRIVER_FUNCTIONS: [&str; 1] = ["vprintf"];

pub trait Generator {
    /// Has rustc compile the package and its dependencies, which see `target` in `cfg(target_feature)`.
    fn build(
        &self,
        package: &Package,
        target: Target,
        inputs: &mut Inputs,
    ) -> Result<Vec<Artifact>>;

    /// Compiles the package's own kernels from such a build, for each of `targets` where their code differs.
    fn compile(
        &self,
        package: &Package,
        built: &[Artifact],
        targets: &[Target],
        files: &mut Files,
    ) -> Result<Vec<Code>>;
}

/// What to compile a kernel for, given the `lowest` target that it runs on and those that the build wants.
pub fn targets_of_kernel(lowest: Target, wanted: &[Target]) -> Vec<Target> {
    let suited = wanted
        .iter()
        .filter(|&&target| target.is_within(lowest) || lowest.is_within(target));
    let mut targets: Vec<_> = suited.map(|&target| target.max(lowest)).collect();
    targets.dedup();
    targets
}

/// The source folders whose lines are of no interest to the user.
pub fn library_folders(artifacts: &[Artifact]) -> Vec<&Path> {
    (artifacts
        .iter()
        .filter(|artifact| artifact.crate_name == "warpsmith_device"))
    .map(Artifact::folder)
    .chain([sysroot::SOURCE_PREFIX.as_ref()])
    .collect()
}

/// Takes the symbols that the finished code uses and does not define.
pub fn refuse_undefined(mut symbols: Vec<String>) -> Result<()> {
    symbols.retain(|name| !DRIVER_FUNCTIONS.contains(&name.as_str()) && name != DYNAMIC_SHARED);
    if symbols.is_empty() {
        return Ok(());
    }
    Err(Error::refusal(format!(
        "a kernel uses `{}`, which is not defined on the GPU\n  \
         = note: only Rust code is built for the GPU; C libraries and the operating system are not there",
        symbols.join("`, `")
    )))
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
