//! Puts data in shared and constant memory, two address spaces that Rust cannot name.
//!
//! A shared array cannot be a Rust static, because a static cannot be generic. So the device library represents each
//! array by an instance of a function that is never inlined, and that does nothing but ask for the array. This pass
//! reads the length from the calls of that function, creates the array, and replaces the calls by its address.
//!
//! Every address is cast to a generic address, which is what Rust's pointers are, so no access changes its meaning.

use warpsmith_abi::annotations;

use crate::error::{Error, Result};
use crate::generator::{DYNAMIC_SHARED, DYNAMIC_SHARED_ALIGN};
use crate::llvm::{Module, Value};

const GLOBAL: u32 = 1;
const SHARED: u32 = 3;
pub const CONSTANT: u32 = 4;
/// A larger array is cut to this many bytes, so that LLVM can still lay it out. The check of the limit on shared memory
/// refuses the kernel later.
const FAR_TOO_LARGE: u64 = 1 << 30;
/// The section that `warpsmith_device::constant!` puts its statics in.
pub const CONSTANT_SECTION: &str = ".constant";

/// The calls that ask for an array in shared memory, each with the name that its array gets.
pub fn shared_requests(module: &Module) -> Vec<(String, Value)> {
    let requests = (module.instructions()).filter(|call| call.calls(annotations::SHARED));
    let names = (0..).map(|index| format!("warpsmith_shared_{index}"));
    names.zip(requests).collect()
}

/// Creates the shared arrays, and returns them with their sizes. They have no initial value: PTX gives them none, so
/// LLVM must not assume one.
pub fn place_shared(module: &Module) -> Result<Vec<(Value, u64)>> {
    let replace = |calls: Vec<Value>, array: Value| {
        for call in calls {
            call.replace_uses_with(array.cast_to_type_of(call));
            call.erase();
        }
    };
    let mut arrays = Vec::new();
    for (symbol, request) in shared_requests(module) {
        let [Some(size), Some(align)] = [0, 1].map(|i| request.operand(i).constant()) else {
            return Err(Error::not_constant(annotations::SHARED));
        };
        let calls = request.function().calls_of();
        let counts: Vec<_> = (calls.iter().map(|call| call.operand(0).constant())).collect();
        let count = match counts.iter().max() {
            None => continue,
            Some(&Some(count)) if !counts.contains(&None) => count,
            Some(_) => return Err(Error::not_constant(annotations::SHARED)),
        };
        // PTX has no empty arrays.
        let size = size.saturating_mul(count).clamp(1, FAR_TOO_LARGE);
        let size = size.next_multiple_of(align);
        let array = module.add_bytes(&symbol, Some(size), align as u32, SHARED);
        replace(calls, array);
        arrays.push((array, size));
    }
    replace(
        module.calls_of(annotations::DYNAMIC_SHARED),
        dynamic(module),
    );
    Ok(arrays)
}

/// The shared memory whose size the launch gives.
pub fn dynamic(module: &Module) -> Value {
    (module.global(DYNAMIC_SHARED))
        .unwrap_or_else(|| module.add_bytes(DYNAMIC_SHARED, None, DYNAMIC_SHARED_ALIGN, SHARED))
}

/// Replaces inline `cvta` instructions by LLVM's address-space casts.
///
/// The device library's atomics convert their address in inline PTX, which keeps the optimiser from losing sight of the
/// access. Once the optimiser has finished, a cast is just as safe, and the backend can cancel it against the cast that
/// made the address generic.
pub fn expose_conversions(module: &Module) {
    for call in module.instructions() {
        let space = match call.callee().and_then(Value::inline_assembly).as_deref() {
            Some("cvta.to.global.u64 ${0}, ${1};") => GLOBAL,
            Some("cvta.to.shared.u64 ${0}, ${1};") => SHARED,
            _ => continue,
        };
        // A `cvta` that the user wrote may work on integers, and is left alone.
        if call.integer_bits().is_none() && call.operand(0).integer_bits().is_none() {
            module.replace_with_space_cast(call, space);
        }
    }
}

pub fn place_constants(module: &Module) {
    for global in module.globals() {
        if global.section() == CONSTANT_SECTION {
            module.move_global(global, CONSTANT);
        }
    }
}
