//! What an operation can see and change.

use super::cluster::Block;
use super::warp::Warp;
use crate::checker::{Actor, Checker};
use crate::counters::Record;
use crate::lanes::{ALL, Mask, Registers};
use crate::launch::{Shape, volume};
use crate::memory::{Buffer, Buffers};
use crate::program::{Entry, Program};
use crate::texture::Textures;
use crate::{Counts, Fault, FaultKind, Kernel, Launch, Names, Properties};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

pub type Outcome<T = ()> = Result<T, Box<Fault>>;

/// One launch, as all host threads see it.
pub struct Run<'a> {
    pub program: &'a Program,
    pub entry: &'a Entry,
    pub names: Option<&'a Names>,
    pub launch: &'a Launch,
    pub shape: Shape,
    pub parameters: &'a [u8],
    pub buffers: Buffers,
    pub textures: Textures,
    pub device: &'a Properties,
    /// The launch's sequence number in this process.
    pub number: u64,
    /// The address of a cooperative launch's barrier, or 0.
    pub workspace: u64,
    /// Whether the checker or the counters are on.
    pub watched: bool,
    /// What the kernel has printed.
    pub output: Mutex<String>,
}

impl<'a> Run<'a> {
    pub fn new(
        kernel: &'a Kernel,
        launch: &'a Launch,
        shape: Shape,
        parameters: &'a [u8],
        workspace: u64,
        device: &'a Properties,
    ) -> Self {
        static LAUNCHES: AtomicU64 = AtomicU64::new(1);
        Self {
            program: &kernel.program,
            entry: kernel.entry(),
            names: kernel.names.as_deref(),
            launch,
            shape,
            parameters,
            buffers: kernel.program.globals.memory.buffers(),
            textures: kernel.program.globals.memory.textures.live().clone(),
            device,
            number: LAUNCHES.fetch_add(1, Relaxed),
            workspace,
            watched: launch.check || launch.counters,
            output: Mutex::default(),
        }
    }

    pub fn threads_per_block(&self) -> usize {
        volume(self.launch.block) as usize
    }

    /// The buffer that starts at an address, which may be on the heap.
    pub fn buffer_at(&self, start: u64) -> Option<Arc<Buffer>> {
        let on_heap = || self.program.globals.memory.near_on_heap(start);
        self.buffers.near(start).cloned().or_else(on_heap)
    }

    pub fn blocks_per_cluster(&self) -> usize {
        volume(self.shape.cluster) as usize
    }
}

/// What belongs to one host thread.
pub struct Worker {
    pub checker: Option<Box<Checker>>,
    /// The counts of each location, if counting.
    pub counts: Vec<Counts>,
    pub record: Record,
    pub random: Option<fastrand::Rng>,
    /// Keeps alive the `malloc` buffers that this round has used, in case another host thread frees them.
    pub held: Vec<Arc<Buffer>>,
    /// Something happened that another cluster may be waiting for.
    pub changed: bool,
    /// A thread read memory in a way that sees the writes of other clusters.
    pub polled: bool,
}

/// Some threads of one warp, at one operation.
pub struct Context<'a> {
    pub run: &'a Run<'a>,
    pub worker: &'a mut Worker,
    /// The blocks of the cluster, by rank.
    pub blocks: &'a mut [Block],
    pub warp: &'a mut Warp,
    /// The frame of the function that `pc` is in.
    pub registers: Registers,
    pub pc: u32,
}

impl<'a> Context<'a> {
    pub fn new(
        run: &'a Run,
        worker: &'a mut Worker,
        blocks: &'a mut [Block],
        warp: &'a mut Warp,
        pc: u32,
    ) -> Self {
        let registers = warp.frame(run, run.program.notes[pc as usize].function as usize);
        Self {
            run,
            worker,
            blocks,
            warp,
            registers,
            pc,
        }
    }

    #[inline]
    pub fn go_to(&mut self, pc: u32) {
        self.pc = pc;
        self.registers = self.warp.frame(
            self.run,
            self.run.program.notes[pc as usize].function as usize,
        );
    }

    pub fn block(&self) -> &Block {
        &self.blocks[self.warp.rank]
    }

    /// The lanes to write for a result in `lanes`. Writing all 32 is faster, and is harmless if the other lanes
    /// have no live thread.
    #[inline(always)]
    pub fn writable(&self, lanes: Mask) -> Mask {
        if lanes == self.warp.live { ALL } else { lanes }
    }

    /// Identifies this warp to the checker.
    pub fn actor(&self) -> Actor {
        Actor {
            seat: self.block().seat,
            warp: self.warp.index,
            live: self.warp.live,
        }
    }

    /// Calls `tell` with the checker, if the checker is on.
    pub fn inform(&mut self, tell: impl FnOnce(&mut Checker, Actor)) {
        let actor = self.actor();
        if let Some(checker) = &mut self.worker.checker {
            tell(checker, actor);
        }
    }

    /// The counts of the user's line that this lane is at, if the counters are on.
    #[inline(always)]
    pub fn counts(&mut self, lane: usize) -> Option<&mut Counts> {
        let location = self.run.program.notes[self.user_pc(lane) as usize].location;
        self.worker.counts.get_mut(location as usize)
    }

    #[cold]
    pub fn fault(&self, lane: usize, kind: FaultKind) -> Box<Fault> {
        self.run.fault(self.site(lane), kind)
    }

    #[cold]
    pub fn illegal(&self, lane: usize, reason: impl Into<String>) -> Box<Fault> {
        self.fault(lane, FaultKind::IllegalInstruction(reason.into()))
    }
}
