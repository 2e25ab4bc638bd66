//! Decodes a module, once, into operations on rows of registers.
//!
//! - `op` defines the operations, and `flow` records how values pass through each instruction.
//! - `globals` places the module's variables.
//! - `body` decodes one function, with `frame` (its registers), `order` (where warps reconverge) and `source` (the
//!   user's lines).
//! - `decoder`, `operands` and `address` are the interface that each instruction's code uses. `passing` and `shape`
//!   add to that for calls.
//! - `link` builds a kernel from the functions, and `convention` refuses the calls that `ptxas` would refuse.

mod address;
mod body;
mod convention;
mod decoder;
mod flow;
mod frame;
mod globals;
mod link;
mod op;
mod operands;
mod order;
mod passing;
mod shape;
mod source;

pub use address::Address;
pub use decoder::{Decoder, Result};
pub use flow::{Flow, Passage, Role, Use};
pub use globals::{Globals, Place};
pub use link::Entry;
pub use op::{Action, Guard, Note, Op};
pub use passing::{Passed, Values};

use crate::checker::Checker;
use crate::lanes::Slot;
use crate::machine::RegisterRequest;
use crate::memory::Memory;
use crate::{LoadError, Location, Properties};
use std::sync::Arc;
use warpsmith_ptx as ptx;

/// A decoded module.
pub struct Program {
    /// The PTX that it was decoded from, for a profile to refer to.
    pub text: Arc<str>,
    /// The code of all functions. An index into it is a program counter.
    pub ops: Vec<Op>,
    /// What is known about each of `ops` but not needed to run it.
    pub notes: Vec<Note>,
    pub locations: Vec<Location>,
    /// One for each instruction.
    flows: Vec<Flow>,
    uses: Vec<Use>,
    /// In the order of the syntax tree; those only declared have no code.
    pub functions: Vec<Function>,
    pub entries: Vec<Entry>,
    pub globals: Globals,
}

/// The value of a register that is set once, before a warp starts.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Constant {
    Value(u64),
    /// The address of a shared variable. Each kernel lays them out in its own way.
    SharedAddress(usize),
    /// Part of the kernel's parameters.
    Parameter {
        offset: usize,
        ty: ptx::Type,
    },
}

#[derive(Default)]
pub struct Function {
    /// Its first operation, unless it is a kernel or only declared.
    pub callable_at: Option<u32>,
    pub start: u32,
    /// The size of its registers.
    pub frame_bytes: usize,
    /// The registers that a recursive call must save.
    pub slots: Vec<Slot>,
    pub constants: Vec<(Slot, Constant)>,
    /// The size of its `.local` variables.
    pub local_bytes: usize,
    /// The size and alignment of those and its `.param` variables, which share its stack frame.
    pub stack_bytes: usize,
    pub stack_align: usize,
    pub parameters: Values,
    pub results: Values,
    pub callees: Vec<usize>,
    /// The functions whose address it takes.
    pub pointees: Vec<usize>,
    pub calls_indirectly: bool,
    /// Whether it calls a function that the driver provides.
    pub calls_system: bool,
    /// Whether it has a `wgmma`.
    pub has_products: bool,
    pub register_requests: Vec<RegisterRequest>,
    /// The line of a call that passes a type for which the calling convention has no place.
    pub unconventional_call: Option<u32>,
    /// The folder of its source, which tells the user's functions from a library's.
    pub home: Option<String>,
}

impl Function {
    /// A scratch row of either width. It holds a result that must then be written to only some lanes of a register.
    pub const SCRATCH: u32 = 0;
    /// The local address of the stack frame.
    pub const FRAME_POINTER: Slot = Slot {
        offset: 256,
        wide: true,
    };
}

/// The latest PTX whose instructions for the supported targets are known.
const LATEST_VERSION: (u32, u32) = (9, 3);

fn check_header(module: &ptx::Module, device: &Properties) -> Result<(), LoadError> {
    let (version, target) = (module.version, module.target);
    let device = device.compute_capability.0 * 10 + device.compute_capability.1;
    if target > device || module.target_suffix == Some('a') && target != device {
        return Err(LoadError::Target { target, device });
    }
    let earliest = match target {
        ..70 => (1, 0),
        70..75 => (6, 0),
        75..80 => (6, 3),
        80..86 => (7, 0),
        86..89 => (7, 1),
        89..100 => (7, 8),
        100..120 => (8, 6),
        _ => (8, 7),
    };
    if !(earliest..=LATEST_VERSION).contains(&version) {
        return Err(LoadError::Version { version, target });
    }
    if module.address_size == 64 {
        Ok(())
    } else {
        Err(LoadError::AddressSize)
    }
}

impl Program {
    pub fn decode(
        text: &str,
        module: &ptx::Module,
        device: &Properties,
        memory: &Arc<Memory>,
    ) -> Result<Self, LoadError> {
        check_header(module, device)?;
        let mut program = Self {
            text: text.into(),
            ops: Vec::new(),
            notes: Vec::new(),
            locations: Vec::new(),
            flows: Vec::new(),
            uses: Vec::new(),
            functions: Vec::new(),
            entries: Vec::new(),
            globals: Globals::new(module, device, memory)?,
        };
        let mut lines = source::Lines::default();
        for function in &module.functions {
            let decoded = body::decode(&mut program, &mut lines, module, function, device)?;
            program.functions.push(decoded);
            within(
                function.line,
                "operations",
                program.ops.len(),
                1 << Checker::PC_BITS,
            )?;
        }
        program.locations = lines.into_locations();
        let stacks = ptx::Stacks::of(module);
        convention::check_module(&program, module, &stacks)?;
        for (index, function) in module.functions.iter().enumerate() {
            if function.is_kernel && function.body.is_some() {
                let entry = link::entry(&program, module, &stacks, index, device)?;
                program.entries.push(entry);
            }
        }
        Ok(program)
    }

    /// The flow of the last instruction in the same function that starts at or before `pc`.
    pub fn flow_at(&self, pc: u32) -> Option<&Flow> {
        self.flows.get(self.notes[pc as usize].flow as usize)
    }

    /// The operands of an instruction. Its sources are in their order, and so are its results.
    pub fn uses_of(&self, flow: &Flow) -> &[Use] {
        &self.uses[flow.uses.start as usize..flow.uses.end as usize]
    }
}

/// Fails if `needed` is more than `limit`.
fn within(line: u32, what: &'static str, needed: usize, limit: usize) -> Result<(), LoadError> {
    if needed <= limit {
        Ok(())
    } else {
        Err(LoadError::Limit {
            line,
            what,
            needed,
            limit,
        })
    }
}
