//! Calls libNVVM, NVIDIA's compiler from NVVM IR to PTX. The signatures are those of `nvvm.h`.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::path::Path;
use std::ptr;

use warpsmith_abi::Target;

use super::problem::Problem;
use super::search::Toolkit;
use crate::error::{Error, Result};

type Handle = *mut c_void;
type Status = c_int;
type Lifetime = unsafe extern "C" fn(*mut Handle) -> Status;
type AddModule = unsafe extern "C" fn(Handle, *const u8, usize, *const c_char) -> Status;
type Compile = unsafe extern "C" fn(Handle, c_int, *const *const c_char) -> Status;
type TextSize = unsafe extern "C" fn(Handle, *mut usize) -> Status;
type Text = unsafe extern "C" fn(Handle, *mut u8) -> Status;

const SUCCESS: Status = 0;

struct Api {
    create: Lifetime,
    destroy: Lifetime,
    add_module: AddModule,
    compile: Compile,
    log: (TextSize, Text),
    result: (TextSize, Text),
}

impl Api {
    fn open(path: &Path) -> std::result::Result<Self, libloading::Error> {
        // SAFETY: the file is the toolkit's libNVVM, each type is that of the function in its header,
        // and the library is never unloaded.
        unsafe {
            let library = Box::leak(Box::new(crate::shared_library::open(path)?));
            Ok(Self {
                create: *library.get("nvvmCreateProgram")?,
                destroy: *library.get("nvvmDestroyProgram")?,
                add_module: *library.get("nvvmAddModuleToProgram")?,
                compile: *library.get("nvvmCompileProgram")?,
                log: (
                    *library.get("nvvmGetProgramLogSize")?,
                    *library.get("nvvmGetProgramLog")?,
                ),
                result: (
                    *library.get("nvvmGetCompiledResultSize")?,
                    *library.get("nvvmGetCompiledResult")?,
                ),
            })
        }
    }
}

struct Program {
    api: Api,
    handle: Handle,
}

impl Program {
    fn new(toolkit: &Toolkit) -> Result<Self> {
        let api = Api::open(&toolkit.libnvvm).map_err(|error| Problem::BadToolkit {
            library: toolkit.libnvvm.clone(),
            reason: std::error::Error::source(&error)
                .unwrap_or(&error)
                .to_string(),
        })?;
        let mut handle = ptr::null_mut();
        // SAFETY: the call writes one handle.
        match unsafe { (api.create)(&mut handle) } {
            SUCCESS => Ok(Self { api, handle }),
            status => Err(Error::Generator(format!(
                "libNVVM could not start (status {status})"
            ))),
        }
    }

    fn add(&self, module: &str) -> Result<()> {
        let (start, len) = (module.as_ptr(), module.len());
        // SAFETY: the program is live, and the call copies the bytes and the name.
        self.check(unsafe { (self.api.add_module)(self.handle, start, len, c"kernel".as_ptr()) })
    }

    fn compile(&self, target: Target) -> Result<String> {
        let arch = CString::new(format!("-arch=compute_{}", target.version())).unwrap_or_default();
        // `-fma=0`, because `lower` has already fused everything that may be fused.
        let options = [&arch, c"-generate-line-info", c"-fma=0"].map(CStr::as_ptr);
        let count = options.len() as c_int;
        // SAFETY: the program is live, and the options are that many C strings.
        self.check(unsafe { (self.api.compile)(self.handle, count, options.as_ptr()) })?;
        Ok(self.text(self.api.result))
    }

    fn check(&self, status: Status) -> Result<()> {
        if status == SUCCESS {
            return Ok(());
        }
        let log = self.text(self.api.log);
        Err(Error::Generator(format!(
            "libNVVM ended with status {status}: {}\nhelp: set WARPSMITH_BACKEND=stock",
            log.trim_end()
        )))
    }

    fn text(&self, (size_of, read): (TextSize, Text)) -> String {
        let mut size = 0;
        // SAFETY: the program is live, and the call writes one size.
        unsafe { size_of(self.handle, &mut size) };
        let mut bytes = vec![0; size.max(1)];
        // SAFETY: the buffer has the size asked for, which counts the final zero.
        unsafe { read(self.handle, bytes.as_mut_ptr()) };
        String::from_utf8_lossy(&bytes)
            .trim_end_matches('\0')
            .to_owned()
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        // SAFETY: the program is live, and is not used again.
        unsafe { (self.api.destroy)(&mut self.handle) };
    }
}

impl Toolkit {
    /// Loads libNVVM, to see that it can be used.
    pub fn check(&self) -> Result<()> {
        Program::new(self).map(drop)
    }
}

/// Optimises `ir`, and gives its PTX.
pub fn compile(toolkit: &Toolkit, ir: &str, target: Target) -> Result<String> {
    let program = Program::new(toolkit)?;
    program.add(ir)?;
    program.compile(target)
}
