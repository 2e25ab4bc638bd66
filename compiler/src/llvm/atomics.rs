//! Builds atomic instructions on integers, with system scope.

use super::builder::UNNAMED;
use super::{Builder, Ordering, Value};

impl Builder {
    /// Loads a value of the type of `like`.
    pub fn atomic_load(&self, address: Value, like: Value, order: Ordering) -> Value {
        let load = llvm!(LLVMBuildLoad2(self.handle, like.ty(), address.0, UNNAMED));
        llvm!(LLVMSetOrdering(load, order as i32));
        Value(load)
    }

    pub fn atomic_store(&self, address: Value, value: Value, order: Ordering) {
        let store = llvm!(LLVMBuildStore(self.handle, value.0, address.0));
        llvm!(LLVMSetOrdering(store, order as i32));
    }

    /// An `atomicrmw`. `operation` is LLVM's number for the operation.
    pub fn atomic_change(
        &self,
        operation: i32,
        address: Value,
        operand: Value,
        order: Ordering,
    ) -> Value {
        Value(llvm!(LLVMBuildAtomicRMW(
            self.handle,
            operation,
            address.0,
            operand.0,
            order as i32,
            0
        )))
    }

    /// A `cmpxchg`, which gives the value that it read. The orderings are for success and for failure.
    pub fn compare_exchange(
        &self,
        address: Value,
        [expected, new]: [Value; 2],
        orders: [Ordering; 2],
    ) -> Value {
        let [success, failure] = orders.map(|order| order as i32);
        let pair = llvm!(LLVMBuildAtomicCmpXchg(
            self.handle,
            address.0,
            expected.0,
            new.0,
            success,
            failure,
            0
        ));
        self.field(Value(pair), 0)
    }

    pub fn fence(&self, order: Ordering) {
        llvm!(LLVMBuildFence(self.handle, order as i32, 0, UNNAMED));
    }
}
