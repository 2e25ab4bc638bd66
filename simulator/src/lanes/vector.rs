//! Turns the formula for one thread into code for a warp.

use super::dispatch::versioned;
use super::{Cell, Lane, Registers, Row, row_of};

/// Computes a row from up to four rows, given by their offsets, and writes it to the last offset.
pub type VectorFn = unsafe fn(Registers, &[u32; 4], u32);

/// How an operation computes its one result.
pub enum Code {
    /// All 32 lanes at once. The widths of the sources and of the result come with it.
    Vector {
        run: VectorFn,
        sources: &'static [bool],
        wide: bool,
    },
    /// Only the active lanes, one by one.
    Scalar(Box<dyn Fn([u64; 4]) -> u64 + Send + Sync>),
}

/// Vector code for a closure of one to four [`Lane`]s that captures nothing. It also runs on the
/// stale values of inactive lanes, so it must never panic.
pub fn vector<S, F: Formula<S>>(_formula: F) -> Code {
    Code::Vector {
        run: best::<S, F>(),
        sources: F::SOURCES,
        wide: F::WIDE,
    }
}

/// Code for the rarer forms. It is slower than [`vector`], but compiled once and free to capture
/// modifiers. Its arguments may hold anything above the width of their types.
pub fn scalar(formula: impl Fn([u64; 4]) -> u64 + Send + Sync + 'static) -> Code {
    Code::Scalar(Box::new(formula))
}

versioned! {
    fn best[S, F: Formula<S>](registers: Registers, sources: &[u32; 4], result: u32) -> () {
        const { assert!(size_of::<F>() == 0, "a vector formula cannot capture") };
        // SAFETY: `F` has no bytes, and `vector` was given a value of it. The caller passes the
        // offsets of rows that have the widths which `vector` reported.
        unsafe { std::mem::zeroed::<F>().apply(registers, sources, result) }
    }
}

/// A closure over [`Lane`]s; `S` lists their types.
pub trait Formula<S>: Copy {
    const SOURCES: &'static [bool];
    const WIDE: bool;

    /// # Safety
    /// The offsets are those of rows in `registers`, with the widths `SOURCES` and `WIDE`.
    unsafe fn apply(self, registers: Registers, sources: &[u32; 4], result: u32);
}

macro_rules! formula {
    ($($type:ident $row:ident $index:literal),*) => {
        impl<F, R: Lane, $($type: Lane),*> Formula<(R, $($type),*)> for F
        where
            F: Copy + Fn($($type),*) -> R,
        {
            const SOURCES: &'static [bool] = &[$($type::Cell::WIDE),*];
            const WIDE: bool = R::Cell::WIDE;

            #[inline(always)]
            unsafe fn apply(self, registers: Registers, sources: &[u32; 4], result: u32) {
                // SAFETY: the caller vouches for the rows. The result may be one of the sources,
                // so it is written only after the last use of these references.
                unsafe {
                    $(let $row: &Row<$type::Cell> = &*registers.pointer(sources[$index]);)*
                    let row = row_of(
                        #[inline(always)]
                        |lane| self($($type::from_cell($row[lane])),*).to_cell(),
                    );
                    registers.pointer(result).write(row);
                }
            }
        }
    };
}

formula!(A a 0);
formula!(A a 0, B b 1);
formula!(A a 0, B b 1, C c 2);
formula!(A a 0, B b 1, C c 2, D d 3);
