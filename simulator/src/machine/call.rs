//! Calls and returns.
//!
//! A function has one frame of registers in each warp, so a call moves only its arguments. On a recursive call, the
//! thread first saves its own lane of that frame, and restores it on return.

use super::warp::Group;
use super::{Context, Outcome, Run, Window};
use crate::FaultKind;
use crate::lanes::{Registers, Slot, each};
use crate::memory::JUNK;
use crate::program::{Action, Function, Passed, Values};

pub enum Callee {
    Direct(usize),
    /// The register holds the function's address.
    Indirect(Slot),
}

pub struct Call {
    pub callee: Callee,
    pub arguments: Values,
    pub results: Values,
}

/// A call that has not yet returned.
#[derive(Hash)]
pub struct Activation {
    /// The `call` operation.
    pub pc: u32,
    callee: usize,
    caller_top: usize,
    recursive: bool,
    caller_charge: usize,
}

/// One thread's local memory and active calls.
#[derive(Default, Hash)]
pub struct Stack {
    /// At least `top` long.
    pub bytes: Vec<u8>,
    pub top: usize,
    pub calls: Vec<Activation>,
    saved: Vec<u64>,
    /// The bytes of a GPU's stack that the active calls and `alloca`s would use, beyond the kernel's own frame.
    charge: usize,
    /// Scratch space for arguments and results as they pass between caller and callee.
    parcel: Vec<u8>,
}

impl Stack {
    pub fn restart(&mut self, top: usize) {
        self.bytes.clear();
        self.calls.clear();
        self.saved.clear();
        self.charge = 0;
        self.grow(top);
    }

    fn grow(&mut self, top: usize) {
        self.top = top;
        if self.bytes.len() < top {
            self.bytes.resize(top, JUNK);
        }
    }

    /// Adds `bytes` to the estimated GPU stack, as local memory grows to `top`. On overflow, returns the limit that
    /// was exceeded.
    fn take(&mut self, run: &Run, bytes: usize, top: usize) -> Result<(), usize> {
        self.charge = self.charge.saturating_add(bytes);
        let kernel = run.entry.gpu_frame_bytes(run.entry.function);
        // The driver makes room for the kernel's own frame, however large that is.
        if bytes > 0 && self.charge.saturating_add(kernel) > run.launch.stack_bytes {
            Err(run.launch.stack_bytes)
        } else if top > run.device.local_per_thread {
            Err(run.device.local_per_thread)
        } else {
            Ok(())
        }
    }

    /// `stackrestore`: frees what `alloca` has added above `top`.
    pub fn shrink(&mut self, top: usize) {
        let freed = self.top.saturating_sub(top);
        self.top -= freed;
        self.charge = self.charge.saturating_sub(freed);
    }

    fn pack(&mut self, values: &[Passed], registers: Registers, lane: usize) {
        let frame = registers.get(Function::FRAME_POINTER, lane) as usize;
        self.parcel.clear();
        for value in values {
            match *value {
                Passed::Register { slot, size } => self
                    .parcel
                    .extend(&registers.get(slot, lane).to_le_bytes()[..size]),
                Passed::Stack { offset, size } => {
                    self.parcel.extend(&self.bytes[frame + offset..][..size])
                }
                Passed::Discarded { .. } => unreachable!("only a caller's result is discarded"),
            }
        }
    }

    fn unpack(&mut self, values: &[Passed], registers: Registers, lane: usize) {
        let frame = registers.get(Function::FRAME_POINTER, lane) as usize;
        let mut parcel = &self.parcel[..];
        for value in values {
            let bytes;
            (bytes, parcel) = parcel.split_at(value.size());
            match *value {
                Passed::Register { slot, size } => {
                    let mut word = [0; 8];
                    word[..size].copy_from_slice(bytes);
                    registers.set(slot, lane, u64::from_le_bytes(word));
                }
                Passed::Stack { offset, size } => {
                    self.bytes[frame + offset..][..size].copy_from_slice(bytes)
                }
                Passed::Discarded { .. } => {}
            }
        }
    }
}

impl Context<'_> {
    fn resolve(&self, call: &Call, lane: usize) -> Outcome<usize> {
        let address = match call.callee {
            Callee::Direct(function) => return Ok(function),
            Callee::Indirect(slot) => self.registers.get(slot, lane),
        };
        let functions = &self.run.program.functions;
        let linked = |&index: &usize| {
            self.run
                .entry
                .frames
                .get(index)
                .is_some_and(Option::is_some)
        };
        let index = Window::function_at(address)
            .filter(linked)
            .filter(|&f| functions[f].callable_at.is_some());
        let index = index.ok_or_else(|| {
            self.illegal(lane, format!("call of {address:#x}, which is no function"))
        })?;
        let callee = &functions[index];
        if call.arguments.agree(&callee.parameters) && call.results.agree(&callee.results) {
            Ok(index)
        } else {
            Err(self.illegal(lane, "indirect call of a function with other parameters"))
        }
    }

    pub(super) fn call(&mut self, call: &Call, group: Group) -> Outcome {
        let run = self.run;
        self.warp.used_threads = true;
        for lane in each(group.lanes) {
            let callee = self.resolve(call, lane)?;
            let function = &run.program.functions[callee];
            let frame = self.warp.frame(run, callee);
            let stack = &mut self.warp.threads[lane].stack;
            let recursive = stack.calls.iter().any(|call| call.callee == callee);
            let base = stack.top.next_multiple_of(function.stack_align);
            let caller_charge = stack.charge;
            let top = base + function.stack_bytes;
            if let Err(limit) = stack.take(run, run.entry.gpu_frame_bytes(callee), top) {
                let depth = stack.calls.len() + 1;
                return Err(self.fault(lane, FaultKind::StackOverflow { depth, limit }));
            }
            stack.pack(&call.arguments.parts, self.registers, lane);
            if recursive {
                stack
                    .saved
                    .extend(function.slots.iter().map(|&slot| frame.get(slot, lane)));
            }
            stack.calls.push(Activation {
                pc: group.pc,
                callee,
                caller_top: stack.top,
                recursive,
                caller_charge,
            });
            stack.grow(top);
            frame.set(Function::FRAME_POINTER, lane, base as u64);
            stack.unpack(&function.parameters.parts, frame, lane);
            self.warp.add(Group {
                pc: function.start,
                lanes: 1 << lane,
                depth: group.depth + 1,
                ..group
            });
        }
        Ok(())
    }

    pub(super) fn return_from_call(&mut self, group: Group) {
        let (run, frame) = (self.run, self.registers);
        for lane in each(group.lanes) {
            let stack = &mut self.warp.threads[lane].stack;
            let Activation {
                pc,
                callee,
                caller_top,
                recursive,
                caller_charge,
            } = stack.calls.pop().expect("a kernel exits instead");
            let function = &run.program.functions[callee];
            stack.pack(&function.results.parts, frame, lane);
            stack.top = caller_top;
            stack.charge = caller_charge;
            if recursive {
                let saved = stack
                    .saved
                    .drain(stack.saved.len() - function.slots.len()..);
                function
                    .slots
                    .iter()
                    .zip(saved)
                    .for_each(|(&slot, value)| frame.set(slot, lane, value));
            }
            let Action::Call(call) = &run.program.ops[pc as usize].action else {
                unreachable!("only calls are on the stack")
            };
            let caller = self
                .warp
                .frame(run, run.program.notes[pc as usize].function as usize);
            self.warp.threads[lane]
                .stack
                .unpack(&call.results.parts, caller, lane);
            self.warp.add(Group {
                pc: pc + 1,
                lanes: 1 << lane,
                depth: group.depth - 1,
                ..group
            });
        }
    }

    /// The first `N` arguments of a system call such as `vprintf`. Each has at most 8 bytes.
    pub fn arguments<const N: usize>(&mut self, arguments: &[Passed], lane: usize) -> [u64; N] {
        let stack = &mut self.warp.threads[lane].stack;
        std::array::from_fn(|index| {
            stack.pack(&arguments[index..=index], self.registers, lane);
            stack
                .parcel
                .iter()
                .rev()
                .fold(0, |value, &byte| value << 8 | u64::from(byte))
        })
    }

    /// Sets the result of a system call, which has at most 8 bytes.
    pub fn give_result(&mut self, results: &[Passed], lane: usize, value: u64) {
        let stack = &mut self.warp.threads[lane].stack;
        stack.parcel = value.to_le_bytes().into();
        stack.unpack(results, self.registers, lane);
    }

    /// `alloca`: returns the local address of `size` more bytes of stack.
    pub fn allocate_on_stack(&mut self, lane: usize, size: u64, align: usize) -> Outcome<u64> {
        self.warp.used_threads = true;
        let stack = &mut self.warp.threads[lane].stack;
        let base = stack.top.next_multiple_of(align);
        let top = base.saturating_add(size as usize);
        if let Err(limit) = stack.take(self.run, top - stack.top, top) {
            let depth = stack.calls.len();
            return Err(self.fault(lane, FaultKind::StackOverflow { depth, limit }));
        }
        stack.grow(top);
        Ok(base as u64)
    }
}
