//! Folds and filters made from closures. The kernels take the traits `Folding` and `Filtering`, which cover both
//! these and the named types that implement `Fold` and `Filter`.

use core::marker::PhantomData;

use warpsmith::parameter::ByValue;
use warpsmith::{Closure, Plain};

use super::folds::Combine;
use super::{Filter, Fold, Row};

/// The operation of a reduction or a scan: any [`Fold`], or the result of [`folding`]. Implement `Fold`, not this
/// trait.
pub trait Folding: ByValue {
    /// A tuple with the element type of each input.
    type Input: Row;
    /// The type of the values that are combined, and of the result.
    type Value: Plain;
    #[doc(hidden)]
    const MAY_SWAP: bool;
    #[doc(hidden)]
    const ONE_AT_A_TIME: Option<Combine<Self::Value>> = None;

    #[doc(hidden)]
    fn identity(self) -> Self::Value;
    #[doc(hidden)]
    fn value(self, index: usize, input: Self::Input) -> Self::Value;
    #[doc(hidden)]
    fn operator(self) -> impl Operator<Self::Value>;
}

/// Combines an earlier value with a later one.
pub trait Operator<V>: Fn(V, V) -> V + Copy {}

impl<V, F: Fn(V, V) -> V + Copy> Operator<V> for F {}

impl<F: Fold> Folding for F {
    type Input = F::Input;
    type Value = F::Value;
    const MAY_SWAP: bool = F::COMMUTES;
    const ONE_AT_A_TIME: Option<Combine<F::Value>> = if F::COMMUTES { F::EXTEND } else { None };

    #[inline(always)]
    fn identity(self) -> F::Value {
        F::IDENTITY
    }

    #[inline(always)]
    fn value(self, index: usize, input: F::Input) -> F::Value {
        self.map(index, input)
    }

    #[inline(always)]
    fn operator(self) -> impl Operator<F::Value> {
        F::combine
    }
}

/// The parts of a [`folding`].
#[derive(Clone, Copy)]
struct Parts<R, M, V, C> {
    map: M,
    identity: V,
    combine: C,
    input: PhantomData<fn(R)>,
}

/// Makes a fold from closures. It applies `map` to the inputs at each index, and combines the values in their
/// order.
///
/// `combine` must be associative, and `identity` must be its identity element, such as 0 for a sum. Both closures
/// run on the device, like the closure of [`Buffer::map`](warpsmith::Buffer::map).
pub fn folding<R: Row, V: Plain + Send>(
    map: impl Fn(R) -> V + Copy + Send + 'static,
    identity: V,
    combine: impl Fn(V, V) -> V + Copy + Send + 'static,
) -> impl Folding<Input = R, Value = V> {
    Closure(Parts {
        map,
        identity,
        combine,
        input: PhantomData,
    })
}

impl<R, M, V, C> Folding for Closure<Parts<R, M, V, C>>
where
    R: Row,
    M: Fn(R) -> V + Copy + Send + 'static,
    V: Plain + Send,
    C: Operator<V> + Send + 'static,
{
    type Input = R;
    type Value = V;
    const MAY_SWAP: bool = false;

    #[inline(always)]
    fn identity(self) -> V {
        self.0.identity
    }

    #[inline(always)]
    fn value(self, _: usize, input: R) -> V {
        (self.0.map)(input)
    }

    #[inline(always)]
    fn operator(self) -> impl Operator<V> {
        self.0.combine
    }
}

/// The operation of a compaction: any [`Filter`], or the result of [`filtering`]. Implement `Filter`, not this
/// trait.
pub trait Filtering: ByValue {
    /// A tuple with the element type of each input.
    type Input: Row;
    /// The element type of the output.
    type Output: Plain;
    #[doc(hidden)]
    const NEEDS_FEW_REGISTERS: bool = false;

    #[doc(hidden)]
    fn kept(self, index: usize, input: Self::Input) -> Option<Self::Output>;
}

impl<F: Filter> Filtering for F {
    type Input = F::Input;
    type Output = F::Output;
    const NEEDS_FEW_REGISTERS: bool = F::IS_SIMPLE;

    #[inline(always)]
    fn kept(self, index: usize, input: F::Input) -> Option<F::Output> {
        self.keep(index, input)
    }
}

/// The closure of a [`filtering`].
#[derive(Clone, Copy)]
struct Keeping<R, T, K>(K, PhantomData<fn(R) -> T>);

/// Makes a filter from a closure. `keep` returns the output for the inputs at one index, or `None` to drop them.
pub fn filtering<R: Row, T: Plain>(
    keep: impl Fn(R) -> Option<T> + Copy + Send + 'static,
) -> impl Filtering<Input = R, Output = T> {
    Closure(Keeping(keep, PhantomData))
}

impl<R: Row, T: Plain, K> Filtering for Closure<Keeping<R, T, K>>
where
    K: Fn(R) -> Option<T> + Copy + Send + 'static,
{
    type Input = R;
    type Output = T;

    #[inline(always)]
    fn kept(self, _: usize, input: R) -> Option<T> {
        (self.0.0)(input)
    }
}
