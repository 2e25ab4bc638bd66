//! Interprets a function at compile time, in terms of the values of the function that panics. Each method returns
//! `None` on anything that it does not understand.

use std::collections::HashMap;
use std::mem;

use warpsmith_abi::message::{Case, Part};

use super::trace::{Extent, Trace, is_hint};
use crate::collect::path_of;
use crate::llvm::{Block, Fork, Opcode, Value};

/// How a call ends.
#[derive(Clone, Copy, PartialEq)]
pub enum Outcome {
    /// It returns, with this result if it has one.
    Returns(Option<Value>),
    /// It reaches `panic_fmt`, and the message is complete.
    Panics,
}

/// One call of a function.
#[derive(Clone)]
struct Frame {
    /// The panicking function's value for each parameter, and for each instruction interpreted so far.
    values: HashMap<Value, Value>,
    /// The number of its first variable.
    first_variable: usize,
}

impl Frame {
    fn get(&self, value: Value) -> Option<Value> {
        let constant = value.is_constant().then_some(value);
        constant.or_else(|| self.values.get(&value).copied())
    }

    fn get_all(&self, values: Vec<Value>) -> Option<Vec<Value>> {
        values.into_iter().map(|value| self.get(value)).collect()
    }
}

impl Trace<'_> {
    pub fn follow_site(&mut self) -> Option<()> {
        let outcome = self.follow(self.site.callee()?, &self.site.arguments())?;
        (outcome == Outcome::Panics).then_some(())
    }

    /// The result of a `fmt` function, which is always `Ok`: writing to the report never fails.
    pub fn formatted(&self) -> Outcome {
        Outcome::Returns(Some(self.module.integer(1, 0)))
    }

    /// The parts that `write` adds.
    pub fn collect(&mut self, write: impl FnOnce(&mut Self) -> Option<()>) -> Option<Vec<Part>> {
        let (parts, group) = (mem::take(&mut self.parts), self.group.take());
        write(self)?;
        let is_finished = mem::replace(&mut self.group, group).is_none();
        is_finished.then(|| mem::replace(&mut self.parts, parts))
    }

    /// Adds a part to the message. Fails if a builder has been started and not finished.
    pub fn write(&mut self, part: Part) -> Option<()> {
        match (part, self.parts.last_mut()) {
            (Part::Text(text), Some(Part::Text(last))) => *last += &text,
            (part, _) => self.parts.push(part),
        }
        self.group.is_none().then_some(())
    }

    /// Calls the `fmt` function of the value at `pointer`.
    pub fn format(&mut self, function: Value, pointer: Value) -> Option<()> {
        let outcome = self.follow(function, &[pointer, self.formatter?])?;
        (outcome == self.formatted()).then_some(())
    }

    fn follow(&mut self, function: Value, arguments: &[Value]) -> Option<Outcome> {
        self.step()?;
        let parameters = function.is_function().then(|| function.parameters())?;
        let mut pairs = parameters.iter().zip(arguments);
        if parameters.len() != arguments.len() || !pairs.all(|(a, b)| a.is_same_type(*b)) {
            return None;
        }
        let symbol = function.name();
        if symbol.starts_with("llvm.expect.") {
            return Some(Outcome::Returns(Some(arguments[0])));
        } else if symbol.ends_with("4core9panicking9panic_fmt") {
            return self.panic(arguments);
        } else if self.formatter.is_some() {
            let name = path_of(&symbol);
            if let Some(formatter) = super::primitives::Formatter::named(&name) {
                return self
                    .primitive(&formatter, arguments)
                    .map(|()| self.formatted());
            } else if let Some(method) = super::builders::Method::named(&name) {
                return self.method(method, arguments);
            }
        }
        if self.case.is_none() {
            for (i, &argument) in arguments.iter().enumerate() {
                if let Some(bytes) = function.readable_bytes(i) {
                    self.readable.push(Extent(self.address(argument), bytes));
                }
            }
        }
        let copies = (0..arguments.len()).any(|i| function.takes_copy(i));
        let start = *function.blocks().first().filter(|_| !copies)?;
        let frame = Frame {
            values: parameters
                .into_iter()
                .zip(arguments.iter().copied())
                .collect(),
            first_variable: self.variables.len(),
        };
        self.run(frame, start)
    }

    fn panic(&mut self, arguments: &[Value]) -> Option<Outcome> {
        let &[template, values, location] = arguments else {
            return None;
        };
        // A fixed message is cheap already, and a panic within a `fmt` function is left to the device.
        if values.constant_address().is_some() || self.formatter.is_some() {
            return None;
        }
        self.begin(location)?;
        self.parts = self.collect(|trace| trace.arguments(template, values))?;
        Some(Outcome::Panics)
    }

    /// Runs from the start of `block`, whose `phi`s have their values, to the end of the function.
    fn run(&mut self, mut frame: Frame, mut block: Block) -> Option<Outcome> {
        loop {
            let end = block.terminator();
            for instruction in block.instructions() {
                self.step()?;
                if instruction == end || matches!(instruction.opcode(), Opcode::Phi) {
                    continue;
                }
                match self.execute(&frame, instruction)? {
                    Outcome::Returns(result) => frame
                        .values
                        .extend(result.map(|value| (instruction, value))),
                    Outcome::Panics => return Some(Outcome::Panics),
                }
            }
            if block.returns() {
                return Some(Outcome::Returns(frame.get_all(end.operands())?.pop()));
            }
            let next = match (block.fork(), &block.successors()[..]) {
                (None, &[next]) => next,
                (None, _) => return None,
                (Some(Fork { selector, ways }), _) => {
                    let selector = frame.get(selector)?;
                    let Some(known) = selector.constant() else {
                        return self.choose(&frame, block, Fork { selector, ways });
                    };
                    let is_taken =
                        |(value, _): &(Option<u64>, _)| value.is_none_or(|value| value == known);
                    ways.into_iter().find(is_taken)?.1
                }
            };
            enter(&mut frame, block, next)?;
            block = next;
        }
    }

    /// Interprets every arm of a branch that is decided at run time, each to the end of the function. The selector is
    /// sent to the host, which picks the arm.
    fn choose(&mut self, frame: &Frame, from: Block, fork: Fork) -> Option<Outcome> {
        let word = self.send_word(fork.selector)?;
        let (outer_case, stores, mut cases) = (self.case, self.stores.len(), Vec::new());
        // An arm's stores are forgotten afterwards, so it may not write a variable that outlives this call.
        self.case = Some(frame.first_variable);
        for (value, way) in fork.ways {
            // An exhaustive `match` has an unreachable default arm.
            if way.panics() && way.instructions().len() == 1 {
                continue;
            }
            let mut frame = frame.clone();
            enter(&mut frame, from, way)?;
            let parts =
                self.collect(|trace| (trace.run(frame, way)? == trace.formatted()).then_some(()))?;
            cases.push(Case { value, parts });
            self.stores.truncate(stores);
        }
        self.case = outer_case;
        self.write(Part::Choice(word, cases))?;
        Some(self.formatted())
    }

    fn execute(&mut self, frame: &Frame, instruction: Value) -> Option<Outcome> {
        if is_hint(instruction) {
            return Some(Outcome::Returns(None));
        } else if let Some(callee) = instruction.callee() {
            return self.follow(frame.get(callee)?, &frame.get_all(instruction.arguments())?);
        }
        let operands = frame.get_all(instruction.operands())?;
        let result = match (instruction.opcode(), &operands[..]) {
            (Opcode::Alloca, _) => self.new_variable(),
            (Opcode::Load, &[pointer]) if instruction.is_plain_access() => {
                self.load(self.address(pointer), instruction, instruction.alignment())?
            }
            (Opcode::Store, &[value, pointer]) if instruction.is_plain_access() => {
                self.store(self.address(pointer), value)?;
                return Some(Outcome::Returns(None));
            }
            (Opcode::Address, &[pointer, index]) => {
                let bytes =
                    (self.module.stride(instruction)?).wrapping_mul(index.constant()? as i64);
                self.pointer(self.address(pointer).add(bytes as usize))
            }
            (Opcode::Select, &[test, yes, no]) if test.constant().is_some() => {
                match test.constant() {
                    Some(0) => no,
                    _ => yes,
                }
            }
            (Opcode::Compare, &[a, b])
                if let Some((if_equal, are_equal)) =
                    instruction.tests_equality().zip(self.are_equal(a, b)) =>
            {
                instruction.with_value((if_equal == are_equal).into())
            }
            _ => self.module.recompute(self.site, instruction, &operands)?,
        };
        Some(Outcome::Returns(Some(result)))
    }

    /// Whether two addresses are equal, if that is known. LLVM's builder does not fold such a comparison.
    fn are_equal(&self, a: Value, b: Value) -> Option<bool> {
        let is_zero = b.constant().or(b.constant_address()) == Some(0);
        let [a, b] = [a, b].map(|value| self.address(value.as_pointer()));
        let is_object = a.base.is_global() || matches!(a.base.opcode(), Opcode::Alloca);
        match a.base.is_pointer() {
            true if a.base == b.base => Some(a.offset == b.offset),
            true if is_zero && is_object && a.offset >= 0 => Some(false),
            _ => None,
        }
    }
}

/// Sets the `phi`s of `block` to their values on the edge from `from`.
fn enter(frame: &mut Frame, from: Block, block: Block) -> Option<()> {
    let phis =
        (block.instructions().into_iter()).take_while(|phi| matches!(phi.opcode(), Opcode::Phi));
    let choose = |phi: Value| {
        let (value, _) = phi.choices().into_iter().find(|&(_, way)| way == from)?;
        Some((phi, frame.get(value)?))
    };
    let values: Vec<_> = phis.map(choose).collect::<Option<_>>()?;
    frame.values.extend(values);
    Some(())
}
