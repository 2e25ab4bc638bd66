//! The simulated GPU that a device's streams, events and modules share.

use core::sync::atomic::AtomicUsize;
use std::collections::BTreeMap;
use std::prelude::rust_2024::*;
use std::sync::{Mutex, MutexGuard};

use warpsmith_sim::{Counters, Gpu, Launch, MemoryError};

use crate::host::error::{Error, Result};
use crate::host::lock::lock;

pub struct Machine {
    pub gpu: Gpu,
    /// The options of every launch.
    pub options: Launch,
    pub stack_bytes: AtomicUsize,
    /// The fault that ruined the device, as it would a GPU. Whoever holds the lock has the device.
    pub lost: Mutex<Option<String>>,
    /// By the name that the user knows a kernel by.
    pub counters: Mutex<BTreeMap<String, Counters>>,
}

impl Machine {
    pub fn turn(&self) -> Result<MutexGuard<'_, Option<String>>> {
        let lost = lock(&self.lost);
        lost.clone()
            .map_or(Ok(lost), |fault| Err(Error::Lost(fault)))
    }

    pub fn in_turn<T>(&self, access: impl FnOnce(&Gpu) -> Result<T, MemoryError>) -> Result<T> {
        let _turn = self.turn()?;
        access(&self.gpu).map_err(|error| Error::Simulator(error.to_string()))
    }
}
