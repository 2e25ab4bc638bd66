//! A warp, whose threads are scheduled independently, as from Volta on.
//!
//! Threads that are at the same operation form a group and run together. A branch may split a
//! group, and groups that reach the same operation merge again.

use super::Run;
use super::call::Stack;
use super::marks::Marks;
use super::products::Products;
use super::stall::Polls;
use crate::counters::OpenVisits;
use crate::lanes::{ALL, Mask, RegisterFile, Registers, Row, each, row_of};
use crate::launch::coordinates;
use std::collections::VecDeque;
use warpsmith_ptx::Class;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum State {
    Ready,
    /// It could run, but has had its turn.
    Deferred,
    /// At a `Collective`.
    Meeting,
    /// At a `Converge`.
    Converging,
    /// At a `Barrier`.
    AtBarrier,
    /// At a `ClusterWait`.
    AtClusterBarrier,
    /// At a `ProductWait`.
    AtProducts,
    /// At a `SetRegisters`.
    AtRegisters,
}

#[derive(Clone, Copy, Hash)]
pub struct Group {
    pub pc: u32,
    pub lanes: Mask,
    /// How many calls are active.
    pub depth: u32,
    pub state: State,
}

impl Group {
    /// These threads, ready for the next operation.
    pub fn advanced(self) -> Self {
        Self {
            pc: self.pc + 1,
            state: State::Ready,
            ..self
        }
    }
}

/// A `cp.async` that has read its source and not yet written shared memory.
pub struct PendingCopy {
    pub pc: u32,
    pub address: u64,
    pub size: usize,
    pub bytes: [u8; 16],
    /// How many groups of copies were committed before it.
    pub group: u64,
}

/// What a thread has besides its registers.
#[derive(Default)]
pub struct Thread {
    pub stack: Stack,
    pub copies: VecDeque<PendingCopy>,
    pub committed_groups: u64,
}

pub struct Warp {
    /// Its block's rank in the cluster.
    pub rank: usize,
    /// Its place in the block.
    pub index: usize,
    /// The lanes that had a thread at the start, and those that still have.
    pub born: Mask,
    pub live: Mask,
    /// `%tid`, for each axis.
    pub thread_index: [Row<u32>; 3],
    pub file: RegisterFile,
    pub threads: Box<Row<Thread>>,
    /// Whether some thread has pending copies or has made a call.
    pub used_threads: bool,
    /// Every live thread that is not running right now is in one of these.
    pub groups: Vec<Group>,
    pub polls: Polls,
    /// The lanes whose latest test of an mbarrier failed, and why the last of those did, for a report of a deadlock.
    pub awaiting: (Mask, &'static str),
    pub visits: OpenVisits,
    pub marks: Marks,
    pub products: Products,
    /// Whether the warp has been counted as arrived at a barrier of its block.
    pub arrived: bool,
    /// The lanes that arrived in this phase of the cluster's barrier, and those whose phase ended.
    pub cluster_arrived: Mask,
    pub cluster_released: Mask,
}

impl Warp {
    pub fn new(run: &Run, rank: usize, index: usize) -> Self {
        let threads = (run.threads_per_block() - 32 * index).min(32);
        let indices = row_of(|lane| coordinates((32 * index + lane) as u64, run.launch.block));
        let mut file = RegisterFile::new(run.entry.register_bytes);
        let parameters = run
            .entry
            .parameters
            .iter()
            .map(|&(frame, slot, offset, ty)| {
                let bytes = &run.parameters[offset..][..ty.size()];
                let negative = ty.class() == Class::Signed && bytes[ty.size() - 1] > 127;
                let mut word = [if negative { 0xff } else { 0 }; 8];
                word[..ty.size()].copy_from_slice(bytes);
                (frame, slot, u64::from_le_bytes(word))
            });
        for (frame, slot, value) in run.entry.constants.iter().copied().chain(parameters) {
            // SAFETY: the entry pairs each slot with its own function's frame, which it counted
            // in `register_bytes`.
            unsafe { file.frame(frame as usize) }.write_values(slot, ALL, [value; 32]);
        }
        Self {
            rank,
            index,
            born: ALL >> (32 - threads),
            live: 0,
            thread_index: [0, 1, 2].map(|axis| row_of(|lane| indices[lane][axis])),
            file,
            threads: Box::default(),
            used_threads: true,
            groups: Vec::new(),
            polls: Polls::default(),
            awaiting: (0, ""),
            visits: OpenVisits::default(),
            marks: Marks::default(),
            products: Products::default(),
            arrived: false,
            cluster_arrived: 0,
            cluster_released: 0,
        }
    }

    /// Resets the warp, to run the warp with the same index in another block.
    pub fn restart(&mut self, run: &Run) {
        self.visits = OpenVisits::default();
        if run.launch.check || run.launch.stop_at_nan {
            self.marks.clear();
        }
        if run.entry.has_products {
            self.products = Products::default();
        }
        let kernel = &run.program.functions[run.entry.function];
        self.live = self.born;
        self.groups.push(Group {
            pc: kernel.start,
            lanes: self.born,
            depth: 0,
            state: State::Ready,
        });
        (self.cluster_arrived, self.cluster_released) = (0, 0);
        self.polls = Polls::default();
        self.awaiting.0 = 0;
        if std::mem::take(&mut self.used_threads) || kernel.local_bytes > 0 {
            for lane in each(self.born) {
                self.threads[lane].stack.restart(kernel.stack_bytes);
                self.threads[lane].copies.clear();
            }
        }
    }

    /// The registers of a function that the kernel can reach.
    #[inline]
    pub fn frame(&mut self, run: &Run, function: usize) -> Registers {
        let offset = run.entry.frames[function].expect("calls are checked against the entry");
        // SAFETY: the file was sized for all the entry's frames. An operation holds only slots of
        // its own function, and no `Registers` outlives the `Context` that borrows this warp.
        unsafe { self.file.frame(offset as usize) }
    }

    #[inline]
    pub fn add(&mut self, group: Group) {
        let same = |other: &&mut Group| {
            (other.pc, other.depth, other.state) == (group.pc, group.depth, group.state)
        };
        match self.groups.iter_mut().find(same) {
            Some(other) => other.lanes |= group.lanes,
            None if group.lanes != 0 => self.groups.push(group),
            None => {}
        }
    }

    /// Removes and returns the ready group that is furthest behind in the program. Running that group first lets it
    /// catch up with the others and reconverge.
    #[inline]
    pub fn take_ready(&mut self, run: &Run) -> Option<Group> {
        let ready = self
            .groups
            .iter()
            .enumerate()
            .filter(|(_, group)| group.state == State::Ready);
        let (index, _) = ready
            .min_by_key(|(_, group)| (!group.depth, run.program.notes[group.pc as usize].rank))?;
        Some(self.groups.swap_remove(index))
    }

    #[inline]
    pub fn lanes_in(&self, state: State) -> Mask {
        self.groups
            .iter()
            .filter(|group| group.state == state)
            .fold(0, |lanes, group| lanes | group.lanes)
    }

    /// Applies `change` to those of `lanes` that are in `state`, splitting groups where necessary.
    pub fn wake(&mut self, state: State, lanes: Mask, change: impl Fn(Group) -> Group) {
        while let Some(index) = self
            .groups
            .iter()
            .position(|g| g.state == state && g.lanes & lanes != 0)
        {
            let group = self.groups.swap_remove(index);
            self.add(Group {
                lanes: group.lanes & !lanes,
                ..group
            });
            self.add(change(Group {
                lanes: group.lanes & lanes,
                ..group
            }));
        }
    }
}
