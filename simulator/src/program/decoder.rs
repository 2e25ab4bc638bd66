//! Reads the modifiers of one instruction, and emits its operations.
//!
//! An instruction takes the modifiers that it knows. Any that is left over is an error, so a form
//! that the simulator lacks is never run as a similar one.

use super::body::Builder;
use super::flow::matrix_type;
use super::frame::visit_registers;
use super::{Action, Constant, Flow, Function, Guard, Op, Passage, Role, Use};
use crate::instructions;
use crate::lanes::vector::{Code, vector};
use crate::lanes::{Mask, Slot, each};
use crate::machine::{Context, Outcome};
use warpsmith_ptx::{self as ptx, Operand, Type};

/// The error says what is wrong with the instruction; the caller adds its name and line.
pub type Result<T = (), E = String> = std::result::Result<T, E>;

pub struct Decoder<'a, 'b> {
    pub(super) builder: &'b mut Builder<'a>,
    pub opcode: &'a str,
    /// The opcode as a `'static` string, from the simulator's own table.
    pub known_opcode: &'static str,
    /// The opcode with all its modifiers.
    pub name: &'a str,
    pub operands: &'a [Operand],
    /// The line of the PTX text.
    pub line: u32,
    /// The floating-point operations that one thread performs, for the counters.
    pub flops: u16,
    modifiers: Vec<&'a str>,
    guard: Option<Guard>,
    /// Whether it does more than compute registers from registers.
    has_effect: bool,
    /// Copies to emit after the instruction's own operations.
    pub(super) epilogue: Vec<(Code, Slot, Slot)>,
}

impl<'a, 'b> Decoder<'a, 'b> {
    /// Emits at least one operation, and returns the instruction's FLOPs and its flow. The flow's operation indices
    /// are relative to the start of the function.
    pub(super) fn decode(
        builder: &'b mut Builder<'a>,
        instruction: &'a ptx::Instruction,
    ) -> Result<(u16, Flow)> {
        let (first_op, first_use) = (builder.ops.len(), builder.uses.len());
        let mut words = instruction.name.split('.');
        let mut d = Self {
            builder,
            opcode: words.next().unwrap_or_default(),
            known_opcode: "",
            name: &instruction.name,
            operands: &instruction.operands,
            line: instruction.line,
            flops: 0,
            modifiers: words.collect(),
            guard: None,
            has_effect: false,
            epilogue: Vec::new(),
        };
        let mut guard = None;
        if let Some(ptx::Guard { register, negated }) = instruction.guard {
            let mut predicate = d.builder.frame.register(register, 0, false);
            guard = Some(Guard { predicate, negated });
            let mut mentioned = false;
            visit_registers(d.operands, &mut |operand| mentioned |= operand == register);
            if mentioned {
                // Copy the predicate, since one of the instruction's own operations may change it before the next
                // one runs.
                predicate = d.snapshot(predicate);
            }
            d.guard = Some(Guard { predicate, negated });
        }
        let before = d.builder.ops.len();
        instructions::decode(&mut d)?;
        if let Some(modifier) = d.modifiers.first() {
            return Err(format!("`.{modifier}` is not supported here"));
        }
        for (code, to, from) in std::mem::take(&mut d.epilogue) {
            d.emit(code, to, &[from]);
        }
        if d.builder.ops.len() == before {
            d.effect(|_, _| Ok(()));
        }
        Ok((d.flops, d.flow(guard, first_op, first_use)))
    }

    fn flow(&mut self, guard: Option<Guard>, mut first_op: usize, first_use: usize) -> Flow {
        let Builder { ops, uses, .. } = self.builder;
        let passage = Passage::of(self.opcode, self.name, self.has_effect);
        if passage == Passage::Matrix {
            // Diverged lanes reach a matrix instruction separately, so its flow starts after the operation that
            // reconverges them.
            let meets = |op: &Op| matches!(op.action, Action::Converge);
            first_op += ops[first_op..].iter().position(meets).map_or(0, |i| i + 1);
            let untyped = uses[first_use..].iter_mut().filter(|it| it.ty == Type::B32);
            untyped.for_each(|it| it.ty = matrix_type(self.name));
        }
        Flow {
            opcode: self.known_opcode,
            passage,
            guard,
            ops: first_op as u32..ops.len() as u32,
            uses: first_use as u32..uses.len() as u32,
            in_math: false,
        }
    }

    /// Adds an operand to the instruction's flow.
    pub(super) fn used(&mut self, slot: Slot, ty: Type, role: Role) -> Slot {
        self.builder.uses.push(Use { slot, ty, role });
        slot
    }

    pub fn has(&self, modifier: &str) -> bool {
        self.modifiers.contains(&modifier)
    }

    /// Takes the first modifier that `read` understands.
    pub fn take<T>(&mut self, read: impl Fn(&'a str) -> Option<T>) -> Option<T> {
        let (index, value) = self
            .modifiers
            .iter()
            .enumerate()
            .find_map(|(i, m)| Some((i, read(m)?)))?;
        self.modifiers.remove(index);
        Some(value)
    }

    pub fn flag(&mut self, modifier: &str) -> bool {
        self.one_of(&[modifier]).is_some()
    }

    pub fn one_of(&mut self, modifiers: &[&str]) -> Option<&'a str> {
        let index = self
            .modifiers
            .iter()
            .position(|modifier| modifiers.contains(modifier))?;
        Some(self.modifiers.remove(index))
    }

    pub fn needs(&mut self, modifiers: &[&str]) -> Result<&'a str> {
        self.one_of(modifiers)
            .ok_or_else(|| format!("needs `.{}`", modifiers.join("` or `.")))
    }

    /// The first type among the modifiers, without taking it.
    pub fn peek_type(&self) -> Option<Type> {
        self.modifiers
            .iter()
            .find_map(|modifier| Type::from_name(modifier))
    }

    /// Takes the first type, which must be one of `allowed`.
    pub fn ty(&mut self, allowed: &[Type]) -> Result<Type> {
        match self.take(Type::from_name) {
            Some(ty) if allowed.contains(&ty) => {
                self.since(match ty {
                    Type::Bf16 | Type::Bf16x2 | Type::Tf32 => 80,
                    Type::E4m3x2 | Type::E5m2x2 => 89,
                    Type::U16x2 | Type::S16x2 => 90,
                    _ => 0,
                })?;
                Ok(ty)
            }
            Some(ty) => Err(format!("the type `{ty}` is not supported here")),
            None => Err("needs a type".into()),
        }
    }

    /// Refuses the instruction in a module for an architecture before `sm_<target>`.
    pub fn since(&self, target: u32) -> Result {
        let declared = self.builder.module.target;
        if declared >= target {
            Ok(())
        } else {
            Err(format!(
                "needs sm_{target}, but the target is sm_{declared}"
            ))
        }
    }

    /// Refuses the instruction in a module for any target but `sm_90a`.
    pub fn only_sm_90a(&self) -> Result {
        match (
            self.builder.module.target,
            self.builder.module.target_suffix,
        ) {
            (90, Some('a')) if self.version() >= (8, 0) => Ok(()),
            _ => Err("needs the target sm_90a, and PTX 8.0".into()),
        }
    }

    pub fn version(&self) -> (u32, u32) {
        self.builder.module.version
    }

    pub fn in_kernel(&self) -> bool {
        self.builder.tree.is_kernel
    }

    pub fn function(&mut self) -> &mut Function {
        &mut self.builder.function
    }

    pub fn declaration(&self, function: usize) -> &'a ptx::Function {
        &self.builder.module.functions[function]
    }

    /// The declaration of an operand that is a variable.
    pub fn variable(&self, operand: &Operand) -> Option<&'a ptx::Variable> {
        match operand {
            Operand::Variable(index) => Some(&self.builder.tree.variables[*index]),
            Operand::Name(name) => self
                .builder
                .module
                .variables
                .iter()
                .find(|v| v.name == *name),
            _ => None,
        }
    }

    pub fn exactly<const N: usize>(&self) -> Result<&'a [Operand; N]> {
        self.operands
            .try_into()
            .map_err(|_| format!("takes {N} operands, not {}", self.operands.len()))
    }

    pub fn temporary(&mut self, wide: bool) -> Slot {
        self.builder.frame.temporary(wide)
    }

    pub fn constant(&mut self, value: u64, wide: bool) -> Slot {
        let value = if wide { value } else { value & 0xffff_ffff };
        self.builder.frame.constant(Constant::Value(value), wide)
    }

    pub fn carry(&mut self) -> Slot {
        self.builder.frame.carry()
    }

    pub fn act(&mut self, action: Action) {
        self.has_effect = true;
        self.builder.ops.push(Op {
            action,
            guard: self.guard,
        });
    }

    /// Emits an operation that gets the machine and the active lanes.
    pub fn effect(
        &mut self,
        effect: impl Fn(&mut Context, Mask) -> Outcome + Send + Sync + 'static,
    ) {
        self.act(Action::Effect(Box::new(effect)));
    }

    /// Emits `result = code(sources)`.
    pub fn emit(&mut self, code: Code, result: Slot, sources: &[Slot]) {
        let had_effect = self.has_effect;
        let mut slots = [result; 4];
        slots[..sources.len()].copy_from_slice(sources);
        match code {
            Code::Vector {
                run,
                sources: widths,
                wide,
            } => {
                // The memory safety of vector code rests on this.
                assert!(wide == result.wide && sources.iter().map(|slot| &slot.wide).eq(widths));
                self.act(Action::Vector {
                    run,
                    sources: slots.map(|slot| slot.offset),
                    result,
                    streak: 0,
                });
            }
            Code::Scalar(formula) => self.effect(move |context, lanes| {
                let registers = context.registers;
                for lane in each(lanes) {
                    let [a, b, c, d] = slots;
                    let get = |slot| registers.get(slot, lane);
                    registers.set(result, lane, formula([get(a), get(b), get(c), get(d)]));
                }
                Ok(())
            }),
        }
        self.has_effect = had_effect;
    }

    /// Emits `code(sources)` into a temporary.
    pub fn step(&mut self, code: Code, wide: bool, sources: &[Slot]) -> Slot {
        let result = self.temporary(wide);
        self.emit(code, result, sources);
        result
    }

    /// Emits a copy, which drops bits or adds zeros if the widths differ.
    pub fn copy(&mut self, to: Slot, from: Slot) {
        let code = match (to.wide, from.wide) {
            (false, false) => vector(|a: u32| a),
            (false, true) => vector(|a: u64| a as u32),
            (true, false) => vector(|a: u32| u64::from(a)),
            (true, true) => vector(|a: u64| a),
        };
        self.emit(code, to, &[from]);
    }

    /// A temporary that holds what `slot` holds now.
    pub fn snapshot(&mut self, slot: Slot) -> Slot {
        let copy = self.temporary(slot.wide);
        self.copy(copy, slot);
        copy
    }

    /// Emits the common form of instruction: the first operand is the result of `code` on the others, which have
    /// the types `sources`.
    pub fn compute(&mut self, code: Code, result: Type, sources: &[Type]) -> Result {
        let (result, sources) = self.slots(result, sources)?;
        self.emit(code, result, &sources);
        Ok(())
    }

    /// The result and source rows of an instruction in the form that [`compute`](Self::compute) takes.
    pub fn slots(&mut self, result: Type, sources: &[Type]) -> Result<(Slot, Vec<Slot>)> {
        let operands = self.operands;
        if operands.len() != sources.len() + 1 {
            return Err(format!(
                "takes {} operands, not {}",
                sources.len() + 1,
                operands.len()
            ));
        }
        let sources = operands[1..]
            .iter()
            .zip(sources)
            .map(|(operand, &ty)| self.source(operand, ty));
        let sources = sources.collect::<Result<_>>()?;
        Ok((self.destination(&operands[0], result)?, sources))
    }
}
