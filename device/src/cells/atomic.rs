//! Atomic operations on numbers, floats too, with a choice of ordering and scope.

use core::marker::PhantomData;
use core::sync::atomic::Ordering::{self, AcqRel, Acquire, Relaxed, Release, SeqCst};

use crate::Plain;
use crate::hardware::{self, atomic::Operation, atomic::Space, atomic::Word};

/// The threads with respect to which an operation is atomic and ordered: CUDA's `thread_scope`. A smaller scope makes
/// fences cheaper.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// The threads of this block.
    Block,
    /// All threads on this device.
    Device,
    /// All threads on all devices, and the host.
    System,
}

/// A memory fence, like CUDA's `__threadfence`. It works as `core::sync::atomic::fence` does, but only among the
/// threads in `scope`.
#[inline(always)]
pub fn fence(ordering: Ordering, scope: Scope) {
    if !matches!(ordering, Relaxed) {
        hardware::atomic::fence(matches!(ordering, SeqCst), scope);
    }
}

/// A number on which [`Atomic`] works: an integer or float of 32 or 64 bits, or with the feature `half` an `f16`, a
/// `bf16` or a `Pair` of either.
#[diagnostic::on_unimplemented(
    message = "a GPU has no atomic operations on `{Self}`",
    note = "it has them on `u32`, `i32`, `u64`, `i64`, `f32` and `f64`, and with the feature `half` on `f16`, `bf16` and their `Pair`s"
)]
pub trait AtomicNumber: Plain + Word {}
/// An integer on which [`Atomic`] works.
pub trait AtomicInteger: AtomicNumber {}

macro_rules! implement {
    ($trait:ident for $($number:ty),*) => { $(impl $trait for $number {})* };
}
implement!(AtomicNumber for u32, i32, u64, i64, f32, f64);
#[cfg(feature = "half")]
implement!(AtomicNumber for half::f16, half::bf16, crate::Pair<half::f16>, crate::Pair<half::bf16>);
implement!(AtomicInteger for u32, i32, u64, i64);

/// Atomic operations on one cell, like CUDA's `atomic_ref`. Get one from [`Cells::atomic`](super::Cells::atomic). Each
/// operation that modifies the cell, except `store`, returns its previous value.
///
/// Operations are relaxed and cover the device, as CUDA's `atomicAdd` does, unless
/// [`ordering`](Self::ordering) or [`scope`](Self::scope) says otherwise.
#[derive(Clone, Copy)]
pub struct Atomic<'a, T> {
    cell: *mut T,
    space: Space,
    ordering: Ordering,
    scope: Scope,
    borrow: PhantomData<&'a ()>,
}

macro_rules! operations {
    ($($(#[$doc:meta])* $name:ident = $operation:ident;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $name(self, value: T) -> T {
            match T::in_software(Operation::$operation) {
                Some(change) => self.update(|old| change(old, value)),
                None => self.apply(Operation::$operation, value, value),
            }
        }
    )*};
}

#[allow(
    clippy::should_implement_trait,
    reason = "`add` changes the cell, which `+` would not suggest"
)]
impl<T: AtomicNumber> Atomic<'_, T> {
    /// # Safety
    ///
    /// `cell` must be aligned, valid and in `space`, and no reference to it may exist.
    #[inline(always)]
    pub(crate) unsafe fn from_ptr(cell: *mut T, space: Space) -> Self {
        Self {
            cell,
            space,
            ordering: Relaxed,
            scope: Scope::Device,
            borrow: PhantomData,
        }
    }

    /// Sets the memory ordering of the operations. A load ignores the release half of an ordering, and a store ignores
    /// the acquire half.
    #[inline(always)]
    #[must_use]
    pub fn ordering(self, ordering: Ordering) -> Self {
        Self { ordering, ..self }
    }

    /// Sets the scope of the operations.
    #[inline(always)]
    #[must_use]
    pub fn scope(self, scope: Scope) -> Self {
        Self { scope, ..self }
    }

    /// Reads the value.
    #[inline(always)]
    pub fn load(self) -> T {
        // SAFETY: any bits are a valid number.
        let unused = unsafe { core::mem::zeroed() };
        self.apply(Operation::Load, unused, unused)
    }

    /// Writes the value.
    #[inline(always)]
    pub fn store(self, value: T) {
        self.apply(Operation::Store, value, value);
    }

    operations! {
        /// CUDA's `atomicExch`: writes `value`, and returns the previous value.
        #[doc(alias = "atomicExch")]
        swap = Swap;
        /// CUDA's `atomicAdd`: adds `value`, and returns the previous value.
        ///
        /// Integers wrap. An `f32` in a buffer flushes subnormal numbers to zero.
        #[doc(alias("atomicAdd", "fetch_add"))]
        add = Add;
    }

    /// CUDA's `atomicCAS`: stores `new` if the cell has the same bits as `current`. Returns the previous value, as `Ok`
    /// if the store happened and otherwise as `Err`.
    #[doc(alias = "atomicCAS")]
    #[inline(always)]
    pub fn compare_exchange(self, current: T, new: T) -> Result<T, T> {
        let old = self.apply(Operation::CompareExchange, current, new);
        if old.bits() == current.bits() {
            Ok(old)
        } else {
            Err(old)
        }
    }

    /// Replaces the value `x` with `change(x)` in a compare-and-swap loop, and returns `x`. `change` runs again
    /// whenever another thread has changed the cell in the meantime.
    #[doc(alias = "fetch_update")]
    #[inline(always)]
    pub fn update(self, mut change: impl FnMut(T) -> T) -> T {
        let mut old = self.load();
        while let Err(now) = self.compare_exchange(old, change(old)) {
            old = now;
        }
        old
    }

    /// CUDA's `atomicMin`: keeps the smaller of the cell's value and `value`. If only one is a NaN, it keeps the other.
    #[doc(alias("atomicMin", "fetch_min"))]
    #[inline(always)]
    pub fn min(self, value: T) -> T {
        match T::FLOAT_EXTREMES {
            Some([min, _]) => self.update(|old| min(old, value)),
            None => self.apply(Operation::Min, value, value),
        }
    }

    /// CUDA's `atomicMax`: keeps the larger of the cell's value and `value`. If only one is a NaN, it keeps the other.
    #[doc(alias("atomicMax", "fetch_max"))]
    #[inline(always)]
    pub fn max(self, value: T) -> T {
        match T::FLOAT_EXTREMES {
            Some([_, max]) => self.update(|old| max(old, value)),
            None => self.apply(Operation::Max, value, value),
        }
    }

    /// A relaxed operation between fences, which is how PTX defines the ordered ones.
    #[inline(always)]
    fn apply(self, operation: Operation, a: T, b: T) -> T {
        let (reads, writes) = (operation != Operation::Store, operation != Operation::Load);
        match self.ordering {
            SeqCst => fence(SeqCst, self.scope),
            Release | AcqRel if writes => fence(Release, self.scope),
            _ => {}
        }
        // SAFETY: the cell is valid, and only integers get the operations that floats lack.
        let old = unsafe { T::operate(operation, (self.scope, self.space), self.cell, a, b) };
        if reads && matches!(self.ordering, Acquire | AcqRel | SeqCst) {
            fence(Acquire, self.scope);
        }
        old
    }
}

impl<T: AtomicInteger> Atomic<'_, T> {
    operations! {
        /// CUDA's `atomicAnd`: a bitwise and with `value`.
        #[doc(alias("atomicAnd", "fetch_and"))]
        and = And;
        /// CUDA's `atomicOr`: a bitwise or with `value`.
        #[doc(alias("atomicOr", "fetch_or"))]
        or = Or;
        /// CUDA's `atomicXor`: a bitwise exclusive or with `value`.
        #[doc(alias("atomicXor", "fetch_xor"))]
        xor = Xor;
    }
}
