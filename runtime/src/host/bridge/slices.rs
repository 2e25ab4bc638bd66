//! cudarc's slices and views as buffers, for the length of a closure.

use cudarc::driver::{
    CudaSlice, CudaStream, CudaView, CudaViewMut, DevicePtr, DevicePtrMut, DeviceSlice,
};

use super::{Bridge, check_context, failure};
use crate::Plain;
use crate::host::error::Result;
use crate::host::memory::buffer::Buffer;

/// The cudarc slices and views that [`Bridge::with`] can borrow as buffers.
///
/// | from cudarc | the closure gets |
/// |---|---|
/// | `&CudaSlice<T>`, `&CudaView<T>` | `&Buffer<T>` |
/// | `&mut CudaSlice<T>`, `&mut CudaViewMut<T>` | `&mut Buffer<T>` |
/// | a tuple of up to eight of these, or of tuples | a tuple |
// The bound cannot be cudarc's `DevicePtr`. That trait is safe to implement, so it could return any address.
pub trait Slices {
    /// The buffers that the closure receives.
    type Buffers<'a>;

    /// Shortens the buffers' lifetime. The compiler cannot assume that an associated type is covariant.
    #[doc(hidden)]
    fn shorten<'long: 'short, 'short>(buffers: Self::Buffers<'long>) -> Self::Buffers<'short>;

    #[doc(hidden)]
    fn lend<R>(
        self,
        bridge: &Bridge,
        work: impl FnOnce(Self::Buffers<'_>) -> Result<R>,
    ) -> Result<R>;
}

/// A guard that orders the bridge's stream after the slice's own stream, and on drop does the reverse, because
/// cudarc frees a slice on its own stream. cudarc keeps this order itself only while its event tracking is on.
struct Detour<'a> {
    ours: &'a CudaStream,
    /// The slice's stream, unless it is the bridge's.
    theirs: Option<&'a CudaStream>,
}

impl<'a> Detour<'a> {
    fn new(bridge: &'a Bridge, stream: &'a CudaStream) -> Result<Self> {
        check_context(bridge, stream, "the cudarc slice")?;
        let ours = &*bridge.theirs;
        let theirs = (stream.cu_stream() != ours.cu_stream()).then_some(stream);
        theirs.map_or(Ok(()), |theirs| ours.join(theirs).map_err(failure))?;
        Ok(Self { ours, theirs })
    }
}

impl Drop for Detour<'_> {
    fn drop(&mut self) {
        if let Some(theirs) = self.theirs
            && let Err(error) = theirs.join(self.ours)
        {
            // The streams are not joined, so wait on the host instead. Try twice, because cudarc may return a
            // stored earlier error without doing the wait.
            let _ = self.ours.synchronize().or_else(|_| self.ours.synchronize());
            theirs.context().record_err::<()>(Err(error));
        }
    }
}

macro_rules! slices {
    ($($slice:ty => $buffer:ty, $pointer:ident, $borrow:ident, [$($mutable:tt)?];)*) => {$(
        impl<T: Plain + 'static> Slices for $slice {
            type Buffers<'a> = $buffer;

            fn shorten<'long: 'short, 'short>(buffers: Self::Buffers<'long>) -> Self::Buffers<'short> {
                buffers
            }

            fn lend<R>(self, bridge: &Bridge, work: impl FnOnce(Self::Buffers<'_>) -> Result<R>) -> Result<R> {
                let (stream, len) = (DeviceSlice::stream(&*self).clone(), self.len());
                let _detour = Detour::new(bridge, &stream)?;
                let (address, _records_use) = self.$pointer(&bridge.theirs);
                bridge.theirs.context().check_err().map_err(failure)?;
                // SAFETY: the slice has `len` elements, and stays borrowed until the buffer is dropped. The two
                // guards are dropped after the buffer, and order cudarc's later work after the bridge's stream.
                let $($mutable)? buffer = unsafe { bridge.$borrow(address, len)? };
                work(&$($mutable)? buffer)
            }
        }
    )*};
}

slices! {
    &CudaSlice<T> => &'a Buffer<T>, device_ptr, borrow_raw, [];
    &CudaView<'_, T> => &'a Buffer<T>, device_ptr, borrow_raw, [];
    &mut CudaSlice<T> => &'a mut Buffer<T>, device_ptr_mut, borrow_raw_mut, [mut];
    &mut CudaViewMut<'_, T> => &'a mut Buffer<T>, device_ptr_mut, borrow_raw_mut, [mut];
}

/// Nests the calls of `lend`, so that all parts of a tuple are borrowed in the innermost closure.
macro_rules! nested {
    ($bridge:ident, $innermost:expr;) => { $innermost };
    ($bridge:ident, $innermost:expr; $first:ident $($rest:ident)*) => {
        $first.lend($bridge, |$first| nested!($bridge, $innermost; $($rest)*))
    };
}

macro_rules! tuples {
    () => {};
    ($_first:ident $_name:ident $($part:ident $name:ident)*) => {
        tuples!(@one $_first $_name $($part $name)*);
        tuples!($($part $name)*);
    };
    (@one $($part:ident $name:ident)*) => {
        impl<$($part: Slices),*> Slices for ($($part,)*) {
            type Buffers<'a> = ($($part::Buffers<'a>,)*);

            fn shorten<'long: 'short, 'short>(($($name,)*): Self::Buffers<'long>) -> Self::Buffers<'short> {
                ($($part::shorten($name),)*)
            }

            fn lend<R>(self, bridge: &Bridge, work: impl FnOnce(Self::Buffers<'_>) -> Result<R>) -> Result<R> {
                let ($($name,)*) = self;
                nested!(bridge, work(($($part::shorten($name),)*)); $($name)*)
            }
        }
    };
}

tuples!(A a B b C c D d E e F f G g H h);
