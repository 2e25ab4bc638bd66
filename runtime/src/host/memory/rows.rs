//! Strided copies: a column or a face of an array, such as a halo.

use crate::host::backend::{Operation, RowCopy};
use crate::host::order::history::Mode;
use crate::{Buffer, Device, Error, Plain, Result};

/// Evenly spaced runs of a buffer's elements. All four numbers count elements.
///
/// ```
/// use warpsmith::Rows;
///
/// // In an array of 2 rows of 4, the last column becomes the first.
/// let mut cells = warpsmith::Device::best()?.upload(&[0, 1, 2, 3, 4, 5, 6, 7])?;
/// let column = |start| Rows { start, width: 1, stride: 4, count: 2 };
/// cells.copy_rows_within(column(3), column(0))?;
/// assert_eq!(cells.download()?, [3, 1, 2, 3, 7, 5, 6, 7]);
/// # Ok::<(), warpsmith::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rows {
    /// Where the first run starts.
    pub start: usize,
    /// The length of each run.
    pub width: usize,
    /// The distance from the start of one run to the start of the next: at least `width`.
    pub stride: usize,
    /// The number of runs.
    pub count: usize,
}

impl Rows {
    /// As many runs of the same width, side by side from the start of a buffer.
    #[must_use]
    pub const fn packed(self) -> Self {
        Self {
            start: 0,
            stride: self.width,
            ..self
        }
    }

    /// The part of `buffer` from the first run to the last.
    fn within<T>(self, buffer: &Buffer<T>) -> Result<Buffer<T>> {
        let extent = match self.count.checked_sub(1) {
            Some(gaps) if self.width > 0 => {
                gaps.saturating_mul(self.stride).saturating_add(self.width)
            }
            _ => 0,
        };
        let part = buffer
            .part(self.start..self.start.saturating_add(extent))
            .ok();
        part.filter(|_| self.count <= 1 || self.width <= self.stride)
            .ok_or(Error::Rows {
                rows: self,
                len: buffer.len(),
            })
    }

    /// In bytes. A single run's stride can be anything.
    fn pitch<T>(self) -> usize {
        size_of::<T>()
            * if self.count > 1 {
                self.stride
            } else {
                self.width
            }
    }
}

impl Device {
    /// Queues a strided copy between two buffers of this device, on this stream. Both sides must have
    /// as many runs, of one width.
    pub fn copy_rows<T: Plain>(
        &self,
        from: &Buffer<T>,
        from_rows: Rows,
        to: &mut Buffer<T>,
        to_rows: Rows,
    ) -> Result<()> {
        self.copy_runs(from, from_rows, to, to_rows)
    }

    fn copy_runs<T>(
        &self,
        from: &Buffer<T>,
        from_rows: Rows,
        to: &Buffer<T>,
        to_rows: Rows,
    ) -> Result<()> {
        self.check_holds(from)?;
        self.check_holds(to)?;
        check_shapes(from_rows, to_rows)?;
        let (from, to) = (from_rows.within(from)?, to_rows.within(to)?);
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
                    to_pitch: to_rows.pitch::<T>(),
                    from: from.address,
                    from_pitch: from_rows.pitch::<T>(),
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
        unsafe { self.0.enqueue(operation, &[read, write]) }
    }
}

fn check_shapes(from: Rows, to: Rows) -> Result<()> {
    let alike = (from.width, from.count) == (to.width, to.count);
    alike.then_some(()).ok_or(Error::RowShapes { from, to })
}

/// Whether a byte is both read and written. The runs of each side ascend, so they are walked together.
fn collides(copy: &RowCopy) -> bool {
    let mut written = copy.rows().map(|(to, _)| to).peekable();
    let width = copy.width as u64;
    copy.rows().any(|(_, from)| {
        while written.next_if(|to| to + width <= from).is_some() {}
        written.peek().is_some_and(|&to| to < from + width)
    })
}

impl<T: Plain> Buffer<T> {
    /// Copies runs of `from` to runs of this buffer, as [`copy_from`](Self::copy_from) does whole buffers.
    pub fn copy_rows_from(&mut self, to_rows: Rows, from: &Self, from_rows: Rows) -> Result<()> {
        let (ours, theirs) = (self.device(), from.device());
        if ours.is_same(theirs) {
            return ours.copy_runs(from, from_rows, self, to_rows);
        }
        check_shapes(from_rows, to_rows)?;
        to_rows.within(self)?;
        let (packed, len) = (to_rows.packed(), to_rows.width * to_rows.count);
        let (sent, mut received) = (theirs.empty(len)?, ours.empty(len)?);
        theirs.copy_runs(from, from_rows, &sent, packed)?;
        received.copy_from(&sent)?;
        ours.copy_runs(&received, packed, self, to_rows)
    }

    /// Queues a copy from some runs of this buffer to others. They can interleave, but not overlap.
    pub fn copy_rows_within(&mut self, from: Rows, to: Rows) -> Result<()> {
        self.device().copy_runs(self, from, self, to)
    }
}
