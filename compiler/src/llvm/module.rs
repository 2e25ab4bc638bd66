//! Modules, and the changes that need a whole one.

use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::ptr::null_mut;

use super::{Machine, Ref, Value, c_text, list, take_buffer, take_message};
use crate::error::{Error, Result};

/// Owns every module made in it, and collects LLVM's errors.
pub struct Context {
    pub(super) handle: Ref,
    errors: Box<RefCell<Vec<String>>>,
}

#[derive(Clone, Copy)]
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

fn buffer(bytes: &[u8]) -> Ref {
    let (start, name) = (bytes.as_ptr().cast(), c"module".as_ptr());
    llvm!(LLVMCreateMemoryBufferWithMemoryRangeCopy(
        start,
        bytes.len(),
        name
    ))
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
        llvm!(LLVMContextSetDiscardValueNames(context.handle, 1));
        context
    }

    /// Opens bitcode lazily: a function's body is read only when another module [absorbs](Module::absorb) this one and
    /// needs it.
    pub fn open<'a>(&'a self, bitcode: &'a [u8]) -> Result<Module<'a>> {
        let (start, name) = (bitcode.as_ptr().cast(), c"module".as_ptr());
        // The module owns the buffer, which only borrows the bytes.
        let buffer = llvm!(LLVMCreateMemoryBufferWithMemoryRange(
            start,
            bitcode.len(),
            name,
            0
        ));
        let mut handle = null_mut();
        let failed = llvm!(LLVMGetBitcodeModuleInContext2(
            self.handle,
            buffer,
            &mut handle
        ));
        self.check(failed)?;
        Ok(Module {
            handle,
            context: self,
        })
    }

    pub fn parse_text(&self, ir: &str) -> Result<Module<'_>> {
        let (mut handle, mut message) = (null_mut(), null_mut());
        // This call frees the buffer.
        let buffer = buffer(ir.as_bytes());
        // The parser needs the names of local values. Elsewhere they only cost time, a fifth of it in a long kernel.
        llvm!(LLVMContextSetDiscardValueNames(self.handle, 0));
        let failed = llvm!(LLVMParseIRInContext(
            self.handle,
            buffer,
            &mut handle,
            &mut message
        ));
        llvm!(LLVMContextSetDiscardValueNames(self.handle, 1));
        match failed {
            0 => Ok(Module {
                handle,
                context: self,
            }),
            _ => Err(Error::Generator(take_message(message))),
        }
    }

    /// Fails if `failed` is not zero, or if LLVM has reported an error and carried on.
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

    pub fn global(&self, name: &str) -> Option<Value> {
        Value::optional(llvm!(LLVMGetNamedGlobalWithLength(
            self.handle,
            name.as_ptr().cast(),
            name.len()
        )))
    }

    /// The function or global with this name.
    pub fn symbol(&self, name: &str) -> Option<Value> {
        self.function(name).or_else(|| self.global(name))
    }

    /// The functions, and then the globals.
    pub fn symbols(&self) -> Vec<Value> {
        [self.functions(), self.globals()].concat()
    }

    pub fn instructions(&self) -> impl Iterator<Item = Value> + use<> {
        self.functions().into_iter().flat_map(Value::instructions)
    }

    pub fn to_bitcode(self) -> Vec<u8> {
        take_buffer(llvm!(LLVMWriteBitcodeToMemoryBuffer(self.handle)))
    }

    /// Adds the functions of some textual IR.
    pub fn absorb_text(&self, ir: &str) -> Result<()> {
        self.absorb(self.context.parse_text(ir)?)
    }

    pub fn to_text(self) -> String {
        take_message(llvm!(LLVMPrintModuleToString(self.handle)))
    }

    /// Links `other` into this module: its exported symbols, and whatever else is needed. `other` cannot be used
    /// afterwards.
    pub fn absorb(&self, other: Module) -> Result<()> {
        self.context
            .check(llvm!(LLVMLinkModules2(self.handle, other.handle)))
    }

    pub fn copy(&self) -> Self {
        Self {
            handle: llvm!(LLVMCloneModule(self.handle)),
            context: self.context,
        }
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

    pub fn run_passes(&self, passes: &str, machine: Option<&Machine>) -> Result<()> {
        let machine = machine.map_or(null_mut(), |machine| machine.0);
        self.run(passes, |passes, options| {
            llvm!(LLVMRunPasses(self.handle, passes, machine, options))
        })
    }

    pub fn run_passes_on(
        &self,
        function: Value,
        passes: &str,
        machine: Option<&Machine>,
    ) -> Result<()> {
        let machine = machine.map_or(null_mut(), |machine| machine.0);
        self.run(passes, |passes, options| {
            llvm!(LLVMRunPassesOnFunction(
                function.0, passes, machine, options
            ))
        })
    }

    fn run(&self, passes: &str, run: impl Fn(*const c_char, Ref) -> Ref) -> Result<()> {
        let passes = CString::new(passes).expect("names of passes hold no NUL");
        let options = llvm!(LLVMCreatePassBuilderOptions());
        let error = run(passes.as_ptr(), options);
        llvm!(LLVMDisposePassBuilderOptions(options));
        if !error.is_null() {
            let message = llvm!(LLVMGetErrorMessage(error));
            self.context.errors.borrow_mut().push(c_text(message));
            llvm!(LLVMDisposeErrorMessage(message));
        }
        self.context.check(0)
    }

    /// Replaces `global` by a constant in another address space.
    pub fn move_global(&self, global: Value, address_space: u32) -> Value {
        let moved = self.replace_global(global, llvm!(LLVMGetInitializer(global.0)), address_space);
        llvm!(LLVMSetGlobalConstant(moved.0, 1));
        moved
    }

    pub(super) fn replace_global(&self, global: Value, initial: Ref, address_space: u32) -> Value {
        let (name, ty) = (global.name(), llvm!(LLVMTypeOf(initial)));
        let new = self.add_global(ty, llvm!(LLVMGetAlignment(global.0)), address_space);
        llvm!(LLVMSetInitializer(new.0, initial));
        llvm!(LLVMSetLinkage(new.0, llvm!(LLVMGetLinkage(global.0))));
        global.replace_uses_with(new.cast_to_type_of(global));
        global.delete_global();
        new.rename(&name);
        new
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

    pub(super) fn insert_before(&self, instruction: Ref, build: impl FnOnce(Ref) -> Ref) -> Ref {
        let builder = llvm!(LLVMCreateBuilderInContext(self.context.handle));
        llvm!(LLVMPositionBuilderBefore(builder, instruction));
        let built = build(builder);
        llvm!(LLVMDisposeBuilder(builder));
        built
    }
}
