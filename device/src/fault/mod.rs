//! How a panic reaches the host.
//!
//! A trap would ruin the CUDA context. So the first thread to panic fills a [`Record`] in device
//! memory, and every panicking thread exits. The record's address, and a tag that identifies the
//! launch, are two hidden `u64` parameters at the end of every kernel. Where the compiler can describe a message
//! that has arguments, the thread leaves their [`Values`], and the host formats them.

#[cfg(target_arch = "nvptx64")]
pub(crate) mod report;

use warpsmith_abi::message::{PARTS_BYTES, RUN_BYTES, WORDS};

use crate::hardware::atomic::Space;
use crate::{Atomic, generator};

/// The most bytes of a path that a record keeps; they are the last ones.
pub const FILE_BYTES: usize = 512;
/// The most bytes of a message that a record keeps; they are the first ones.
pub const MESSAGE_BYTES: usize = 1024;

/// The values of `Record::claimed` while a thread writes the report, and once it has.
#[cfg(target_arch = "nvptx64")]
pub(crate) const CLAIMED: u32 = 1;
#[cfg(target_arch = "nvptx64")]
pub(crate) const REPORTED: u32 = 2;

/// The place in device memory where a panic is recorded. It starts as zeros.
#[repr(C)]
pub struct Record {
    /// Not zero once a thread has claimed the record.
    pub claimed: u32,
    /// The arrival counter of `grid::sync`. It is kept here because a panic can leave it part way through a round, and
    /// the host zeroes the whole record after a panic.
    pub arrivals: u32,
    /// The blocks of a cooperative kernel that have ended. It is zero between launches.
    pub departures: u64,
    /// The location and the message of the first panic.
    pub report: Report,
    /// The message's raw values, used instead of `report.message` when the host is to format it.
    pub values: Values,
}

/// A message as [`warpsmith_abi::message`] describes it.
#[repr(C)]
pub struct Values {
    /// How much of `parts` is used.
    pub parts_len: u32,
    /// How much of `runs` is used.
    pub runs_len: u32,
    /// The numbers.
    pub words: [u64; WORDS],
    /// The encoded parts.
    pub parts: [u8; PARTS_BYTES],
    /// The contents of strings and slices, one after another.
    pub runs: [u8; RUN_BYTES],
}

/// What the first panicking thread leaves for the host.
#[repr(C)]
pub struct Report {
    /// The tag of the launch.
    pub launch: u64,
    /// Numbers that the host formats, which spares common panics the cost of `core::fmt`.
    pub numbers: [u64; 3],
    /// How many of `numbers` take the place of a `{}` in the message.
    pub number_count: u32,
    /// The block's position in the grid.
    pub block: [u32; 3],
    /// The thread's position in the block.
    pub thread: [u32; 3],
    /// The line in `file`, or 0 if there is no location.
    pub line: u32,
    /// The column in that line.
    pub column: u32,
    /// How much of `file` is used.
    pub file_len: u32,
    /// How much of `message` is used.
    pub message_len: u32,
    /// The source file, as UTF-8 that may be cut in mid-character.
    pub file: [u8; FILE_BYTES],
    /// The message, as UTF-8 that may be cut in mid-character.
    pub message: [u8; MESSAGE_BYTES],
}

/// The record's `claimed` and `arrivals`.
#[inline(always)]
pub(crate) fn flags() -> (Atomic<'static, u32>, Atomic<'static, u32>) {
    let record = generator::fault_record().cast::<Record>();
    // SAFETY: the launcher passes a live record, whose flags are only ever accessed atomically.
    unsafe {
        (
            Atomic::from_ptr(&raw mut (*record).claimed, Space::Global),
            Atomic::from_ptr(&raw mut (*record).arrivals, Space::Global),
        )
    }
}

/// The record's `departures`.
#[inline(always)]
pub(crate) fn departures() -> Atomic<'static, u64> {
    let record = generator::fault_record().cast::<Record>();
    // SAFETY: as in `flags`.
    unsafe { Atomic::from_ptr(&raw mut (*record).departures, Space::Global) }
}

/// The record's address, and the launch's tag.
#[cfg(target_arch = "nvptx64")]
#[inline(always)]
fn hidden_parameters() -> (*mut Record, u64) {
    (generator::fault_record().cast(), generator::launch_tag())
}
