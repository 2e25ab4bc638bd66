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
    /// The fault that has made the device unusable, like a sticky error on a GPU. This lock also serialises all
    /// work on the device.
    pub lost: Mutex<Option<String>>,
    /// The counters of each kernel, by the name that the user sees.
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
