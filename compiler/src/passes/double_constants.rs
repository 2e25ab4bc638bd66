//! Reads the `f64` constants of a kernel's arithmetic from a table in constant memory.
//!
//! An instruction has room for only the high half of a 64-bit constant. From Hopper on, `ptxas` builds any other with
//! two moves, which is most of the work in a polynomial. A load from constant memory is one instruction there, and on
//! earlier GPUs it is an operand that costs nothing.

use super::flow::Flow;
use super::spaces::CONSTANT;
use crate::llvm::{Module, Opcode, Value};

/// The most constants in the table. The cache for constant memory is small.
const MOST_CONSTANTS: usize = 256;

/// Run this only if the kernel has a PTX module to itself. No optimiser may run after it.
pub fn move_to_table(module: &Module) {
    // The kernel's own tables may take all of constant memory.
    if module
        .globals()
        .iter()
        .any(|it| it.address_space() == CONSTANT)
    {
        return;
    }
    let (mut numbers, mut uses) = (Vec::new(), Vec::new());
    let kernels = module.functions().into_iter().filter(|it| it.is_kernel());
    for user in kernels.flat_map(|it| Vec::from_iter(Flow::of(it).instructions())) {
        let is_arithmetic = matches!(
            user.opcode(),
            Opcode::FAdd | Opcode::FSub | Opcode::FMul | Opcode::FCmp
        ) || user.calls("llvm.fma.f64");
        for (i, operand) in (0..).zip(user.operands()).filter(|_| is_arithmetic) {
            if let Some(bits) = long_constant(operand) {
                let place = numbers
                    .iter()
                    .position(|&it| it == bits)
                    .unwrap_or(numbers.len());
                numbers.extend((place == numbers.len()).then_some(bits));
                uses.push((user, i, place));
            }
        }
    }
    if !(1..=MOST_CONSTANTS).contains(&numbers.len()) {
        return;
    }
    let bytes = Vec::from_iter(numbers.iter().flat_map(|it| it.to_le_bytes()));
    let table = module.add_constant(&bytes);
    table.align_to(16);
    let table = module.move_global(table, CONSTANT);
    table.hide_initial_value();
    for (user, i, place) in uses {
        let address = module.before(user).step(table, 8 * place as i64);
        user.set_operand(i, module.load(user, address, user.operand(i), 8));
    }
}

/// The bits of an `f64` constant whose low half is not 0.
fn long_constant(value: Value) -> Option<u64> {
    (value.float_bits() == Some(64)).then_some(())?;
    Some(value.float_constant()?.to_bits()).filter(|&bits| bits as u32 != 0)
}
