//! Breaks a fill or a copy into the primitive operations that the driver offers, for a stream or for a graph.

use super::abi::status;
use super::driver::unless;
use crate::host::backend::operation::RowCopy;
use crate::host::error::Result;

/// A destination for primitive fills and copies, which run in the order of the calls: a stream or a graph.
///
/// The caller of each method must keep the memory allocated for as long as the work can run.
pub trait Pieces {
    unsafe fn set_bytes(&mut self, to: u64, byte: u8, count: usize) -> Result<()>;
    unsafe fn set_words(&mut self, to: u64, word: u32, count: usize) -> Result<()>;
    unsafe fn copy_bytes(&mut self, to: u64, from: u64, count: usize) -> Result<()>;
    unsafe fn copy_rows(&mut self, rows: &RowCopy) -> Result<()>;
}

/// Fills memory with a repeated pattern. The driver can repeat only a byte or an aligned 32-bit word. A longer
/// pattern is written once, in runs of equal bytes, and then doubled by copies. That needs no host memory, so a
/// graph can hold it.
///
/// # Safety
///
/// As for [`Pieces`], with the `bytes` at `to`.
pub unsafe fn fill(pieces: &mut impl Pieces, to: u64, pattern: &[u8], bytes: usize) -> Result<()> {
    let (words, rest) = pattern.as_chunks::<4>();
    let in_words = rest.is_empty() && to.is_multiple_of(4);
    // SAFETY: every fill and copy stays within the `bytes` at `to`, and the two ranges of a copy do not overlap.
    unsafe {
        if pattern.iter().all(|&byte| byte == pattern[0]) {
            return pieces.set_bytes(to, pattern[0], bytes);
        }
        if in_words && words.iter().all(|&word| word == words[0]) {
            return pieces.set_words(to, u32::from_le_bytes(words[0]), bytes / 4);
        }
        let mut done = 0;
        for run in pattern.chunk_by(|a, b| a == b) {
            pieces.set_bytes(to + done as u64, run[0], run.len())?;
            done += run.len();
        }
        while done < bytes {
            let more = done.min(bytes - done);
            pieces.copy_bytes(to + done as u64, to, more)?;
            done += more;
        }
    }
    Ok(())
}

/// # Safety
///
/// As for [`Pieces`], with each row.
pub unsafe fn copy(pieces: &mut impl Pieces, rows: &RowCopy) -> Result<()> {
    // SAFETY: the caller's promise.
    unsafe {
        // The driver may refuse any pitch that it did not choose itself. In that case, copy row by row.
        if rows.count > 1 && unless(status::INVALID_VALUE, pieces.copy_rows(rows))?.is_some() {
            return Ok(());
        }
        (rows.rows()).try_for_each(|(to, from)| pieces.copy_bytes(to, from, rows.width))
    }
}
