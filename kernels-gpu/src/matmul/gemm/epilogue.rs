//! What a user does to each element of a product before it is stored.

use core::marker::PhantomData;

use warpsmith::parameter::ByValue;
use warpsmith::{Closure, Plain};

/// The position of an element of C, which an [`Epilogue`] receives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    /// Which product of the batch it is in.
    pub batch: usize,
    /// Its row.
    pub row: usize,
    /// Its column.
    pub column: usize,
}

/// A function that each element of C goes through while it is still an `f32` in a register, such as a bias and an
/// activation.
///
/// Implement it for a `#[derive(Clone, Copy, Plain)]` struct, or make one from a closure with [`epilogue`].
pub trait Epilogue: ByValue {
    /// The element type of the extra buffer that the epilogue can read. If it needs none, use any type and an empty
    /// buffer.
    type Data: Plain;

    /// What to store at `place`, where `value` is `alpha * A B + beta * C`. It is called once for each element
    /// of C, and for nothing outside C.
    fn apply(self, place: Place, value: f32, data: &[Self::Data]) -> f32;
}

/// The [`Epilogue`] that changes nothing.
#[derive(Clone, Copy, Debug, Plain)]
pub struct Unchanged;

impl Epilogue for Unchanged {
    type Data = u8;

    #[inline(always)]
    fn apply(self, _: Place, value: f32, _: &[u8]) -> f32 {
        value
    }
}

/// Makes an [`Epilogue`] from a closure, which runs on the device like the closure of
/// [`Buffer::map`](warpsmith::Buffer::map). It gets the element's position, its value and the extra buffer, and
/// returns the value to store.
pub fn epilogue<D: Plain>(
    apply: impl Fn(Place, f32, &[D]) -> f32 + Copy + Send + 'static,
) -> impl Epilogue<Data = D> {
    Closure(Applying(apply, PhantomData))
}

/// The closure of an [`epilogue`].
#[derive(Clone, Copy)]
struct Applying<D, F>(F, PhantomData<fn(D)>);

impl<D: Plain, F> Epilogue for Closure<Applying<D, F>>
where
    F: Fn(Place, f32, &[D]) -> f32 + Copy + Send + 'static,
{
    type Data = D;

    #[inline(always)]
    fn apply(self, place: Place, value: f32, data: &[D]) -> f32 {
        (self.0.0)(place, value, data)
    }
}
