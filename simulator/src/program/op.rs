//! The operations that instructions are decoded into. Most instructions become one.

use crate::lanes::vector::VectorFn;
use crate::lanes::{Mask, Slot};
use crate::machine::{Barrier, Call, Collective, Context, Outcome, RegisterRequest, Transfer};

pub struct Op {
    pub action: Action,
    pub guard: Option<Guard>,
}

/// The predicate under which an operation runs.
#[derive(Clone, Copy)]
pub struct Guard {
    pub predicate: Slot,
    pub negated: bool,
}

pub type Effect = Box<dyn Fn(&mut Context, Mask) -> Outcome + Send + Sync>;

pub enum Action {
    /// Computes one register from others. `streak` counts the unguarded operations of this kind
    /// from here on, which a converged warp runs in one tight loop.
    Vector {
        run: VectorFn,
        sources: [u32; 4],
        result: Slot,
        streak: u32,
    },
    /// A load or a store.
    Transfer(Box<Transfer>),
    /// Anything else that neither waits nor branches.
    Effect(Effect),
    /// `backward` marks the edge that closes a loop.
    Jump {
        target: u32,
        backward: bool,
    },
    Switch {
        index: Slot,
        targets: Box<[u32]>,
    },
    Call(Box<Call>),
    Return,
    Exit,
    /// Waits for the lanes of a member mask, and exchanges values among them.
    Collective(Box<Collective>),
    /// Waits until all the warp's threads are here.
    Converge,
    Barrier(Box<Barrier>),
    /// Waits for the cluster's barrier.
    ClusterWait,
    /// `wgmma.wait_group`: waits, with the rest of the warp group, for all but the latest `keep` groups of
    /// products.
    ProductWait {
        keep: u64,
    },
    /// Waits until the block's pool has the registers.
    SetRegisters(RegisterRequest),
}

#[derive(Clone, Copy)]
pub struct Note {
    pub function: u32,
    /// Among a warp's diverged threads, those at the lowest rank run first.
    pub rank: u32,
    /// An index into `Program::locations`.
    pub location: u32,
    pub ptx_line: u32,
    /// For `Program::flow_at`.
    pub flow: u32,
    /// Whether this is the operation that its instruction is counted at.
    pub counted: bool,
    /// The floating-point operations of that instruction in one thread.
    pub flops: u16,
}
