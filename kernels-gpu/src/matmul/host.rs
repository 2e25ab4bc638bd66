//! Checks a product's buffers, and picks its kernel.

use warpsmith::{Buffer, Device, Grid, Plain};

use super::staging::{FactorsArguments, THREADS};
use super::{Shape, TileShape, scalar};
use crate::error::family_error;

family_error! {
    /// Why a product was not queued.
    pub enum Error {
        /// A buffer's length does not match the shape.
        #[error("{matrix} has {len} elements, but the shape gives it {rows} rows of {columns}")]
        Length {
            matrix: char,
            len: usize,
            rows: usize,
            columns: usize,
        },
        /// A buffer's length does not match the shape, the number of batches and the stride.
        #[error(
            "{matrix} has {len} elements, but {batches} matrices of {rows} rows of {columns} that start {stride} apart take {least}"
        )]
        BatchLength {
            matrix: char,
            len: usize,
            batches: usize,
            rows: usize,
            columns: usize,
            stride: usize,
            least: usize,
        },
        /// A matrix has more rows or columns than the tensor-core kernels can index.
        #[error("a matrix has a side of {side}, but the most is {most}")]
        Side { side: usize, most: usize },
        /// Two products of a batch would write the same elements.
        #[error("the matrices of C start {stride} elements apart, but each has {size}")]
        Overlap { stride: usize, size: usize },
    }
}

/// The element types of A and B in [`multiply`]: `f32`, and with the feature `sm80` also `half::f16` and
/// `half::bf16`.
pub trait Element: Plain {
    #[doc(hidden)]
    fn launch<'a>(
        device: &'a Device,
        factors: FactorsArguments<'a, Self>,
        c: &'a mut Buffer<f32>,
    ) -> Result<(), Error>;
}

/// Queues the matrix product C = A B, of row-major matrices. It accumulates in `f32`, and on a given device the
/// result is the same on every run.
///
/// It is fastest where the rows of `a` and `b` are multiples of 16 bytes, and aligned to that.
pub fn multiply<T: Element>(
    device: &Device,
    shape: Shape,
    a: &Buffer<T>,
    b: &Buffer<T>,
    c: &mut Buffer<f32>,
) -> Result<(), Error> {
    let Shape { m, n, k } = shape;
    check_matrix('A', a.len(), [m, k])?;
    check_matrix('B', b.len(), [k, n])?;
    check_matrix('C', c.len(), [m, n])?;
    c.clear_if_spoiled()?;
    T::launch(device, FactorsArguments { shape, a, b }, c)
}

pub(super) fn check_matrix(
    matrix: char,
    len: usize,
    [rows, columns]: [usize; 2],
) -> Result<(), Error> {
    match rows.checked_mul(columns) == Some(len) {
        true => Ok(()),
        false => Err(Error::Length {
            matrix,
            len,
            rows,
            columns,
        }),
    }
}

fn grid<T>(tile: TileShape, shape: Shape) -> Grid {
    let [down, across] = tile.count(shape);
    Grid::linear(down * across * THREADS).shared_bytes(tile.shared_bytes::<T>())
}

impl Element for f32 {
    fn launch<'a>(
        device: &'a Device,
        factors: FactorsArguments<'a, f32>,
        c: &'a mut Buffer<f32>,
    ) -> Result<(), Error> {
        #[cfg(feature = "sm80")]
        if device.properties().compute_capability >= (8, 0) {
            let grid = grid::<f32>(scalar::ASYNC_TILE, factors.shape);
            return Ok(scalar::multiply_async::launch(device, grid, factors, c)?);
        }
        let grid = grid::<f32>(scalar::PORTABLE_TILE, factors.shape);
        Ok(scalar::multiply_portable::launch(device, grid, factors, c)?)
    }
}

#[cfg(feature = "sm80")]
macro_rules! halves {
    ($($half:ty),*) => {$(
        impl Element for $half {
            fn launch<'a>(device: &'a Device, factors: FactorsArguments<'a, Self>, c: &'a mut Buffer<f32>) -> Result<(), Error> {
                super::Gemm::new(factors.shape).run(device, factors.a, factors.b, c)
            }
        }
    )*};
}
#[cfg(feature = "sm80")]
halves!(half::f16, half::bf16);
