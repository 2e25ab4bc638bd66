//! Changes to instructions that need new ones.

use std::ptr::null_mut;

use super::{Module, Opcode, Ordering, Value};

impl Module<'_> {
    /// Replaces an operation by a call of `function` on its operands.
    pub fn replace_with_call(&self, operation: Value, function: Value) {
        let call = self.call_before(operation, function, &operation.operands());
        if operation.has_result() {
            operation.replace_uses_with(self.before(operation).reinterpret(call, operation));
        }
        operation.erase();
    }

    /// Replaces a float multiply by one that cannot be fused; the C API cannot clear a flag.
    pub fn forbid_contraction(&self, multiply: Value) {
        let [a, b] = [0, 1].map(|i| multiply.operand(i).0);
        let plain = self.insert_before(multiply.0, |builder| {
            llvm!(LLVMBuildFMul(builder, a, b, c"".as_ptr()))
        });
        multiply.replace_uses_with(Value(plain));
        multiply.erase();
    }

    /// Replaces a call of `memcpy` by this many aligned loads and stores of 16 bytes.
    pub fn replace_with_vector_copies(&self, memcpy: Value, count: u64) {
        let word = llvm!(LLVMInt32TypeInContext(self.context.handle));
        let (vector, name) = (llvm!(LLVMVectorType(word, 4)), c"".as_ptr());
        for i in 0..count {
            self.insert_before(memcpy.0, |builder| {
                let mut index = llvm!(LLVMConstInt(word, i, 0));
                let [to, from] = [0, 1].map(|operand| {
                    let start = memcpy.operand(operand).0;
                    llvm!(LLVMBuildInBoundsGEP2(
                        builder, vector, start, &mut index, 1, name
                    ))
                });
                llvm!(LLVMBuildStore(
                    builder,
                    llvm!(LLVMBuildLoad2(builder, vector, from, name)),
                    to
                ))
            });
        }
        memcpy.erase();
    }

    /// Replaces a call of `llvm.masked.load` with a constant mask by loads of just the lanes that it names.
    pub fn split_masked_load(&self, load: Value) {
        let (builder, like) = (self.before(load), load.lane());
        let (size, mask) = (
            self.size_of_value(like),
            load.arguments()
                .into_iter()
                .rev()
                .nth(1)
                .expect("it has a mask"),
        );
        let is_named =
            |i| Value(llvm!(LLVMGetAggregateElement(mask.0, i as u32))).constant() == Some(1);
        let named: Vec<_> = (0..self.size_of_value(load) / size).map(is_named).collect();
        let (mut vector, mut first) = (load.zero(), 0);
        while first < named.len() {
            let fits = |&count: &usize| {
                first % count == 0
                    && (count == 1 || (count * size) as u64 <= load.argument_alignment(0))
                    && named
                        .get(first..first + count)
                        .is_some_and(|lanes| !lanes.contains(&false))
            };
            let count = [8, 4, 2, 1].into_iter().find(fits).unwrap_or(0);
            if count > 0 {
                let address = builder.step(load.operand(0), (first * size) as i64);
                for (i, value) in (first..).zip(builder.load_together(
                    address,
                    &vec![like; count],
                    (count * size) as u32,
                )) {
                    vector = builder.with_lane(vector, i as u32, value);
                }
            }
            first += count.max(1);
        }
        load.replace_uses_with(vector);
        load.erase();
    }

    /// Attaches a property to the loop whose back edges are `branches`.
    pub fn mark_loop(&self, branches: &[Value], property: &str) {
        let context = self.context.handle;
        let mut name = llvm!(LLVMMDStringInContext2(
            context,
            property.as_ptr().cast(),
            property.len()
        ));
        // LLVM requires the first operand of a loop's metadata node to be the node itself.
        let itself = llvm!(LLVMTemporaryMDNode(context, null_mut(), 0));
        let mut parts = [itself, llvm!(LLVMMDNodeInContext2(context, &mut name, 1))];
        let node = llvm!(LLVMMDNodeInContext2(
            context,
            parts.as_mut_ptr(),
            parts.len()
        ));
        llvm!(LLVMMetadataReplaceAllUsesWith(itself, node));
        let kind = llvm!(LLVMGetMDKindIDInContext(context, c"llvm.loop".as_ptr(), 9));
        for branch in branches {
            llvm!(LLVMSetMetadata(
                branch.0,
                kind,
                llvm!(LLVMMetadataAsValue(context, node))
            ));
        }
    }

    pub fn fence_around(&self, access: Value, before: Option<Ordering>, after: Option<Ordering>) {
        let next = llvm!(LLVMGetNextInstruction(access.0));
        for (place, ordering) in [(access.0, before), (next, after)] {
            if let Some(ordering) = ordering {
                self.insert_before(place, |builder| {
                    llvm!(LLVMBuildFence(builder, ordering as i32, 0, c"".as_ptr()))
                });
            }
        }
    }

    /// Replaces a float sum or difference, whose operand `product` is a multiply, by one `fma`.
    pub fn fuse(&self, sum: Value, product: u32) {
        const FMA: &str = "llvm.fma";
        let (mut ty, name) = (llvm!(LLVMTypeOf(sum.0)), c"".as_ptr());
        let id = llvm!(LLVMLookupIntrinsicID(FMA.as_ptr().cast(), FMA.len()));
        let fma = llvm!(LLVMGetIntrinsicDeclaration(self.handle, id, &mut ty, 1));
        let (factors, term) = (sum.operand(product), sum.operand(1 - product));
        let mut operands = [factors.operand(0).0, factors.operand(1).0, term.0];
        let fused = self.insert_before(sum.0, |builder| {
            if let Opcode::FSub = sum.opcode() {
                let subtracted = if product == 0 { 2 } else { 0 };
                operands[subtracted] = llvm!(LLVMBuildFNeg(builder, operands[subtracted], name));
            }
            let signature = llvm!(LLVMGlobalGetValueType(fma));
            llvm!(LLVMBuildCall2(
                builder,
                signature,
                fma,
                operands.as_mut_ptr(),
                3,
                name
            ))
        });
        sum.replace_uses_with(Value(fused));
        sum.erase();
    }

    /// Replaces a call that takes a generic pointer, and gives its address within `space`, by casts.
    pub fn replace_with_space_cast(&self, call: Value, space: u32) {
        let (context, name) = (self.context.handle, c"".as_ptr());
        let address = self.insert_before(call.0, |builder| {
            let pointer = llvm!(LLVMPointerTypeInContext(context, space));
            let within = llvm!(LLVMBuildAddrSpaceCast(
                builder,
                call.operand(0).0,
                pointer,
                name
            ));
            let number = llvm!(LLVMBuildPtrToInt(
                builder,
                within,
                llvm!(LLVMIntTypeInContext(context, 64)),
                name
            ));
            llvm!(LLVMBuildIntToPtr(
                builder,
                number,
                llvm!(LLVMTypeOf(call.0)),
                name
            ))
        });
        call.replace_uses_with(Value(address));
        call.erase();
    }
}
