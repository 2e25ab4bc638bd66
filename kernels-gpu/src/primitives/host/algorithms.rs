//! The primitives as methods of a buffer, with closures.

use warpsmith::{Buffer, Plain};

use super::{Error, Inputs, Workspace};
use crate::primitives::{Folding, filtering, folding};

/// Reductions, scans and filters as methods of a [`Buffer`], with closures, in the style of Thrust.
///
/// ```no_run
/// use warpsmith_kernels::primitives::Algorithms;
///
/// let x = warpsmith::Device::best()?.upload(&[3.0f32, -1.0, 2.0])?;
/// assert_eq!(x.map_reduce(|x| x * x, 0.0, |a, b| a + b)?, 14.0);
/// assert_eq!(x.filter(|x| x > 0.0)?.download()?, [3.0, 2.0]);
/// # Ok::<(), warpsmith_kernels::primitives::Error>(())
/// ```
///
/// The closures run on the device, like the closure of [`Buffer::map`]. `combine` must be associative, and
/// `identity` must be its identity element. `combine` need not commute, because the order of the elements is kept.
///
/// Each call allocates memory and waits for its result. To avoid both, pass a [`folding`] or a [`filtering`] to a
/// [`Workspace`].
pub trait Algorithms<T: Plain + Send> {
    /// The buffer.
    #[doc(hidden)]
    fn elements(&self) -> &Buffer<T>;

    /// Combines all the elements into one value.
    #[track_caller]
    fn reduce(
        &self,
        identity: T,
        combine: impl Fn(T, T) -> T + Copy + Send + 'static,
    ) -> Result<T, Error> {
        self.map_reduce(|x| x, identity, combine)
    }

    /// Applies `map` to each element, and combines the results into one value.
    #[track_caller]
    #[doc(alias = "transform_reduce")]
    fn map_reduce<V: Plain + Send>(
        &self,
        map: impl Fn(T) -> V + Copy + Send + 'static,
        identity: V,
        combine: impl Fn(V, V) -> V + Copy + Send + 'static,
    ) -> Result<V, Error> {
        let (own, fold) = (
            self.elements(),
            folding(move |(x,)| map(x), identity, combine),
        );
        total(own, fold, own)
    }

    /// Applies `map` to each element and the corresponding element of `other`, and combines the results into one
    /// value. The lengths must be equal.
    #[track_caller]
    #[doc(alias = "inner_product")]
    fn zip_reduce<U: Plain, V: Plain + Send>(
        &self,
        other: &Buffer<U>,
        map: impl Fn(T, U) -> V + Copy + Send + 'static,
        identity: V,
        combine: impl Fn(V, V) -> V + Copy + Send + 'static,
    ) -> Result<V, Error> {
        let (own, fold) = (
            self.elements(),
            folding(move |(x, y)| map(x, y), identity, combine),
        );
        total(own, fold, (own, other))
    }

    /// Counts the elements for which `holds` returns true.
    #[track_caller]
    #[doc(alias = "count_if")]
    fn count(&self, holds: impl Fn(T) -> bool + Copy + Send + 'static) -> Result<usize, Error> {
        self.map_reduce(move |x| usize::from(holds(x)), 0, usize::wrapping_add)
    }

    /// Returns the running totals: element `i` of the result combines the elements up to and including `i`.
    #[track_caller]
    fn inclusive_scan(
        &self,
        identity: T,
        combine: impl Fn(T, T) -> T + Copy + Send + 'static,
    ) -> Result<Buffer<T>, Error> {
        scanned(self.elements(), identity, combine, false)
    }

    /// Returns the running totals: element `i` of the result combines the elements before `i`.
    #[track_caller]
    fn exclusive_scan(
        &self,
        identity: T,
        combine: impl Fn(T, T) -> T + Copy + Send + 'static,
    ) -> Result<Buffer<T>, Error> {
        scanned(self.elements(), identity, combine, true)
    }

    /// Returns the elements for which `holds` returns true, in their original order.
    #[track_caller]
    #[doc(alias = "copy_if")]
    fn filter(
        &self,
        holds: impl Fn(T) -> bool + Copy + Send + 'static,
    ) -> Result<Buffer<T>, Error> {
        self.filter_map(move |x| holds(x).then_some(x))
    }

    /// Applies `keep` to each element, and returns the results that are `Some`, in their original order.
    #[track_caller]
    fn filter_map<U: Plain>(
        &self,
        keep: impl Fn(T) -> Option<U> + Copy + Send + 'static,
    ) -> Result<Buffer<U>, Error> {
        let (own, device) = (self.elements(), self.elements().device());
        let (mut front, mut count) = (device.empty(own.len())?, device.empty(1)?);
        let filter = filtering(move |(x,)| keep(x));
        Workspace::new(device)?.compact(filter, own, &mut front, &mut count)?;
        let mut kept = device.empty(count.download()?[0] as usize)?;
        device.copy(&*front.slice(..kept.len())?, &mut kept)?;
        Ok(kept)
    }
}

impl<T: Plain + Send> Algorithms<T> for Buffer<T> {
    fn elements(&self) -> &Self {
        self
    }
}

#[track_caller]
fn total<T, F: Folding>(
    first: &Buffer<T>,
    fold: F,
    inputs: impl Inputs<F::Input>,
) -> Result<F::Value, Error> {
    let mut result = first.device().empty(1)?;
    Workspace::new(first.device())?.reduce(fold, inputs, &mut result)?;
    Ok(result.download()?[0])
}

#[track_caller]
fn scanned<T: Plain + Send>(
    input: &Buffer<T>,
    identity: T,
    combine: impl Fn(T, T) -> T + Copy + Send + 'static,
    is_exclusive: bool,
) -> Result<Buffer<T>, Error> {
    let (mut output, fold) = (
        input.device().empty(input.len())?,
        folding(|(x,)| x, identity, combine),
    );
    Workspace::new(input.device())?.scan(fold, input, is_exclusive, &mut output)?;
    Ok(output)
}
