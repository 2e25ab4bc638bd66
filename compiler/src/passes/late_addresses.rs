//! Computes the address of a store just before the store, to save registers.
//!
//! A kernel gets the references to its outputs at the start of each iteration, and stores through them at the end.
//! `ptxas` would hold each address in two registers for that whole time, because it moves nothing past the branches
//! into which it expands a division or a square root.
//!
//! Only instructions with no side effects move, and each stays within its block, so no result changes.

use std::collections::HashMap;

use crate::llvm::{Module, Opcode, Value};

/// No optimiser may run after this.
pub fn sink(module: &Module) {
    for block in module.functions().into_iter().flat_map(Value::blocks) {
        // `store_of` maps a store, or an instruction that has moved, to that store's position. `first` maps a position
        // to the earliest instruction that has been moved in front of the store.
        let (mut store_of, mut first) = (HashMap::new(), HashMap::new());
        for (place, value) in block.instructions().into_iter().enumerate().rev() {
            if matches!(value.opcode(), Opcode::Store) {
                store_of.insert(value, place);
                first.insert(place, value);
            } else if value.is_speculatable() && value.bits().is_some() && is_of_address(value) {
                let stores: Option<Vec<_>> = value
                    .users()
                    .iter()
                    .map(|user| store_of.get(user).copied())
                    .collect();
                if let Some(store) = stores.and_then(|stores| stores.into_iter().min()) {
                    module.before(first[&store]).take(value);
                    store_of.insert(value, store);
                    first.insert(store, value);
                }
            }
        }
    }
}

/// Whether it is an address, or the scaling of an index.
fn is_of_address(value: Value) -> bool {
    let is_offset = |user: &Value| matches!(user.opcode(), Opcode::Address);
    value.is_pointer() || value.users().iter().all(is_offset)
}
