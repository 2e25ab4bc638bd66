//! PTX that the simulator has decoded, and launches of it.

use core::sync::atomic::{AtomicUsize, Ordering};
use std::prelude::rust_2024::*;
use std::sync::{Arc, Mutex};

use warpsmith_abi::SharedArray;
use warpsmith_ptx::Parameter;
use warpsmith_sim::{FaultKind, Kernel, Launch, LaunchError, Names};

use super::machine::Machine;
use crate::host::backend::Module;
use crate::host::backend::config::Config;
use crate::host::backend::function::{
    BankWidth, CachePreference, Function, FunctionAttributes, Queued,
};
use crate::host::backend::handle::Handle;
use crate::host::error::{Error, Result};
use crate::host::lock::lock;

pub struct SimModule(pub(super) Arc<Machine>, pub warpsmith_sim::Module);

struct SimFunction {
    machine: Arc<Machine>,
    kernel: Mutex<Kernel>,
    /// 0 until `learn_names` is called, and then 1 more than the number of slots that have names.
    named: AtomicUsize,
    name: String,
    attributes: FunctionAttributes,
}

impl Module for SimModule {
    fn global(&self, name: &str) -> Result<(u64, usize)> {
        let missing = || Error::Simulator(format!("the module has no variable `{name}`"));
        self.1.global(name).ok_or_else(missing)
    }

    fn function(&self, entry: &str, name: &str, _: &[Parameter]) -> Result<Arc<dyn Function>> {
        let missing = || Error::Simulator(format!("the module has no kernel `{entry}`"));
        let kernel = self.1.kernel(entry).ok_or_else(missing)?;
        let signature = kernel.signature();
        let required =
            (signature.required_block).map(|block| block.into_iter().fold(1, u32::saturating_mul));
        let bounds = [required, signature.max_threads].into_iter().flatten();
        Ok(Arc::new(SimFunction {
            attributes: FunctionAttributes {
                registers: None,
                shared_bytes: kernel.static_shared_bytes(),
                local_bytes: kernel.local_bytes(),
                max_threads: bounds.fold(self.0.gpu.properties().max_threads_per_block, u32::min),
            },
            machine: self.0.clone(),
            kernel: Mutex::new(kernel),
            named: AtomicUsize::new(0),
            name: name.to_owned(),
        }))
    }
}

impl Function for SimFunction {
    fn handle(&self) -> Option<Handle> {
        None
    }

    fn attributes(&self) -> &FunctionAttributes {
        &self.attributes
    }

    fn occupancy(&self, threads: u32, shared_bytes: usize) -> Result<u32> {
        let shared = self.attributes.shared_bytes + shared_bytes;
        Ok(self.machine.gpu.properties().occupancy(threads, shared))
    }

    fn best_block(&self, shared_bytes: usize) -> Result<u32> {
        let most = self.attributes.max_threads;
        let resident = |&threads: &u32| {
            self.occupancy(threads, shared_bytes)
                .map_or(0, |blocks| blocks * threads)
        };
        Ok((32..most)
            .step_by(32)
            .chain([most])
            .max_by_key(resident)
            .unwrap_or(most))
    }

    // The simulator has no cache, and 4-byte banks as every supported GPU has.
    fn set_cache_preference(&self, _: CachePreference) -> Result<()> {
        Ok(())
    }

    fn set_bank_width(&self, _: BankWidth) -> Result<()> {
        Ok(())
    }

    fn learn_names(&self, slots: &[&str], shared: &[SharedArray]) {
        // A launch through `Parameters` has no slot names, so accept a longer list from a later typed launch.
        // The context's lock orders the calls.
        if self.named.load(Ordering::Relaxed) <= slots.len() {
            self.named.store(slots.len() + 1, Ordering::Relaxed);
            let kernel = &mut *lock(&self.kernel);
            *kernel = kernel.clone().with_names(Names {
                parameters: slots.iter().map(|&name| name.to_owned()).collect(),
                shared: shared.to_vec(),
            });
        }
    }

    /// Launches never overlap on the simulator, so it ignores the attributes that allow overlap or that place
    /// blocks.
    unsafe fn launch(&self, _: Handle, config: &Config, parameters: &[u8]) -> Queued {
        let launch = Launch {
            grid: config.shape.grid,
            block: config.shape.block,
            shared_bytes: config.shared_bytes,
            shared_opt_in: true,
            cluster: config.cluster,
            cooperative: config.cooperative,
            stack_bytes: self.machine.stack_bytes.load(Ordering::Relaxed),
            ..self.machine.options.clone()
        };
        let kernel = lock(&self.kernel).clone();
        let mut lost = self.machine.turn()?;
        match self.machine.gpu.launch(&kernel, &launch, parameters) {
            Ok(report) => {
                if let Some(mut counters) = report.counters {
                    counters.kernel.clone_from(&self.name);
                    let mut sums = lock(&self.machine.counters);
                    sums.entry(self.name.clone()).or_default().add(&counters);
                }
            }
            Err(LaunchError::Fault(mut fault)) => {
                fault.kernel.clone_from(&self.name);
                if let FaultKind::Finding(_) = fault.kind {
                    return Ok(Some(Error::Finding(Box::new(fault))));
                }
                *lost = Some(fault.to_string());
            }
            Err(refusal) => return Err(Error::Simulator(refusal.to_string())),
        }
        Ok(None)
    }
}
