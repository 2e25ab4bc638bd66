//! Reads an array that is passed by value directly from the kernel's parameters.
//!
//! rustc copies a struct or an array from its parameter to a local variable. If the variable is indexed by a run-time
//! value it cannot become registers, so every thread fills its own copy in slow local memory. This pass points such
//! reads at the parameter instead. A *table* is a range of a variable that is a copy of a parameter.
//!
//! The pass changes a variable only if it knows every use of its address, and none lets the address escape or writes at
//! a computed offset. A byte can then hold only what the stores at constant offsets put there. If each of those stores
//! writes the same byte of a parameter, a load either gives that byte or comes too early and gives an undefined one.
//! Either way it may read the parameter, which never changes. If the variable holds other things too, as a parameter
//! group does, a load is redirected only if LLVM proves that it stays within the table.
//!
//! The parameters keep their types, and a field at a constant offset is still read by `extractvalue`. LLVM IR cannot
//! take the address of such a parameter, so inline PTX does, under a provisional name until the entries have their
//! final names.
//!
//! `contents` finds what a variable holds, `readers` finds how it is read, and `bounds` asks LLVM where those reads can
//! go.

mod bounds;
mod contents;
mod readers;

use super::symbols::entry;
use crate::error::Result;
use crate::llvm::{Module, Opcode, Value};
use contents::Table;
use readers::{Reader, Uses};

/// The smallest table that is redirected before the optimiser. A shorter one, such as a tensor's extents, may still get
/// constant indices when loops are unrolled, and the launcher can then check conditions on its elements.
const LONG_TABLE_BYTES: usize = 128;

/// Redirects the reads of long tables. Run this after inlining but before the optimiser, because bounds are easier to
/// prove while loops are as they were written.
pub fn read_long_ones_in_place(module: &Module) -> Result<()> {
    read_from_size(module, LONG_TABLE_BYTES)
}

/// Redirects the reads of all remaining tables. Run this after the optimiser.
pub fn read_in_place(module: &Module) -> Result<()> {
    read_from_size(module, 1)
}

fn read_from_size(module: &Module, least: usize) -> Result<()> {
    let kernel = entry(module);
    let is_table =
        |parameter: Value| parameter.is_aggregate() && module.size_of_value(parameter) >= least;
    let mut may_change = kernel.parameters().into_iter().any(is_table);
    // Repeat, because a copy of a copy is recognised only once the first copy is gone.
    while may_change {
        may_change = false;
        let first = kernel.blocks()[0].instructions().into_iter();
        let variables =
            first.filter_map(|variable| Some((variable, module.size_of_variable(variable)?)));
        for (variable, size) in variables.collect::<Vec<_>>() {
            may_change |= redirect_readers(module, variable, size, least)?;
        }
        if may_change {
            module.run_passes_on(kernel, "adce,sroa,adce", None)?;
        }
    }
    Ok(())
}

/// Replaces the provisional names of parameters. Run this once the entries have their final names, since LLVM names a
/// parameter after its entry and its number.
pub fn name_parameters(module: &Module) {
    for kernel in module
        .functions()
        .into_iter()
        .filter(|function| function.is_kernel())
    {
        let parameters = kernel.parameters().into_iter().enumerate();
        for (number, _) in parameters.filter(|(_, parameter)| parameter.is_aggregate()) {
            for address in kernel.parameter_addresses(&provisional_name(number)) {
                let name = format!("{}_param_{number}", kernel.name());
                address.replace_uses_with(module.parameter_address(address, &name));
                address.erase();
            }
        }
    }
}

/// The generic address of the entry's parameter with this number. In the finished entry, that parameter must be an
/// array or a struct.
pub fn parameter_address(module: &Module, before: Value, number: usize) -> Value {
    let address = module.parameter_address(before, &provisional_name(number));
    module.make_generic(before, address)
}

fn provisional_name(parameter: usize) -> String {
    format!("warpsmith_parameter_{parameter}")
}

/// Redirects the readers of one variable, and returns whether any changed.
fn redirect_readers(module: &Module, variable: Value, size: usize, least: usize) -> Result<bool> {
    let uses = Uses::of(module, variable, size).filter(|uses| !uses.readers.is_empty());
    let Some(Uses { writes, readers }) = uses else {
        return Ok(false);
    };
    let mut tables = contents::tables(module, size, &writes);
    tables.retain(|table| table.end - table.start >= least);
    let tables = match tables[..] {
        [] => return Ok(false),
        [table] if (table.start, table.end) == (0, size) => vec![Some(table); readers.len()],
        ref tables => bounds::tables_read(module, variable, &readers, tables)?,
    };
    let mut has_changed = false;
    for (reader, table) in readers.iter().zip(tables) {
        has_changed |= table.is_some_and(|table| redirect(module, variable, size, reader, table));
    }
    Ok(has_changed)
}

/// Points `reader` at the parameter that `table` is a copy of, and returns whether that was possible.
fn redirect(module: &Module, variable: Value, size: usize, reader: &Reader, table: Table) -> bool {
    let (kernel, name) = (entry(module), provisional_name(table.parameter));
    let of_parameter = module.alignment_of_value(kernel.parameters()[table.parameter]);
    let alignment = of_parameter.min(1 << table.shift.trailing_zeros().min(u32::BITS - 1));
    // Two copies of one parameter have different addresses, and a reader of both could tell.
    let has_other_copy = (kernel
        .parameter_addresses(&name)
        .into_iter()
        .map(Value::derived))
    .any(|others| reader.instructions.iter().any(|own| others.contains(own)));
    if has_other_copy || reader.reads.iter().any(|read| read.alignment > alignment) {
        return false;
    }
    let start = (variable.block().instructions().into_iter())
        .find(|first| !matches!(first.opcode(), Opcode::Alloca))
        .expect("a block has an end");
    let base = parameter_address(module, start, table.parameter);
    for &instruction in &reader.instructions {
        for (i, operand) in (0..).zip(instruction.operands()) {
            let (from, offset) = module.split_address(operand);
            if from == variable {
                let offset = offset.wrapping_add(table.shift);
                instruction.set_operand(i, module.before(start).step(base, offset));
            }
        }
        match instruction.opcode() {
            // An assumption about the variable, such as its alignment, may not hold for the parameter.
            _ if instruction.calls("llvm.assume") => instruction.erase(),
            Opcode::Load => instruction.limit_alignment(alignment),
            // An intermediate address may point at the variable's other fields, and so lie outside the parameter.
            Opcode::Address if table.end - table.start < size => instruction.allow_any_offset(),
            _ => {}
        }
    }
    true
}
