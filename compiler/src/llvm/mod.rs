//! A thin wrapper around LLVM's C API, with just what the compiler needs.
//!
//! Every call relies on one invariant: a handle is used only while its [`Context`] lives, before a pass or a deletion
//! has removed it, and only with the methods for its kind of value. The types do not enforce that.

/// Calls a function of the C API.
macro_rules! llvm {
    ($name:ident($($argument:expr),* $(,)?)) => {{
        let function = $crate::llvm::api::api().$name;
        // SAFETY: the module's invariant makes the handles valid.
        #[allow(unused_unsafe, clippy::macro_metavars_in_unsafe)]
        unsafe { function($($argument),*) }
    }};
}

mod api;
mod atomics;
mod attributes;
mod builder;
mod calls;
mod conceal;
mod constants;
mod copying;
mod dialect;
mod digest;
mod effects;
mod flow;
mod instruction;
mod integers;
mod library;
mod lines;
mod machine;
mod memory;
mod module;
mod options;
mod outlining;
mod pieces;
mod probe;
mod registers;
mod rewrites;
mod spaces;
mod tables;
mod value;

use std::ffi::{CStr, c_char};

pub use api::Loaded;
pub use builder::Builder;
pub use constants::Constant;
pub use copying::Copies;
pub use dialect::Dialect;
pub use digest::{Digest, Hasher};
pub use effects::UNCHANGING;
pub use flow::Block;
pub use instruction::{Opcode, Ordering};
pub use integers::{Binary, Checked, Integer};
pub use library::VARIABLE;
pub use lines::{File, Frame};
pub use machine::Machine;
pub use module::{Context, Module};
pub use pieces::Fork;
pub use tables::Bytes;
pub use value::Value;

use crate::error::{Error, Result};
use crate::toolchain::Toolchain;
use api::Ref;

/// Loads an LLVM that suits the toolchain, and checks that it behaves as the bindings assume.
pub fn load(toolchain: &Toolchain) -> Result<Loaded> {
    provide(toolchain, false)
}

/// As [`load`], but if there is no LLVM and one `may_install` it, it is installed in the cache.
pub fn provide(toolchain: &Toolchain, may_install: bool) -> Result<Loaded> {
    let files = library::candidates(toolchain, may_install)?;
    let loaded = api::open(files, toolchain.llvm_major)?;
    probe::check().map_err(|difference| Error::StrangeLlvm {
        library: loaded.file.clone(),
        difference,
    })?;
    Ok(loaded)
}

/// Copies one of LLVM's linked lists, so that the caller may change the list while iterating.
fn list(first: Ref, next: impl Fn(Ref) -> Ref) -> Vec<Ref> {
    let (mut items, mut item) = (Vec::new(), first);
    while !item.is_null() {
        items.push(item);
        item = next(item);
    }
    items
}

/// Copies text that LLVM gives with its length.
fn text(start: *const c_char, len: usize) -> String {
    if start.is_null() {
        return String::new();
    }
    // SAFETY: LLVM gave this start and length together.
    String::from_utf8_lossy(unsafe { std::slice::from_raw_parts(start.cast(), len) }).into_owned()
}

/// Copies and frees a buffer.
fn take_buffer(buffer: Ref) -> Vec<u8> {
    let (start, len) = (
        llvm!(LLVMGetBufferStart(buffer)),
        llvm!(LLVMGetBufferSize(buffer)),
    );
    // SAFETY: these are the buffer's bytes.
    let bytes = unsafe { std::slice::from_raw_parts(start.cast(), len) }.to_vec();
    llvm!(LLVMDisposeMemoryBuffer(buffer));
    bytes
}

/// Copies text that ends in a NUL.
fn c_text(start: *const c_char) -> String {
    if start.is_null() {
        return String::new();
    }
    // SAFETY: LLVM's C strings end in a NUL.
    unsafe { CStr::from_ptr(start) }
        .to_string_lossy()
        .into_owned()
}

/// Copies and frees a message.
fn take_message(message: *mut c_char) -> String {
    let copy = c_text(message);
    llvm!(LLVMDisposeMessage(message));
    copy
}
