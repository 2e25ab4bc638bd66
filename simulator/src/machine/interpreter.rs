//! Runs one warp for one turn.

use super::warp::{Group, State};
use super::{Context, Outcome};
use crate::lanes::dispatch::versioned;
use crate::lanes::{ALL, Mask, Slot, each, first, mask_where};
use crate::program::{Action, Function, Guard, Op};

/// How many loop iterations a group may run before the others get a turn. It guarantees progress when a thread
/// spins in a way that [`Polls`](super::stall::Polls) does not detect.
const LOOPS_PER_TURN: u32 = 4096;

/// Selects at compile time whether the interpreter has hooks at each instruction, so that a plain run does not pay
/// for them.
trait Mode {
    const WATCHED: bool;
}

struct Plain;
struct Watched;

impl Mode for Plain {
    const WATCHED: bool = false;
}

impl Mode for Watched {
    const WATCHED: bool = true;
}

versioned! {
    fn runner[M: Mode](context: &mut Context, group: Group, loops: &mut u32) -> Outcome {
        context.run_group::<M>(group, loops)
    }
}

impl Context<'_> {
    /// Runs the warp until every thread has exited, is waiting, or has used up its turn.
    pub(super) fn take_turn(&mut self) -> Outcome {
        let run = if self.run.watched || self.run.launch.stop_at_nan || self.run.entry.has_products
        {
            runner::<Watched>()
        } else {
            runner::<Plain>()
        };
        self.warp.wake(State::Deferred, ALL, |group| Group {
            state: State::Ready,
            ..group
        });
        let mut loops = 0;
        loop {
            while let Some(group) = self.warp.take_ready(self.run) {
                self.go_to(group.pc);
                // SAFETY: `runner` picked a version that this CPU has.
                unsafe { run(self, group, &mut loops)? };
            }
            // Threads that others wait for may have exited meanwhile.
            if self.warp.groups.is_empty() || !self.settle_meetings()? {
                return Ok(());
            }
        }
    }

    #[inline(always)]
    pub(super) fn guarded(&self, guard: Option<Guard>, lanes: Mask) -> Mask {
        let Some(Guard { predicate, negated }) = guard else {
            return lanes;
        };
        let row = self.registers.row::<u32>(predicate);
        let holds = mask_where(|lane| (row[lane] as i32) < 0);
        lanes & if negated { !holds } else { holds }
    }

    /// Runs a group until it diverges, waits or has to yield, and then returns it to the warp's list of groups.
    #[inline(always)]
    fn run_group<M: Mode>(&mut self, group: Group, loops: &mut u32) -> Outcome {
        let ops: &[Op] = &self.run.program.ops;
        let (registers, all) = (self.registers, group.lanes);
        let whole = all == self.warp.live;
        let alone = whole || self.warp.lanes_in(State::Ready) == 0;
        // Inside a call, an instruction may be attributed to the caller's line, so its `pc` alone does not say
        // where to count it.
        let is_outermost = M::WATCHED && self.warp.threads[first(all)].stack.calls.is_empty();
        let mut pc = group.pc as usize;
        loop {
            let op = &ops[pc];
            let counts = M::WATCHED && self.run.launch.counters;
            let follows =
                M::WATCHED && (self.run.launch.stop_at_nan || !self.warp.marks.is_empty());
            let in_flight = M::WATCHED && self.warp.products.are_followed(self.run.launch.check);
            if (!counts || is_outermost)
                && !follows
                && !in_flight
                && whole
                && let Action::Vector {
                    streak: streak @ 1..,
                    ..
                } = op.action
            {
                if counts {
                    self.worker.record.count_streak(pc, all);
                }
                let end = pc + streak as usize;
                for op in &ops[pc..end] {
                    if let Action::Vector {
                        run,
                        sources,
                        result,
                        ..
                    } = &op.action
                    {
                        // SAFETY: the decoder checked the widths of these rows of this frame.
                        unsafe { run(registers, sources, result.offset) };
                    }
                }
                pc = end;
                continue;
            }
            let lanes = self.guarded(op.guard, all);
            self.pc = pc as u32;
            if follows {
                self.follow_marks(all)?;
            }
            if in_flight {
                self.follow_products(all)?;
            }
            if counts {
                self.count(op, all, lanes);
            }
            pc += 1;
            let here = Group {
                pc: self.pc,
                lanes,
                ..group
            };
            match &op.action {
                Action::Jump { .. } if lanes == 0 && !alone => {}
                _ if lanes == 0 => continue,
                Action::Vector {
                    run,
                    sources,
                    result,
                    ..
                } => {
                    let direct = whole && lanes == all;
                    // SAFETY: as above, and the scratch row has room for either width.
                    unsafe {
                        run(
                            registers,
                            sources,
                            if direct {
                                result.offset
                            } else {
                                Function::SCRATCH
                            },
                        )
                    };
                    let scratch = Slot {
                        offset: Function::SCRATCH,
                        ..*result
                    };
                    match (direct, result.wide) {
                        (true, _) => {}
                        (_, true) => registers.write(*result, lanes, registers.row::<u64>(scratch)),
                        (_, false) => {
                            registers.write(*result, lanes, registers.row::<u32>(scratch))
                        }
                    }
                    continue;
                }
                Action::Transfer(transfer) => {
                    transfer.run(self, lanes)?;
                    continue;
                }
                Action::Effect(effect) => {
                    effect(self, lanes)?;
                    continue;
                }
                &Action::Jump { target, backward } => {
                    let state = if backward {
                        self.close_loop(loops)
                    } else {
                        State::Ready
                    };
                    if lanes == all && alone && state == State::Ready {
                        pc = target as usize;
                        continue;
                    }
                    self.warp.add(Group {
                        pc: target,
                        state,
                        ..here
                    });
                }
                Action::Collective(collective) => {
                    if self.meet_at_once(collective, lanes)? {
                        continue;
                    }
                    self.warp.add(Group {
                        state: State::Meeting,
                        ..here
                    });
                    self.settle_meetings()?;
                }
                Action::Converge if lanes == self.warp.live => continue,
                action => self.leave(action, here, loops)?,
            }
            self.warp.add(Group {
                pc: pc as u32,
                lanes: all & !lanes,
                ..group
            });
            return Ok(());
        }
    }

    /// Counts a backward branch, and returns whether the group continues or yields its turn.
    #[inline(always)]
    fn close_loop(&mut self, loops: &mut u32) -> State {
        *loops += 1;
        if *loops < LOOPS_PER_TURN && !self.warp.polls.are_fruitless() {
            return State::Ready;
        }
        self.warp.polls.end_turn();
        *loops = 0;
        State::Deferred
    }

    /// The rarer operations, after which a group always goes back to the scheduler.
    #[inline(never)]
    fn leave(&mut self, action: &Action, here: Group, loops: &mut u32) -> Outcome {
        match action {
            Action::Switch { index, targets } => {
                let state = self.close_loop(loops);
                for lane in each(here.lanes) {
                    let index = self.registers.get(*index, lane) as usize;
                    let Some(&pc) = targets.get(index) else {
                        return Err(self.illegal(
                            lane,
                            format!("branch to target {index} of {}", targets.len()),
                        ));
                    };
                    self.warp.add(Group {
                        pc,
                        lanes: 1 << lane,
                        state,
                        ..here
                    });
                }
            }
            // Recursion can run for as long as a loop, so a call counts as an iteration.
            Action::Call(call) => {
                let state = self.close_loop(loops);
                self.call(call, Group { state, ..here })?;
            }
            Action::Return => self.return_from_call(here),
            Action::Exit => self.warp.live &= !here.lanes,
            Action::Converge => self.warp.add(Group {
                state: State::Converging,
                ..here
            }),
            Action::Barrier(_) => self.warp.add(Group {
                state: State::AtBarrier,
                ..here
            }),
            Action::ClusterWait => self.warp.add(Group {
                state: State::AtClusterBarrier,
                ..here
            }),
            Action::ProductWait { keep } if self.warp.products.due(*keep) == 0 => {
                self.warp.add(here.advanced())
            }
            Action::ProductWait { .. } => self.warp.add(Group {
                state: State::AtProducts,
                ..here
            }),
            Action::SetRegisters(_) => self.warp.add(Group {
                state: State::AtRegisters,
                ..here
            }),
            _ => unreachable!("`run_group` handles the others"),
        }
        Ok(())
    }

    #[inline(always)]
    fn count(&mut self, op: &Op, all: Mask, lanes: Mask) {
        let note = &self.run.program.notes[self.pc as usize];
        if !note.counted {
            return;
        }
        let splits = lanes != 0 && lanes != all;
        let branch = match op.action {
            Action::Jump { .. } => op.guard.map(|_| splits),
            Action::Switch { index, .. } => {
                let target = |lane| self.registers.get(index, lane);
                Some(splits || each(lanes).any(|lane| target(lane) != target(first(lanes))))
            }
            _ => None,
        };
        if let Some(counts) = self.counts(first(all)) {
            counts.count_instruction(lanes, note.flops, branch);
        }
        let record = &mut self.worker.record;
        record.count(self.pc, all, lanes);
        if matches!(op.action, Action::Jump { .. }) && op.guard.is_some() {
            let ops = &self.run.program.ops;
            record.count_trip(&mut self.warp.visits, ops, self.pc, all, lanes);
        }
    }
}
