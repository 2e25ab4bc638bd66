//! Marshalling of the arguments whose buffer must match a length or a shape, such as a tensor.

use std::prelude::rust_2024::*;

use super::arguments::{Kind, Slots};
use super::error::{Error, Result};
use crate::parameter::kind::{self, Geometry, Misfit, Reads, Writes};
use crate::split::Dense;
use crate::{Colour, Plain};

type Taken<'a, K> = <K as Kind>::Argument<'a>;

pub(super) fn misfit(slots: &Slots, len: usize, problem: String) -> Error {
    Error::Shape {
        kernel: slots.kernel,
        parameter: slots.parameter,
        len,
        problem,
    }
}

impl<T: Plain> Kind for kind::ReadsOne<T> {
    type Argument<'a> = Taken<'a, Reads<T>>;

    fn bind(buffer: &Self::Argument<'_>, slots: &mut Slots) -> Result<()> {
        match buffer.len() {
            1 => slots.push_input(buffer),
            len => Err(misfit(
                slots,
                len,
                "but a `&T` needs exactly one".to_owned(),
            )),
        }
    }
}

impl<T: Plain, const N: usize> Kind for kind::Multiple<T, N> {
    type Argument<'a> = Taken<'a, Writes<T>>;

    fn bind(buffer: &Self::Argument<'_>, slots: &mut Slots) -> Result<()> {
        match buffer.len() {
            len if len.is_multiple_of(N) => Writes::bind(buffer, slots),
            len => Err(misfit(
                slots,
                len,
                format!("which is not a whole number of chunks of {N}"),
            )),
        }
    }
}

impl<A: Kind, B: Kind> Kind for kind::Pair<A, B> {
    type Argument<'a> = (Taken<'a, A>, Taken<'a, B>);

    fn bind((first, second): &Self::Argument<'_>, slots: &mut Slots) -> Result<()> {
        A::bind(first, slots)?;
        B::bind(second, slots)
    }
}

macro_rules! shaped {
    ($($access:ident),*) => {$(
        impl<T: Plain, G: Geometry> Kind for kind::Shaped<$access<T>, G> {
            type Argument<'a> = (Taken<'a, $access<T>>, G::Value);

            fn bind((buffer, shape): &Self::Argument<'_>, slots: &mut Slots) -> Result<()> {
                $access::bind(buffer, slots)?;
                push_shape::<G>(*shape, buffer.len(), slots)
            }
        }
    )*};
}

shaped!(Reads, Writes);

impl<T: Plain, const D: usize> Kind for kind::Coloured<T, D> {
    type Argument<'a> = (Taken<'a, Writes<T>>, [usize; D], Colour);

    fn bind((buffer, shape, colour): &Self::Argument<'_>, slots: &mut Slots) -> Result<()> {
        Writes::bind(buffer, slots)?;
        push_shape::<Dense<D>>(*shape, buffer.len(), slots)?;
        slots.push(&u32::from(*colour == Colour::Black))
    }
}

fn push_shape<G: Geometry>(shape: G::Value, len: usize, slots: &mut Slots) -> Result<()> {
    check_shape::<G>(shape, len, slots)?;
    slots.push(&shape)
}

pub(super) fn check_shape<G: Geometry>(shape: G::Value, len: usize, slots: &Slots) -> Result<()> {
    let problem = match G::check(shape, len) {
        Ok(()) => return Ok(()),
        Err(Misfit::Needs(needed)) => format!("but {shape:?} needs {needed}"),
        Err(Misfit::Breaks(rule)) => format!("and {shape:?} will not do: {rule}"),
    };
    Err(misfit(slots, len, problem))
}
