//! Reads a table that is passed by value where it is, among the kernel's parameters.
//!
//! rustc copies a struct or an array from its parameter to a local variable. If an index into it is known only at run
//! time, that variable stays, and each thread fills a copy in local memory. This points such reads at the parameter.
//!
//! It is sound because every use of the variable's address is known, and none lets it escape or writes at a computed
//! place. So all that a byte can ever hold is what the stores at constant offsets put there. If each of those stores the
//! same byte of a parameter, a load gives that byte, or comes too early and gives an undefined one; either way it may
//! read the parameter, which never changes. A variable that holds other things too, as a parameter group does, is
//! changed only where LLVM proves that a load stays within the table.
//!
//! The parameters keep their types, and a field at a constant offset is still an `extractvalue`. LLVM has no name for
//! the address of such a parameter, so inline PTX takes it, under a provisional name until the entries have theirs.
//!
//! `contents` finds what a variable holds, `readers` how it is read, and `bounds` asks LLVM where those reads can go.

mod bounds;
mod contents;
mod readers;

use super::symbols::entry;
use crate::error::Result;
use crate::llvm::{Module, Opcode, Value};
use contents::Table;
use readers::{Reader, Uses};

/// A shorter table, such as a tensor's extents, may yet get constant indices as loops are unrolled. The launcher can
/// then check conditions on its elements.
const LONG_TABLE_BYTES: usize = 128;

/// Takes the module once calls are inlined. Bounds are easier to prove while the loops are as they were written.
pub fn read_long_ones_in_place(module: &Module) -> Result<()> {
    read_from_size(module, LONG_TABLE_BYTES)
}

/// Takes the optimised module.
pub fn read_in_place(module: &Module) -> Result<()> {
    read_from_size(module, 1)
}

fn read_from_size(module: &Module, least: usize) -> Result<()> {
    let kernel = entry(module);
    let is_table =
        |parameter: Value| parameter.is_aggregate() && module.size_of_value(parameter) >= least;
    let mut may_change = kernel.parameters().into_iter().any(is_table);
    // A copy of a copy shows what it holds once the first is gone.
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

/// Takes the module once its entries have their names. LLVM names each parameter for its entry and its number.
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

/// The generic address of the entry's parameter with this number, which must be an array or a struct in the end.
pub fn parameter_address(module: &Module, before: Value, number: usize) -> Value {
    let address = module.parameter_address(before, &provisional_name(number));
    module.make_generic(before, address)
}

fn provisional_name(parameter: usize) -> String {
    format!("warpsmith_parameter_{parameter}")
}

/// Says whether it has changed any.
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

/// Says whether it could.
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
            // What held for the variable, such as its alignment, may not hold for the parameter.
            _ if instruction.calls("llvm.assume") => instruction.erase(),
            Opcode::Load => instruction.limit_alignment(alignment),
            // On the way to the table, an address may pass through the variable's other fields.
            Opcode::Address if table.end - table.start < size => instruction.allow_any_offset(),
            _ => {}
        }
    }
    true
}
