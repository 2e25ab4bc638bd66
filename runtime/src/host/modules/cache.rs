//! The `#[kernel]`s that a context has loaded, so that each is loaded once.

use std::collections::HashMap;
use std::prelude::rust_2024::*;
use std::sync::Arc;

use super::bounded::Versions;
use super::statics::Statics;
use crate::host::backend::Module;
use crate::host::error::Result;

/// A context's modules, keyed by the pieces of their PTX. Kernels that use the same static share a module.
pub type Modules = HashMap<Vec<&'static str>, Resident>;

/// A loaded module, and what all kernels in it share.
pub struct Resident {
    pub module: Box<dyn Module>,
    pub statics: Option<Arc<Statics>>,
    /// The history key of the module's constant memory, which is created when a kernel first needs it.
    pub constants: Option<usize>,
}

/// The kernels that one context has loaded.
#[derive(Default)]
pub struct Kernels {
    modules: Modules,
    /// The loaded kernels, sorted by the address of each one's `Kernel` description.
    loaded: Vec<(usize, Arc<Versions>)>,
}

impl Kernels {
    /// The kernel whose description is at the address `key`. Calls `load` if the kernel is not loaded yet.
    #[inline]
    pub fn get_or_load(
        &mut self,
        key: usize,
        load: impl FnOnce(&mut Modules) -> Result<Versions>,
    ) -> Result<&Arc<Versions>> {
        let index = self.loaded.partition_point(|(known, _)| *known < key);
        if self
            .loaded
            .get(index)
            .is_none_or(|(known, _)| *known != key)
        {
            let versions = load(&mut self.modules)?;
            self.loaded.insert(index, (key, Arc::new(versions)));
        }
        Ok(&self.loaded[index].1)
    }
}
