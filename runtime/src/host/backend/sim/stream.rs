//! Streams, events and graphs on the simulator.

use core::any::Any;
use core::time::Duration;
use core::{ptr, slice};
use std::prelude::rust_2024::*;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use warpsmith_sim::{Gpu, MemoryError};

use super::machine::Machine;
use crate::host::backend::function::Queued;
use crate::host::backend::handle::Handle;
use crate::host::backend::operation::{Operation, RowCopy};
use crate::host::backend::texture::Texture;
use crate::host::backend::{Event, Graph, Stream};
use crate::host::error::Result;
use crate::host::lock::lock;

/// A fill goes through a piece of host memory of about this size.
const STAGE_BYTES: usize = 1 << 16;

impl Stream for Machine {
    fn handle(&self) -> Handle {
        0
    }

    unsafe fn enqueue(&self, operation: &Operation) -> Queued {
        match *operation {
            Operation::Nothing => {}
            Operation::Launch {
                ref function,
                ref config,
                ref parameters,
            } => {
                // SAFETY: the caller's promise.
                return unsafe { function.launch(0, config, parameters) };
            }
            Operation::Fill {
                to,
                ref pattern,
                bytes,
            } => self.in_turn(|gpu| fill(gpu, to, pattern, bytes))?,
            Operation::Copy(rows) => self.in_turn(|gpu| copy(gpu, &rows))?,
            Operation::CopyToTexture { to, from } => {
                let all = RowCopy::single(to.array, from, to.extents.iter().product());
                self.in_turn(|gpu| copy(gpu, &all))?;
            }
            Operation::Upload { to, from, bytes } => {
                let from = ptr::with_exposed_provenance(from);
                // SAFETY: a transfer owns its pinned memory, all of which is initialised.
                self.write(to, unsafe { slice::from_raw_parts(from, bytes) })?;
            }
            Operation::Download { to, from, bytes } => {
                let to = ptr::with_exposed_provenance_mut(to);
                // SAFETY: a transfer owns its pinned memory, and nothing else uses that memory during the copy.
                self.read(from, unsafe { slice::from_raw_parts_mut(to, bytes) })?;
            }
        }
        Ok(None)
    }

    fn write(&self, address: u64, bytes: &[u8]) -> Result<()> {
        self.in_turn(|gpu| gpu.write(address, bytes))
    }

    fn write_texture(&self, texture: &Texture, bytes: &[u8]) -> Result<()> {
        self.write(texture.array, bytes)
    }

    fn read(&self, address: u64, bytes: &mut [u8]) -> Result<()> {
        self.in_turn(|gpu| gpu.read(address, bytes))
    }

    fn synchronize(&self) -> Result<()> {
        self.turn().map(drop)
    }

    fn graph(&self, operations: Vec<Operation<'static>>) -> Result<Box<dyn Graph>> {
        Ok(Box::new(operations))
    }
}

fn fill(gpu: &Gpu, to: u64, pattern: &[u8], bytes: usize) -> Result<(), MemoryError> {
    let stage = pattern.repeat(STAGE_BYTES.min(bytes).div_ceil(pattern.len()));
    (0..bytes)
        .step_by(stage.len())
        .try_for_each(|done| gpu.write(to + done as u64, &stage[..stage.len().min(bytes - done)]))
}

fn copy(gpu: &Gpu, rows: &RowCopy) -> Result<(), MemoryError> {
    (rows.rows()).try_for_each(|(to, from)| gpu.copy(to, from, rows.width))
}

impl Graph for Vec<Operation<'static>> {
    fn update(&mut self, operations: Self) -> Result<()> {
        *self = operations;
        Ok(())
    }

    unsafe fn replay(&mut self, stream: &dyn Stream) -> Queued {
        let mut first = None;
        for operation in self {
            // SAFETY: the caller's promise.
            first = first.or(unsafe { stream.enqueue(operation)? });
        }
        Ok(first)
    }
}

pub struct SimEvent {
    machine: Arc<Machine>,
    recorded: Mutex<Instant>,
}

impl SimEvent {
    pub(super) fn new(machine: Arc<Machine>) -> Self {
        let recorded = Mutex::new(Instant::now());
        Self { machine, recorded }
    }
}

impl Event for SimEvent {
    fn handle(&self) -> Handle {
        0
    }

    fn record(&self, _: &dyn Stream) -> Result<()> {
        self.synchronize()?;
        *lock(&self.recorded) = Instant::now();
        Ok(())
    }

    fn hold_back(&self, _: &dyn Stream) -> Result<()> {
        self.synchronize()
    }

    fn synchronize(&self) -> Result<()> {
        self.machine.synchronize()
    }

    fn is_done(&self) -> Result<bool> {
        self.synchronize().map(|()| true)
    }

    fn since(&self, start: &dyn Event) -> Result<Duration> {
        let start: &Self = (start as &dyn Any)
            .downcast_ref()
            .expect("both are of one device");
        let start = *lock(&start.recorded);
        Ok(lock(&self.recorded).saturating_duration_since(start))
    }
}
