//! The writable statics of a module. Like a buffer, they are ordered between streams and poisoned by a panic.

use std::prelude::rust_2024::*;

use crate::host::backend::{Module, Stream};
use crate::host::error::Result;
use crate::host::order::history::{Access, History, Mode};
use crate::host::order::schedule::Schedule;
use crate::host::order::spans::Span;

pub struct Statics {
    /// The key of the history that they share.
    history: usize,
    /// The address and the initial bytes of each static.
    pub initial: Vec<(u64, Vec<u8>)>,
}

impl Statics {
    /// Reads the statics' initial values, so `module` must not have run yet. `idle` is a stream with no work.
    pub fn of(
        module: &dyn Module,
        names: &[String],
        idle: &dyn Stream,
        schedule: &mut Schedule,
    ) -> Result<Self> {
        let initial = names.iter().map(|name| {
            let (address, size) = module.global(name)?;
            let mut bytes = vec![0; size];
            idle.read(address, &mut bytes).map(|()| (address, bytes))
        });
        Ok(Self {
            initial: initial.collect::<Result<_>>()?,
            history: schedule.histories.insert(History::new(None)),
        })
    }

    /// An access to all of the statics.
    pub fn access(&self, mode: Mode) -> Access {
        Access {
            allocation: self.history,
            span: Span { start: 0, end: 1 },
            mode,
        }
    }
}
