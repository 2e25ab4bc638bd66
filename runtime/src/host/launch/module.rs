//! PTX and cubins that are loaded at run time.

use core::fmt;
use std::prelude::rust_2024::*;
use std::sync::Arc;

use warpsmith_ptx::Parameter;

use super::function::Function;
use crate::host::backend;
use crate::host::device::Device;
use crate::host::error::{Error, Result};
use crate::host::modules::bounded::Versions;
use crate::host::modules::loaded::{Entries, Loaded, Needs};

/// Kernels that were compiled elsewhere, from [`Device::load_ptx`] or [`Device::load_cubin`].
///
/// Its code stays loaded while a [`Function`] of it, or queued work, needs that.
///
/// ```
/// use warpsmith::{Device, Grid, Parameters};
///
/// let device = Device::best()?;
/// let module = device.load_ptx(
///     ".version 8.0
///      .target sm_75
///      .address_size 64
///      .visible .entry add(.param .u64 total, .param .u32 amount) {
///          .reg .b64 p;
///          .reg .b32 n;
///          ld.param.u64 p, [total];
///          ld.param.u32 n, [amount];
///          red.add.u32 [p], n;
///          ret;
///      }",
/// )?;
/// let mut total = device.zeros::<u32>(1)?;
/// let mut parameters = Parameters::new(2)?;
/// parameters.add(&mut total)?.add(3u32)?;
/// // SAFETY: the kernel touches the one element of `total`.
/// unsafe { module.function("add")?.launch(&device, Grid::linear(256), &parameters)? };
/// assert_eq!(total.download()?, [768]);
/// # Ok::<(), warpsmith::Error>(())
/// ```
pub struct Module {
    code: Box<dyn backend::Module>,
    entries: Vec<Entry>,
    device: Device,
}

struct Entry {
    name: String,
    parameters: Vec<Parameter>,
    needs: Needs,
}

impl Device {
    /// Compiles PTX for this device. If that fails, the error has the driver's log.
    pub fn load_ptx(&self, ptx: &str) -> Result<Module> {
        let signatures =
            warpsmith_ptx::signatures(ptx).map_err(|error| Error::Module(error.to_string()))?;
        let code = self.backend().load(ptx)?;
        let may_wait = waiting_kernels(ptx);
        let entries = signatures.into_iter().map(|signature| Entry {
            needs: Needs {
                never_waits: !may_wait(&signature.name),
                ..Needs::of(&signature)
            },
            name: signature.name,
            parameters: signature.parameters,
        });
        Ok(Module {
            code,
            entries: entries.collect(),
            device: self.clone(),
        })
    }

    /// Loads machine code. It takes a GPU, and a driver for CUDA 12.4 or later.
    ///
    /// # Safety
    ///
    /// The driver takes no length, and trusts the offsets in the file. So `cubin` must be whole, as a
    /// compiler wrote it.
    pub unsafe fn load_cubin(&self, cubin: &[u8]) -> Result<Module> {
        if !cubin.starts_with(b"\x7fELF") {
            return Err(Error::Module(
                "it is not a cubin, which starts as an ELF file does".to_owned(),
            ));
        }
        let gpu = self
            .gpu()
            .map_err(|_| Error::NeedsGpu("load a cubin, but only PTX"))?;
        // SAFETY: the caller's promise.
        let (code, contents) = unsafe { gpu.load_cubin(cubin)? };
        let entries = (contents.into_iter()).map(|(name, parameters)| Entry {
            name,
            parameters,
            needs: Needs::default(),
        });
        Ok(Module {
            code,
            entries: entries.collect(),
            device: self.clone(),
        })
    }
}

/// Says of a kernel whether it may wait for its predecessor: itself, or in a function that it calls.
fn waiting_kernels(ptx: &str) -> impl Fn(&str) -> bool {
    const WAIT: &str = "griddepcontrol.wait";
    let is_mentioned = ptx.contains(WAIT);
    let tree = is_mentioned
        .then(|| warpsmith_ptx::parse(ptx).ok())
        .flatten();
    move |kernel| {
        let Some(tree) = &tree else {
            return is_mentioned;
        };
        let has = |function: &warpsmith_ptx::Function, opcode| {
            let mut instructions = function.body.iter().flat_map(|body| &body.instructions);
            instructions.any(|instruction| instruction.name.starts_with(opcode))
        };
        let callee_waits = tree
            .functions
            .iter()
            .any(|function| !function.is_kernel && has(function, WAIT));
        let mut entries = tree
            .functions
            .iter()
            .filter(|function| function.name == kernel);
        entries.any(|entry| has(entry, WAIT) || callee_waits && has(entry, "call"))
    }
}

impl Module {
    /// The names of its kernels.
    pub fn kernels(&self) -> impl ExactSizeIterator<Item = &str> {
        self.entries.iter().map(|entry| entry.name.as_str())
    }

    /// The kernel with this name.
    pub fn function(&self, name: &str) -> Result<Function> {
        let entry = self.entries.iter().find(|entry| entry.name == name);
        let entry = entry.ok_or_else(|| Error::NoSuchKernel {
            name: name.to_owned(),
            kernels: self.kernels().map(str::to_owned).collect(),
        })?;
        let entries = Entries {
            general: self.code.function(name, name, &entry.parameters)?,
            specialised: None,
        };
        let schedule = &mut self.device.0.engine.lock().work.schedule;
        let loaded = Loaded::new(
            name,
            entries,
            entry.parameters.clone(),
            entry.needs.clone(),
            schedule,
        );
        Ok(Function {
            versions: Arc::new(Versions::new(loaded, None)),
            device: self.device.clone(),
        })
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Module on {} with ", self.device)?;
        f.debug_list().entries(self.kernels()).finish()
    }
}
