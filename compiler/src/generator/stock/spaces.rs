//! Puts data in shared and constant memory, which Rust cannot name.

use super::llvm::{Module, Value};
use crate::generator::shared::Request;

const SHARED: u32 = 3;
const CONSTANT: u32 = 4;
/// The section that `warpsmith_device::constant!` puts its statics in.
const CONSTANT_SECTION: &str = ".constant";

/// The arrays have no initial value: PTX gives them none, so LLVM must not assume one.
pub fn place_shared(module: &Module) {
    let requests = module.functions().into_iter().filter_map(|function| {
        let callees = function
            .instructions()
            .into_iter()
            .filter_map(Value::callee);
        let request = callees
            .filter_map(Value::inline_assembly)
            .find_map(|text| Request::parse(&text));
        Some((function, request?))
    });
    for (index, (function, request)) in requests.enumerate() {
        let array = module.add_bytes(&request.name(index), request.size, request.align, SHARED);
        for call in function.users() {
            call.replace_uses_with(array.cast_to_type_of(call));
            call.erase();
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
