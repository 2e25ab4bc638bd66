//! Arrays as buffers, for the length of a call. A CUDA array is borrowed, and a host array is copied to the simulator.

use std::marker::PhantomData;
use std::ptr;

use warpsmith::{Borrowed, BorrowedMut, Buffer, Device, Result, Stream};

use crate::array::Memory;
use crate::element::Element;
use crate::export::Location;

/// An array that kernels read, from [`Array::input`](crate::Array::input).
pub struct Input<'a, T>(&'a Memory, PhantomData<T>);

/// An array that kernels read and write, from [`Array::output`](crate::Array::output).
pub struct Output<'a, T>(&'a Memory, PhantomData<T>);

impl<'a, T> Input<'a, T> {
    /// The memory must hold aligned elements of type `T`.
    pub(crate) fn new(memory: &'a Memory) -> Self {
        Self(memory, PhantomData)
    }
}

impl<'a, T> Output<'a, T> {
    /// The memory must hold aligned elements of type `T`, and be writable.
    pub(crate) fn new(memory: &'a Memory) -> Self {
        Self(memory, PhantomData)
    }
}

/// The arrays that [`run`](crate::run) lends to its closure.
///
/// | argument of `run` | argument of the closure |
/// |---|---|
/// | [`Input<T>`] | `&Buffer<T>` |
/// | [`Output<T>`] | `&mut Buffer<T>` |
/// | an `Option` of one of these | an `Option` |
/// | a tuple of up to eight of these, or of tuples | a tuple |
pub trait Arguments: Sync {
    /// What the closure gets.
    type Buffers<'a>;

    /// What owns the buffers.
    #[doc(hidden)]
    type Lent;

    /// Lists each array, with whether it is written.
    #[doc(hidden)]
    fn list<'a>(&'a self, arrays: &mut Vec<(&'a Memory, bool)>);

    /// # Safety
    ///
    /// `device` must be the simulator for host arrays, or else the arrays' own GPU.
    #[doc(hidden)]
    unsafe fn lend(&self, device: &Device) -> Result<Self::Lent>;

    #[doc(hidden)]
    fn buffers(lent: &mut Self::Lent) -> Self::Buffers<'_>;

    /// Copies what the simulator has computed back to the arrays on the host.
    #[doc(hidden)]
    fn finish(&self, lent: Self::Lent) -> Result<()>;
}

pub enum Lent<T, B> {
    Copied(Buffer<T>),
    Borrowed(B),
}

/// The framework's stream, or the legacy default stream if that is not known.
///
/// # Safety
///
/// The stream must come from an array on this device.
pub unsafe fn borrow_stream(device: &Device, stream: Option<usize>) -> Result<Stream> {
    // SAFETY: frameworks work in the primary context. PyTorch never destroys a stream, CuPy's are kept alive, and the
    // manual has users call `release_stream` for any other.
    unsafe { device.borrow_stream(ptr::with_exposed_provenance_mut(stream.unwrap_or(0))) }
}

/// The elements of an array on the host. The pointer is never null, and is aligned.
fn host_elements<T>(memory: &Memory) -> *mut [T] {
    let start = match memory.len {
        0 => ptr::dangling_mut(),
        _ => ptr::with_exposed_provenance_mut(memory.addresses.start as usize),
    };
    ptr::slice_from_raw_parts_mut(start, memory.len)
}

/// # Safety
///
/// As for [`Arguments::lend`], and the memory must hold elements of type `T`.
unsafe fn lend<T: Element, B>(
    memory: &Memory,
    device: &Device,
    borrow: unsafe fn(&Device, u64, usize) -> Result<B>,
) -> Result<Lent<T, B>> {
    // SAFETY: the array keeps its memory allocated. A GPU's is borrowed on the stream on which it is ready, and in whose
    // order it is freed. If that is not known, the call waits for its kernels before it lets go of the array.
    unsafe {
        if memory.location == Location::Host {
            return device.upload(&*host_elements(memory)).map(Lent::Copied);
        }
        let stream = borrow_stream(device, memory.stream)?;
        borrow(&stream, memory.addresses.start, memory.len).map(Lent::Borrowed)
    }
}

impl<T: Element> Arguments for Input<'_, T> {
    type Buffers<'a> = &'a Buffer<T>;
    type Lent = Lent<T, Borrowed<T>>;

    fn list<'a>(&'a self, arrays: &mut Vec<(&'a Memory, bool)>) {
        arrays.push((self.0, false));
    }

    unsafe fn lend(&self, device: &Device) -> Result<Self::Lent> {
        // SAFETY: the caller's promise, and that of `new`.
        unsafe { lend(self.0, device, Device::borrow_raw) }
    }

    fn buffers(lent: &mut Self::Lent) -> &Buffer<T> {
        match lent {
            Lent::Copied(buffer) => buffer,
            Lent::Borrowed(buffer) => buffer,
        }
    }

    fn finish(&self, _: Self::Lent) -> Result<()> {
        Ok(())
    }
}

impl<T: Element> Arguments for Output<'_, T> {
    type Buffers<'a> = &'a mut Buffer<T>;
    type Lent = Lent<T, BorrowedMut<T>>;

    fn list<'a>(&'a self, arrays: &mut Vec<(&'a Memory, bool)>) {
        arrays.push((self.0, true));
    }

    unsafe fn lend(&self, device: &Device) -> Result<Self::Lent> {
        // SAFETY: the caller's promise, and that of `new`.
        unsafe { lend(self.0, device, Device::borrow_raw_mut) }
    }

    fn buffers(lent: &mut Self::Lent) -> &mut Buffer<T> {
        match lent {
            Lent::Copied(buffer) => buffer,
            Lent::Borrowed(buffer) => buffer,
        }
    }

    fn finish(&self, lent: Self::Lent) -> Result<()> {
        match lent {
            // SAFETY: the array is writable and alive, and no other argument overlaps it.
            Lent::Copied(buffer) => buffer.download_into(unsafe { &mut *host_elements(self.0) }),
            Lent::Borrowed(_) => Ok(()),
        }
    }
}

impl<A: Arguments> Arguments for Option<A> {
    type Buffers<'a> = Option<A::Buffers<'a>>;
    type Lent = Option<A::Lent>;

    fn list<'a>(&'a self, arrays: &mut Vec<(&'a Memory, bool)>) {
        self.iter().for_each(|some| some.list(arrays));
    }

    unsafe fn lend(&self, device: &Device) -> Result<Self::Lent> {
        // SAFETY: the caller's promise.
        (self.as_ref().map(|some| unsafe { some.lend(device) })).transpose()
    }

    fn buffers(lent: &mut Self::Lent) -> Self::Buffers<'_> {
        lent.as_mut().map(A::buffers)
    }

    fn finish(&self, lent: Self::Lent) -> Result<()> {
        (self.iter().zip(lent)).try_for_each(|(some, lent)| some.finish(lent))
    }
}

macro_rules! tuple {
    ($($part:ident $index:tt)*) => {
        impl<$($part: Arguments),*> Arguments for ($($part,)*) {
            type Buffers<'a> = ($($part::Buffers<'a>,)*);
            type Lent = ($($part::Lent,)*);

            fn list<'a>(&'a self, arrays: &mut Vec<(&'a Memory, bool)>) {
                $(self.$index.list(arrays);)*
            }

            unsafe fn lend(&self, device: &Device) -> Result<Self::Lent> {
                // SAFETY: the caller's promise.
                unsafe { Ok(($(self.$index.lend(device)?,)*)) }
            }

            fn buffers(lent: &mut Self::Lent) -> Self::Buffers<'_> {
                ($($part::buffers(&mut lent.$index),)*)
            }

            fn finish(&self, lent: Self::Lent) -> Result<()> {
                $(self.$index.finish(lent.$index)?;)*
                Ok(())
            }
        }
    };
}

tuple!(A 0);
tuple!(A 0 B 1);
tuple!(A 0 B 1 C 2);
tuple!(A 0 B 1 C 2 D 3);
tuple!(A 0 B 1 C 2 D 3 E 4);
tuple!(A 0 B 1 C 2 D 3 E 4 F 5);
tuple!(A 0 B 1 C 2 D 3 E 4 F 5 G 6);
tuple!(A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7);
