//! Modules, and the changes that need a whole one.

use std::cell::RefCell;
use std::ffi::CString;
use std::ptr::null_mut;

use super::{Ordering, Ref, Target, Value, c_text, list, take_message};
use crate::error::{Error, Result};

/// Owns every module made in it, and collects LLVM's errors.
pub struct Context {
    handle: Ref,
    errors: Box<RefCell<Vec<String>>>,
}

pub struct Module<'a> {
    pub(super) handle: Ref,
    pub(super) context: &'a Context,
}

unsafe extern "C" fn collect_error(diagnostic: Ref, errors: Ref) {
    const ERROR: i32 = 0;
    if llvm!(LLVMGetDiagInfoSeverity(diagnostic)) == ERROR {
        // SAFETY: `Context::new` registered this pointer, and the box outlives the context.
        let errors = unsafe { &*errors.cast::<RefCell<Vec<String>>>() };
        let message = take_message(llvm!(LLVMGetDiagInfoDescription(diagnostic)));
        errors.borrow_mut().push(message);
    }
}

impl Context {
    pub fn new() -> Self {
        let context = Self {
            handle: llvm!(LLVMContextCreate()),
            errors: Box::default(),
        };
        let errors = (&raw const *context.errors).cast_mut().cast();
        llvm!(LLVMContextSetDiagnosticHandler(
            context.handle,
            collect_error,
            errors
        ));
        context
    }

    pub fn empty_module(&self) -> Module<'_> {
        Module {
            handle: llvm!(LLVMModuleCreateWithNameInContext(
                c"kernels".as_ptr(),
                self.handle
            )),
            context: self,
        }
    }

    pub fn parse(&self, bitcode: &[u8]) -> Result<Module<'_>> {
        let (start, name) = (bitcode.as_ptr().cast(), c"bitcode".as_ptr());
        let buffer = llvm!(LLVMCreateMemoryBufferWithMemoryRangeCopy(
            start,
            bitcode.len(),
            name
        ));
        let mut handle = null_mut();
        let failed = llvm!(LLVMParseBitcodeInContext2(self.handle, buffer, &mut handle));
        llvm!(LLVMDisposeMemoryBuffer(buffer));
        self.check(failed)?;
        Ok(Module {
            handle,
            context: self,
        })
    }

    /// Fails if a call said so, or if LLVM reported an error and went on.
    pub(super) fn check(&self, failed: i32) -> Result<()> {
        let errors = self.errors.take();
        match failed == 0 && errors.is_empty() {
            true => Ok(()),
            false => Err(Error::Generator(errors.join("\n"))),
        }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        llvm!(LLVMContextDispose(self.handle));
    }
}

impl Module<'_> {
    pub fn functions(&self) -> Vec<Value> {
        let first = llvm!(LLVMGetFirstFunction(self.handle));
        Value::all(list(first, |function| llvm!(LLVMGetNextFunction(function))))
    }

    pub fn globals(&self) -> Vec<Value> {
        let first = llvm!(LLVMGetFirstGlobal(self.handle));
        Value::all(list(first, |global| llvm!(LLVMGetNextGlobal(global))))
    }

    pub fn function(&self, name: &str) -> Option<Value> {
        let start = name.as_ptr().cast();
        Value::optional(llvm!(LLVMGetNamedFunctionWithLength(
            self.handle,
            start,
            name.len()
        )))
    }

    pub fn absorb(&self, other: Module) -> Result<()> {
        self.context
            .check(llvm!(LLVMLinkModules2(self.handle, other.handle)))
    }

    pub fn verify(&self) -> Result<()> {
        const RETURN_STATUS: i32 = 2;
        let mut message = null_mut();
        let failed = llvm!(LLVMVerifyModule(self.handle, RETURN_STATUS, &mut message));
        let message = take_message(message);
        match failed {
            0 => Ok(()),
            _ => Err(Error::Generator(message)),
        }
    }

    pub fn run_passes(&self, passes: &str, target: Option<&Target>) -> Result<()> {
        let target = target.map_or(null_mut(), |target| target.0);
        let passes = CString::new(passes).expect("names of passes hold no NUL");
        let options = llvm!(LLVMCreatePassBuilderOptions());
        let error = llvm!(LLVMRunPasses(self.handle, passes.as_ptr(), target, options));
        llvm!(LLVMDisposePassBuilderOptions(options));
        if !error.is_null() {
            let message = llvm!(LLVMGetErrorMessage(error));
            self.context.errors.borrow_mut().push(c_text(message));
            llvm!(LLVMDisposeErrorMessage(message));
        }
        self.context.check(0)
    }

    /// Replaces `global` by a copy in another address space.
    pub fn move_global(&self, global: Value, address_space: u32) {
        let (name, ty) = (global.name(), llvm!(LLVMGlobalGetValueType(global.0)));
        let moved = self.add_global(ty, llvm!(LLVMGetAlignment(global.0)), address_space);
        llvm!(LLVMSetInitializer(
            moved.0,
            llvm!(LLVMGetInitializer(global.0))
        ));
        llvm!(LLVMSetGlobalConstant(moved.0, 1));
        moved.internalize();
        global.replace_uses_with(moved.cast_to_type_of(global));
        global.delete_global();
        moved.rename(&name);
    }

    /// A global of uninitialised bytes. With no `size`, it is defined elsewhere.
    pub fn add_bytes(
        &self,
        name: &str,
        size: Option<u64>,
        align: u32,
        address_space: u32,
    ) -> Value {
        let ty = llvm!(LLVMArrayType2(
            llvm!(LLVMInt8TypeInContext(self.context.handle)),
            size.unwrap_or(0)
        ));
        let global = self.add_global(ty, align, address_space);
        if size.is_some() {
            llvm!(LLVMSetInitializer(global.0, llvm!(LLVMGetUndef(ty))));
            global.internalize();
        }
        global.rename(name);
        global
    }

    fn add_global(&self, ty: Ref, align: u32, address_space: u32) -> Value {
        let global = llvm!(LLVMAddGlobalInAddressSpace(
            self.handle,
            ty,
            c"".as_ptr(),
            address_space
        ));
        llvm!(LLVMSetAlignment(global, align));
        Value(global)
    }

    /// Replaces an operation by a call of `function` on its operands.
    pub fn replace_with_call(&self, operation: Value, function: Value) {
        let count = llvm!(LLVMCountParams(function.0));
        let mut operands: Vec<_> = (0..count).map(|i| operation.operand(i).0).collect();
        let (ty, name) = (llvm!(LLVMGlobalGetValueType(function.0)), c"".as_ptr());
        let call = self.insert_before(operation.0, |builder| {
            llvm!(LLVMBuildCall2(
                builder,
                ty,
                function.0,
                operands.as_mut_ptr(),
                count,
                name
            ))
        });
        llvm!(LLVMSetInstructionCallConv(
            call,
            llvm!(LLVMGetFunctionCallConv(function.0))
        ));
        operation.replace_uses_with(Value(call));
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

    /// Gives a property to the loop that `branches` close.
    pub fn mark_loop(&self, branches: &[Value], property: &str) {
        let context = self.context.handle;
        let mut name = llvm!(LLVMMDStringInContext2(
            context,
            property.as_ptr().cast(),
            property.len()
        ));
        // A loop's node starts with itself.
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

    pub(super) fn insert_before(&self, instruction: Ref, build: impl FnOnce(Ref) -> Ref) -> Ref {
        let builder = llvm!(LLVMCreateBuilderInContext(self.context.handle));
        llvm!(LLVMPositionBuilderBefore(builder, instruction));
        let built = build(builder);
        llvm!(LLVMDisposeBuilder(builder));
        built
    }
}
