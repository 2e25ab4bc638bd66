//! Makes a kernel of an `.entry` and all that it can reach.

use super::body::MAX_REGISTER_BYTES;
use super::{Constant, Program, within};
use crate::lanes::Slot;
use crate::machine::{RegisterRequest, Window};
use crate::{LoadError, Properties, Signature};
use std::collections::{BTreeMap, BTreeSet};
use warpsmith_ptx as ptx;

pub struct Entry {
    pub signature: Signature,
    pub function: usize,
    /// For each function of the module that the kernel can reach, where its frame starts.
    pub frames: Vec<Option<u32>>,
    pub register_bytes: usize,
    /// The constants of those functions: a frame, a slot in it, and the value.
    pub constants: Vec<(u32, Slot, u64)>,
    /// The constants that come from the kernel's parameters: a frame, a slot in it, and the value's offset and
    /// type.
    pub parameters: Vec<(u32, Slot, usize, ptx::Type)>,
    /// The static variables, then the dynamic memory if the kernel uses it.
    pub shared: Vec<SharedVariable>,
    pub static_shared: usize,
    /// Whether it can reach a `wgmma`.
    pub has_products: bool,
    /// The registers that a thread starts with, if `setmaxnreg` can change them.
    pub registers: Option<u32>,
    /// `None` if a GPU's driver would size the stack by itself.
    stack: Option<ptx::KernelStack>,
}

impl Entry {
    /// What a call of this function counts against the launch's stack size.
    pub fn gpu_frame_bytes(&self, function: usize) -> usize {
        (self.stack.as_ref()).map_or(0, |stack| stack.frame_bytes(function))
    }
}

pub struct SharedVariable {
    pub name: String,
    /// Where it is in the block's memory.
    pub offset: usize,
    /// `None` for the dynamic memory, which each launch sizes.
    pub size: Option<usize>,
}

fn reachable(program: &Program, kernel: usize) -> BTreeSet<usize> {
    let mut found = BTreeSet::new();
    let mut pending = vec![kernel];
    // Another kernel may have stored a function's address in memory, so every function whose address is taken can
    // be reached.
    let mut pointees = program.globals.pointees.clone();
    pointees.extend(
        program
            .functions
            .iter()
            .flat_map(|function| &function.pointees),
    );
    let mut indirect = false;
    while let Some(index) = pending.pop() {
        if found.insert(index) {
            let function = &program.functions[index];
            pending.extend(&function.callees);
            indirect |= function.calls_indirectly;
            if indirect {
                pending.extend(
                    pointees
                        .drain(..)
                        .filter(|&f| program.functions[f].callable_at.is_some()),
                );
            }
        }
    }
    found
}

/// Packs the variables, and returns the address of each by its index in the module.
fn lay_out_shared(
    entry: &mut Entry,
    program: &Program,
    used: &BTreeSet<usize>,
) -> BTreeMap<usize, u64> {
    let variables = &program.globals.shared;
    let is_dynamic = |index: &usize| variables[*index].external && variables[*index].size == 0;
    let (dynamic, fixed): (Vec<usize>, Vec<usize>) = used.iter().copied().partition(is_dynamic);
    let mut addresses = BTreeMap::new();
    // All the `.extern` arrays are names for the same memory.
    for names in fixed.chunks(1).chain(dynamic.chunks(usize::MAX)) {
        let first = &variables[names[0]];
        let align = names
            .iter()
            .map(|&name| variables[name].align)
            .max()
            .unwrap_or(1);
        let size = (!is_dynamic(&names[0])).then_some(first.size);
        // Code relies on the dynamic memory being aligned for any vector, as it is on a GPU.
        let offset = entry.static_shared.next_multiple_of(if size.is_some() {
            align
        } else {
            align.max(16)
        });
        entry.static_shared = offset + first.size;
        let address = Window::shared_address(entry.shared.len(), offset);
        addresses.extend(names.iter().map(|&name| (name, address)));
        entry.shared.push(SharedVariable {
            name: first.name.clone(),
            offset,
            size,
        });
    }
    addresses
}

pub fn entry(
    program: &Program,
    module: &ptx::Module,
    stacks: &ptx::Stacks,
    function: usize,
    device: &Properties,
) -> Result<Entry, LoadError> {
    let line = module.functions[function].line;
    let mut entry = Entry {
        signature: Signature::of(&module.functions[function]),
        function,
        frames: vec![None; program.functions.len()],
        register_bytes: 0,
        constants: Vec::new(),
        parameters: Vec::new(),
        shared: Vec::new(),
        static_shared: 0,
        has_products: false,
        registers: None,
        stack: stacks.kernel(function),
    };
    let limit = if module.version >= (8, 1) {
        32764
    } else {
        4352
    };
    within(
        line,
        "bytes of parameters",
        entry.signature.parameter_bytes(),
        limit,
    )?;

    let functions = reachable(program, function);
    let constants = functions
        .iter()
        .flat_map(|&index| &program.functions[index].constants);
    let used = constants
        .filter_map(|(_, constant)| match *constant {
            Constant::SharedAddress(variable) => Some(variable),
            _ => None,
        })
        .collect();
    let addresses = lay_out_shared(&mut entry, program, &used);
    let specific = module.target_suffix == Some('a');
    let limit = if specific {
        device.shared_per_block_opt_in
    } else {
        device.shared_per_block
    };
    within(
        line,
        "bytes of static shared memory",
        entry.static_shared,
        limit,
    )?;
    within(
        line,
        "shared variables",
        entry.shared.len(),
        Window::MAX_SHARED_VARIABLES,
    )?;

    let reached = functions.iter().map(|&index| &program.functions[index]);
    entry.has_products = reached.clone().any(|it| it.has_products);
    let requests = Vec::from_iter(reached.flat_map(|it| &it.register_requests).copied());
    if !requests.is_empty() {
        entry.registers = RegisterRequest::at_entry(&module.functions[function].tuning, &requests);
    }

    for index in functions {
        let (frame, function) = (entry.register_bytes as u32, &program.functions[index]);
        entry.frames[index] = Some(frame);
        entry.register_bytes += function.frame_bytes;
        within(
            line,
            "bytes of registers for a warp",
            entry.register_bytes,
            MAX_REGISTER_BYTES,
        )?;
        for &(slot, constant) in &function.constants {
            match constant {
                Constant::Value(value) => entry.constants.push((frame, slot, value)),
                Constant::SharedAddress(variable) => {
                    entry.constants.push((frame, slot, addresses[&variable]))
                }
                Constant::Parameter { offset, ty } => {
                    entry.parameters.push((frame, slot, offset, ty))
                }
            }
        }
    }
    Ok(entry)
}
