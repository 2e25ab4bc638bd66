//! Builds LLVM's atomic instructions from the placeholder calls in `core_atomics.rs`.

use crate::error::{Error, Result};
use crate::llvm::{Module, Ordering, Value};

const REQUEST: &str = "warpsmith_atomic";
/// In the order of `core::intrinsics::AtomicOrdering`.
const ORDERINGS: [Ordering; 5] = {
    use Ordering::*;
    [Relaxed, Release, Acquire, AcqRel, SeqCst]
};

pub fn build(module: &Module) -> Result<()> {
    for call in module.calls_of(REQUEST) {
        let found = access(module, call).ok_or_else(|| Error::not_constant(REQUEST))?;
        call.replace_uses_with(module.before(call).resize(found, 64, false));
        call.erase();
    }
    Ok(())
}

/// Builds one access, and returns the value that it read. A store or a fence returns its operand.
fn access(module: &Module, call: Value) -> Option<Value> {
    let [operation, bytes, order, on_failure, address, a, b] = call.arguments().try_into().ok()?;
    let ordering = |number: Value| ORDERINGS.get(number.constant()? as usize).copied();
    let (bits, order, builder) = (
        8 * bytes.constant()? as u32,
        ordering(order)?,
        module.before(call),
    );
    let [a, b] = [a, b].map(|operand| builder.resize(operand, bits, false));
    Some(match operation.constant()? {
        change @ ..=10 => builder.atomic_change(change as i32, address, a, order),
        11 => builder.atomic_load(address, a, order),
        12 => {
            builder.atomic_store(address, a, order);
            a
        }
        13 => builder.compare_exchange(address, [a, b], [order, ordering(on_failure)?]),
        14 => {
            builder.fence(order);
            a
        }
        _ => return None,
    })
}
