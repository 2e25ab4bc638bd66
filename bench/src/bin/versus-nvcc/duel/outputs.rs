//! What a kernel writes, and when the results of two versions agree.

use std::error::Error;
use std::iter::once;

use half::{bf16, f16};
use warpsmith::{Buffer, Device, Plain, Vector};
use warpsmith_twins::science::Particle;
use warpsmith_twins::short::mpm;
use warpsmith_twins::transforms::Complex;

/// One number of a result.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    /// An integer, which must be equal on both sides.
    Integer(i128),
    /// A float, which may differ by `tolerance` times the largest value in its buffer. The two sides sum in
    /// different orders and have different math functions.
    Float { value: f64, tolerance: f64 },
}

/// An element of a result.
pub trait Element: Plain {
    fn numbers(self) -> impl Iterator<Item = Number>;
}

macro_rules! integers {
    ($($integer:ty),*) => {$(
        impl Element for $integer {
            fn numbers(self) -> impl Iterator<Item = Number> {
                once(Number::Integer(self.into()))
            }
        }
    )*};
}
integers!(u8, i8, u16, i16, u32, i32, u64, i64);

macro_rules! floats {
    ($($float:ty: $tolerance:expr),*) => {$(
        impl Element for $float {
            fn numbers(self) -> impl Iterator<Item = Number> {
                once(Number::Float { value: self.into(), tolerance: $tolerance })
            }
        }
    )*};
}
// The 16-bit types may round to neighbouring values.
floats!(f16: 1.0 / 1024.0, bf16: 1.0 / 128.0, f32: 1e-4, f64: 1e-10);

impl<T: Element, const N: usize> Element for [T; N] {
    fn numbers(self) -> impl Iterator<Item = Number> {
        self.into_iter().flat_map(T::numbers)
    }
}

impl Element for Vector<f32, 4> {
    fn numbers(self) -> impl Iterator<Item = Number> {
        self.0.numbers()
    }
}

impl Element for Vector<bf16, 8> {
    fn numbers(self) -> impl Iterator<Item = Number> {
        self.0.numbers()
    }
}

impl Element for Complex {
    fn numbers(self) -> impl Iterator<Item = Number> {
        [self.re, self.im].numbers()
    }
}

impl Element for Particle {
    fn numbers(self) -> impl Iterator<Item = Number> {
        [self.position, self.velocity].numbers()
    }
}

impl Element for mpm::Particle {
    fn numbers(self) -> impl Iterator<Item = Number> {
        let pairs = [[self.position, self.velocity], self.gradient];
        pairs.numbers().chain(self.strain.numbers())
    }
}

impl Element for mpm::Node {
    fn numbers(self) -> impl Iterator<Item = Number> {
        self.momentum.numbers().chain(self.mass.numbers())
    }
}

/// The contents, before the launch, of the buffers that a kernel writes.
pub trait Outputs {
    type Buffers;

    fn upload(&self, device: &Device) -> warpsmith::Result<Self::Buffers>;

    /// Fails if the results differ, or if nvcc's version changed nothing, which would prove nothing.
    fn compare(&self, ours: &Self::Buffers, theirs: &Self::Buffers) -> Result<(), Box<dyn Error>>;
}

impl<T: Element> Outputs for Vec<T> {
    type Buffers = Buffer<T>;

    fn upload(&self, device: &Device) -> warpsmith::Result<Buffer<T>> {
        device.upload(self)
    }

    fn compare(&self, ours: &Buffer<T>, theirs: &Buffer<T>) -> Result<(), Box<dyn Error>> {
        let (ours, theirs) = (ours.download()?, theirs.download()?);
        if numbers(self).eq(numbers(&theirs)) {
            return Err("nvcc's version left an output as it was".into());
        }
        let largest = numbers(&theirs).fold(0.0, |largest, number| match number {
            Number::Integer(_) => largest,
            Number::Float { value, .. } => value.abs().max(largest),
        });
        let agree = |pair| match pair {
            (Number::Float { value: a, .. }, Number::Float { value, tolerance }) => {
                largest.is_finite() && (a - value).abs() <= tolerance * largest
            }
            (a, b) => a == b,
        };
        let mut pairs = numbers(&ours).zip(numbers(&theirs)).enumerate();
        match pairs.find(|&(_, pair)| !agree(pair)) {
            Some((i, (a, b))) => {
                Err(format!("number {i} of a result is {a:?}, but nvcc's is {b:?}").into())
            }
            None => Ok(()),
        }
    }
}

fn numbers<T: Element>(elements: &[T]) -> impl Iterator<Item = Number> {
    elements.iter().copied().flat_map(T::numbers)
}

macro_rules! tuples {
    ($(($($output:ident $index:tt),*)),*) => {$(
        impl<$($output: Outputs),*> Outputs for ($($output,)*) {
            type Buffers = ($($output::Buffers,)*);

            fn upload(&self, device: &Device) -> warpsmith::Result<Self::Buffers> {
                Ok(($(self.$index.upload(device)?,)*))
            }

            fn compare(
                &self,
                ours: &Self::Buffers,
                theirs: &Self::Buffers,
            ) -> Result<(), Box<dyn Error>> {
                $(self.$index.compare(&ours.$index, &theirs.$index)?;)*
                Ok(())
            }
        }
    )*};
}
tuples!((A 0, B 1), (A 0, B 1, C 2));
