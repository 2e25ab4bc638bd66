//! The constant memory behind a kernel's `Constant` parameters.
//!
//! The user's value lives in a buffer. The module's constant memory holds only a copy, which each launch refreshes
//! if it is stale, so it does not matter when or how often the module is loaded. The copies have a history, as a
//! buffer does. A stream that replaces them waits for the launches that still read them, and a launch waits for the
//! stream that wrote them.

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
    /// The key of the history that is shared by all kernels which can overwrite these variables.
    pub history: usize,
    variables: Vec<Variable>,
    known: Mutex<Known>,
}

struct Variable {
    /// The offset of the source buffer's address in the parameter bytes.
    offset: usize,
    address: u64,
    bytes: usize,
}

/// What each variable is known to hold. This is valid only while the variables' history still has this `version`.
struct Known {
    version: u64,
    contents: Vec<Option<Contents>>,
}

/// Identifies the contents of a buffer at one moment, so that an unchanged value is not copied again.
struct Contents {
    /// Identifies the allocation. Addresses and history keys are reused after a drop, but a `Weak`'s pointer is not
    /// reused while the `Weak` is held.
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

    /// An access to all of the variables.
    pub fn access(&self, mode: Mode) -> Access {
        Access {
            allocation: self.history,
            span: Span { start: 0, end: 1 },
            mode,
        }
    }

    /// Queues or records the copies into constant memory that a launch with these parameters needs, and returns
    /// their number.
    ///
    /// A copy is skipped if the variable is known to be up to date. That is never known while a graph is recorded,
    /// because anything can change before a replay. Nor is it known if the source is not one of our buffers, or
    /// once another library's graph has captured the variables, because we do not see its replays.
    ///
    /// # Safety
    ///
    /// Each `Constant` parameter must be the address of a whole value, either in one of `accesses` or in other
    /// memory that outlives the launch.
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
            // Compare the end too, because another parameter may be a shorter view that starts at the same address.
            let end = from + variable.bytes as u64;
            let source = (accesses.iter())
                .find(|access| access.span.start == from && access.span.end >= end);
            let wanted = source
                .and_then(|source| Contents::of(&work.schedule.histories[source.allocation], from))
                .filter(|_| !is_recording);
            if wanted.is_some() && wanted == *held {
                continue;
            }
            // `Reset` keeps a panic from poisoning the copy. That is safe because the launch also reads the source
            // buffer, and is refused if the buffer is poisoned.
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
