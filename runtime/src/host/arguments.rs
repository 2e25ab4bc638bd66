//! Marshalling: the host type that a launcher takes for each kind of kernel parameter, and how an argument becomes
//! the launch's parameter bytes.
//!
//! A *slot* is one parameter of the PTX entry. A Rust parameter can fill several: a slice takes an address and a
//! length.

use std::prelude::rust_2024::*;

use super::context::Draft;
use super::error::{Error, Result};
use super::memory::buffer::{Buffer, append_bytes};
use super::memory::texture::TextureObject;
use super::order::history::Mode;
use super::queue::Queue;
use crate::parameter::{ByValue, kind};
use crate::{Closure, Parameter, Plain, Texel};

/// The type of the argument that a launcher takes for a kernel parameter of type `P`.
///
/// | parameter | argument |
/// |---|---|
/// | plain data, `bool`, an enum, a closure | the same |
/// | `&[T]`, `&T`, `Constant<T>`, `*const T` | `&Buffer<T>` |
/// | `Out<T>`, `Cells<T>`, `*mut T` | `&mut Buffer<T>` |
/// | `&[AtomicU32]` and the like | `&mut Buffer<u32>` and the like |
/// | `Out<T, S>` | see [`split`](crate::split) |
/// | `Tensor<T, D>` | `(&Buffer<T>, [usize; D])` |
/// | `TensorCells<T, D>` | `(&mut Buffer<T>, [usize; D])` |
/// | `TensorMap<T, D, ROWS, COLUMNS>` | `(&Buffer<T>, [usize; D])` |
/// | `TensorMapMut<T, D, ROWS, COLUMNS>` | `(&mut Buffer<T>, [usize; D])` |
/// | `Texture<T, D>` | `&TextureObject<T, D>` |
/// | `Sum<T>` | `&mut Total<T>` |
/// | `Append<T>`, `Items<T>` | `&mut Bag<T>`, `&Bag<T>` |
/// | a group, such as `Particles` | `ParticlesArguments` |
pub type Argument<'a, P> = <<P as Parameter>::Kind as Kind>::Argument<'a>;

/// Marks a parameter that has not been set yet, in the type of a kernel's `params()` builder.
pub struct Unset;

/// Holds the argument for a parameter of type `P`, in a kernel's `params()` builder.
pub struct Set<'a, P: Parameter<Kind: Kind>>(Argument<'a, P>);

impl<'a, P: Parameter<Kind: Kind>> Set<'a, P> {
    #[doc(hidden)]
    pub fn new(argument: Argument<'a, P>) -> Self {
        Self(argument)
    }
}

/// How the host passes one kind of parameter. The kinds are the marker types in [`kind`].
pub trait Kind {
    /// The type of the launcher's argument.
    type Argument<'a>;

    /// Checks the argument and fills its slots.
    fn bind(argument: &Self::Argument<'_>, slots: &mut Slots) -> Result<()>;
}

/// An argument with its [`Kind`] erased, so that all kernels share one compiled copy of the launch code.
pub trait Bind {
    /// See [`Kind::bind`].
    fn bind(&self, slots: &mut Slots) -> Result<()>;
}

impl<P: Parameter<Kind: Kind>> Bind for Set<'_, P> {
    fn bind(&self, slots: &mut Slots) -> Result<()> {
        P::Kind::bind(&self.0, slots)
    }
}

impl<T: ByValue> Kind for kind::Value<T> {
    type Argument<'a> = T;

    fn bind(value: &T, slots: &mut Slots) -> Result<()> {
        slots.push(value)
    }
}

impl<F: Copy + Send + 'static> Kind for kind::Captures<F> {
    type Argument<'a> = F;

    fn bind(closure: &F, slots: &mut Slots) -> Result<()> {
        slots.push(&Closure(*closure))
    }
}

impl<T: kind::Number> Kind for kind::Numbered<T> {
    type Argument<'a> = T;

    fn bind(choice: &T, slots: &mut Slots) -> Result<()> {
        slots.push(&choice.number())
    }
}

impl<T: Plain> Kind for kind::Reads<T> {
    type Argument<'a> = &'a Buffer<T>;

    fn bind(buffer: &&Buffer<T>, slots: &mut Slots) -> Result<()> {
        slots.push_input(buffer)?;
        slots.push(&buffer.len())
    }
}

impl<T: Plain> Kind for kind::Writes<T> {
    type Argument<'a> = &'a mut Buffer<T>;

    fn bind(buffer: &&mut Buffer<T>, slots: &mut Slots) -> Result<()> {
        slots.push_output(buffer)?;
        slots.push(&buffer.len())
    }
}

impl<T: Texel, const D: usize> Kind for kind::Samples<T, D> {
    type Argument<'a> = &'a TextureObject<T, D>;

    fn bind(texture: &&TextureObject<T, D>, slots: &mut Slots) -> Result<()> {
        if !slots.queue.shares_context(&texture.allocation.queue) {
            let parameter = slots.parameter;
            return Err(Error::TextureOfOtherDevice { parameter });
        }
        slots.draft.accesses.push(texture.access(Mode::Read));
        slots.push(&texture.raw.object)?;
        slots.push(&texture.shape())
    }
}

/// Builds the parameter bytes of a launch, one slot after another.
pub struct Slots<'a> {
    pub(super) queue: &'a Queue,
    pub(super) kernel: &'static str,
    /// The parameter that is being bound.
    pub(super) parameter: &'static str,
    /// The slots that are not filled yet, as the PTX declares them.
    pub(super) declared: core::slice::Iter<'a, warpsmith_ptx::Parameter>,
    pub(super) draft: &'a mut Draft,
}

impl Slots<'_> {
    pub(super) fn push<T: ByValue>(&mut self, value: &T) -> Result<()> {
        if size_of::<T>() == 0 {
            return Ok(());
        }
        let slot = self
            .declared
            .next()
            .filter(|slot| slot.size == size_of::<T>());
        let slot = slot.ok_or_else(|| self.mismatch())?;
        if self.draft.wants_names {
            self.draft.names.push(self.parameter);
        }
        self.draft.bytes.resize(slot.offset, 0);
        append_bytes(value, &mut self.draft.bytes);
        Ok(())
    }

    pub(super) fn finish(mut self) -> Result<()> {
        self.declared
            .next()
            .map_or(Ok(()), |_| Err(self.mismatch()))
    }

    /// Fills the next slot with the address of a buffer that the kernel only reads.
    pub(super) fn push_input<T>(&mut self, buffer: &Buffer<T>) -> Result<()> {
        self.push_address(buffer, Mode::Read)
    }

    /// Fills the next slot with the address of a buffer that the kernel may read and write.
    pub(super) fn push_output<T>(&mut self, buffer: &Buffer<T>) -> Result<()> {
        self.push_address(buffer, Mode::Update)
    }

    /// Asks for the most recently pushed buffer to be zeroed if the grid is empty and the kernel does not run.
    pub(super) fn zero_if_empty(&mut self) {
        self.draft.zero_if_empty.extend(self.draft.accesses.last());
    }

    fn push_address<T>(&mut self, buffer: &Buffer<T>, mode: Mode) -> Result<()> {
        let (parameter, access) = (self.parameter, buffer.access(mode));
        if !self.queue.shares_context(buffer.queue()) {
            return Err(Error::WrongDevice { parameter });
        }
        // The borrow checker normally prevents aliasing, but `mem::swap` can move a view's buffer out of its
        // borrow.
        let accesses = &mut self.draft.accesses;
        if accesses
            .iter()
            .any(|earlier| earlier.conflicts_with(access.span, mode))
        {
            let kernel = self.kernel.to_owned();
            return Err(Error::Aliased { kernel, parameter });
        }
        accesses.push(access);
        self.push(&buffer.address)?;
        let draft = &mut *self.draft;
        let offset = draft.bytes.len() - size_of::<u64>();
        draft.addresses.push((draft.accesses.len() - 1, offset));
        Ok(())
    }

    fn mismatch(&self) -> Error {
        Error::Load {
            kernel: self.kernel,
            reason: format!(
                "its PTX takes other parameters, from `{}` on",
                self.parameter
            ),
        }
    }
}
