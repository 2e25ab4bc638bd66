//! PTX and cubins that are loaded at run time.

use core::fmt;
use std::prelude::rust_2024::*;
use std::sync::Arc;

use warpsmith_ptx::Parameter;

use super::function::Function;
use crate::host::backend;
use crate::host::error::{Error, Result};
use crate::host::modules::bounded::Versions;
use crate::host::modules::entries::Entries;
use crate::host::modules::loaded::{Loaded, Needs};
use crate::host::queue::Queue;

/// A `CUmodule` of kernels that were compiled elsewhere, from [`Device::load_ptx`](crate::Device::load_ptx) or
/// [`Device::load_cubin`](crate::Device::load_cubin).
///
/// The code stays loaded while one of its [`Function`]s, or any queued work, needs it.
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
    queue: Arc<Queue>,
}

struct Entry {
    name: String,
    parameters: Vec<Parameter>,
    needs: Needs,
}

/// Returns a test of whether a kernel may run `griddepcontrol.wait`, either directly or in a function that it
/// calls.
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
    pub(in crate::host) fn from_ptx(queue: &Arc<Queue>, ptx: &str) -> Result<Self> {
        let signatures =
            warpsmith_ptx::signatures(ptx).map_err(|error| Error::Module(error.to_string()))?;
        let code = queue.context.backend.load(ptx)?;
        let may_wait = waiting_kernels(ptx);
        let entries = signatures.into_iter().map(|signature| Entry {
            needs: Needs {
                never_waits: !may_wait(&signature.name),
                ..Needs::of(&signature)
            },
            name: signature.name,
            parameters: signature.parameters,
        });
        Ok(Self {
            code,
            entries: entries.collect(),
            queue: queue.clone(),
        })
    }

    /// # Safety
    ///
    /// The driver takes no length, so `cubin` must be whole.
    pub(in crate::host) unsafe fn from_cubin(queue: &Arc<Queue>, cubin: &[u8]) -> Result<Self> {
        if !cubin.starts_with(b"\x7fELF") {
            return Err(Error::Module(
                "it is not a cubin, which starts as an ELF file does".to_owned(),
            ));
        }
        let gpu = queue
            .context
            .gpu()
            .map_err(|_| Error::NeedsGpu("load a cubin, but only PTX"))?;
        // SAFETY: the caller's promise.
        let (code, contents) = unsafe { gpu.load_cubin(cubin)? };
        let entries = (contents.into_iter()).map(|(name, parameters)| Entry {
            name,
            parameters,
            needs: Needs::default(),
        });
        Ok(Self {
            code,
            entries: entries.collect(),
            queue: queue.clone(),
        })
    }

    /// The names of its kernels.
    pub fn kernels(&self) -> impl ExactSizeIterator<Item = &str> {
        self.entries.iter().map(|entry| entry.name.as_str())
    }

    /// Looks a kernel up by its name, like `cuModuleGetFunction`.
    #[doc(alias = "cuModuleGetFunction")]
    pub fn function(&self, name: &str) -> Result<Function> {
        let entry = self.entries.iter().find(|entry| entry.name == name);
        let entry = entry.ok_or_else(|| Error::NoSuchKernel {
            name: name.to_owned(),
            kernels: self.kernels().map(str::to_owned).collect(),
        })?;
        let general = self.code.function(name, name, &entry.parameters)?;
        let entries = Entries::new(general, Vec::new(), &Default::default(), &[]);
        let schedule = &mut self.queue.context.lock().work.schedule;
        let loaded = Loaded::new(
            name,
            entries,
            entry.parameters.clone(),
            entry.needs.clone(),
            schedule,
        );
        Ok(Function {
            versions: Arc::new(Versions::new(loaded, None)),
            queue: self.queue.clone(),
        })
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "Module on {} with ",
            self.queue.context.properties().name
        )?;
        f.debug_list().entries(self.kernels()).finish()
    }
}
