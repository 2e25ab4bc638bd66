//! Describes a general product, and checks its buffers.

use warpsmith::{Buffer, Device};

use super::factor::OperandArguments;
use super::result::{DestinationArguments, UpdateArguments};
use super::{Epilogue, Factor, Unchanged, choice};
use crate::matmul::host::check_matrix;
use crate::matmul::{Error, Shape};
use crate::tile_io::{LONGEST_SIDE, Output};

/// The general matrix multiply (GEMM) C = `alpha` A B + `beta` C, on the tensor cores. It is the counterpart of
/// `cublasGemmStridedBatchedEx`, for row-major matrices, and needs compute capability 8.0.
///
/// ```
/// use half::bf16;
/// use warpsmith_kernels::matmul::{Gemm, Shape};
///
/// let device = warpsmith::Device::best()?;
/// let a = device.upload(&[1.0, 2.0, 3.0, 4.0].map(bf16::from_f32))?;
/// let mut c = device.filled(4, 100.0f32)?;
/// let gemm = Gemm::new(Shape { m: 2, n: 2, k: 2 }).transpose_b(true).beta(1.0);
/// gemm.run(&device, &a, &a, &mut c)?;
/// assert_eq!(c.download()?, [105.0, 111.0, 111.0, 125.0]);
/// # Ok::<(), warpsmith_kernels::matmul::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Gemm {
    shape: Shape,
    transposes: [bool; 2],
    alpha: f32,
    beta: f32,
    batches: usize,
    strides: Option<[usize; 3]>,
}

impl Gemm {
    /// One product C = A B, of matrices that are stored by rows.
    pub const fn new(shape: Shape) -> Self {
        Self {
            shape,
            transposes: [false; 2],
            alpha: 1.0,
            beta: 0.0,
            batches: 1,
            strides: None,
        }
    }

    /// Whether the buffer of A holds its transpose: `k` rows of `m`.
    pub const fn transpose_a(mut self, is_transposed: bool) -> Self {
        self.transposes[0] = is_transposed;
        self
    }

    /// Whether the buffer of B holds its transpose: `n` rows of `k`, as the weights of a dense layer often are.
    pub const fn transpose_b(mut self, is_transposed: bool) -> Self {
        self.transposes[1] = is_transposed;
        self
    }

    /// Sets the multiplier of A B. The default is 1.
    pub const fn alpha(self, alpha: f32) -> Self {
        Self { alpha, ..self }
    }

    /// Sets the multiplier of the old C. With the default of 0, C is never read, so it may hold anything.
    pub const fn beta(self, beta: f32) -> Self {
        Self { beta, ..self }
    }

    /// The number of products. By default their matrices follow one another in each buffer.
    pub const fn batches(self, batches: usize) -> Self {
        Self { batches, ..self }
    }

    /// Sets the number of elements from the start of one matrix to the start of the next, in A, B and C. A stride
    /// of 0 makes all products share one A or B. The matrices of C must not overlap, and the gaps between them are
    /// not modified.
    pub const fn batch_strides(self, strides: [usize; 3]) -> Self {
        Self {
            strides: Some(strides),
            ..self
        }
    }

    /// Queues the products. They accumulate in `f32`, and on a given device the result is the same on every run.
    ///
    /// The library has precompiled kernels for `f16` and `bf16` inputs with a result of the same type or of `f32`,
    /// and for `F8E4M3` inputs with a `bf16` result. Other combinations are compiled with your program, which then
    /// needs the build script.
    #[track_caller]
    pub fn run<T: Factor, O: Output>(
        self,
        device: &Device,
        a: &Buffer<T>,
        b: &Buffer<T>,
        c: &mut Buffer<O>,
    ) -> Result<(), Error> {
        // An empty buffer has no device memory, so making one calls no driver.
        self.run_with(device, a, b, c, Unchanged, &device.empty(0)?)
    }

    /// As [`run`](Self::run), but each element goes through `epilogue`, which can read `data`.
    #[track_caller]
    pub fn run_with<T: Factor, O: Output, E: Epilogue>(
        self,
        device: &Device,
        a: &Buffer<T>,
        b: &Buffer<T>,
        c: &mut Buffer<O>,
        epilogue: E,
        data: &Buffer<E::Data>,
    ) -> Result<(), Error> {
        let Self {
            shape,
            alpha,
            beta,
            batches,
            ..
        } = self;
        let strides = self.check([a.len(), b.len(), c.len()])?;
        if [batches, shape.m, shape.n].contains(&0) {
            return Ok(());
        }
        let (side, most) = (shape.m.max(shape.n).max(shape.k), LONGEST_SIDE);
        if side > most {
            return Err(Error::Side { side, most });
        }
        // A poisoned C becomes usable again only if every element is overwritten.
        if beta == 0.0 && c.len() == batches * shape.m * shape.n {
            c.clear_if_spoiled()?;
        }
        let operands = [(0, a), (1, b)].map(|(i, elements)| OperandArguments::<T> {
            elements,
            batch_stride: strides[i],
            is_transposed: self.transposes[i],
        });
        let update = UpdateArguments::<E> {
            batch_stride: strides[2],
            alpha,
            beta,
            epilogue,
            data,
        };
        let destination = DestinationArguments::<O, E> { c, update };
        Ok(choice::launch(
            device,
            shape,
            batches,
            operands,
            destination,
        )?)
    }

    /// Checks the buffers' lengths against the shape and the batches, and returns the batch strides.
    fn check(self, lens: [usize; 3]) -> Result<[usize; 3], Error> {
        let (Shape { m, n, k }, batches) = (self.shape, self.batches);
        let mut sizes = [[m, k], [k, n], [m, n]];
        for (size, _) in sizes.iter_mut().zip(self.transposes).filter(|(_, is)| *is) {
            size.reverse();
        }
        let dense = sizes.map(|[rows, columns]| rows.saturating_mul(columns));
        let strides = self.strides.unwrap_or(dense);
        if batches > 1 && strides[2] < dense[2] {
            let (stride, size) = (strides[2], dense[2]);
            return Err(Error::Overlap { stride, size });
        }
        for (i, matrix) in ['A', 'B', 'C'].into_iter().enumerate() {
            let (len, stride, [rows, columns]) = (lens[i], strides[i], sizes[i]);
            if batches == 1 && self.strides.is_none() {
                check_matrix(matrix, len, sizes[i])?;
            }
            let least = (batches.checked_sub(1)).map_or(0, |last| {
                last.saturating_mul(stride).saturating_add(dense[i])
            });
            // The last matrix may have its gap after it too, and a shared one is there even for no product.
            let most = if stride == 0 {
                dense[i]
            } else {
                batches.saturating_mul(stride)
            };
            if !(least..=most.max(least)).contains(&len) {
                return Err(Error::BatchLength {
                    matrix,
                    len,
                    batches,
                    rows,
                    columns,
                    stride,
                    least,
                });
            }
        }
        Ok(strides)
    }
}
