//! Taint tracking: follows uninitialised values, NaNs and infinities through a thread's registers.
//!
//! A compiler loads and computes more than the source says. It widens a load over a field that is not
//! used, and evaluates both arms of an `if` to select one. So the instruction that makes a suspect value
//! only marks its register, and the mark passes to whatever is computed from that. The launch stops when
//! a marked value has an effect: it is stored, forms an address, decides a branch, or goes to another
//! thread or function. The report names the instruction that made the mark.
//!
//! `non_finite` has the further rules for floats.

use super::non_finite::{self, Class, Input};
use super::{Context, Outcome};
use crate::lanes::{Mask, Row, Slot, each, first};
use crate::program::{Flow, Passage, Role, Use};
use crate::{Fault, Finding};
use std::collections::BTreeMap;

#[derive(Clone, Copy)]
pub enum Cause {
    /// A load from this offset of the buffer with this start and length.
    Unwritten {
        start: u64,
        len: usize,
        offset: usize,
    },
    /// An infinity that an instruction made from finite operands, or a NaN that it made from operands that are not
    /// NaN.
    Made(non_finite::Making),
    /// Within a math function, a value that comes from an argument of this class. It is never reported.
    Given(Class),
}

#[derive(Clone, Copy)]
pub struct Mark {
    pub cause: Cause,
    /// The user's operation that made it.
    pub pc: u32,
    /// Earlier marks of a warp have lower numbers.
    pub number: u64,
    pub standing: Standing,
}

/// How certain it is that a mark should be reported.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    /// The mark passes to everything that is computed from the value.
    Firm,
    /// The value is still inside the math function that made it, which may yet discard it.
    Tentative,
    /// The value is a constant that a `mov` loaded on a math function's line. Such a `mov` has no line of its own
    /// and may belong to the user's code, so the mark counts only if the function goes on to compute with the
    /// value.
    Unclaimed,
}

/// The marks of one warp.
#[derive(Default)]
pub struct Marks {
    /// The marked lanes of each register and their marks, by the register's offset in the warp's file. No entry is
    /// empty.
    registers: BTreeMap<u32, (Mask, Box<Row<Mark>>)>,
    made: u64,
    /// The instruction that is running, as its first operation and its lanes, if it may mark its results.
    running: Option<(u32, Mask)>,
    /// What its sources held before it began, since a result may replace one.
    sources: Vec<Row<u64>>,
}

impl Marks {
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.registers.is_empty()
    }

    pub fn clear(&mut self) {
        self.registers.clear();
        self.running = None;
    }

    fn lanes(&self, register: u32) -> Mask {
        self.registers.get(&register).map_or(0, |(lanes, _)| *lanes)
    }

    fn get(&self, register: u32, lane: usize) -> Option<Mark> {
        let (lanes, marks) = self.registers.get(&register)?;
        (lanes >> lane & 1 == 1).then(|| marks[lane])
    }

    fn set(&mut self, register: u32, lane: usize, mark: Mark) {
        let new = || (0, Box::new([mark; 32]));
        let (lanes, marks) = self.registers.entry(register).or_insert_with(new);
        *lanes |= 1 << lane;
        marks[lane] = mark;
    }

    fn unset(&mut self, register: u32, gone: Mask) {
        if let Some((lanes, _)) = self.registers.get_mut(&register) {
            *lanes &= !gone;
            if *lanes == 0 {
                self.registers.remove(&register);
            }
        }
    }
}

impl Context<'_> {
    /// Where a register of the current function is in the warp's file.
    pub(super) fn register_number(&self, slot: Slot) -> u32 {
        let function = self.run.program.notes[self.pc as usize].function;
        self.run.entry.frames[function as usize].unwrap_or(0) + slot.offset
    }

    pub(super) fn mark_loaded(&mut self, slot: Slot, lane: usize, cause: Cause) {
        self.mark_register(self.register_number(slot), lane, self.pc, cause);
    }

    /// Marks the register at this offset of the warp's file, as a result of the operation at `pc`.
    pub(super) fn mark_register(&mut self, register: u32, lane: usize, pc: u32, cause: Cause) {
        let pc = self.run.user_pc(&self.warp.threads[lane].stack, pc);
        let marks = &mut self.warp.marks;
        marks.made += 1;
        let mark = Mark {
            cause,
            pc,
            number: marks.made,
            standing: Standing::Firm,
        };
        marks.set(register, lane, mark);
    }

    /// Propagates and checks marks. It is called before each operation of `group`, while the warp has a mark or
    /// `stop_at_nan` is on.
    #[inline(never)]
    pub(super) fn follow_marks(&mut self, group: Mask) -> Outcome {
        let program = self.run.program;
        if let Some((start, lanes)) = self.warp.marks.running
            && let Some(flow) = program.flow_at(start)
            && flow.ops.end == self.pc
        {
            self.warp.marks.running = None;
            self.mark_results(flow, lanes);
        }
        let Some(flow) = (program.flow_at(self.pc)).filter(|flow| flow.ops.start == self.pc) else {
            return Ok(());
        };
        if let Some(guard) = flow.guard {
            self.refuse_marked(guard.predicate, group, Passage::Effect)?;
        }
        let (lanes, uses) = (self.guarded(flow.guard, group), program.uses_of(flow));
        let sources = uses.iter().filter(|it| it.role != Role::Result);
        let has_effect = matches!(
            flow.passage,
            Passage::Load | Passage::Matrix | Passage::Return | Passage::Spill | Passage::Effect
        );
        if has_effect {
            for source in sources.clone() {
                self.refuse_marked(source.slot, lanes, flow.passage)?;
            }
        }
        let is_marked =
            |it: &Use| self.warp.marks.lanes(self.register_number(it.slot)) & lanes != 0;
        let may_make = self.run.launch.stop_at_nan
            && (!has_effect || flow.passage == Passage::Matrix)
            && (flow.in_math || uses.iter().any(|it| non_finite::is_float(it.ty)));
        if lanes != 0 && (may_make || !has_effect && sources.clone().any(is_marked)) {
            let (registers, marks) = (self.registers, &mut self.warp.marks);
            marks.running = Some((self.pc, lanes));
            marks.sources.clear();
            (marks.sources).extend(sources.map(|source| registers.values(source.slot)));
        } else if flow.passage == Passage::Return {
            let function = program.notes[self.pc as usize].function;
            for &slot in &program.functions[function as usize].slots {
                self.warp.marks.unset(self.register_number(slot), lanes);
            }
        } else {
            self.unmark_results(uses, lanes);
        }
        Ok(())
    }

    fn unmark_results(&mut self, uses: &[Use], lanes: Mask) {
        for result in uses.iter().filter(|it| it.role == Role::Result) {
            (self.warp.marks).unset(self.register_number(result.slot), lanes);
        }
    }

    /// Stops the launch if the register is marked in one of `lanes`. An uninitialised value may be spilled to local
    /// memory without a report, since the source may never use it.
    fn refuse_marked(&self, slot: Slot, lanes: Mask, passage: Passage) -> Outcome {
        let (marks, register) = (&self.warp.marks, self.register_number(slot));
        let marked = each(marks.lanes(register) & lanes);
        let counts = |mark: &Mark| {
            passage != Passage::Spill || !matches!(mark.cause, Cause::Unwritten { .. })
        };
        let mut faults =
            marked.filter_map(|lane| self.blame(marks.get(register, lane).filter(counts)?, lane));
        faults.next().map_or(Ok(()), Err)
    }

    fn blame(&self, mark: Mark, lane: usize) -> Option<Box<Fault>> {
        let finding = match mark.cause {
            _ if mark.standing == Standing::Unclaimed => return None,
            Cause::Unwritten { start, len, offset } => Finding::UnwrittenGlobalRead {
                target: self.run.global_target(start, len, start + offset as u64),
            },
            Cause::Made(making) => making.finding(self.run.program),
            Cause::Given(_) => return None,
        };
        let thread = 32 * self.warp.index + lane;
        let site = self.run.site(self.block().number, thread, mark.pc);
        Some(self.run.fault(site, finding.into()))
    }

    /// Marks the results of an instruction that has just run in `lanes`.
    fn mark_results(&mut self, flow: &Flow, lanes: Mask) {
        let (program, uses) = (self.run.program, self.run.program.uses_of(flow));
        let sources = uses.iter().filter(|it| it.role != Role::Result);
        let sources = sources.zip(&self.warp.marks.sources);
        let results = uses.iter().filter(|it| it.role == Role::Result);

        let mut doubtful = 0;
        for (source, values) in sources.clone() {
            doubtful |= self.warp.marks.lanes(self.register_number(source.slot));
            if self.run.launch.stop_at_nan && flow.in_math {
                doubtful |= non_finite::lanes(source.ty, values);
            }
        }
        for result in results.clone().filter(|_| self.run.launch.stop_at_nan) {
            let ty = non_finite::moved_type(flow, result.ty);
            doubtful |= non_finite::lanes(ty, &self.registers.values(result.slot));
        }

        let (mut found, mut inputs) = (Vec::new(), Vec::new());
        for lane in each(doubtful & lanes) {
            inputs.clear();
            for (&operand, values) in sources.clone() {
                // An element of a product comes from the sources of other lanes too.
                let others = match flow.passage {
                    Passage::Matrix => non_finite::lanes(operand.ty, values),
                    _ => 0,
                };
                inputs.push(Input {
                    operand,
                    value: values[if others == 0 { lane } else { first(others) }],
                    mark: (self.warp.marks).get(self.register_number(operand.slot), lane),
                });
            }
            let is_plain = |input: &Input, value| input.mark.is_none() && input.value == value;
            let ones = |input: &Input| u64::MAX >> if input.operand.slot.wide { 0 } else { 32 };
            match (flow.passage, &inputs[..]) {
                (Passage::And, all) if all.iter().any(|it| is_plain(it, 0)) => continue,
                (Passage::Or, all) if all.iter().any(|it| is_plain(it, ones(it))) => continue,
                (Passage::Select, [_, _, choice]) => {
                    let dropped = usize::from(choice.value != 0);
                    inputs.remove(dropped);
                }
                _ => {}
            }
            let stack = &self.warp.threads[lane].stack;
            let step = non_finite::Step {
                program,
                flow,
                inputs: &inputs,
                pc: self.run.user_pc(stack, flow.ops.start),
                number: self.warp.marks.made + 1,
                result: non_finite::least_finite(
                    (results.clone()).map(|it| (it.ty, self.registers.get(it.slot, lane))),
                ),
            };
            let made = || step.made().filter(|_| self.run.launch.stop_at_nan);
            found.extend(step.inherited().or_else(made).map(|mark| (lane, mark)));
        }

        self.warp.marks.made += 1;
        self.unmark_results(uses, lanes);
        for result in results {
            let register = self.register_number(result.slot);
            for &(lane, mark) in &found {
                self.warp.marks.set(register, lane, mark);
            }
        }
    }
}
