//! A kernel's panic, as the host sees it.

use core::fmt;
use std::prelude::rust_2024::*;

use warpsmith_device::fault::{MESSAGE_BYTES, Record};

use super::message;

/// A kernel's panic: its message, its source location, and the thread that panicked. If several threads panic
/// before the next wait on the stream, this describes the first.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Panic {
    /// The kernel's path.
    pub kernel: String,
    /// The source file. It is empty if the code generator gives no locations.
    pub file: String,
    /// The line in that file.
    pub line: u32,
    /// The column in that line.
    pub column: u32,
    /// The message, or its first 1024 bytes.
    pub message: String,
    /// The block's position in the grid.
    pub block: [u32; 3],
    /// The thread's position in the block.
    pub thread: [u32; 3],
}

impl Panic {
    pub(super) fn new(kernel: String, record: &Record) -> Self {
        let report = &record.report;
        let text = |bytes: &[u8], len: u32| {
            String::from_utf8_lossy(&bytes[..bytes.len().min(len as usize)]).into_owned()
        };
        let numbers = report.numbers.iter().take(report.number_count as usize);
        let message = match message::format(&record.values) {
            Some(message) => text(message.as_bytes(), MESSAGE_BYTES as u32),
            None => {
                let template = text(&report.message, report.message_len);
                numbers.fold(template, |text, n| text.replacen("{}", &n.to_string(), 1))
            }
        };
        Self {
            kernel,
            file: text(&report.file, report.file_len),
            line: report.line,
            column: report.column,
            message,
            block: report.block,
            thread: report.thread,
        }
    }
}

impl fmt::Display for Panic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "the kernel `{}` panicked", self.kernel)?;
        if !self.file.is_empty() {
            write!(f, " at {}:{}:{}", self.file, self.line, self.column)?;
        }
        write!(
            f,
            " in block {:?}, thread {:?}: {}",
            self.block, self.thread, self.message
        )
    }
}
