//! Control flow, and the miscellaneous instructions.

use super::{Instruction, system_call};
use crate::FaultKind;
use crate::lanes::first;
use crate::machine::{Call, Callee};
use crate::program::{Action, Decoder, Passed, Place, Result};
use warpsmith_ptx::{self as ptx, Formal, Operand, Type};

pub fn find(opcode: &str) -> Option<Instruction> {
    Some(match opcode {
        "bra" => branch,
        "brx" => indexed_branch,
        "call" => call,
        "ret" | "exit" => leave,
        "trap" | "brkpt" => trap,
        "nanosleep" => sleep,
        "pmevent" => event,
        "griddepcontrol" => grid_dependency,
        _ => return None,
    })
}

fn branch(d: &mut Decoder) -> Result {
    d.flag("uni");
    let [label] = d.exactly()?;
    d.act(Action::Jump {
        target: d.label(label)?,
        backward: false,
    });
    Ok(())
}

fn indexed_branch(d: &mut Decoder) -> Result {
    d.needs(&["idx"])?;
    d.flag("uni");
    let [index, Operand::List(labels)] = d.exactly()? else {
        return Err("needs a list of `.branchtargets`".into());
    };
    let targets = labels
        .iter()
        .map(|label| d.label(label))
        .collect::<Result<_>>()?;
    let index = d.source(index, Type::U32)?;
    d.act(Action::Switch { index, targets });
    Ok(())
}

fn sizes(function: &ptx::Function, formals: &[Formal]) -> Vec<usize> {
    let size = |formal: &Formal| match *formal {
        Formal::Register(index) => function.registers[index].ty.size().clamp(1, 8),
        Formal::Variable(index) => function.variables[index].size,
    };
    formals.iter().map(size).collect()
}

/// The arguments or results of a call, which must have the `expected` sizes if those are known.
fn passed(
    d: &mut Decoder,
    operands: &[Operand],
    expected: Option<Vec<usize>>,
) -> Result<Vec<Passed>> {
    let size = |index: usize| expected.as_ref()?.get(index).copied();
    let values = operands
        .iter()
        .enumerate()
        .map(|(index, operand)| d.passed(operand, size(index)));
    let values = values.collect::<Result<Vec<_>>>()?;
    let given: Vec<usize> = values.iter().map(|value| value.size()).collect();
    match expected {
        Some(expected) if expected != given => Err(format!(
            "passes values of {given:?} bytes, but the function has {expected:?}"
        )),
        _ => Ok(values),
    }
}

fn call(d: &mut Decoder) -> Result {
    d.flag("uni");
    let (results, rest) = match d.operands {
        [Operand::List(results), rest @ ..] => (&results[..], rest),
        rest => (&[][..], rest),
    };
    let (target, lists) = rest.split_first().ok_or("needs a function")?;
    let function = match d.place(target) {
        Some((Place::Function(index), 0)) => Some(index),
        _ => None,
    };
    // An indirect call ends with its prototype, or with a table of what it may call.
    let lists = if function.is_some() {
        lists
    } else {
        lists.split_last().map_or(lists, |(_, lists)| lists)
    };
    let arguments = match lists {
        [] => &[][..],
        [Operand::List(arguments)] => arguments,
        [constant @ Operand::Constant(_)] => std::slice::from_ref(constant),
        _ => return Err("the arguments go in parentheses".into()),
    };
    if results
        .iter()
        .any(|result| matches!(result, Operand::Constant(_)))
    {
        return Err("a result cannot go to a constant".into());
    }
    let declared = function.map(|index| d.declaration(index));
    let arguments = passed(d, arguments, declared.map(|f| sizes(f, &f.parameters)))?;
    let results = passed(d, results, declared.map(|f| sizes(f, &f.results)))?;
    let callee = match function.zip(declared) {
        Some((_, declared)) if declared.is_kernel => return Err("a kernel cannot be called".into()),
        Some((_, declared)) if declared.body.is_none() => {
            return system_call::emit(d, &declared.name, arguments, results);
        }
        Some((index, _)) => {
            d.function().callees.push(index);
            Callee::Direct(index)
        }
        None => {
            d.function().calls_indirectly = true;
            Callee::Indirect(d.source(target, Type::U64)?)
        }
    };
    d.act(Action::Call(Box::new(Call {
        callee,
        arguments,
        results,
    })));
    Ok(())
}

fn leave(d: &mut Decoder) -> Result {
    let [] = d.exactly()?;
    let returns = d.opcode == "ret";
    if returns {
        d.flag("uni");
    }
    d.act(if returns && !d.in_kernel() {
        Action::Return
    } else {
        Action::Exit
    });
    Ok(())
}

fn trap(d: &mut Decoder) -> Result {
    let [] = d.exactly()?;
    d.effect(|context, lanes| Err(context.fault(first(lanes), FaultKind::Trap)));
    Ok(())
}

fn sleep(d: &mut Decoder) -> Result {
    let (ty, [duration]) = (d.ty(&[Type::U32])?, d.exactly()?);
    d.source(duration, ty)?;
    d.effect(|context, _| {
        context.note_sleep();
        Ok(())
    });
    Ok(())
}

/// It signals a hardware profiler, and has no other effect.
fn event(d: &mut Decoder) -> Result {
    d.flag("mask");
    let [number] = d.exactly()?;
    d.immediate(number).map(drop)
}

/// Launches never overlap here, so there is nothing to wait for or to release.
fn grid_dependency(d: &mut Decoder) -> Result {
    d.since(90)?;
    let [] = d.exactly()?;
    d.needs(&["wait", "launch_dependents"]).map(drop)
}
