//! The device's side of a panic. The compiler inlines all of it but the functions `*_outlined`.
//!
//! Nothing here holds a check that could panic, since a function that can reach itself is not inlined.

mod values;

use core::arch::asm;
use core::fmt::{self, Write};
use core::panic::{Location, PanicInfo};
use core::ptr;
use core::sync::atomic::{AtomicU32, Ordering};

use super::{CLAIMED, FILE_BYTES, REPORTED, Record, Report, hidden_parameters};

/// Reads a special register's x, y and z with inline PTX, which the optimiser cannot merge with the kernel's own reads.
/// A merged value would occupy registers for the whole kernel, only for the sake of a panic.
macro_rules! read_again {
    ($name:literal) => {{
        let (x, y, z): (u32, u32, u32);
        // SAFETY: reading a special register has no precondition.
        unsafe {
            asm!(
                concat!("mov.u32 {}, %", $name, ".x; mov.u32 {}, %", $name, ".y; mov.u32 {}, %", $name, ".z;"),
                out(reg32) x,
                out(reg32) y,
                out(reg32) z,
                options(nostack),
            );
        }
        [x, y, z]
    }};
}

/// Reports a panic. Inlined, the test for a fixed message folds away, and with it `core::fmt` and
/// the stack frame that formatting needs.
#[inline(always)]
pub fn panic(info: &PanicInfo) -> ! {
    match info.message().as_str() {
        Some(message) => fixed(info.location(), message, []),
        None => {
            let (record, launch) = hidden_parameters();
            formatted_outlined(record, launch, info)
        }
    }
}

/// Reports `message`, in which the host replaces each `{}` by one of `numbers`.
#[inline(always)]
pub fn fixed<const N: usize>(location: Option<&Location>, message: &str, numbers: [usize; N]) -> ! {
    let (record, launch) = hidden_parameters();
    let number = |i| numbers.get(i).map_or(0, |&number| number as u64);
    let (a, b, c) = (number(0), number(1), number(2));
    fixed_outlined(record, launch, location, message, N as u32, a, b, c)
}

/// One copy for all panic sites. It takes scalars only, which need no stack.
#[inline(never)]
#[cold]
fn fixed_outlined(
    record: *mut Record,
    launch: u64,
    location: Option<&Location>,
    message: &str,
    number_count: u32,
    a: u64,
    b: u64,
    c: u64,
) -> ! {
    if let Some(report) = claim(record, launch, location) {
        report.number_count = number_count;
        report.numbers = [a, b, c];
        report.append(message);
        state(record).store(REPORTED, Ordering::Relaxed);
    }
    exit()
}

#[inline(never)]
#[cold]
fn formatted_outlined(record: *mut Record, launch: u64, info: &PanicInfo) -> ! {
    if let Some(report) = claim(record, launch, info.location()) {
        // A `Display` that fails leaves the message as far as it got.
        let _ = write!(report, "{}", info.message());
        state(record).store(REPORTED, Ordering::Relaxed);
    }
    exit()
}

#[inline(always)]
fn state<'a>(record: *mut Record) -> &'a AtomicU32 {
    // SAFETY: the launcher passes a live record, whose flag is only ever accessed atomically.
    unsafe { AtomicU32::from_ptr(&raw mut (*record).claimed) }
}

/// Claims the record and fills in everything but the message. Returns `None` if another thread claimed it first.
#[inline(always)]
fn claim<'a>(
    record: *mut Record,
    launch: u64,
    location: Option<&Location>,
) -> Option<&'a mut Report> {
    if !is_first(record) {
        return None;
    }
    // SAFETY: this thread has just claimed it.
    Some(unsafe { identify(record, launch, location) })
}

/// Claims the record, unless another thread has.
#[inline(always)]
fn is_first(record: *mut Record) -> bool {
    state(record).fetch_max(CLAIMED, Ordering::Relaxed) == 0
}

/// Fills in all but the message. The thread must have claimed the record.
#[inline(always)]
unsafe fn identify<'a>(
    record: *mut Record,
    launch: u64,
    location: Option<&Location>,
) -> &'a mut Report {
    // SAFETY: one thread finds the zero, and the host reads only once the kernel has ended.
    let report = unsafe { &mut (*record).report };
    report.launch = launch;
    report.block = read_again!("ctaid");
    report.thread = read_again!("tid");
    if let Some(location) = location {
        let file = location.file().as_bytes();
        let tail = file.split_at_checked(file.len().saturating_sub(FILE_BYTES));
        report.file_len = copy(tail.map_or(file, |(_, tail)| tail), &mut report.file);
        report.line = location.line();
        report.column = location.column();
    }
    report
}

impl Report {
    #[inline(always)]
    fn append(&mut self, text: &str) {
        if let Some(free) = self.message.get_mut(self.message_len as usize..) {
            self.message_len += copy(text.as_bytes(), free);
        }
    }
}

impl Write for Report {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.append(text);
        Ok(())
    }
}

/// Copies as much as fits, and returns how much that was.
#[inline(always)]
fn copy(from: &[u8], to: &mut [u8]) -> u32 {
    let len = from.len().min(to.len());
    // SAFETY: both slices have that many bytes, and one is borrowed exclusively.
    unsafe { ptr::copy_nonoverlapping(from.as_ptr(), to.as_mut_ptr(), len) };
    len as u32
}

#[inline(always)]
pub fn exit() -> ! {
    warpsmith_abi::annotations::warpsmith_before_exit();
    // SAFETY: kernels do not unwind, and a barrier does not wait for a thread that has exited.
    unsafe { asm!("exit;", options(noreturn, nostack)) }
}
