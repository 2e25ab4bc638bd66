//! What an instruction may do besides computing its result, and the marks that instructions carry.

use std::ptr::null_mut;

use super::attributes::{WHOLE_FUNCTION, attribute_kind};
use super::{Opcode, Ordering, Value};

/// The mark of a load from memory that nothing writes while the kernel runs.
pub const UNCHANGING: &str = "invariant.load";

impl Value {
    /// Whether it only computes its result, so that it may run where the program would not have run it.
    pub fn is_speculatable(self) -> bool {
        match (self.opcode(), self.callee()) {
            (_, Some(callee)) => {
                callee.is_function() && callee.promises("speculatable", WHOLE_FUNCTION)
            }
            (Opcode::UnsignedDivision | Opcode::SignedDivision, _) => {
                self.operand(1).signed_constant() > Some(0)
            }
            (Opcode::Phi | Opcode::Alloca | Opcode::Load | Opcode::Store, _) => false,
            (Opcode::CompareExchange | Opcode::Fence | Opcode::AtomicRmw, _) => false,
            _ => self.has_result(),
        }
    }

    /// Whether it neither touches memory nor meets other threads, and always goes on to the next instruction.
    pub fn is_pure(self) -> bool {
        let Some(callee) = self.callee() else {
            return self.is_speculatable()
                || matches!(
                    self.opcode(),
                    Opcode::Phi | Opcode::UnsignedDivision | Opcode::SignedDivision
                );
        };
        let of_call = llvm!(LLVMGetCallSiteEnumAttribute(
            self.0,
            WHOLE_FUNCTION,
            attribute_kind("memory")
        ));
        let touches_nothing =
            |memory: super::Ref| !memory.is_null() && llvm!(LLVMGetEnumAttributeValue(memory)) == 0;
        match callee.is_function() {
            true => {
                touches_nothing(callee.attribute_at("memory", WHOLE_FUNCTION))
                    && callee.promises("willreturn", WHOLE_FUNCTION)
                    && !callee.is_convergent()
            }
            false => {
                callee.inline_assembly().is_some()
                    && !callee.has_side_effects()
                    && touches_nothing(of_call)
            }
        }
    }

    /// Whether it is a load or a store that is neither volatile nor atomic.
    pub fn is_plain_access(self) -> bool {
        matches!(self.opcode(), Opcode::Load | Opcode::Store)
            && !self.is_volatile()
            && !self.is_atomic()
    }

    /// Whether it is the intrinsic that declares an alias scope, which generates no code.
    pub fn declares_scope(self) -> bool {
        self.calls("llvm.experimental.noalias.scope.decl")
    }

    /// Whether a function is `noreturn`.
    pub fn never_returns(self) -> bool {
        self.promises("noreturn", WHOLE_FUNCTION)
    }

    /// Whether a function is `convergent`, so that it may wait for other threads.
    pub fn is_convergent(self) -> bool {
        self.promises("convergent", WHOLE_FUNCTION)
    }

    pub fn is_volatile(self) -> bool {
        matches!(self.opcode(), Opcode::Load | Opcode::Store) && llvm!(LLVMGetVolatile(self.0)) != 0
    }

    pub fn make_volatile(self) {
        llvm!(LLVMSetVolatile(self.0, 1));
    }

    pub fn make_plain(self) {
        llvm!(LLVMSetVolatile(self.0, 0));
    }

    /// Makes a load a relaxed atomic with block scope. Such a load is never repeated, but may still use the L1 cache.
    pub fn make_single(self) {
        const SCOPE: &str = "block";
        self.make_plain();
        llvm!(LLVMSetOrdering(self.0, Ordering::Relaxed as i32));
        let scope = llvm!(LLVMGetSyncScopeID(
            self.context(),
            SCOPE.as_ptr().cast(),
            SCOPE.len()
        ));
        llvm!(LLVMSetAtomicSyncScopeID(self.0, scope));
    }

    /// Its index, if it is a parameter.
    pub fn parameter_index(self) -> Option<usize> {
        let function = Self(llvm!(LLVMGetParamParent(
            Self::optional(llvm!(LLVMIsAArgument(self.0)))?.0
        )));
        function
            .parameters()
            .iter()
            .position(|&known| known == self)
    }

    /// Whether it is a parameter that the launcher fills with an address.
    pub fn is_buffer(self) -> bool {
        let function = || Self(llvm!(LLVMGetParamParent(self.0)));
        self.is_pointer()
            && self
                .parameter_index()
                .is_some_and(|i| !function().takes_copy(i))
    }

    /// Whether it is a parameter that points to memory which nothing writes while the function runs.
    pub fn is_unchanging(self) -> bool {
        self.is_exclusive() && self.is_parameter_with("readonly")
    }

    /// Whether it is a `noalias` parameter: no other thread writes the memory that this thread uses through it.
    pub fn is_exclusive(self) -> bool {
        self.is_parameter_with("noalias")
    }

    /// The alignment that a pointer parameter promises.
    pub fn parameter_alignment(self) -> u64 {
        let attribute = self
            .parameter_index()
            .map(|i| Self(llvm!(LLVMGetParamParent(self.0))).attribute_at("align", i as u32 + 1));
        (attribute.filter(|it| !it.is_null())).map_or(1, |it| llvm!(LLVMGetEnumAttributeValue(it)))
    }

    /// Has a parameter promise at least this alignment.
    pub fn promise_alignment(self, bytes: u64) {
        let bytes = bytes.max(self.parameter_alignment());
        let attribute = llvm!(LLVMCreateEnumAttribute(
            self.context(),
            attribute_kind("align"),
            bytes
        ));
        let index = self.parameter_index().expect("only a parameter is asked") as u32 + 1;
        llvm!(LLVMAddAttributeAtIndex(
            llvm!(LLVMGetParamParent(self.0)),
            index,
            attribute
        ));
    }

    /// Marks a parameter as `noundef`.
    pub fn promise_defined(self) {
        let index = self.parameter_index().expect("only a parameter is asked") as u32 + 1;
        llvm!(LLVMAddAttributeAtIndex(
            llvm!(LLVMGetParamParent(self.0)),
            index,
            self.attribute("noundef")
        ));
    }

    fn is_parameter_with(self, name: &str) -> bool {
        (self.parameter_index())
            .is_some_and(|i| Self(llvm!(LLVMGetParamParent(self.0))).promises(name, i as u32 + 1))
    }

    /// The type of what a function's parameter points to, if that is a copy.
    pub(super) fn copied_type(self, parameter: usize) -> Option<super::Ref> {
        let attribute = self.attribute_at("byval", parameter as u32 + 1);
        (!attribute.is_null()).then(|| llvm!(LLVMGetTypeAttributeValue(attribute)))
    }

    fn attribute_at(self, name: &str, index: u32) -> super::Ref {
        llvm!(LLVMGetEnumAttributeAtIndex(
            self.0,
            index,
            attribute_kind(name)
        ))
    }

    pub(super) fn promises(self, name: &str, index: u32) -> bool {
        !self.attribute_at(name, index).is_null()
    }

    fn kind(self, name: &str) -> u32 {
        llvm!(LLVMGetMDKindIDInContext(
            self.context(),
            name.as_ptr().cast(),
            name.len() as u32
        ))
    }

    /// Attaches empty metadata of this kind to an instruction. LLVM's passes may drop such a mark, but never add one.
    pub fn mark(self, kind: &str) {
        let node = llvm!(LLVMMDNodeInContext2(self.context(), null_mut(), 0));
        llvm!(LLVMSetMetadata(
            self.0,
            self.kind(kind),
            llvm!(LLVMMetadataAsValue(self.context(), node))
        ));
    }

    pub fn unmark(self, kind: &str) {
        llvm!(LLVMSetMetadata(self.0, self.kind(kind), null_mut()));
    }

    pub fn is_marked(self, kind: &str) -> bool {
        !llvm!(LLVMGetMetadata(self.0, self.kind(kind))).is_null()
    }

    /// The `llvm.loop` metadata that a loop's back edges share, or null if the loop has none.
    pub(super) fn loop_identity(self) -> super::Ref {
        llvm!(LLVMGetMetadata(self.0, self.kind("llvm.loop")))
    }

    /// Whether this branch is the back edge of a loop with this property, as set by `Module::mark_loop`.
    pub fn closes_loop_with(self, property: &str) -> bool {
        let node = Self::optional(self.loop_identity());
        let properties = node
            .into_iter()
            .flat_map(|node| node.operands().into_iter().skip(1));
        let mut names = properties
            .filter(|each| !each.0.is_null() && each.operand_count() > 0)
            .map(|each| each.operand(0));
        names.any(|name| {
            let mut len = 0;
            !name.0.is_null()
                && super::text(llvm!(LLVMGetMDString(name.0, &mut len)), len as usize) == property
        })
    }
}
