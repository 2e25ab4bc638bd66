//! The simulator as a device.

use std::prelude::rust_2024::*;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use warpsmith_sim::{Gpu, Launch, LaunchError, MemoryError};

use super::{Backend, Function, Module, Properties, Shape};
use crate::{Error, Result};

pub struct Simulator {
    machine: Arc<Machine>,
    properties: Properties,
}

struct Machine {
    gpu: Gpu,
    /// The fault that ruined the device, as it would a GPU. Holding the lock is being at the head of
    /// the queue.
    lost: Mutex<Option<String>>,
}

struct SimModule(Arc<Machine>, warpsmith_sim::Module);
struct SimFunction(Arc<Machine>, warpsmith_sim::Kernel);

impl Simulator {
    pub fn new() -> Self {
        let gpu = Gpu::new();
        let simulated = gpu.properties();
        Self {
            properties: Properties {
                name: simulated.name.clone(),
                is_simulator: true,
                compute_capability: simulated.compute_capability,
                max_block: simulated.max_block,
                max_grid: simulated.max_grid,
            },
            machine: Arc::new(Machine {
                gpu,
                lost: Mutex::new(None),
            }),
        }
    }

    fn in_turn<T>(&self, access: impl FnOnce(&Gpu) -> Result<T, MemoryError>) -> Result<T> {
        let _turn = self.machine.turn()?;
        access(&self.machine.gpu).map_err(|error| Error::Simulator(error.to_string()))
    }
}

impl Machine {
    fn turn(&self) -> Result<MutexGuard<'_, Option<String>>> {
        let lost = self.lost.lock().unwrap_or_else(PoisonError::into_inner);
        lost.clone()
            .map_or(Ok(lost), |fault| Err(Error::Lost(fault)))
    }
}

impl Backend for Simulator {
    fn properties(&self) -> &Properties {
        &self.properties
    }

    fn allocate(&self, bytes: usize) -> Result<Option<u64>> {
        self.in_turn(|gpu| match gpu.allocate(bytes) {
            Err(MemoryError::OutOfMemory { .. }) => Ok(None),
            result => result.map(Some),
        })
    }

    fn free(&self, address: u64) {
        // Launches end before they return, and the address is live, so this cannot fail.
        let _ = self.machine.gpu.free(address);
    }

    fn zero(&self, address: u64, bytes: usize) -> Result<()> {
        self.in_turn(|gpu| gpu.fill(address, 0, bytes))
    }

    fn write(&self, address: u64, bytes: &[u8]) -> Result<()> {
        self.in_turn(|gpu| gpu.write(address, bytes))
    }

    fn read(&self, address: u64, bytes: &mut [u8]) -> Result<()> {
        self.in_turn(|gpu| gpu.read(address, bytes))
    }

    fn load(&self, kernel: &'static str, ptx: &str) -> Result<Box<dyn Module>> {
        let module = self.machine.gpu.load(ptx).map_err(|error| Error::Load {
            kernel,
            reason: error.to_string(),
        })?;
        Ok(Box::new(SimModule(self.machine.clone(), module)))
    }

    fn synchronize(&self) -> Result<()> {
        self.machine.turn().map(drop)
    }
}

impl Module for SimModule {
    fn function(&self, entry: &str) -> Result<Box<dyn Function>> {
        let missing = || Error::Simulator(format!("the module has no kernel `{entry}`"));
        Ok(Box::new(SimFunction(
            self.0.clone(),
            self.1.kernel(entry).ok_or_else(missing)?,
        )))
    }
}

impl Function for SimFunction {
    fn max_threads(&self) -> u32 {
        self.0.gpu.properties().max_threads_per_block
    }

    unsafe fn launch(&self, shape: Shape, parameters: &[u8]) -> Result<()> {
        let mut lost = self.0.turn()?;
        match self
            .0
            .gpu
            .launch(&self.1, &Launch::new(shape.grid, shape.block), parameters)
        {
            Ok(_) => {}
            Err(LaunchError::Fault(fault)) => *lost = Some(fault.to_string()),
            Err(refusal) => return Err(Error::Simulator(refusal.to_string())),
        }
        Ok(())
    }
}
