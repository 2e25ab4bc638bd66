//! A fault that has been found. The streams and the memory that it poisons share one `Incident`.

use core::sync::atomic::{AtomicBool, Ordering};
use std::prelude::rust_2024::*;

use crate::host::error::Error;

/// A panic, or a finding of the checker.
pub struct Incident {
    error: Error,
    /// Whether the error has been returned to the user.
    told: AtomicBool,
}

impl Incident {
    pub fn new(error: Error) -> Self {
        Self {
            error,
            told: AtomicBool::new(false),
        }
    }

    /// The error, if it has not been returned to the user yet.
    pub fn unheard(&self) -> Option<&Error> {
        (!self.told.load(Ordering::Relaxed)).then_some(&self.error)
    }

    pub fn spoiled(&self) -> Error {
        Error::Spoiled(Box::new(self.tell()))
    }

    pub fn tell(&self) -> Error {
        self.told.store(true, Ordering::Relaxed);
        self.error.clone()
    }
}
