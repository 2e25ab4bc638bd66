//! Short vectors that a thread loads and stores 16 bytes at a time.

use core::ops::{
    Add, AddAssign, Deref, DerefMut, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign,
};

use crate::parameter::Packed;
use crate::{Layout, Parameter, Plain};

/// An array that is aligned to 16 bytes, like CUDA's `float4`. Its size is rounded up to match.
///
/// Operators work on each element, with another vector or with one number:
///
/// ```
/// # use warpsmith_device::Vector;
/// let sum = Vector([1.0, 2.0, 3.0, 4.0]) * 2.0 + Vector::splat(0.5);
/// assert_eq!((sum[0], sum.iter().sum()), (2.5, 22.0));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C, align(16))]
pub struct Vector<T, const N: usize>(pub [T; N]);

impl<T: Copy, const N: usize> Vector<T, N> {
    /// `value` in every element.
    #[inline(always)]
    pub const fn splat(value: T) -> Self {
        Self([value; N])
    }

    /// `function` of each element.
    #[inline(always)]
    pub fn map<U: Copy>(self, mut function: impl FnMut(T) -> U) -> Vector<U, N> {
        self.zip_map(self, |x, _| function(x))
    }

    /// `function` of each pair of elements.
    #[inline(always)]
    pub fn zip_map<S: Copy, U: Copy>(
        self,
        other: Vector<S, N>,
        mut function: impl FnMut(T, S) -> U,
    ) -> Vector<U, N> {
        const { assert!(N > 0, "a vector needs an element") };
        let mut result = Vector::splat(function(self[0], other[0]));
        for i in 1..N {
            result[i] = function(self[i], other[i]);
        }
        result
    }
}

impl<T: Copy + Default, const N: usize> Default for Vector<T, N> {
    #[inline(always)]
    fn default() -> Self {
        Self::splat(T::default())
    }
}

impl<T, const N: usize> From<[T; N]> for Vector<T, N> {
    #[inline(always)]
    fn from(elements: [T; N]) -> Self {
        Self(elements)
    }
}

impl<T, const N: usize> Deref for Vector<T, N> {
    type Target = [T; N];

    #[inline(always)]
    fn deref(&self) -> &[T; N] {
        &self.0
    }
}

impl<T, const N: usize> DerefMut for Vector<T, N> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T; N] {
        &mut self.0
    }
}

impl<T: Copy + Neg<Output = T>, const N: usize> Neg for Vector<T, N> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        self.map(T::neg)
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident, $assigning:ident $assign:ident;)*) => {$(
        impl<T: Copy + $operator<Output = T>, const N: usize> $operator for Vector<T, N> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.zip_map(other, T::$method)
            }
        }

        impl<T: Copy + $operator<Output = T>, const N: usize> $operator<T> for Vector<T, N> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: T) -> Self {
                self.$method(Self::splat(other))
            }
        }

        impl<T: Copy, Other, const N: usize> $assigning<Other> for Vector<T, N>
        where
            Self: $operator<Other, Output = Self>,
        {
            #[inline(always)]
            fn $assign(&mut self, other: Other) {
                *self = (*self).$method(other);
            }
        }
    )*};
}

operators! {
    Add add, AddAssign add_assign;
    Sub sub, SubAssign sub_assign;
    Mul mul, MulAssign mul_assign;
    Div div, DivAssign div_assign;
}

// SAFETY: it is an array of plain data, and padding after it.
unsafe impl<T: Plain, const N: usize> Plain for Vector<T, N> {
    const PADDED: bool = T::PADDED || size_of::<Self>() > size_of::<[T; N]>();

    #[inline(always)]
    unsafe fn write_fields(self, to: *mut u8) {
        // SAFETY: the array starts the vector, for which the caller gives room.
        unsafe { self.0.write_fields(to) }
    }
}

// SAFETY: the value slot has the vector's own bytes.
unsafe impl<T: Plain, const N: usize> Parameter for Vector<T, N> {
    const LAYOUT: Layout = Layout::of::<Self>("vector").with_field("", N, T::LAYOUT);
    crate::by_value!(Packed<Self>);
}
