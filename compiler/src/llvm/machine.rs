//! LLVM's PTX backend, set up for one target.

use std::ffi::CString;
use std::ptr::null_mut;

use warpsmith_abi::Target;

use super::{Module, Ref, take_buffer, take_message};
use crate::error::{Error, Result};
use crate::toolchain::TRIPLE;

pub struct Machine(pub(super) Ref);

impl Machine {
    pub fn new(target: Target) -> Result<Self> {
        const AGGRESSIVE: i32 = 3;
        let (major, minor) = target.ptx_version();
        let names = [
            TRIPLE.to_owned(),
            target.to_string(),
            format!("+ptx{major}{minor}"),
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
        let ptx = String::from_utf8_lossy(&take_buffer(buffer)).into_owned();
        module.context.check(0).map(|()| ptx)
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        llvm!(LLVMDisposeTargetMachine(self.0));
    }
}
