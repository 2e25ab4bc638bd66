//! Loaded modules and their kernels.

use crate::memory::{Memory, MemoryError};
use crate::program::{Entry, Place, Program};
use crate::{Names, Properties, Signature};
use std::fmt;
use std::sync::Arc;

/// Why a module was not loaded.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LoadError {
    /// The text is not PTX.
    #[error(transparent)]
    Syntax(#[from] warpsmith_ptx::Error),
    /// The module is for a later architecture than the device.
    #[error("the PTX targets sm_{target}, but the device is sm_{device}; build for that or lower")]
    Target {
        /// The number in `.target`.
        target: u32,
        /// The device's compute capability, as such a number.
        device: u32,
    },
    /// The `.version` is unknown, or too old for the target.
    #[error("PTX version {}.{} is not supported for sm_{target}", version.0, version.1)]
    Version {
        /// `.version`, as major and minor.
        version: (u32, u32),
        /// The number in `.target`.
        target: u32,
    },
    /// The module has 32-bit addresses.
    #[error("the PTX must say `.address_size 64`")]
    AddressSize,
    /// An instruction or declaration is wrong, or the simulator lacks it.
    #[error("PTX line {line}: {message}")]
    Invalid {
        /// The line of the PTX text.
        line: u32,
        /// What is wrong there.
        message: String,
    },
    /// The module needs more of something than the device has.
    #[error("PTX line {line}: {needed} {what}, but the limit is {limit}")]
    Limit {
        /// The line of the PTX text.
        line: u32,
        /// What is counted.
        what: &'static str,
        /// How much the module needs.
        needed: usize,
        /// How much it may have.
        limit: usize,
    },
    /// Its variables do not fit in memory.
    #[error(transparent)]
    Memory(#[from] MemoryError),
}

/// A decoded PTX module. Its variables live until it and all its kernels are dropped.
#[derive(Clone)]
pub struct Module {
    program: Arc<Program>,
}

impl Module {
    pub(crate) fn load(
        ptx: &str,
        properties: &Properties,
        memory: &Arc<Memory>,
    ) -> Result<Self, LoadError> {
        let tree = warpsmith_ptx::parse(ptx)?;
        Ok(Self {
            program: Arc::new(Program::decode(ptx, &tree, properties, memory)?),
        })
    }

    /// The kernel with this name.
    pub fn kernel(&self, name: &str) -> Option<Kernel> {
        self.kernels()
            .find(|kernel| kernel.signature().name == name)
    }

    /// All its kernels, in the order of the text.
    pub fn kernels(&self) -> impl Iterator<Item = Kernel> {
        (0..self.program.entries.len()).map(|index| Kernel {
            program: self.program.clone(),
            index,
            names: None,
        })
    }

    /// The address and size of a `.global` or `.const` variable.
    pub fn global(&self, name: &str) -> Option<(u64, usize)> {
        self.program.globals.find(name)
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.kernels()).finish()
    }
}

/// A kernel, ready to launch. It keeps its module alive.
#[derive(Clone)]
pub struct Kernel {
    pub(crate) program: Arc<Program>,
    index: usize,
    pub(crate) names: Option<Arc<Names>>,
}

impl Kernel {
    pub(crate) fn entry(&self) -> &Entry {
        &self.program.entries[self.index]
    }

    /// Returns this kernel with names for its parameters and shared arrays, which its fault reports then use.
    pub fn with_names(self, names: Names) -> Self {
        let names = Some(Arc::new(names));
        Self { names, ..self }
    }

    /// Its name, its parameters and the launches that it allows.
    pub fn signature(&self) -> &Signature {
        &self.entry().signature
    }

    /// The bytes of shared memory that it declares.
    pub fn static_shared_bytes(&self) -> usize {
        self.entry().static_shared
    }

    /// The bytes of local memory that it declares, without those of the functions that it calls.
    pub fn local_bytes(&self) -> usize {
        self.program.functions[self.entry().function].local_bytes
    }

    /// The bytes of [`Launch::stack_bytes`](crate::Launch::stack_bytes) that a call of the function
    /// with this name takes, or that the kernel itself takes. It is `None` if there is no such name.
    pub fn frame_bytes(&self, function: &str) -> Option<usize> {
        match self.program.globals.symbols.get(function)?.place {
            Place::Function(index) => Some(self.entry().gpu_frame_bytes(index)),
            _ => None,
        }
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Kernel")
            .field(&self.signature().name)
            .finish()
    }
}
