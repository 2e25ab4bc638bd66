//! The indices whose ranges are known: those that a walk promises, and the counters of loops.

use warpsmith_abi::annotations::IS_WITHIN;

use crate::llvm::{Binary, Block, Integer, Value};

/// `index` is at least `start` and below `end`, provided that `start` is below `end`.
#[derive(Clone, Copy)]
pub struct Range {
    pub index: Value,
    pub start: Value,
    pub end: Value,
    /// It holds from the end of this block on.
    pub block: Block,
}

impl Range {
    /// Whether `value` is its index, or the narrower number that the index was widened from.
    pub fn is_of(&self, value: Value) -> bool {
        let index = self.index;
        let is_widened = matches!(index.origin(), Some(Integer::Resized))
            && index.operand(0).integer_bits() <= index.integer_bits();
        !value.is_constant() && (index == value || is_widened && index.operand(0) == value)
    }
}

pub fn promised(kernel: Value) -> Vec<Range> {
    let range = |call: Value| Range {
        index: call.operand(0),
        start: call.operand(1),
        end: call.operand(2),
        block: call.block(),
    };
    kernel.calls_in(IS_WITHIN).into_iter().map(range).collect()
}

/// The counter of the loop that starts with `header`, if it goes up by one until it meets its end; and the
/// block that enters the loop.
pub fn counted(header: Block) -> Option<(Range, Block)> {
    let counter = |index: Value| {
        let [a, b] = index.choices().try_into().ok()?;
        let is_next = |value: Value| {
            matches!(value.origin(), Some(Integer::Binary(Binary::Add)))
                && (value.operand(0), value.operand(1).constant()) == (index, Some(1))
        };
        let ((start, before), (next, latch)) = if is_next(a.0) { (b, a) } else { (a, b) };
        let (ways, test) = (latch.branches()?, latch.terminator().operand(0));
        let repeats = match test.origin()? {
            Integer::Binary(Binary::Eq) => [false, true],
            Integer::Binary(Binary::Ne | Binary::Ult) => [true, false],
            _ => return None,
        };
        let is_counted =
            is_next(next) && test.operand(0) == next && ways.map(|way| way == header) == repeats;
        let range = Range {
            index,
            start,
            end: test.operand(1),
            block: header,
        };
        is_counted.then_some((range, before))
    };
    header.instructions().into_iter().find_map(counter)
}
