//! Keeps a load in front of a check.
//!
//! If only the code after a check uses a loaded value, `ptxas` moves the load there. It then cannot start until the
//! check's own operands have arrived from memory, and the thread waits twice. So the path on which the check fails gets
//! a use of the value that has no effect on any result: a sleep of at most a nanosecond or two.

use crate::llvm::{Binary, Block, Builder, Module, Opcode, Value};

/// Emits a use of each load from a read-only buffer that `check` makes and does not use itself.
pub fn pin(module: &Module, check: Block, failure: &Builder) {
    for load in check.instructions() {
        let is_input = matches!(load.opcode(), Opcode::Load)
            && load.is_plain_access()
            && load
                .operand(0)
                .sole_buffer()
                .is_some_and(Value::is_unchanging);
        let bits = load.float_bits().or(load.integer_bits());
        if let Some(bits) = bits.filter(|_| is_input)
            && load.users().iter().all(|user| user.block() != check)
        {
            let word = failure.resize(
                failure.reinterpret(load, module.integer(bits, 0)),
                32,
                false,
            );
            let bit = failure.binary(Binary::And, word, word.with_value(1));
            failure.assembly("nanosleep.u32 $0; // to a panic", "r", None, &[bit]);
        }
    }
}
