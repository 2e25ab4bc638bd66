//! Prints instructions as NVVM IR. The numbers are those of `llvm-c/Core.h`.

use std::fmt::Write;

use super::values::{
    addressed_type, assembly, constant, function_type, list, passed_type, pointer_to, symbol,
    type_name,
};
use super::{Dialect, NO_UNROLLING, cannot_write, is_record};
use crate::error::Result;
use crate::llvm::{Block, Opcode, UNCHANGING, Value};
use crate::passes::ROLLED;

/// The beginnings of the intrinsics that libNVVM has too.
const INTRINSICS: [&str; 13] = [
    "llvm.fma.f32",
    "llvm.fma.f64",
    "llvm.lifetime.",
    "llvm.memcpy.p",
    "llvm.memmove.p",
    "llvm.memset.p",
    "llvm.nvvm.read.ptx.sreg.ctaid.",
    "llvm.nvvm.read.ptx.sreg.nctaid.",
    "llvm.nvvm.read.ptx.sreg.ntid.",
    "llvm.nvvm.read.ptx.sreg.tid.",
    "llvm.nvvm.shfl.sync.",
    "llvm.nvvm.vote.ballot.sync",
    "llvm.trap",
];

const ARITHMETIC: [&str; 18] = [
    "add", "fadd", "sub", "fsub", "mul", "fmul", "udiv", "sdiv", "fdiv", "urem", "srem", "frem",
    "shl", "lshr", "ashr", "and", "or", "xor",
];
const CASTS: [&str; 12] = [
    "trunc", "zext", "sext", "fptoui", "fptosi", "uitofp", "sitofp", "fptrunc", "fpext",
    "ptrtoint", "inttoptr", "bitcast",
];
const INTEGER_TESTS: [&str; 10] = [
    "eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle",
];
const FLOAT_TESTS: [&str; 16] = [
    "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge", "ult",
    "ule", "une", "true",
];
const NEGATE: i32 = 66;

/// The name of an arithmetic operation or a cast, which may be a constant expression.
pub fn mnemonic(value: Value) -> Result<&'static str> {
    Ok(match value.any_opcode() as usize {
        opcode @ 8..=25 => ARITHMETIC[opcode - 8],
        opcode @ 30..=41 => CASTS[opcode - 30],
        60 => "addrspacecast",
        69 => "ptrtoint",
        _ => return Err(cannot_write(&value.to_text())),
    })
}

impl Dialect {
    /// Whether libNVVM has this instruction, with the same meaning.
    pub fn has(instruction: Value) -> bool {
        let involves = |test: fn(Value) -> bool| {
            test(instruction) || instruction.operands().into_iter().any(test)
        };
        let has_halves = || involves(|it| it.lane().float_bits() == Some(16));
        let reads_parameters = || {
            instruction
                .operands()
                .into_iter()
                .any(Value::is_in_parameters)
        };
        match (
            instruction.opcode(),
            instruction.any_opcode(),
            instruction.callee(),
        ) {
            (.., Some(callee)) if callee.name().starts_with("llvm.") => {
                let name = callee.name();
                INTRINSICS.iter().any(|known| name.starts_with(known)) && !reads_parameters()
            }
            (Opcode::Fence, ..) => false,
            _ if instruction.is_atomic() => false,
            (Opcode::Load, ..) | (_, 60, _) => !reads_parameters(),
            (Opcode::UnsignedDivision | Opcode::SignedDivision, ..) => {
                instruction.lane().integer_bits() <= Some(64)
            }
            // Arithmetic, conversions and comparisons of floats.
            (_, 9 | 11 | 13 | 16 | 33..=38 | 43 | NEGATE, _) => !has_halves(),
            _ => true,
        }
    }

    pub(super) fn block(&mut self, block: Block) -> Result<()> {
        for instruction in block.instructions() {
            if !Self::has(instruction) {
                return Err(cannot_write(&instruction.to_text()));
            }
            let code = self.instruction(instruction)?;
            let (line, marks) = (self.line(instruction), self.marks(instruction));
            let result = match instruction.has_result() {
                true => format!("{} = ", self.local(instruction.0)),
                false => String::new(),
            };
            let _ = writeln!(self.text, "  {result}{code}, !dbg !{line}{marks}");
        }
        Ok(())
    }

    /// The text after the `=`. If it takes several instructions, this writes all but the last.
    fn instruction(&mut self, it: Value) -> Result<String> {
        let (ty, operands) = (type_name(it.ty())?, it.operands());
        let volatile = if it.is_volatile() { "volatile" } else { "" };
        Ok(match it.any_opcode() {
            1 if operands.is_empty() => "ret void".to_owned(),
            1 => format!("ret {}", self.passed(it, operands[0])?),
            2 | 70 | 71 => match it.block().branches() {
                Some([yes, no]) => format!(
                    "br {}, {}, {}",
                    self.typed(operands[0])?,
                    self.label(yes),
                    self.label(no)
                ),
                None => format!("br {}", self.label(it.block().successors()[0])),
            },
            3 => self.switch(it)?,
            7 => "unreachable".to_owned(),
            8..=25 => format!("{} {}", mnemonic(it)?, self.pair(&operands)?),
            NEGATE => format!(
                "fsub {ty} {}, {}",
                constant(it.negative_zero())?,
                self.value(operands[0])?
            ),
            26 => {
                let stored = type_name(llvm!(LLVMGetAllocatedType(it.0)))?;
                let variable = format!(
                    "alloca {stored}, {}, align {}",
                    self.typed(operands[0])?,
                    it.alignment()
                );
                format!("bitcast {stored}* {} to {ty}", self.step(it, &variable))
            }
            27 => format!(
                "load {volatile} {ty}, {}, align {}",
                self.pointer(it, operands[0], &ty)?,
                it.alignment()
            ),
            28 => {
                let address = self.pointer(it, operands[1], &type_name(operands[0].ty())?)?;
                format!(
                    "store {volatile} {}, {address}, align {}",
                    self.typed(operands[0])?,
                    it.alignment()
                )
            }
            29 => {
                let element = type_name(llvm!(LLVMGetGEPSourceElementType(it.0)))?;
                let result = pointer_to(&type_name(addressed_type(it)?)?, it.ty());
                let (base, indices) = (
                    self.pointer(it, operands[0], &element)?,
                    self.all(&operands[1..])?,
                );
                let address = self.step(it, &format!("getelementptr {element}, {base}, {indices}"));
                format!("bitcast {result} {address} to {ty}")
            }
            42 => {
                let test = INTEGER_TESTS[llvm!(LLVMGetICmpPredicate(it.0)) as usize - 32];
                format!("icmp {test} {}", self.pair(&operands)?)
            }
            43 => format!(
                "fcmp {} {}",
                FLOAT_TESTS[llvm!(LLVMGetFCmpPredicate(it.0)) as usize],
                self.pair(&operands)?
            ),
            44 => {
                let choice = |(value, from): (Value, Block)| {
                    Ok(format!("[{}, {}]", self.value(value)?, self.local(from.0)))
                };
                format!("phi {ty} {}", list(it.choices().into_iter().map(choice))?)
            }
            45 => self.call(it, &ty)?,
            46 => format!("select {}", self.all(&operands)?),
            50 => format!("extractelement {}", self.all(&operands)?),
            51 => format!("insertelement {}", self.all(&operands)?),
            52 => {
                let count = llvm!(LLVMGetNumMaskElements(it.0));
                let lane = |i| match llvm!(LLVMGetMaskValue(it.0, i)) {
                    ..0 => Ok("i32 undef".to_owned()),
                    lane => Ok(format!("i32 {lane}")),
                };
                format!(
                    "shufflevector {}, <{count} x i32> <{}>",
                    self.all(&operands)?,
                    list((0..count).map(lane))?
                )
            }
            opcode @ (53 | 54) => {
                let (start, count) = (llvm!(LLVMGetIndices(it.0)), llvm!(LLVMGetNumIndices(it.0)));
                // SAFETY: there are that many.
                let indices = unsafe { std::slice::from_raw_parts(start, count as usize) };
                if opcode == 53 && is_record(operands[0]) {
                    let (record, name) = (type_name(operands[0].ty())?, self.local(operands[0].0));
                    let path = list(indices.iter().map(|i| Ok(format!("i32 {i}"))))?;
                    let field = self.step(
                        it,
                        &format!("getelementptr {record}, {record}* {name}.at, i32 0, {path}"),
                    );
                    return Ok(format!(
                        "load {ty}, {ty}* {field}, align {}",
                        self.alignment(it.ty())
                    ));
                }
                let name = if opcode == 53 {
                    "extractvalue"
                } else {
                    "insertvalue"
                };
                format!(
                    "{name} {}, {}",
                    self.all(&operands)?,
                    list(indices.iter().map(|i| Ok(i.to_string())))?
                )
            }
            _ => format!("{} {} to {ty}", mnemonic(it)?, self.typed(operands[0])?),
        })
    }

    fn switch(&mut self, it: Value) -> Result<String> {
        let (ways, mut cases) = (it.block().successors(), String::new());
        for (i, &way) in (0..).zip(&ways).skip(1) {
            let case = Value(llvm!(LLVMGetSwitchCaseValue(it.0, i)));
            let _ = write!(cases, " {}, {}", self.typed(case)?, self.label(way));
        }
        Ok(format!(
            "switch {}, {} [{cases} ]",
            self.typed(it.operand(0))?,
            self.label(ways[0])
        ))
    }

    fn call(&mut self, it: Value, result: &str) -> Result<String> {
        let callee = it.callee().expect("it is a call");
        let (ty, name) = (llvm!(LLVMGetCalledFunctionType(it.0)), callee.name());
        if name.starts_with("llvm.") {
            return self.intrinsic(it, &name, result);
        }
        let target = match assembly(callee) {
            Some(assembly) => assembly,
            None if callee.is_function() && llvm!(LLVMGlobalGetValueType(callee.0)) == ty => {
                symbol(callee)
            }
            None => {
                let pointer = format!("bitcast {} to {}*", self.typed(callee)?, function_type(ty)?);
                self.step(it, &pointer)
            }
        };
        let promise = if it.is_pure() {
            "readnone"
        } else {
            "convergent"
        };
        let arguments = list(
            it.arguments()
                .into_iter()
                .map(|argument| self.passed(it, argument)),
        )?;
        let passed = passed_type(it.ty())?;
        let call = format!("call {passed} {target}({arguments}) nounwind {promise}");
        Ok(match passed == result {
            true => call,
            false => format!("trunc {passed} {} to {result}", self.step(it, &call)),
        })
    }

    /// An argument or a result of `instruction`, with the type in which it travels.
    fn passed(&mut self, instruction: Value, value: Value) -> Result<String> {
        let (passed, typed) = (passed_type(value.ty())?, self.typed(value)?);
        if passed == type_name(value.ty())? {
            return Ok(typed);
        }
        let wide = self.step(instruction, &format!("zext {typed} to {passed}"));
        Ok(format!("{passed} {wide}"))
    }

    /// A call of an intrinsic. In LLVM 7, the name of an intrinsic that takes pointers includes their pointee type.
    fn intrinsic(&mut self, it: Value, name: &str, result: &str) -> Result<String> {
        let with_pointee = |part: &str| match part
            .strip_prefix('p')
            .is_some_and(|space| space.parse::<u32>().is_ok())
        {
            true => format!("{part}i8"),
            false => part.to_owned(),
        };
        let name = Vec::from_iter(name.split('.').map(with_pointee)).join(".");
        let (mut types, mut arguments) = (Vec::new(), Vec::new());
        if name.starts_with("llvm.lifetime.") && it.arguments().len() == 1 {
            // The whole variable.
            types.push("i64".to_owned());
            arguments.push("i64 -1".to_owned());
        }
        for (i, argument) in (0..).zip(it.arguments()) {
            let ty = types.push_mut(type_name(argument.ty())?);
            let align = argument
                .is_pointer()
                .then(|| format!("align {}", it.argument_alignment(i)));
            arguments.push(format!(
                "{ty} {} {}",
                align.unwrap_or_default(),
                self.value(argument)?
            ));
        }
        let call = format!("call {result} @{name}({})", arguments.join(", "));
        let declaration = format!("declare {result} @{name}({})\n", types.join(", "));
        self.intrinsics.insert(name, declaration);
        Ok(call)
    }

    fn line(&mut self, instruction: Value) -> usize {
        let place @ [line, column] = instruction
            .frame()
            .map_or([0; 2], |frame| [frame.line(), frame.column()]);
        if let Some(&known) = self.lines.get(&place) {
            return known;
        }
        let node = self.node(format!(
            "!DILocation(line: {line}, column: {column}, scope: !{})",
            self.scope
        ));
        *self.lines.entry(place).or_insert(node)
    }

    fn marks(&mut self, instruction: Value) -> String {
        if instruction.is_marked(UNCHANGING) {
            return format!(", !{UNCHANGING} !{{}}");
        } else if !instruction.closes_loop_with(ROLLED) {
            return String::new();
        }
        let (identity, next) = (instruction.loop_identity(), self.nodes.len());
        let node = *self.loops.entry(identity).or_insert(next);
        if node == next {
            self.node(format!("distinct !{{!{node}, !{NO_UNROLLING}}}"));
        }
        format!(", !llvm.loop !{node}")
    }

    /// Writes one step towards `instruction`, and returns its name.
    fn step(&mut self, instruction: Value, code: &str) -> String {
        let (name, line) = (format!("%s{}", self.text.len()), self.line(instruction));
        let _ = writeln!(self.text, "  {name} = {code}, !dbg !{line}");
        name
    }

    /// An address cast to a pointer to `pointee`, as a typed operand.
    fn pointer(&mut self, instruction: Value, address: Value, pointee: &str) -> Result<String> {
        let ty = pointer_to(pointee, address.ty());
        let cast = format!("bitcast {} to {ty}", self.typed(address)?);
        Ok(format!("{ty} {}", self.step(instruction, &cast)))
    }

    fn label(&mut self, block: Block) -> String {
        format!("label {}", self.local(block.0))
    }

    fn value(&mut self, value: Value) -> Result<String> {
        match value.is_constant() {
            true => constant(value),
            false => Ok(self.local(value.0)),
        }
    }

    fn typed(&mut self, value: Value) -> Result<String> {
        Ok(format!("{} {}", type_name(value.ty())?, self.value(value)?))
    }

    /// Two operands that have one type.
    fn pair(&mut self, operands: &[Value]) -> Result<String> {
        Ok(format!(
            "{}, {}",
            self.typed(operands[0])?,
            self.value(operands[1])?
        ))
    }

    fn all(&mut self, values: &[Value]) -> Result<String> {
        list(values.iter().map(|&value| self.typed(value)))
    }
}
