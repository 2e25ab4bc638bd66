//! The driver's result codes.

use std::ffi::{CStr, c_char};

pub type Status<T = ()> = Result<T, u32>;

macro_rules! codes {
    ($($name:ident = $code:literal,)*) => {
        $(pub const $name: u32 = $code;)*
        const NAMES: &[(u32, &str)] = &[$(($name, concat!("CUDA_ERROR_", stringify!($name), "\0"))),*];
    };
}

codes! {
    INVALID_VALUE = 1,
    OUT_OF_MEMORY = 2,
    NOT_INITIALIZED = 3,
    STUB_LIBRARY = 34,
    NO_DEVICE = 100,
    INVALID_DEVICE = 101,
    INVALID_CONTEXT = 201,
    INVALID_PTX = 218,
    INVALID_HANDLE = 400,
    ILLEGAL_STATE = 401,
    NOT_FOUND = 500,
    NOT_READY = 600,
    ILLEGAL_ADDRESS = 700,
    LAUNCH_OUT_OF_RESOURCES = 701,
    LAUNCH_FAILED = 719,
    COOPERATIVE_LAUNCH_TOO_LARGE = 720,
    NOT_SUPPORTED = 801,
    SYSTEM_DRIVER_MISMATCH = 803,
    STREAM_CAPTURE_UNSUPPORTED = 900,
    STREAM_CAPTURE_INVALIDATED = 901,
    STREAM_CAPTURE_ISOLATION = 905,
    CAPTURED_EVENT = 907,
    STREAM_CAPTURE_WRONG_THREAD = 908,
    GRAPH_EXEC_UPDATE_FAILURE = 910,
    INVALID_CLUSTER_SIZE = 912,
}

pub fn require(condition: bool, code: u32) -> Status {
    condition.then_some(()).ok_or(code)
}

/// For what a real driver would let pass, or leave undefined.
pub fn violation(what: &str) -> ! {
    eprintln!("stand-in driver: {what}");
    std::process::abort()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuGetErrorName(code: u32, name: *mut *const c_char) -> u32 {
    let known = NAMES.iter().find(|(known, _)| *known == code);
    let text = known.and_then(|(_, name)| CStr::from_bytes_with_nul(name.as_bytes()).ok());
    // SAFETY: the caller gives a place for the pointer.
    unsafe { *name = text.map_or(std::ptr::null(), CStr::as_ptr) };
    text.map_or(INVALID_VALUE, |_| 0)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuGetErrorString(code: u32, text: *mut *const c_char) -> u32 {
    // SAFETY: the two calls have one signature.
    unsafe { cuGetErrorName(code, text) }
}
