//! A register is a row of 32 cells, one for each lane: 64-bit cells for 64-bit types, and 32-bit
//! cells for all others. A predicate is 0 or all ones.

use super::{ALL, Mask, Row, blend, row_of};
use std::hash::Hasher;
use std::ops::{BitAnd, BitXor};

/// The size of a row of 32-bit cells.
pub const ROW_BYTES: usize = 128;

/// Where a register is in its function's frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Slot {
    pub offset: u32,
    /// Whether its cells have 64 bits.
    pub wide: bool,
}

/// `u32` or `u64`.
pub trait Cell: Copy + Default + Into<u64> + BitAnd<Output = Self> + BitXor<Output = Self> {
    const WIDE: bool;
    /// All ones or all zeros.
    fn splat(bit: bool) -> Self;
}

impl Cell for u32 {
    const WIDE: bool = false;
    #[inline(always)]
    fn splat(bit: bool) -> Self {
        Self::from(bit).wrapping_neg()
    }
}

impl Cell for u64 {
    const WIDE: bool = true;
    #[inline(always)]
    fn splat(bit: bool) -> Self {
        Self::from(bit).wrapping_neg()
    }
}

/// A type that an instruction reads a register as, or writes it as.
pub trait Lane: Copy {
    type Cell: Cell;
    fn from_cell(cell: Self::Cell) -> Self;
    fn to_cell(self) -> Self::Cell;
}

macro_rules! lanes {
    ($($type:ty: $cell:ty, $from:expr, $to:expr;)*) => {$(
        #[allow(clippy::redundant_closure_call)]
        impl Lane for $type {
            type Cell = $cell;
            #[inline(always)]
            fn from_cell(cell: $cell) -> Self {
                ($from)(cell)
            }
            #[inline(always)]
            fn to_cell(self) -> $cell {
                ($to)(self)
            }
        }
    )*};
}

// Narrow signed integers are sign-extended, as `ld` and `cvt` do when they write a wider register. A GPU produces
// only one `f32` NaN, and writing that canonical NaN keeps results the same on every host.
lanes! {
    bool: u32, |c| c != 0, |v| if v { !0 } else { 0 };
    u8: u32, |c| c as u8, |v| v as u32;
    i8: u32, |c| c as i8, |v| v as u32;
    u16: u32, |c| c as u16, |v| v as u32;
    i16: u32, |c| c as i16, |v| v as u32;
    u32: u32, |c| c, |v| v;
    i32: u32, |c| c as i32, |v| v as u32;
    u64: u64, |c| c, |v| v;
    i64: u64, |c| c as i64, |v| v as u64;
    f32: u32, f32::from_bits, |v: f32| if v.is_nan() { 0x7fff_ffff } else { v.to_bits() };
    f64: u64, f64::from_bits, f64::to_bits;
}

#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Line([u8; 64]);

/// The registers of one warp: a frame for each function that its kernel can reach.
pub struct RegisterFile(Vec<Line>);

impl RegisterFile {
    pub fn new(bytes: usize) -> Self {
        Self(vec![Line([0; 64]); bytes.div_ceil(64)])
    }

    /// The frame that starts at `offset`.
    ///
    /// # Safety
    /// The result may be used only while this file lives, and only with the slots of a function
    /// whose whole frame fits between `offset` and the end of the file.
    #[inline(always)]
    pub unsafe fn frame(&mut self, offset: usize) -> Registers {
        Registers(self.0.as_mut_ptr().cast::<u8>().wrapping_add(offset))
    }

    pub fn fingerprint(&self, hasher: &mut impl Hasher) {
        self.0.iter().for_each(|line| hasher.write(&line.0));
    }
}

/// One function's frame. See [`RegisterFile::frame`] for why a slot is always inside it.
#[derive(Clone, Copy)]
pub struct Registers(*mut u8);

impl Registers {
    #[inline(always)]
    pub fn pointer<C: Cell>(self, offset: u32) -> *mut Row<C> {
        self.0.wrapping_add(offset as usize).cast()
    }

    #[inline(always)]
    pub fn row<C: Cell>(self, slot: Slot) -> Row<C> {
        assert!(slot.wide == C::WIDE);
        // SAFETY: the slot is inside the frame, and has cells of this width.
        unsafe { self.pointer(slot.offset).read() }
    }

    /// A register of either width, extended with zeros.
    #[inline(always)]
    pub fn values(self, slot: Slot) -> Row<u64> {
        if slot.wide {
            return self.row(slot);
        }
        let row = self.row::<u32>(slot);
        row_of(|lane| row[lane].into())
    }

    #[inline(always)]
    pub fn write<C: Cell>(self, slot: Slot, lanes: Mask, mut row: Row<C>) {
        if lanes != ALL {
            row = blend(lanes, &row, &self.row(slot));
        }
        assert!(slot.wide == C::WIDE);
        // SAFETY: the slot is inside the frame, and has cells of this width.
        unsafe { self.pointer(slot.offset).write(row) }
    }

    /// Writes a register of either width, dropping the bits that it has no room for.
    #[inline(always)]
    pub fn write_values(self, slot: Slot, lanes: Mask, row: Row<u64>) {
        if slot.wide {
            self.write(slot, lanes, row);
        } else {
            self.write(slot, lanes, row_of(|lane| row[lane] as u32));
        }
    }

    #[inline(always)]
    pub fn get(self, slot: Slot, lane: usize) -> u64 {
        // SAFETY: the slot is inside the frame, and the row is read at its own width.
        unsafe {
            match slot.wide {
                true => (*self.pointer::<u64>(slot.offset))[lane],
                false => (*self.pointer::<u32>(slot.offset))[lane].into(),
            }
        }
    }

    #[inline(always)]
    pub fn set(self, slot: Slot, lane: usize, value: u64) {
        // SAFETY: the slot is inside the frame, and the row is written at its own width.
        unsafe {
            match slot.wide {
                true => (*self.pointer::<u64>(slot.offset))[lane] = value,
                false => (*self.pointer::<u32>(slot.offset))[lane] = value as u32,
            }
        }
    }

    pub fn set_predicate(self, slot: Slot, lane: usize, value: bool) {
        self.set(slot, lane, value.to_cell().into());
    }
}
