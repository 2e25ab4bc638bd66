//! Classifies the uses of a local variable's address as writes and reads.

use std::collections::HashSet;

use super::contents::Write;
use crate::llvm::{Module, Opcode, Value};

/// The uses of a variable that does not escape, and that is written only at constant offsets. A read at a constant
/// offset is not among them: it can stay, and becomes a register once the readers are gone.
pub struct Uses {
    pub writes: Vec<Write>,
    pub readers: Vec<Reader>,
}

/// A set of addresses that are computed at run time, with everything that uses them. Two addresses that are merged or
/// compared belong to one reader, because they must be redirected together.
pub struct Reader {
    pub instructions: Vec<Value>,
    /// Its loads and calls.
    pub reads: Vec<Read>,
}

#[derive(Clone, Copy)]
pub struct Read {
    pub instruction: Value,
    /// The number of the operand that is the address.
    pub operand: u32,
    /// How many bytes are read, if that is known.
    pub bytes: Option<usize>,
    /// The alignment that a call relies on. For a load this is 1, because its alignment can be lowered.
    pub alignment: u32,
}

impl Uses {
    /// `None` if the address escapes, or is used in any way that is not understood.
    pub fn of(module: &Module, variable: Value, size: usize) -> Option<Self> {
        let addresses = variable.derived();
        let offset = |address: Value| {
            let (base, offset) = module.split_address(address);
            (base == variable).then_some(offset)
        };
        let is_used = |instruction: &Value| {
            instruction
                .operands()
                .iter()
                .any(|operand| addresses.contains(operand))
        };
        let (mut writes, mut reads, mut computed) = (Vec::new(), Vec::new(), Vec::new());
        // In the function's order, so that the result does not depend on a hash.
        for user in variable
            .function()
            .instructions()
            .into_iter()
            .filter(is_used)
        {
            let operands =
                (0..user.operand_count()).filter(|&i| addresses.contains(&user.operand(i)));
            for operand in operands {
                let at = offset(user.operand(operand));
                match sort(module, variable, &addresses, user, operand)? {
                    Use::Lifetime => {}
                    Use::Write(bytes) => {
                        let offset = usize::try_from(at?).ok()?;
                        (offset.checked_add(bytes)? <= size).then_some(())?;
                        writes.push(Write {
                            instruction: user,
                            offset,
                            bytes,
                        });
                    }
                    Use::Read(Some(_), _) if at.is_some() => {}
                    Use::Read(bytes, alignment) => {
                        reads.push(Read {
                            instruction: user,
                            operand,
                            bytes,
                            alignment,
                        });
                        computed.push(user);
                    }
                    Use::Computes if offset(user).is_some() => {}
                    Use::Computes => computed.push(user),
                }
            }
        }
        let reader = |instructions: Vec<Value>| Reader {
            reads: (reads.iter().copied())
                .filter(|read| instructions.contains(&read.instruction))
                .collect(),
            instructions,
        };
        let readers = connected(&computed, &addresses)
            .into_iter()
            .map(reader)
            .collect();
        Some(Self { writes, readers })
    }
}

enum Use {
    Lifetime,
    /// A write of this many bytes.
    Write(usize),
    /// A read, with the `bytes` and `alignment` of a [`Read`].
    Read(Option<usize>, u32),
    /// Another address, or a comparison or difference of two, or an assumption about one.
    Computes,
}

/// What `user` does with the address that is this operand.
fn sort(
    module: &Module,
    variable: Value,
    addresses: &HashSet<Value>,
    user: Value,
    operand: u32,
) -> Option<Use> {
    let is_own = |other: &Value| addresses.contains(other);
    let Some(callee) = user.callee() else {
        return match user.opcode() {
            Opcode::Address | Opcode::Phi | Opcode::Select => {
                user.is_pointer().then_some(Use::Computes)
            }
            Opcode::Load if user.is_plain_access() => {
                Some(Use::Read(Some(module.stored_bytes(user)), 1))
            }
            Opcode::Store if user.is_plain_access() && operand == 1 => {
                Some(Use::Write(module.stored_bytes(user.operand(0))))
            }
            Opcode::Compare => {
                let is_known = |other: &Value| is_own(other) || other.constant_address() == Some(0);
                user.operands()
                    .iter()
                    .all(is_known)
                    .then_some(Use::Computes)
            }
            _ => (user.subtracted_addresses()?.iter().all(is_own)).then_some(Use::Computes),
        };
    };
    let name = callee.name();
    if user.marks_lifetime_of(variable) {
        Some(Use::Lifetime)
    } else if name == "llvm.assume" {
        Some(Use::Computes)
    } else if name.starts_with("llvm.memcpy.p") || name.starts_with("llvm.memset.p") {
        // The last operand says whether it is volatile.
        (user.operand(3).constant()? == 0).then_some(())?;
        let bytes = user.operand(2).constant().map(|bytes| bytes as usize);
        match operand {
            0 => bytes.map(Use::Write),
            _ => Some(Use::Read(bytes, user.argument_alignment(operand) as u32)),
        }
    } else {
        let is_defined = callee.is_function() && !callee.is_declaration();
        (is_defined && callee.only_reads_through(operand as usize))
            .then(|| Use::Read(None, variable.alignment()))
    }
}

/// Splits `instructions` into groups that are connected by passing or comparing addresses.
fn connected(instructions: &[Value], addresses: &HashSet<Value>) -> Vec<Vec<Value>> {
    let (mut left, mut groups): (HashSet<_>, _) =
        (instructions.iter().copied().collect(), Vec::new());
    for &first in instructions {
        let (mut group, mut pending) = (Vec::new(), vec![first]);
        while let Some(instruction) = pending.pop() {
            if !left.remove(&instruction) {
                continue;
            }
            group.push(instruction);
            pending.extend(
                instruction
                    .operands()
                    .into_iter()
                    .filter(|operand| addresses.contains(operand)),
            );
            if addresses.contains(&instruction) {
                pending.extend(instruction.users());
            } else if instruction.as_pointer() != instruction {
                pending.extend(instruction.users().into_iter().flat_map(Value::operands));
            }
        }
        groups.extend((!group.is_empty()).then_some(group));
    }
    groups
}
