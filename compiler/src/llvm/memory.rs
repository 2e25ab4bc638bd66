//! Accesses to memory, and where their addresses come from. The numbers are those of `llvm-c/Core.h`.

use std::collections::HashSet;

use super::{Module, Opcode, Ordering, Value};

impl Value {
    /// Whether it is an atomic access. A fence does not count.
    pub fn is_atomic(self) -> bool {
        match self.opcode() {
            Opcode::Load | Opcode::Store => llvm!(LLVMGetOrdering(self.0)) != 0,
            opcode => matches!(opcode, Opcode::AtomicRmw | Opcode::CompareExchange),
        }
    }

    /// Whether it reads and writes memory in one atomic step, as an instruction or as inline PTX.
    pub fn is_atomic_update(self) -> bool {
        let text = self.callee().and_then(Self::inline_assembly);
        matches!(self.opcode(), Opcode::AtomicRmw | Opcode::CompareExchange)
            || text.is_some_and(|text| text.starts_with("atom.") || text.starts_with("red."))
    }

    /// Whether an atomic access orders nothing else.
    pub fn is_relaxed(self) -> bool {
        let orderings = match self.opcode() {
            Opcode::CompareExchange => [
                llvm!(LLVMGetCmpXchgSuccessOrdering(self.0)),
                llvm!(LLVMGetCmpXchgFailureOrdering(self.0)),
            ],
            _ => [llvm!(LLVMGetOrdering(self.0)); 2],
        };
        orderings == [Ordering::Relaxed as i32; 2]
    }

    /// What an `atomicrmw` on integers does, by LLVM's name for it.
    pub fn operation(self) -> &'static str {
        let names = [
            "xchg", "add", "sub", "and", "nand", "or", "xor", "max", "min", "umax", "umin",
        ];
        let number = llvm!(LLVMGetAtomicRMWBinOp(self.0));
        names.get(number as usize).unwrap_or(&"unknown")
    }

    /// Whether it is a pointer that is in no particular address space.
    pub fn is_generic(self) -> bool {
        self.address_space() == 0
    }

    /// This address, and all that are computed from it or may be it.
    pub fn derived(self) -> HashSet<Self> {
        let (mut found, mut pending) = (HashSet::from([self]), vec![self]);
        while let Some(address) = pending.pop() {
            let passes_on = |user: &Self| {
                matches!(
                    user.opcode(),
                    Opcode::Address | Opcode::Phi | Opcode::Select | Opcode::Repackage
                ) || user.is_constant_expression()
            };
            pending.extend(
                address
                    .users()
                    .into_iter()
                    .filter(|user| passes_on(user) && found.insert(*user)),
            );
        }
        found
    }

    /// The address that this one is an offset from.
    pub fn base(mut self) -> Self {
        while let Opcode::Address = self.opcode() {
            self = self.operand(0);
        }
        self
    }

    /// The buffer parameter that an address points into, if that is the same on every path.
    pub fn sole_buffer(self) -> Option<Self> {
        let (mut seen, mut pending, mut found) = (HashSet::from([self]), vec![self], None);
        while let Some(address) = pending.pop().map(Self::base) {
            match address.opcode() {
                Opcode::Phi => {
                    pending.extend(address.operands().into_iter().filter(|&it| seen.insert(it)))
                }
                _ if address.is_buffer() && *found.get_or_insert(address) == address => {}
                _ => return None,
            }
        }
        found
    }

    /// Whether it is an address within the kernel's parameters, or within a global that nothing writes.
    pub fn is_table(mut self) -> bool {
        if matches!(self.opcode(), Opcode::Repackage) && self.operand(0).is_pointer() {
            self = self.operand(0).base();
        }
        if self.is_in_parameters() {
            return true;
        }
        self.variable().is_some_and(Self::is_unwritten)
    }

    /// The global variable that this constant is an address in.
    pub fn variable(mut self) -> Option<Self> {
        while self.is_constant_expression() {
            self = self.operand(0);
        }
        Self::optional(llvm!(LLVMIsAGlobalVariable(self.0)))
    }

    /// Whether it starts or ends the life of a local variable.
    pub fn marks_lifetime_of(self, variable: Self) -> bool {
        (self.callee()).is_some_and(|callee| callee.name().starts_with("llvm.lifetime"))
            && self.arguments().contains(&variable)
    }

    /// Raises the alignment of a variable.
    pub fn align_to(self, bytes: u32) {
        llvm!(LLVMSetAlignment(
            self.0,
            llvm!(LLVMGetAlignment(self.0)).max(bytes)
        ));
    }

    pub fn alignment(self) -> u32 {
        llvm!(LLVMGetAlignment(self.0))
    }

    /// The index of the address operand of a load, a store or an atomic.
    pub fn address_operand(self) -> u32 {
        matches!(self.opcode(), Opcode::Store).into()
    }

    /// Keeps the optimiser from assuming what a global holds at the start.
    pub fn hide_initial_value(self) {
        llvm!(LLVMSetExternallyInitialized(self.0, 1));
    }

    fn is_constant_expression(self) -> bool {
        !llvm!(LLVMIsAConstantExpr(self.0)).is_null()
    }
}

impl Module<'_> {
    /// Aligns a writable global to `bytes`, and adds enough after it to reach the next such boundary. Returns the
    /// global that takes its place.
    pub fn pad_global(&self, mut global: Value, bytes: u32) -> Value {
        let (context, size) = (self.context.handle, self.size_of(global) as u64);
        let missing = size.next_multiple_of(bytes.into()) - size;
        if missing != 0 {
            let padding = llvm!(LLVMArrayType2(
                llvm!(LLVMInt8TypeInContext(context)),
                missing
            ));
            let mut parts = [
                llvm!(LLVMGetInitializer(global.0)),
                llvm!(LLVMConstNull(padding)),
            ];
            let padded = llvm!(LLVMConstStructInContext(context, parts.as_mut_ptr(), 2, 1));
            global = self.replace_global(global, padded, 0);
        }
        global.align_to(bytes);
        global
    }

    /// Like [`pad_global`](Self::pad_global), for a local variable. rustc gives each of those a fixed size.
    pub fn pad_variable(&self, variable: Value, bytes: u32) {
        let size = self.size_of_type(llvm!(LLVMGetAllocatedType(variable.0))) as u64;
        let byte = llvm!(LLVMInt8TypeInContext(self.context.handle));
        let ty = llvm!(LLVMArrayType2(byte, size.next_multiple_of(bytes.into())));
        let padded = Value(self.insert_before(variable.0, |builder| {
            llvm!(LLVMBuildAlloca(builder, ty, c"".as_ptr()))
        }));
        padded.align_to(variable.alignment().max(bytes));
        variable.replace_uses_with(padded);
        variable.erase();
    }

    /// Replaces a narrow atomic access by its result, given `old`, the value that was read, widened to 32 bits.
    pub fn replace_narrow_atomic(&self, access: Value, old: Value) {
        let name = c"".as_ptr();
        if access.has_result() {
            let result = self.insert_before(access.0, |builder| {
                let narrowed = |like: Value| {
                    llvm!(LLVMBuildIntCast2(
                        builder,
                        old.0,
                        llvm!(LLVMTypeOf(like.0)),
                        0,
                        name
                    ))
                };
                let Opcode::CompareExchange = access.opcode() else {
                    return narrowed(access);
                };
                const EQUAL: i32 = 32;
                let (expected, pair) = (
                    access.operand(1),
                    llvm!(LLVMGetUndef(llvm!(LLVMTypeOf(access.0)))),
                );
                let old = narrowed(expected);
                let succeeded = llvm!(LLVMBuildICmp(builder, EQUAL, old, expected.0, name));
                let pair = llvm!(LLVMBuildInsertValue(builder, pair, old, 0, name));
                llvm!(LLVMBuildInsertValue(builder, pair, succeeded, 1, name))
            });
            access.replace_uses_with(Value(result));
        }
        access.erase();
    }
}
