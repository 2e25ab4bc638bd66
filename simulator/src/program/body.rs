//! Decodes one function.

use super::frame::Frame;
use super::globals::{Globals, Place, Symbol};
use super::{Action, Decoder, Function, Note, Op, Program, Use, order, source, within};
use crate::{LoadError, Properties, Signature};
use warpsmith_abi::MATH_COLUMN;
use warpsmith_ptx::{self as ptx, Operand, Space};

/// The most bytes of registers for one warp, in a function or in a kernel with all that it calls.
pub const MAX_REGISTER_BYTES: usize = 16 << 20;

/// A function while it is decoded.
pub struct Builder<'a> {
    pub module: &'a ptx::Module,
    pub tree: &'a ptx::Function,
    pub globals: &'a Globals,
    /// What each of the function's variables stands for.
    pub symbols: Vec<Symbol>,
    /// The size of a kernel's parameters.
    pub parameter_bytes: usize,
    pub frame: Frame,
    pub function: Function,
    /// While the function is being decoded, jump targets are instruction indices. `finish` turns them into program
    /// counters.
    pub ops: Vec<Op>,
    /// The operands of the module's instructions so far.
    pub uses: &'a mut Vec<Use>,
}

fn place_variables(
    tree: &ptx::Function,
    function: &mut Function,
    globals: &mut Globals,
    device: &Properties,
) -> Result<Vec<Symbol>, LoadError> {
    let parameters = if tree.is_kernel {
        Signature::of(tree).parameters
    } else {
        Vec::new()
    };
    let mut symbols = Vec::new();
    for (index, variable) in tree.variables.iter().enumerate() {
        let ptx::Variable {
            space,
            size,
            align,
            line,
            ..
        } = *variable;
        let place = if let Some(parameter) = parameters.get(index) {
            Place::Parameter(parameter.offset)
        } else if matches!(space, Space::Local | Space::Param) {
            let offset = function.stack_bytes.next_multiple_of(align);
            function.stack_bytes = offset + size;
            function.stack_align = function.stack_align.max(align);
            function.local_bytes += if space == Space::Local { size } else { 0 };
            let needed = function.stack_bytes.max(align);
            within(
                line,
                "bytes of local memory",
                needed,
                device.local_per_thread,
            )?;
            Place::Stack(space, offset)
        } else {
            let symbol = globals.place(variable, device)?;
            globals.initialize(variable, symbol)?;
            symbol.place
        };
        symbols.push(Symbol {
            place,
            size,
            element_size: variable.ty.size(),
        });
    }
    Ok(symbols)
}

/// For each instruction, and for the end, whether something jumps to it.
fn labels(instructions: &[ptx::Instruction]) -> Vec<bool> {
    let mut is_label = vec![false; instructions.len() + 1];
    for operand in instructions
        .iter()
        .flat_map(|instruction| &instruction.operands)
    {
        for operand in operand.parts().iter().chain([operand]) {
            if let Operand::Label(target) = operand {
                is_label[*target] = true;
            }
        }
    }
    is_label
}

/// Turns the targets of jumps into program counters, and measures the streaks.
fn finish(ops: &mut [Op], starts: &[u32]) {
    let mut length = 0;
    for op in ops.iter_mut().rev() {
        let following = std::mem::take(&mut length);
        match &mut op.action {
            Action::Jump { target, .. } => *target = starts[*target as usize],
            Action::Switch { targets, .. } => {
                targets.iter_mut().for_each(|t| *t = starts[*t as usize])
            }
            Action::Vector { streak, .. } if op.guard.is_none() => {
                length = following + 1;
                *streak = length;
            }
            _ => {}
        }
    }
}

/// Appends the function's code to `program`.
pub fn decode(
    program: &mut Program,
    lines: &mut source::Lines,
    module: &ptx::Module,
    tree: &ptx::Function,
    device: &Properties,
) -> Result<Function, LoadError> {
    let Some(body) = &tree.body else {
        return Ok(Function::default());
    };
    let start = program.ops.len() as u32;
    let mut function = Function {
        start,
        callable_at: (!tree.is_kernel).then_some(start),
        stack_align: 1,
        home: source::function_home(module, body),
        ..Function::default()
    };
    let symbols = place_variables(tree, &mut function, &mut program.globals, device)?;
    let is_label = labels(&body.instructions);
    let frame = Frame::new(tree, &body.instructions, &is_label);
    let globals = &program.globals;
    let mut builder = Builder {
        module,
        tree,
        globals,
        symbols,
        parameter_bytes: if tree.is_kernel {
            Signature::of(tree).parameter_bytes()
        } else {
            0
        },
        frame,
        function,
        ops: Vec::new(),
        uses: &mut program.uses,
    };
    if !tree.is_kernel {
        builder.function.parameters = builder.formals(&tree.parameters);
        builder.function.results = builder.formals(&tree.results);
    }

    let positions = source::positions(module, body);
    let mut note = Note {
        function: program.functions.len() as u32,
        rank: 0,
        location: lines.index(module, None, tree.line),
        ptx_line: tree.line,
        flow: u32::MAX,
        counted: false,
        flops: 0,
    };
    let (mut notes, mut starts) = (Vec::new(), Vec::new());
    for (index, &is_label) in is_label.iter().enumerate() {
        if is_label {
            // Threads reconverge only at jumps, so falling through into a label is emitted as a jump too.
            let action = Action::Jump {
                target: index as u32,
                backward: false,
            };
            builder.ops.push(Op {
                action,
                guard: None,
            });
            notes.push(note);
        }
        starts.push(start + builder.ops.len() as u32);
        let Some(instruction) = body.instructions.get(index) else {
            break;
        };
        let line = instruction.line;
        let (flops, mut flow) =
            Decoder::decode(&mut builder, instruction).map_err(|message| LoadError::Invalid {
                line,
                message: format!("`{}`: {message}", instruction.name),
            })?;
        builder.frame.next_instruction();
        within(
            line,
            "bytes of registers for a warp",
            builder.frame.bytes,
            MAX_REGISTER_BYTES,
        )?;
        note.ptx_line = line;
        let position = instruction.source_line.and_then(|i| positions[i]);
        note.location = lines.index(module, position, line);
        flow.ops = start + flow.ops.start..start + flow.ops.end;
        flow.in_math = position.is_some_and(|position| position.column == MATH_COLUMN);
        note.flow = program.flows.len() as u32;
        program.flows.push(flow);
        notes.resize(builder.ops.len() - 1, note);
        notes.push(Note {
            counted: true,
            flops,
            ..note
        });
    }
    let Builder {
        mut ops,
        frame,
        function,
        ..
    } = builder;
    ops.push(Op {
        action: if tree.is_kernel {
            Action::Exit
        } else {
            Action::Return
        },
        guard: None,
    });
    notes.push(note);
    finish(&mut ops, &starts);
    order::rank(&mut ops, &mut notes, start);
    program.ops.append(&mut ops);
    program.notes.append(&mut notes);
    let constants = frame
        .constants
        .into_iter()
        .map(|((constant, _), slot)| (slot, constant))
        .collect();
    Ok(Function {
        frame_bytes: frame.bytes,
        slots: frame.slots,
        constants,
        ..function
    })
}
