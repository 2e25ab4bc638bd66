//! Gives a function's registers their rows.
//!
//! Compilers use a new virtual register for each value, and a row for each would not fit in the host's L1 cache.
//! Most registers live only between two labels, and those share a few reused rows.

use super::{Constant, Function};
use crate::lanes::{ROW_BYTES, Slot};
use std::collections::HashMap;
use warpsmith_ptx::{self as ptx, Operand};

/// The instructions that mention a register.
#[derive(Clone, Copy)]
struct Span {
    first: usize,
    last: usize,
    /// Whether the register is local to the span: its first mention is the only one in an unguarded instruction,
    /// and no label comes between that and its last. If the first mention is a write, the row can be reused outside
    /// the span.
    closed: bool,
}

pub struct Frame {
    pub bytes: usize,
    pub slots: Vec<Slot>,
    pub constants: HashMap<(Constant, bool), Slot>,
    spans: Vec<Option<Span>>,
    assigned: Vec<Option<Slot>>,
    /// Rows that are free for now: narrow ones, then wide ones.
    free: [Vec<Slot>; 2],
    /// The rows to free after each instruction.
    expiring: Vec<Vec<Slot>>,
    instruction: usize,
    carry: Option<Slot>,
}

pub fn visit_registers(operands: &[Operand], visit: &mut impl FnMut(usize)) {
    for operand in operands {
        match operand {
            Operand::Register(register) => visit(*register),
            other => visit_registers(other.parts(), visit),
        }
    }
}

impl Frame {
    pub fn new(
        function: &ptx::Function,
        instructions: &[ptx::Instruction],
        is_label: &[bool],
    ) -> Self {
        let mut spans: Vec<Option<Span>> = vec![None; function.registers.len()];
        let mut last_label = 0;
        for (index, instruction) in instructions.iter().enumerate() {
            if is_label[index] {
                last_label = index;
            }
            // A `wgmma` goes on using its registers after it has started.
            let lets_go = !instruction.name.starts_with("wgmma");
            let mut mention = |register: usize| match &mut spans[register] {
                Some(span) => {
                    span.closed &= lets_go && span.first != index && span.first >= last_label;
                    span.last = index;
                }
                new => {
                    *new = Some(Span {
                        first: index,
                        last: index,
                        closed: lets_go && instruction.guard.is_none(),
                    })
                }
            };
            instruction
                .guard
                .iter()
                .for_each(|guard| mention(guard.register));
            visit_registers(&instruction.operands, &mut mention);
        }
        Self {
            bytes: Function::FRAME_POINTER.offset as usize + 2 * ROW_BYTES,
            slots: vec![Function::FRAME_POINTER],
            constants: HashMap::new(),
            assigned: vec![None; spans.len()],
            spans,
            free: Default::default(),
            expiring: vec![Vec::new(); instructions.len()],
            instruction: 0,
            carry: None,
        }
    }

    fn reserve(&mut self, wide: bool) -> Slot {
        let slot = Slot {
            offset: self.bytes as u32,
            wide,
        };
        self.bytes += ROW_BYTES << usize::from(wide);
        slot
    }

    fn permanent(&mut self, wide: bool) -> Slot {
        let slot = self.reserve(wide);
        self.slots.push(slot);
        slot
    }

    fn borrow_until(&mut self, instruction: usize, wide: bool) -> Slot {
        let slot = self.free[usize::from(wide)]
            .pop()
            .unwrap_or_else(|| self.permanent(wide));
        self.expiring[instruction].push(slot);
        slot
    }

    /// A row for the current instruction alone.
    pub fn temporary(&mut self, wide: bool) -> Slot {
        self.borrow_until(self.instruction, wide)
    }

    pub fn constant(&mut self, constant: Constant, wide: bool) -> Slot {
        let known = self.constants.get(&(constant, wide)).copied();
        let slot = known.unwrap_or_else(|| self.reserve(wide));
        self.constants.insert((constant, wide), slot);
        slot
    }

    /// The carry flag of extended-precision arithmetic.
    pub fn carry(&mut self) -> Slot {
        let slot = self.carry.unwrap_or_else(|| self.permanent(false));
        *self.carry.insert(slot)
    }

    /// The row of a register of `size` bytes. One of 16 bytes has the next wide row as well.
    pub fn register(&mut self, register: usize, size: usize, written: bool) -> Slot {
        let slot = match (self.assigned[register], self.spans[register]) {
            (Some(slot), _) => slot,
            (_, Some(span))
                if span.closed && written && size <= 8 && span.first == self.instruction =>
            {
                self.borrow_until(span.last, size == 8)
            }
            _ => {
                let slot = self.permanent(size >= 8);
                if size == 16 {
                    self.permanent(true);
                }
                slot
            }
        };
        *self.assigned[register].insert(slot)
    }

    pub fn next_instruction(&mut self) {
        for slot in std::mem::take(&mut self.expiring[self.instruction]) {
            self.free[usize::from(slot.wide)].push(slot);
        }
        self.instruction += 1;
    }
}
