//! Has libNVVM write a kernel's PTX.

use warpsmith_abi::Target;

use super::flags::NEWEST_TARGET;
use super::{Toolkit, libnvvm, lower, stamp};
use crate::error::Result;
use crate::generator::BackEnd;
use crate::llvm::{Dialect, Machine, Module};

pub struct LibNvvm {
    toolkit: Toolkit,
    identity: String,
}

impl LibNvvm {
    pub fn new(toolkit: Toolkit) -> Result<Self> {
        toolkit.check()?;
        Ok(Self {
            identity: stamp(&toolkit.libnvvm)?,
            toolkit,
        })
    }
}

impl BackEnd for LibNvvm {
    fn identity(&self) -> &str {
        &self.identity
    }

    /// Instructions that only GPUs after `NEWEST_TARGET` have are inline PTX after lowering, so their code can be
    /// compiled as for that target.
    fn emit(&self, module: &Module, machine: &Machine, target: Target) -> Result<String> {
        lower::run(module, machine)?;
        let ir = Dialect::write(module)?;
        libnvvm::compile(&self.toolkit, &ir, target.min(NEWEST_TARGET))
    }
}
