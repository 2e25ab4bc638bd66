//! What a reduction or a scan computes.

use warpsmith::Plain;

use super::Row;

/// The operation of a reduction or a scan: a map from the inputs at one index to a value, and an associative
/// operator that combines two values.
///
/// The type is plain data and goes to the kernel by value, so the map can have parameters.
pub trait Fold: Plain {
    /// A tuple with the element type of each input, such as `(f32,)` or `(f32, u8)`.
    type Input: Row;
    /// The type of the values that are combined, and of the result.
    type Value: Plain;
    /// The identity element of `combine`, such as 0 for a sum. It is the result for an empty input.
    const IDENTITY: Self::Value;
    /// Whether the operands of `combine` can be swapped, which makes a reduction faster.
    const COMMUTES: bool = false;
    /// An optional, cheaper version of `combine`. It may assume that its first operand is a running total that
    /// started from the identity. For example, a running minimum is never a NaN. If the fold commutes, a reduction
    /// uses this function to add values to the total one at a time.
    const EXTEND: Option<Combine<Self::Value>> = None;

    /// The value of the inputs at `index`.
    fn map(self, index: usize, input: Self::Input) -> Self::Value;

    /// The operator. Unless `COMMUTES` is set, `earlier` always comes from lower indices than `later`.
    fn combine(earlier: Self::Value, later: Self::Value) -> Self::Value;
}

/// The type of [`Fold::combine`].
pub type Combine<V> = fn(V, V) -> V;

/// The numbers that the built-in folds and filters accept: `u8`, `u32`, `i32`, `u64`, `i64`, `f32` and `f64`.
#[allow(missing_docs, reason = "the names say it")]
pub trait Number: Plain + PartialOrd {
    const ZERO: Self;
    const LEAST: Self;
    const GREATEST: Self;
    fn plus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;
    fn lesser(self, other: Self) -> Self;
    fn greater(self, other: Self) -> Self;
}

macro_rules! numbers {
    ($($number:ty),*: $least:ident, $greatest:ident, $plus:path, $times:path) => {$(
        impl Number for $number {
            const ZERO: Self = 0 as Self;
            const LEAST: Self = Self::$least;
            const GREATEST: Self = Self::$greatest;

            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                $plus(self, other)
            }

            #[inline(always)]
            fn times(self, other: Self) -> Self {
                $times(self, other)
            }

            #[inline(always)]
            fn lesser(self, other: Self) -> Self {
                self.min(other)
            }

            #[inline(always)]
            fn greater(self, other: Self) -> Self {
                self.max(other)
            }
        }
    )*};
}
numbers!(u8, u32, i32, u64, i64: MIN, MAX, Self::wrapping_add, Self::wrapping_mul);
numbers!(f32, f64: NEG_INFINITY, INFINITY, core::ops::Add::add, core::ops::Mul::mul);

/// Declares zero-sized marker types, each of which stands for an operation on `T`.
macro_rules! markers {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, Plain)]
        pub struct $name<T>([T; 0]);

        impl<T> $name<T> {
            /// Creates the operation. `T` is inferred from the buffers that it is used with.
            pub const fn new() -> Self {
                Self([])
            }
        }
    )*};
}
pub(super) use markers;

markers! {
    /// The sum. Integers wrap.
    Add;
    /// The minimum. NaNs are ignored.
    Min;
    /// The maximum. NaNs are ignored.
    Max;
    /// The first minimum and its index, as a [`Found`]. NaNs are ignored.
    ArgMin;
    /// The first maximum and its index, as a [`Found`]. NaNs are ignored.
    ArgMax;
    /// The dot product of two inputs.
    Dot;
    /// The number of elements that are not zero, as a `u32` that wraps.
    CountNonZero;
}

/// The result of [`ArgMin`] or [`ArgMax`].
#[derive(Clone, Copy, Debug, PartialEq, Plain)]
#[repr(C)]
pub struct Found<T> {
    /// Where the element is in the input, or `usize::MAX` if there is none.
    pub index: usize,
    /// The element.
    pub value: T,
}

impl<T: Number> Found<T> {
    const fn nothing(value: T) -> Self {
        let index = usize::MAX;
        Self { index, value }
    }

    /// The candidate for one element. A NaN is unordered with `worst`, and so gives no candidate.
    #[inline(always)]
    fn at(index: usize, value: T, worst: T) -> Self {
        match value.partial_cmp(&worst) {
            Some(_) => Self { index, value },
            None => Self::nothing(worst),
        }
    }

    #[inline(always)]
    fn or(self, other: Self, other_is_better: bool) -> Self {
        let wins_tie = other.value == self.value && other.index < self.index;
        if other_is_better || wins_tie {
            other
        } else {
            self
        }
    }
}

macro_rules! folds {
    ($($name:ident: $input:ty => $value:ty, $identity:expr, |$index:pat_param, $row:pat_param| $map:expr, $combine:expr $(, $extend:expr)?;)*) => {$(
        impl<T: Number> Fold for $name<T> {
            type Input = $input;
            type Value = $value;
            const IDENTITY: $value = $identity;
            const COMMUTES: bool = true;
            $(const EXTEND: Option<Combine<$value>> = if size_of::<T>() == 8 { Some($extend) } else { None };)?

            #[inline(always)]
            fn map(self, $index: usize, $row: $input) -> $value {
                $map
            }

            #[inline(always)]
            fn combine(earlier: $value, later: $value) -> $value {
                $combine(earlier, later)
            }
        }
    )*};
}

folds! {
    Add: (T,) => T, T::ZERO, |_, (x,)| x, T::plus;
    // A GPU has no single instruction for `f64::min`. But a running total is never a NaN, so one comparison is
    // enough to ignore NaN inputs.
    Min: (T,) => T, T::GREATEST, |_, (x,)| x, T::lesser, |total, x| if x < total { x } else { total };
    Max: (T,) => T, T::LEAST, |_, (x,)| x, T::greater, |total, x| if x > total { x } else { total };
    Dot: (T, T) => T, T::ZERO, |_, (x, y)| x.times(y), T::plus;
    CountNonZero: (T,) => u32, 0, |_, (x,)| u32::from(x != T::ZERO), u32::plus;
    ArgMin: (T,) => Found<T>, Found::nothing(T::GREATEST), |i, (x,)| Found::at(i, x, T::GREATEST),
        |a: Found<T>, b: Found<T>| a.or(b, b.value < a.value);
    ArgMax: (T,) => Found<T>, Found::nothing(T::LEAST), |i, (x,)| Found::at(i, x, T::LEAST),
        |a: Found<T>, b: Found<T>| a.or(b, b.value > a.value);
}
