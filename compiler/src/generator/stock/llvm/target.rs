//! LLVM's PTX backend.

use std::ffi::CString;
use std::ptr::null_mut;

use super::{Module, Ref, take_message, text};
use crate::Arch;
use crate::cargo::TARGET;
use crate::error::{Error, Result};

pub struct Target(pub(super) Ref);

impl Target {
    pub fn new(arch: Arch) -> Result<Self> {
        const AGGRESSIVE: i32 = 3;
        llvm!(LLVMInitializeNVPTXTargetInfo());
        llvm!(LLVMInitializeNVPTXTarget());
        llvm!(LLVMInitializeNVPTXTargetMC());
        llvm!(LLVMInitializeNVPTXAsmPrinter());
        let names = [
            TARGET.to_owned(),
            arch.to_string(),
            format!("+ptx{}", arch.ptx_version()),
        ];
        let names = names.map(|name| CString::new(name).expect("these names hold no NUL"));
        let [triple, cpu, features] = names.each_ref().map(|name| name.as_ptr());
        let (mut backend, mut message) = (null_mut(), null_mut());
        if llvm!(LLVMGetTargetFromTriple(triple, &mut backend, &mut message)) != 0 {
            return Err(Error::Generator(take_message(message)));
        }
        Ok(Self(llvm!(LLVMCreateTargetMachine(
            backend, triple, cpu, features, AGGRESSIVE, 0, 0
        ))))
    }

    pub fn emit(&self, module: &Module) -> Result<String> {
        const ASSEMBLY: i32 = 0;
        let (mut message, mut buffer) = (null_mut(), null_mut());
        let failed = llvm!(LLVMTargetMachineEmitToMemoryBuffer(
            self.0,
            module.handle,
            ASSEMBLY,
            &mut message,
            &mut buffer
        ));
        if failed != 0 {
            return Err(Error::Generator(take_message(message)));
        }
        let ptx = text(
            llvm!(LLVMGetBufferStart(buffer)),
            llvm!(LLVMGetBufferSize(buffer)),
        );
        llvm!(LLVMDisposeMemoryBuffer(buffer));
        module.context.check(0).map(|()| ptx)
    }
}

impl Drop for Target {
    fn drop(&mut self) {
        llvm!(LLVMDisposeTargetMachine(self.0));
    }
}
