//! A panic's message that the host formats.
//!
//! The compiler turns the format string and the types of its arguments into a list of `Part`s, which it encodes as a
//! constant. The thread that panics copies that constant into the fault record, with the values that the parts refer
//! to: numbers as 64-bit words, and the contents of strings and slices as runs of bytes.

#[cfg(not(target_os = "cuda"))]
mod parts;

#[cfg(not(target_os = "cuda"))]
pub use parts::*;

/// The most bytes that the encoded parts of a message can take.
pub const PARTS_BYTES: usize = 2048;
/// The most words that a message can have.
pub const WORDS: usize = 128;
/// The space for all the runs of a message. Runs are truncated when it is full. An element of up to 8 bytes prints
/// as at least 3 characters, so a full space yields at least the 1024 bytes of text that a panic keeps.
pub const RUN_BYTES: usize = 3072;

/// The device library's function that starts a panic report. It returns the fault record.
pub const BEGIN: &str = "warpsmith_message_begin";
/// The function that stores one word. It takes the record, the word's number, and the value.
pub const WORD: &str = "warpsmith_message_word";
/// The function that stores a run of bytes. It takes the record, a word's number, an address, a count of elements,
/// and an element's size. It sets the word's high half to the run's start, and its low half to the run's length.
pub const RUN: &str = "warpsmith_message_run";
/// The function that finishes the report and ends the thread. It takes the record, the panic's location, and the
/// address and length of the encoded parts.
pub const END: &str = "warpsmith_message_end";
/// The names of all four.
pub const FUNCTIONS: [&str; 4] = [BEGIN, WORD, RUN, END];
