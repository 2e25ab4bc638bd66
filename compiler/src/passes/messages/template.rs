//! Reads a `fmt::Arguments`, in the encoding that `core/src/fmt/mod.rs` describes.
//!
//! It is two pointers. If the second is odd, the first is a string, and the second holds its length. Otherwise the
//! first is the template, and the second is an array with the address and the `fmt` function of each argument. A width
//! or a precision that is given at run time is an argument too, with a null address and then a `u16`.
//!
//! The encoding is private to `core`, and may change. So an unknown byte or flag makes this module give up, and the
//! tests compare each format option with the host's output.

use std::mem;

use warpsmith_abi::message::{Align, Count, Part, Spec, Style};

use super::trace::{Address, Trace};
use crate::llvm::{Opcode, Value};

const ARGUMENT_BYTES: usize = 16;

/// The first byte of a piece of text whose length follows in two bytes. A lower one is itself the length.
const LONG_TEXT: u8 = 0x80;
/// The first byte of a placeholder has these bits, and one of the following for each field that it has.
const PLACEHOLDER: u8 = 0xc0;
const HAS_FLAGS: u8 = 1;
const HAS_WIDTH: u8 = 2;
const HAS_PRECISION: u8 = 4;
const HAS_INDEX: u8 = 8;
const WIDTH_IS_ARGUMENT: u8 = 16;
const PRECISION_IS_ARGUMENT: u8 = 32;

/// The flags start with the fill character. Bit 22 is for `-`, which has no effect.
const FILL: u32 = (1 << 21) - 1;
const PLUS: u32 = 1 << 21;
const ALTERNATE: u32 = 1 << 23;
const ZERO: u32 = 1 << 24;
const DEBUG_LOWER_HEX: u32 = 1 << 25;
const DEBUG_UPPER_HEX: u32 = 1 << 26;
const WIDTH: u32 = 1 << 27;
const PRECISION: u32 = 1 << 28;
const ALIGN_SHIFT: u32 = 29;
const NO_FLAGS: u32 = ' ' as u32 | 3 << ALIGN_SHIFT;

impl Trace<'_> {
    /// Writes the `Arguments` that has these two pointers.
    pub fn arguments(&mut self, template: Value, values: Value) -> Option<()> {
        let len = values.constant_address().filter(|bits| bits & 1 == 1);
        if let Some(len) = len.map(|bits| self.module.integer(64, bits >> 1)) {
            return self.write(Part::Text(self.constant_text(template, len)?));
        }
        let values = self.address(values);
        // Any other pointer might really be a string's length that is known only at run time.
        let is_array = values.base.is_global() || matches!(values.base.opcode(), Opcode::Alloca);
        let template = self
            .constant_bytes(self.address(template))
            .filter(|_| is_array)?;
        let (rest, mut next) = (&mut &template[..], 0);
        loop {
            let len = match take(rest)? {
                [0] => return Some(()),
                [len @ ..LONG_TEXT] => len.into(),
                [LONG_TEXT] => u16::from_le_bytes(take(rest)?),
                [first @ PLACEHOLDER..=u8::MAX] => {
                    next = self
                        .placeholder(first, rest, values, next)?
                        .checked_add(1)?;
                    continue;
                }
                _ => return None,
            };
            let text = str::from_utf8(rest.split_off(..len.into())?).ok()?;
            self.write(Part::Text(text.to_owned()))?;
        }
    }

    /// Takes the fields of a placeholder off `rest` and writes it. Returns the number of the argument that it used.
    fn placeholder(
        &mut self,
        first: u8,
        rest: &mut &[u8],
        values: Address,
        next: u16,
    ) -> Option<u16> {
        let flags = match first & HAS_FLAGS {
            0 => NO_FLAGS,
            _ => u32::from_le_bytes(take(rest)?),
        };
        let mut field = |bit: u8, default| match first & bit {
            0 => Some(default),
            _ => take(rest).map(u16::from_le_bytes),
        };
        let (width, precision) = (field(HAS_WIDTH, 0)?, field(HAS_PRECISION, 0)?);
        let index = field(HAS_INDEX, next)?;
        let argument = |index: u16| values.add(usize::from(index) * ARGUMENT_BYTES);
        let mut count =
            |number: u16, flag: u32, is_argument: u8| match (flags & flag, first & is_argument) {
                (0, 0) => (number == 0).then_some(None),
                (0, _) => None,
                (_, 0) => Some(Some(Count::Fixed(number))),
                _ => self.count(argument(number)).map(Some),
            };
        let aligns = [
            Some(Align::Left),
            Some(Align::Right),
            Some(Align::Center),
            None,
        ];
        let spec = Spec {
            fill: char::from_u32(flags & FILL)?.into(),
            align: *aligns.get((flags >> ALIGN_SHIFT) as usize)?,
            plus: flags & PLUS != 0,
            alternate: flags & ALTERNATE != 0,
            zero: flags & ZERO != 0,
            debug_integers: match flags & (DEBUG_LOWER_HEX | DEBUG_UPPER_HEX) {
                0 => None,
                DEBUG_UPPER_HEX => Some(Style::UpperHex),
                _ => Some(Style::LowerHex),
            },
            width: count(width, WIDTH, WIDTH_IS_ARGUMENT)?,
            precision: count(precision, PRECISION, PRECISION_IS_ARGUMENT)?,
        };
        let pointer = self.load_pointer(argument(index))?;
        let function = self.load_pointer(argument(index).add(8))?;
        let outer = mem::replace(&mut self.spec, spec);
        let parts = self.collect(|trace| trace.format(function, pointer))?;
        self.spec = outer;
        match spec == outer {
            true => parts.into_iter().try_for_each(|part| self.write(part))?,
            false => self.write(Part::Placeholder(spec, parts))?,
        }
        Some(index)
    }

    fn count(&mut self, argument: Address) -> Option<Count> {
        (self.load_pointer(argument)?.constant_address()? == 0).then_some(())?;
        let count = self.load_integer(argument.add(8), size_of::<u16>())?;
        self.send_word(count).map(Count::Word)
    }
}

fn take<const N: usize>(rest: &mut &[u8]) -> Option<[u8; N]> {
    rest.split_off(..N)?.try_into().ok()
}
