//! What a launcher takes for a parameter, and what it sends. The runtime gives each its meaning.

use core::marker::PhantomData;

use crate::Plain;

/// Takes a `T`, and sends its bytes.
pub struct Value<T>(PhantomData<T>);
/// Takes a closure `F`, and sends what it has captured.
pub struct Captures<F>(PhantomData<F>);
/// Takes a `T`, and sends its [`Number`] as a `u32`.
pub struct Numbered<T>(PhantomData<T>);
/// Takes a `&Buffer<T>`, and sends its address and length.
pub struct Reads<T>(PhantomData<T>);
/// Takes a `&mut Buffer<T>`, and sends its address and length.
pub struct Writes<T>(PhantomData<T>);
/// As [`Writes`], for a buffer whose length is a multiple of `N`.
pub struct Multiple<T, const N: usize>(PhantomData<T>);
/// Takes a `&Buffer<T>` of one element, and sends its address.
pub struct ReadsOne<T>(PhantomData<T>);
/// Takes a tuple of what `A` and `B` take, and sends both.
pub struct Pair<A, B>(PhantomData<(A, B)>);
/// Takes a tuple of a buffer, as `B` does, and a [`Geometry`] that fits it; and sends both.
pub struct Shaped<B, G>(PhantomData<(B, G)>);
/// Takes a `&mut Buffer<T>` and a `&Permutation` of its length, and sends both as buffers.
pub struct Permutes<T>(PhantomData<T>);
/// Takes a `&mut Buffer<T>`, a dense shape that fits it and a [`Colour`](crate::Colour); and sends the first two, and
/// 0 for red or 1 for black.
pub struct Coloured<T, const D: usize>(PhantomData<T>);
/// Takes a `&mut Total<T>`, and sends its value and its scratch memory as buffers.
pub struct Sums<T>(PhantomData<T>);
/// Takes a `&mut Bag<T>`, and sends its items and its count as buffers.
pub struct Appends<T>(PhantomData<T>);
/// Takes a `&Bag<T>`, and sends its items and its count as buffers.
pub struct ReadsBag<T>(PhantomData<T>);
/// Takes a `&TextureObject<T, D>`, and sends its handle and its shape.
pub struct Samples<T, const D: usize>(PhantomData<T>);
/// Takes a tuple of a buffer, as `B` does, and a [`Mapping`] that fits it. Sends a tensor map for tiles of `ROWS` by
/// `COLUMNS`, the shape as `[u32; D]`, and the buffer.
pub struct Maps<B, G, const D: usize, const ROWS: usize, const COLUMNS: usize>(PhantomData<(B, G)>);

/// A value that is one of a few, such as a `bool` or an enum with no fields.
pub trait Number {
    /// Which one it is, from 0.
    fn number(&self) -> u32;
}

/// How a launch lays a shape over a buffer.
pub trait Geometry {
    /// What the launcher takes beside the buffer.
    type Value: Plain + core::fmt::Debug;

    /// Whether `value` suits a buffer of `len` elements; if not, what is wrong with it.
    fn check(value: Self::Value, len: usize) -> Result<(), Misfit>;
}

/// A [`Geometry`] that a tensor map can have: [`Dense`](crate::split::Dense) or [`Strided`](crate::split::Strided).
///
/// # Safety
///
/// For a value that `check` accepts, all positions of the `axes` must be within the buffer.
pub unsafe trait Mapping<const D: usize>: Geometry + 'static {
    /// The shape, and the stride of each axis in elements.
    fn axes(value: Self::Value) -> [[usize; D]; 2];
}

/// Why a shape does not suit a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Misfit {
    /// It needs this many elements.
    Needs(u128),
    /// It breaks this rule.
    Breaks(&'static str),
}
