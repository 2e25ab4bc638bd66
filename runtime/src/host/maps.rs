//! Element-wise work on buffers, with closures.
//!
//! Each method queues one kernel on the stream that made the buffer. The closure is compiled into that kernel.

use super::device::Device;
use super::error::{Error, Result};
use super::launch::grid::Grid;
use super::memory::buffer::Buffer;
use crate::{Out, Plain, kernel};

#[kernel]
fn tabulate<T: Plain>(f: impl Fn(usize) -> T, output: Out<T>) {
    for (i, y) in output.owned() {
        *y = f(i);
    }
}

#[kernel]
fn map<T: Plain, U: Plain>(f: impl Fn(T) -> U, input: &[T], output: Out<U>) {
    for (i, y) in output.owned() {
        *y = f(input[i]);
    }
}

#[kernel]
fn map_in_place<T: Plain>(f: impl Fn(T) -> T, values: Out<T>) {
    for (_, x) in values.owned() {
        *x = f(*x);
    }
}

#[kernel]
fn zip_map<T: Plain, U: Plain, V: Plain>(f: impl Fn(T, U) -> V, a: &[T], b: &[U], output: Out<V>) {
    for (i, y) in output.owned() {
        *y = f(a[i], b[i]);
    }
}

#[kernel]
fn zip_map_in_place<T: Plain, U: Plain>(f: impl Fn(T, U) -> T, values: Out<T>, other: &[U]) {
    for (i, x) in values.owned() {
        *x = f(*x, other[i]);
    }
}

impl Device {
    /// Creates a buffer with `f(i)` at each index `i` below `len`, like Thrust's `tabulate`. See [`Buffer::map`]
    /// for the rules on `f`.
    #[track_caller]
    #[doc(alias = "sequence", alias = "generate", alias = "from_fn")]
    pub fn tabulate<T: Plain>(
        &self,
        len: usize,
        f: impl Fn(usize) -> T + Copy + Send + 'static,
    ) -> Result<Buffer<T>> {
        let mut output = self.empty(len)?;
        tabulate::launch(self, Grid::linear(len), f, &mut output)?;
        Ok(output)
    }
}

impl<T: Plain> Buffer<T> {
    /// Applies `f` to each element and returns the results in a new buffer, like Thrust's `transform`.
    ///
    /// The closure runs on the device, as a part of a kernel. With `move`, it can capture any `Copy` value that
    /// holds no reference or pointer. The package's `build.rs` must call `warpsmith_build::kernels()`.
    ///
    /// ```no_run
    /// let x = warpsmith::Device::best()?.upload(&[1.0f32, -2.0])?;
    /// let limit = 0.5;
    /// assert_eq!(x.map(move |x| u8::from(x > limit))?.download()?, [1, 0]);
    /// # Ok::<(), warpsmith::Error>(())
    /// ```
    #[track_caller]
    #[doc(alias = "transform")]
    pub fn map<U: Plain>(&self, f: impl Fn(T) -> U + Copy + Send + 'static) -> Result<Buffer<U>> {
        let mut output = self.device().empty(self.len())?;
        map::launch(self.device(), self.grid(), f, self, &mut output)?;
        Ok(output)
    }

    /// Replaces each element `x` with `f(x)`, like Thrust's `transform` in place. See [`map`](Self::map) for the
    /// rules on `f`.
    #[track_caller]
    #[doc(alias = "for_each")]
    pub fn map_in_place(&mut self, f: impl Fn(T) -> T + Copy + Send + 'static) -> Result<()> {
        map_in_place::launch(&self.device().clone(), self.grid(), f, self)
    }

    /// Returns a new buffer of `f(self[i], other[i])`, like Thrust's binary `transform`. The lengths must be equal.
    #[doc(alias("transform", "zip_iterator"))]
    #[track_caller]
    pub fn zip_map<U: Plain, V: Plain>(
        &self,
        other: &Buffer<U>,
        f: impl Fn(T, U) -> V + Copy + Send + 'static,
    ) -> Result<Buffer<V>> {
        self.check_zip(other.len())?;
        let mut output = self.device().empty(self.len())?;
        zip_map::launch(self.device(), self.grid(), f, self, other, &mut output)?;
        Ok(output)
    }

    /// Replaces each element with `f(self[i], other[i])`. The lengths must be equal.
    #[track_caller]
    pub fn zip_map_in_place<U: Plain>(
        &mut self,
        other: &Buffer<U>,
        f: impl Fn(T, U) -> T + Copy + Send + 'static,
    ) -> Result<()> {
        self.check_zip(other.len())?;
        zip_map_in_place::launch(&self.device().clone(), self.grid(), f, self, other)
    }

    fn check_zip(&self, second: usize) -> Result<()> {
        let first = self.len();
        (first == second)
            .then_some(())
            .ok_or(Error::ZipLength { first, second })
    }

    fn grid(&self) -> Grid {
        Grid::linear(self.len())
    }
}
