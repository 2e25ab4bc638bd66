//! Relaxed atomic instructions and fences, as inline PTX: neither generator has scopes or float atomics.

use crate::Scope;

#[derive(Clone, Copy, PartialEq)]
pub enum Operation {
    Load,
    Store,
    Swap,
    CompareExchange,
    Add,
    Min,
    Max,
    And,
    Or,
    Xor,
}

/// Where a cell is. Naming the space gives a faster instruction than a generic address does.
#[derive(Clone, Copy)]
pub enum Space {
    Global,
    Shared,
    /// In the shared memory of any block of the cluster.
    Generic,
}

/// The address within `space`.
#[inline(always)]
fn within<T>(space: Space, cell: *mut T) -> *mut T {
    let mut address = cell;
    // SAFETY: this only computes an address. Passing the cell as an operand also tells the optimiser that it escapes.
    unsafe {
        match space {
            Space::Global => {
                crate::ptx!("cvta.to.global.u64 {}, {};", out(reg64) address, in(reg64) cell, options(pure, readonly, nostack))
            }
            Space::Shared => {
                crate::ptx!("cvta.to.shared.u64 {}, {};", out(reg64) address, in(reg64) cell, options(pure, readonly, nostack))
            }
            Space::Generic => {}
        }
    }
    address
}

pub type Choice<T> = fn(T, T) -> T;

pub trait Word: Copy {
    /// For a float, its `min` and `max` functions. The hardware has atomic minimum and maximum only for integers.
    const FLOAT_EXTREMES: Option<[Choice<Self>; 2]>;

    fn bits(self) -> u64;

    /// If the target has no instruction for this add or swap, returns a function that computes the new value from the
    /// old value and the operand, for use in a compare-and-swap loop.
    #[inline(always)]
    fn in_software(_operation: Operation) -> Option<Choice<Self>> {
        None
    }

    /// Returns the old value. Only a compare-exchange uses `b`.
    ///
    /// # Safety
    ///
    /// `cell` must be aligned and valid, and the type must have the operation.
    unsafe fn operate(
        operation: Operation,
        place: (Scope, Space),
        cell: *mut Self,
        a: Self,
        b: Self,
    ) -> Self;
}

/// An instruction whose name has `$scope` in the middle.
macro_rules! scoped {
    ($scope:expr, $before:literal, $after:expr $(, $($operands:tt)*)?) => {
        match $scope {
            Scope::Block => crate::ptx!(concat!($before, ".cta", $after) $(, $($operands)*)?),
            Scope::Device => crate::ptx!(concat!($before, ".gpu", $after) $(, $($operands)*)?),
            Scope::System => crate::ptx!(concat!($before, ".sys", $after) $(, $($operands)*)?),
        }
    };
}

#[inline(always)]
pub fn fence(sequential: bool, scope: Scope) {
    // SAFETY: a fence touches nothing.
    unsafe {
        match sequential {
            true => scoped!(scope, "fence.sc", ";"),
            false => scoped!(scope, "fence.acq_rel", ";"),
        }
    }
}

/// An instruction on a cell, whose name has its scope and space in the middle.
macro_rules! access {
    ($place:expr, $before:literal, $after:expr, $($operands:tt)*) => {
        match $place {
            (scope, Space::Global) => scoped!(scope, $before, concat!(".global", $after), $($operands)*),
            (scope, Space::Shared) => scoped!(scope, $before, concat!(".shared", $after), $($operands)*),
            (scope, Space::Generic) => scoped!(scope, $before, $after, $($operands)*),
        }
    };
}

macro_rules! words {
    ($($number:ty: $bits:ty, $class:ident, $raw:literal, $extremes:expr, { $($operation:ident $name:literal)* })*) => {$(
        impl Word for $number {
            const FLOAT_EXTREMES: Option<[Choice<Self>; 2]> = $extremes;

            #[inline(always)]
            fn bits(self) -> u64 {
                <$bits>::from_ne_bytes(self.to_ne_bytes()) as u64
            }

            #[inline(always)]
            unsafe fn operate(operation: Operation, place: (Scope, Space), cell: *mut Self, a: Self, b: Self) -> Self {
                let (a, b) = (a.bits() as $bits, b.bits() as $bits);
                let (cell, mut old) = (within(place.1, cell), a);
                // SAFETY: the caller's promise.
                unsafe {
                    match operation {
                        Operation::Load => access!(place, "ld.relaxed", concat!($raw, " {}, [{}];"), out($class) old, in(reg64) cell),
                        Operation::Store => access!(place, "st.relaxed", concat!($raw, " [{}], {};"), in(reg64) cell, in($class) a),
                        Operation::Swap => access!(place, "atom.relaxed", concat!(".exch", $raw, " {}, [{}], {};"), out($class) old, in(reg64) cell, in($class) a),
                        Operation::CompareExchange => access!(place, "atom.relaxed", concat!(".cas", $raw, " {}, [{}], {}, {};"),
                            out($class) old, in(reg64) cell, in($class) a, in($class) b
                        ),
                        $(Operation::$operation => access!(place, "atom.relaxed", concat!($name, " {}, [{}], {};"), out($class) old, in(reg64) cell, in($class) a),)*
                        #[allow(unreachable_patterns, reason = "integers have every operation")]
                        _ => core::hint::unreachable_unchecked(),
                    }
                }
                Self::from_ne_bytes(old.to_ne_bytes())
            }
        }
    )*};
}

words! {
    u32: u32, reg32, ".b32", None, { Add ".add.u32" Min ".min.u32" Max ".max.u32" And ".and.b32" Or ".or.b32" Xor ".xor.b32" }
    i32: u32, reg32, ".b32", None, { Add ".add.u32" Min ".min.s32" Max ".max.s32" And ".and.b32" Or ".or.b32" Xor ".xor.b32" }
    u64: u64, reg64, ".b64", None, { Add ".add.u64" Min ".min.u64" Max ".max.u64" And ".and.b64" Or ".or.b64" Xor ".xor.b64" }
    i64: u64, reg64, ".b64", None, { Add ".add.u64" Min ".min.s64" Max ".max.s64" And ".and.b64" Or ".or.b64" Xor ".xor.b64" }
    f32: u32, reg32, ".b32", Some([f32::min, f32::max]), { Add ".add.f32" }
    f64: u64, reg64, ".b64", Some([f64::min, f64::max]), { Add ".add.f64" }
}

// After the macros, which it uses.
#[cfg(feature = "half")]
mod halves;
