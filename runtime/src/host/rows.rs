//! The runs of elements that a strided copy reads or writes.

/// One side of a strided copy such as `cudaMemcpy2D`: evenly spaced runs of a buffer's elements. The positions and
/// lengths count elements, not bytes.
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
    /// The same number and width of runs, with no gaps, from the start of a buffer.
    #[must_use]
    pub const fn packed(self) -> Self {
        Self {
            start: 0,
            stride: self.width,
            ..self
        }
    }
}
