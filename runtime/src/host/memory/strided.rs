//! Strided copies: a column or a face of an array, such as a halo.

use super::buffer::Buffer;
use crate::Plain;
use crate::host::backend::operation::{Operation, RowCopy};
use crate::host::error::{Error, Result};
use crate::host::order::history::Mode;
use crate::host::queue::Queue;
use crate::host::rows::Rows;

/// Queues a strided copy within one context.
pub fn copy_rows<T>(
    queue: &Queue,
    from: &Buffer<T>,
    from_rows: Rows,
    to: &Buffer<T>,
    to_rows: Rows,
) -> Result<()> {
    from.check_usable_on(queue)?;
    to.check_usable_on(queue)?;
    check_shapes(from_rows, to_rows)?;
    let (from, to) = (part_of(from_rows, from)?, part_of(to_rows, to)?);
    let leaves_gaps = to.len() > to_rows.width * to_rows.count;
    let write = to.access(if leaves_gaps {
        Mode::Patch
    } else {
        Mode::Overwrite
    });
    let read = from.access(Mode::Read);
    let operation = match to.bytes() {
        0 => Operation::Nothing,
        _ => {
            let copy = RowCopy {
                to: to.address,
                to_pitch: pitch::<T>(to_rows),
                from: from.address,
                from_pitch: pitch::<T>(from_rows),
                width: to_rows.width * size_of::<T>(),
                count: to_rows.count,
            };
            if read.span.overlaps(write.span) && collides(&copy) {
                return Err(Error::Overlap);
            }
            Operation::Copy(copy)
        }
    };
    // SAFETY: all the runs lie within those two parts.
    unsafe { queue.enqueue(operation, &[read, write]) }
}

fn check_shapes(from: Rows, to: Rows) -> Result<()> {
    let alike = (from.width, from.count) == (to.width, to.count);
    alike.then_some(()).ok_or(Error::RowShapes { from, to })
}

/// Whether any byte is both read and written. The runs of each side are in ascending order, so one merged pass is
/// enough.
fn collides(copy: &RowCopy) -> bool {
    let mut written = copy.rows().map(|(to, _)| to).peekable();
    let width = copy.width as u64;
    copy.rows().any(|(_, from)| {
        while written.next_if(|to| to + width <= from).is_some() {}
        written.peek().is_some_and(|&to| to < from + width)
    })
}

impl<T: Plain> Buffer<T> {
    /// Makes a strided copy from `from` into this buffer, like `cudaMemcpy2D`. Between devices it waits, as
    /// [`copy_from`](Self::copy_from) does.
    #[doc(alias = "cudaMemcpy2D")]
    pub fn copy_rows_from(&mut self, to_rows: Rows, from: &Self, from_rows: Rows) -> Result<()> {
        let (ours, theirs) = (self.queue(), from.queue());
        if ours.shares_context(theirs) {
            return copy_rows(ours, from, from_rows, self, to_rows);
        }
        check_shapes(from_rows, to_rows)?;
        part_of(to_rows, self)?;
        let (packed, len) = (to_rows.packed(), to_rows.width * to_rows.count);
        let (sent, mut received) = (Self::allocate(theirs, len)?, Self::allocate(ours, len)?);
        copy_rows(theirs, from, from_rows, &sent, packed)?;
        received.copy_from(&sent)?;
        copy_rows(ours, &received, packed, self, to_rows)
    }

    /// Queues a strided copy within this buffer. The two sets of runs may interleave, but must not overlap.
    pub fn copy_rows_within(&mut self, from: Rows, to: Rows) -> Result<()> {
        copy_rows(self.queue(), self, from, self, to)
    }
}

/// The part of `buffer` from the first run to the last.
fn part_of<T>(rows: Rows, buffer: &Buffer<T>) -> Result<Buffer<T>> {
    let extent = match rows.count.checked_sub(1) {
        Some(gaps) if rows.width > 0 => gaps.saturating_mul(rows.stride).saturating_add(rows.width),
        _ => 0,
    };
    let part = buffer
        .part(rows.start..rows.start.saturating_add(extent))
        .ok();
    part.filter(|_| rows.count <= 1 || rows.width <= rows.stride)
        .ok_or(Error::Rows {
            rows,
            len: buffer.len(),
        })
}

/// The stride in bytes. A single run may have any stride, so its width is used instead.
fn pitch<T>(rows: Rows) -> usize {
    size_of::<T>()
        * if rows.count > 1 {
            rows.stride
        } else {
            rows.width
        }
}
