//! Writes the `wgmma` instructions for a warp group's matrix product.
//!
//! A `wgmma` has up to 128 accumulator registers (the *sums*) as operands. Rust's inline assembly cannot take an array,
//! so the device library would need a separate statement for each width, type and layout. Instead it passes the
//! operands' addresses to an annotation. This pass turns that into a function which loads the operands, and runs the
//! fence, every step of the product and the commit in one piece of inline PTX. Once the function is inlined, the loads
//! and stores disappear.
//!
//! The tensor cores may write the accumulators at any time until the wait. So the wait takes them as operands too,
//! which keeps every use after it, and [`check_running`] refuses a kernel in which anything else touches them in
//! between.

use std::collections::HashSet;
use std::fmt::Write;

use warpsmith_abi::annotations::{FINISH_PRODUCT, START_PRODUCT};
use warpsmith_abi::wgmma::{Factor, Format, STEP_BYTES};

use crate::error::{Error, Result};
use crate::llvm::{Module, Opcode, Value};
use crate::sites::Sites;

const FENCE: &str = "wgmma.fence.sync.aligned;";
const WAIT: &str = "wgmma.wait_group.sync.aligned";
/// The registers that a thread holds of the left matrix, for one step of the product.
const LEFT_WORDS: u32 = 4;

/// Run this before any other pass. The optimiser is told that annotations do not touch memory, and these two do.
pub fn write(module: &Module) -> Result<()> {
    type Make = fn(&[u32]) -> Option<Statement>;
    for (annotation, addresses, make) in [
        (START_PRODUCT, 3, Statement::start as Make),
        (FINISH_PRODUCT, 2, Statement::finish),
    ] {
        for call in module.calls_of(annotation) {
            let arguments = call.arguments();
            let (addresses, choices) = arguments.split_at(addresses);
            let choices = choices.iter().map(|it| Some(it.constant()? as u32));
            let choices: Option<Vec<_>> = choices.collect();
            let statement = choices.as_deref().and_then(make);
            let statement = statement.ok_or_else(|| Error::not_constant(annotation))?;
            let name = (choices.iter().flatten()).fold(annotation.to_owned(), |name, choice| {
                format!("{name}.{choice}")
            });
            if module.function(&name).is_none() {
                module.absorb_text(&statement.function(&name, addresses.len()))?;
            }
            let function = module.function(&name).expect("it has been added");
            module.call_before(call, function, addresses);
            call.erase();
        }
    }
    Ok(())
}

/// Inline PTX whose first operands are the sums.
struct Statement {
    text: String,
    sums: u32,
    reads_sums: bool,
    /// The other operands: which address each is loaded from, its index there, and whether it has 64 bits.
    inputs: Vec<(usize, u32, bool)>,
}

impl Statement {
    const LEFT: usize = 1;
    const RIGHT: usize = 2;

    fn on(columns: u32, reads_sums: bool) -> Self {
        Self {
            text: String::new(),
            sums: columns / 2,
            reads_sums,
            inputs: Vec::new(),
        }
    }

    /// Adds an input operand, and returns its placeholder in the PTX text.
    fn input(&mut self, address: usize, index: u32, is_long: bool) -> String {
        self.inputs.push((address, index, is_long));
        format!("${}", self.sums as usize + self.inputs.len() - 1)
    }

    fn start(choices: &[u32]) -> Option<Self> {
        let &[columns, steps, left_format, right_format, left, right, adds] = choices else {
            return None;
        };
        let (left_type, size) = Format::from_code(left_format)?.name_and_size();
        let (right_type, _) = Format::from_code(right_format)?.name_and_size();
        let (left, right) = (Factor::from_code(left)?, Factor::from_code(right)?);
        let mut statement = Self::on(columns, adds != 0);
        let sums = list((0..statement.sums).map(|i| format!("${i}")));
        // Only the 16-bit types can be transposed, and only in shared memory.
        let transposes = [left, right]
            .into_iter()
            .filter(|&factor| size == 2 && factor != Factor::Registers)
            .map(|factor| {
                if factor == Factor::MnMajor {
                    ", 1"
                } else {
                    ", 0"
                }
            });
        let transposes: String = transposes.collect();
        let mut text = FENCE.to_owned();
        for step in 0..steps {
            let a = match left {
                Factor::Registers => list(
                    (0..LEFT_WORDS)
                        .map(|i| statement.input(Self::LEFT, LEFT_WORDS * step + i, false)),
                ),
                Factor::KMajor | Factor::MnMajor => statement.input(Self::LEFT, step, true),
            };
            let b = statement.input(Self::RIGHT, step, true);
            let (depth, keeps) = (STEP_BYTES / size, u32::from(adds != 0 || step > 0));
            text += &format!(
                "\\0A\\09wgmma.mma_async.sync.aligned.m64n{columns}k{depth}.f32.{left_type}.{right_type} \
                 {sums}, {a}, {b}, {keeps}, 1, 1{transposes};"
            );
        }
        statement.text = text + "\\0A\\09wgmma.commit_group.sync.aligned;";
        Some(statement)
    }

    fn finish(choices: &[u32]) -> Option<Self> {
        let &[columns, steps_in_registers, newer] = choices else {
            return None;
        };
        let mut statement = Self::on(columns, true);
        // Listing the left matrix's registers as operands stops them from being reused before the wait.
        for i in 0..LEFT_WORDS * steps_in_registers {
            statement.input(Self::LEFT, i, false);
        }
        statement.text = format!("{WAIT} {newer};");
        Some(statement)
    }

    /// The statement wrapped in a function, as LLVM IR text. Its first parameter is the address of the accumulators.
    fn function(&self, name: &str, addresses: usize) -> String {
        let (mut body, mut arguments) = (String::new(), Vec::new());
        let mut constraints = vec!["=f".to_owned(); self.sums as usize];
        let mut load = |ty: &str, address: usize, index: u32, constraint: String| {
            let n = arguments.len();
            let _ = writeln!(
                body,
                "%from{n} = getelementptr {ty}, ptr %address{address}, i32 {index}
                 %in{n} = load {ty}, ptr %from{n}, align 4"
            );
            arguments.push(format!("{ty} %in{n}"));
            constraints.push(constraint);
        };
        for &(address, index, is_long) in &self.inputs {
            let (ty, constraint) = if is_long { ("i64", "l") } else { ("i32", "r") };
            load(ty, address, index, constraint.to_owned());
        }
        for i in (0..self.sums).filter(|_| self.reads_sums) {
            load("float", 0, i, i.to_string());
        }
        let results = list((0..self.sums).map(|_| "float".to_owned()));
        let _ = writeln!(
            body,
            "%sums = call {results} asm sideeffect \"{}\", \"{},~{{memory}}\"({}) convergent nounwind",
            self.text,
            constraints.join(","),
            arguments.join(", ")
        );
        for i in 0..self.sums {
            let _ = writeln!(
                body,
                "%out{i} = extractvalue {results} %sums, {i}
                 %to{i} = getelementptr float, ptr %address0, i32 {i}
                 store float %out{i}, ptr %to{i}, align 4"
            );
        }
        let parameters = Vec::from_iter((0..addresses).map(|i| format!("ptr %address{i}")));
        format!(
            "define void @{name}({}) alwaysinline nounwind {{\n{body}ret void\n}}",
            parameters.join(", ")
        )
    }
}

fn list(items: impl Iterator<Item = String>) -> String {
    format!("{{{}}}", Vec::from_iter(items).join(", "))
}

fn starts_with(instruction: Value, start: &str) -> bool {
    let text = instruction.callee().and_then(Value::inline_assembly);
    text.is_some_and(|text| text.starts_with(start))
}

/// Whether it is the start of one of the device library's products.
pub fn is_start(instruction: Value) -> bool {
    starts_with(instruction, FENCE) && instruction.has_result()
}

/// Whether it is a wait for products.
pub fn is_wait(instruction: Value) -> bool {
    starts_with(instruction, WAIT)
}

/// Refuses a kernel that stores, passes or selects the accumulators of a running product. Run this after the optimiser.
pub fn check_running(kernel: Value, sites: &Sites) -> Result<()> {
    for start in kernel.instructions().into_iter().filter(|&it| is_start(it)) {
        let (mut pending, mut seen) = (vec![start], HashSet::new());
        while let Some(value) = pending.pop() {
            for user in value.users() {
                if matches!(user.opcode(), Opcode::Phi | Opcode::Repackage) {
                    pending.extend(seen.insert(user).then_some(user));
                } else if !starts_with(user, "wgmma.") {
                    return Err(Error::refusal(format!(
                        "{}the sums of this product would have to move while it is running\n  \
                         = help: keep a `Product` in a plain variable until its `wait`",
                        sites.heading(start)
                    )));
                }
            }
        }
    }
    Ok(())
}
