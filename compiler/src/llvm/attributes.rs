//! The attributes of functions and calls, which are promises to the optimiser.

use super::{Ref, Value, text};

/// The index of the attributes of a function as a whole.
pub(super) const WHOLE_FUNCTION: u32 = u32::MAX;

impl Value {
    pub fn always_inline(self) {
        llvm!(LLVMRemoveEnumAttributeAtIndex(
            self.0,
            WHOLE_FUNCTION,
            attribute_kind("noinline")
        ));
        llvm!(LLVMAddAttributeAtIndex(
            self.0,
            WHOLE_FUNCTION,
            self.attribute("alwaysinline")
        ));
    }

    /// Makes `always-inline` inline every call of this function, overriding `noinline` on the function and on its
    /// calls.
    pub fn inline_everywhere(self) {
        self.always_inline();
        self.calls_of().into_iter().for_each(Self::allow_inlining);
    }

    /// Marks a declaration as always returning, and as touching only memory that the program cannot reach.
    pub fn mark_as_annotation(self) {
        let others = ["nounwind", "willreturn", "nosync", "nofree", "nocallback"]
            .map(|name| self.attribute(name));
        for attribute in others.into_iter().chain([self.hidden_memory_only()]) {
            llvm!(LLVMAddAttributeAtIndex(self.0, WHOLE_FUNCTION, attribute));
        }
    }

    /// Gives a call of inline assembly the promises that follow from its constraints, as rustc does.
    pub fn describe_assembly(self) {
        let (assembly, mut len) = (self.callee().expect("it is a call"), 0);
        let constraints = text(
            llvm!(LLVMGetInlineAsmConstraintString(assembly.0, &mut len)),
            len,
        );
        self.add_flag("nounwind");
        if !assembly.has_side_effects() {
            self.add_flag("willreturn");
        } else if !constraints.contains("~{memory}") {
            llvm!(LLVMAddCallSiteAttribute(
                self.0,
                WHOLE_FUNCTION,
                self.hidden_memory_only()
            ));
        }
    }

    fn hidden_memory_only(self) -> Ref {
        const INACCESSIBLE_MEMORY: u64 = 0b1100;
        llvm!(LLVMCreateEnumAttribute(
            self.context(),
            attribute_kind("memory"),
            INACCESSIBLE_MEMORY
        ))
    }

    /// Marks a declaration as having no side effects, so that its calls can be moved anywhere.
    pub fn mark_speculatable(self) {
        for name in ["memory", "nounwind", "willreturn", "speculatable"] {
            llvm!(LLVMAddAttributeAtIndex(
                self.0,
                WHOLE_FUNCTION,
                self.attribute(name)
            ));
        }
    }

    /// Stops LLVM from merging calls of this function, or this call with another, so that a constant argument stays
    /// constant.
    pub fn forbid_merging(self) {
        self.add_flag("nomerge");
    }

    /// Whether a function lacks `#[inline(never)]`.
    pub fn may_be_inlined(self) -> bool {
        !self.promises("noinline", WHOLE_FUNCTION)
    }

    /// Has `always-inline` inline this one call.
    pub fn inline_call(self) {
        self.allow_inlining();
        self.add_flag("alwaysinline");
    }

    /// Marks a function or a call as `convergent`.
    pub fn mark_convergent(self) {
        self.add_flag("convergent");
    }

    fn add_flag(self, name: &str) {
        let flag = self.attribute(name);
        match self.is_function() {
            true => llvm!(LLVMAddAttributeAtIndex(self.0, WHOLE_FUNCTION, flag)),
            false => llvm!(LLVMAddCallSiteAttribute(self.0, WHOLE_FUNCTION, flag)),
        }
    }

    pub fn add_attribute(self, key: &str, value: &str) {
        let attribute = llvm!(LLVMCreateStringAttribute(
            self.context(),
            key.as_ptr().cast(),
            key.len() as u32,
            value.as_ptr().cast(),
            value.len() as u32,
        ));
        llvm!(LLVMAddAttributeAtIndex(self.0, WHOLE_FUNCTION, attribute));
    }

    pub fn has_attribute(self, key: &str) -> bool {
        self.attribute_text(key).is_some()
    }

    pub(super) fn attribute_text(self, key: &str) -> Option<String> {
        let (start, mut len) = (key.as_ptr().cast(), key.len() as u32);
        let attribute = Self::optional(llvm!(LLVMGetStringAttributeAtIndex(
            self.0,
            WHOLE_FUNCTION,
            start,
            len
        )))?;
        Some(text(
            llvm!(LLVMGetStringAttributeValue(attribute.0, &mut len)),
            len as usize,
        ))
    }

    pub fn remove_attribute(self, key: &str) {
        let (start, len) = (key.as_ptr().cast(), key.len() as u32);
        llvm!(LLVMRemoveStringAttributeAtIndex(
            self.0,
            WHOLE_FUNCTION,
            start,
            len
        ));
    }

    pub fn is_always_inlined(self) -> bool {
        !llvm!(LLVMGetEnumAttributeAtIndex(
            self.0,
            WHOLE_FUNCTION,
            attribute_kind("alwaysinline")
        ))
        .is_null()
    }

    /// Whether a function's parameter is `byval`: the address of the function's own copy.
    pub fn takes_copy(self, parameter: usize) -> bool {
        !llvm!(LLVMGetEnumAttributeAtIndex(
            self.0,
            parameter as u32 + 1,
            attribute_kind("byval")
        ))
        .is_null()
    }

    /// The `dereferenceable` bytes of a pointer parameter, which are safe to read whatever the function goes on to do.
    pub fn readable_bytes(self, parameter: usize) -> Option<usize> {
        (self.parameter_attribute(parameter, "dereferenceable")).map(|bytes| bytes as usize)
    }

    /// Whether a function only reads at a pointer parameter, and neither keeps the address nor looks at it.
    pub fn only_reads_through(self, parameter: usize) -> bool {
        let attribute = |name| self.parameter_attribute(parameter, name);
        attribute("readonly").is_some() && attribute("captures") == Some(0)
    }

    fn parameter_attribute(self, parameter: usize, name: &str) -> Option<u64> {
        let (index, kind) = (parameter as u32 + 1, attribute_kind(name));
        let attribute = llvm!(LLVMGetEnumAttributeAtIndex(self.0, index, kind));
        Self::optional(attribute).map(|_| llvm!(LLVMGetEnumAttributeValue(attribute)))
    }

    /// The alignment that a call promises for a pointer argument.
    pub fn argument_alignment(self, index: u32) -> u64 {
        let attribute = llvm!(LLVMGetCallSiteEnumAttribute(
            self.0,
            index + 1,
            attribute_kind("align")
        ));
        Self::optional(attribute).map_or(1, |_| llvm!(LLVMGetEnumAttributeValue(attribute)))
    }

    /// Says that a call touches no memory and returns, so that accesses may be merged across it.
    pub(super) fn mark_pure(self) {
        for name in ["memory", "nounwind", "willreturn"] {
            llvm!(LLVMAddCallSiteAttribute(
                self.0,
                WHOLE_FUNCTION,
                self.attribute(name)
            ));
        }
    }

    /// Removes `noinline` from a call. rustc puts it on every call of a function that does not return.
    fn allow_inlining(self) {
        llvm!(LLVMRemoveCallSiteEnumAttribute(
            self.0,
            WHOLE_FUNCTION,
            attribute_kind("noinline")
        ));
    }

    pub(super) fn attribute(self, name: &str) -> Ref {
        llvm!(LLVMCreateEnumAttribute(
            self.context(),
            attribute_kind(name),
            0
        ))
    }
}

pub(super) fn attribute_kind(name: &str) -> u32 {
    llvm!(LLVMGetEnumAttributeKindForName(
        name.as_ptr().cast(),
        name.len()
    ))
}
