//! The constant memory of a kernel's `Constant` parameters.
//!
//! A value lives in a buffer, and a module holds only a copy, which each launch brings up to date. So it does not matter
//! when a module is loaded, or how often. The copies have a history, as a buffer has: a stream that replaces them waits
//! for the launches that still read them, and a launch waits for the stream that filled them.

use std::prelude::rust_2024::*;
use std::sync::{Mutex, Weak};

use warpsmith_abi::Image;
use warpsmith_ptx::Parameter;

use crate::host::backend::Module;
use crate::host::backend::operation::{Operation, RowCopy};
use crate::host::error::Result;
use crate::host::lock::lock;
use crate::host::order::history::{Access, History, Mode, Tenure};
use crate::host::order::spans::Span;
use crate::host::order::work::Work;

pub struct Constants {
    /// The key of the history, which all who can write these variables share.
    pub history: usize,
    variables: Vec<Variable>,
    known: Mutex<Known>,
}

struct Variable {
    /// Where the buffer's address is in the parameter bytes.
    offset: usize,
    address: u64,
    bytes: usize,
}

/// What each variable holds, for as long as their history has this version.
struct Known {
    version: u64,
    contents: Vec<Option<Contents>>,
}

/// The bytes at an address, at one time.
struct Contents {
    /// An address and a history's key are used again after a drop. This is not, while it is held.
    allocation: Weak<dyn Send + Sync>,
    address: u64,
    version: u64,
}

impl Contents {
    fn of(history: &History, address: u64) -> Option<Self> {
        Some(Self {
            allocation: (history.allocation.clone()).filter(|_| history.tenure == Tenure::Ours)?,
            address,
            version: history.version,
        })
    }
}

impl PartialEq for Contents {
    fn eq(&self, other: &Self) -> bool {
        self.allocation.ptr_eq(&other.allocation)
            && (self.address, self.version) == (other.address, other.version)
    }
}

impl Constants {
    pub fn of(
        module: &dyn Module,
        image: &Image,
        parameters: &[Parameter],
        history: usize,
    ) -> Result<Self> {
        let variables = image.constants.iter().map(|constant| {
            let (address, bytes) = module.global(&constant.symbol)?;
            Ok(Variable {
                offset: parameters[constant.parameter].offset,
                address,
                bytes,
            })
        });
        Ok(Self {
            history,
            variables: variables.collect::<Result<_>>()?,
            known: Mutex::new(Known {
                version: 0,
                contents: image.constants.iter().map(|_| None).collect(),
            }),
        })
    }

    /// An access to them all.
    pub fn access(&self, mode: Mode) -> Access {
        Access {
            allocation: self.history,
            span: Span { start: 0, end: 1 },
            mode,
        }
    }

    /// Queues or records the copies that a launch with these parameters needs, and returns how many.
    ///
    /// A graph gets them all, since anything may change before a replay. So does memory that is no buffer of ours,
    /// and every launch once another library's graph has the variables, since we do not see its replays.
    ///
    /// # Safety
    ///
    /// Each of these parameters must be the address of a whole value: that of one of `accesses`, or of other memory
    /// that outlives the launch.
    pub unsafe fn refresh(
        &self,
        lane: usize,
        work: &mut Work,
        parameters: &[u8],
        accesses: &[Access],
    ) -> Result<usize> {
        let (known, mut copies) = (&mut *lock(&self.known), 0);
        (work.schedule).watch_for_capture(lane, &[self.access(Mode::Read)])?;
        let is_recording = work.recordings.current().is_some()
            || work.schedule.histories[self.history].tenure == Tenure::Captured;
        if is_recording || known.version != work.schedule.histories[self.history].version {
            known.contents.fill_with(|| None);
        }
        for (variable, held) in self.variables.iter().zip(&mut known.contents) {
            let from = parameters[variable.offset..].first_chunk();
            let from = u64::from_le_bytes(*from.expect("the parameter is an address"));
            // Another parameter may be a shorter view that starts at the same address.
            let end = from + variable.bytes as u64;
            let source = (accesses.iter())
                .find(|access| access.span.start == from && access.span.end >= end);
            let wanted = source
                .and_then(|source| Contents::of(&work.schedule.histories[source.allocation], from))
                .filter(|_| !is_recording);
            if wanted.is_some() && wanted == *held {
                continue;
            }
            // No panic spoils the copy. The launch reads the buffer too, and is refused if that is spoiled.
            let write = self.access(Mode::Reset);
            let touched: &[Access] = match source {
                Some(&source) => &[
                    write,
                    Access {
                        mode: Mode::Read,
                        ..source
                    },
                ],
                None => &[write],
            };
            let copy = RowCopy::single(variable.address, from, variable.bytes);
            // SAFETY: the caller's promise, and a module waits for all work before it is unloaded.
            unsafe { work.enqueue(lane, Operation::Copy(copy), touched)? };
            *held = wanted;
            copies += 1;
        }
        known.version = work.schedule.histories[self.history].version;
        Ok(copies)
    }
}
