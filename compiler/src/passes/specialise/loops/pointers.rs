//! Gives a loop a variable for each address that moves by a distance which is not a constant, as down a matrix's
//! column.
//!
//! Advancing such an address takes one instruction, and computing it from the index takes three. The variable starts at
//! the address of the first iteration and moves by the proven stride, so it has the same value in each iteration.

use std::collections::{HashMap, HashSet};

use super::{Plan, Stride};
use crate::llvm::{Builder, Module, Opcode, Value};
use crate::passes::flow::sources;
use crate::passes::ranges::Loop;

/// Each variable takes two registers, so more addresses than this share the index instead.
const MOST_POINTERS: usize = 3;

/// Adds the variables to `plan.pointers`. The accesses that use one need their strides no more.
pub fn carry(module: &Module, plan: &mut Plan) {
    let (each, mut carried) = (plan.each.clone(), HashMap::new());
    let uniform = plan.uniform.iter().flat_map(|(loads, _)| loads);
    let uniform: Vec<_> = uniform.copied().collect();
    let is_moving = |(_, stride): &&(Value, Stride)| matches!(stride, Stride::Variable(_));
    let addresses = plan.strides.iter().filter(is_moving).map(|&(access, _)| {
        let (user, operand) = without_constants(module, &each, access);
        user.operand(operand)
    });
    if addresses.collect::<HashSet<_>>().len() > MOST_POINTERS {
        return;
    }
    plan.strides.retain(|&(access, stride)| {
        let (false, Stride::Variable(bytes)) = (uniform.contains(&access), stride) else {
            return true;
        };
        let (user, operand) = without_constants(module, &each, access);
        let address = user.operand(operand);
        if plan.pointers.contains(&address) {
            return false;
        }
        if !carried.contains_key(&address) && is_computable(&each, address) {
            let builder = module.before(each.before.terminator());
            let first = at_start(&builder, &each, address, &mut HashMap::new());
            let phi = module.phi(each.header, address);
            let next = module.before(each.latch.terminator()).offset(phi, bytes, 1);
            phi.add_choice(first, each.before);
            phi.add_choice(next, each.latch);
            carried.insert(address, *plan.pointers.push_mut(phi));
        }
        let phi = carried.get(&address);
        phi.map(|&phi| user.set_operand(operand, phi)).is_none()
    });
}

/// The use of the address that `access` is at a constant distance from. Neighbours share that address.
fn without_constants(module: &Module, each: &Loop, access: Value) -> (Value, u32) {
    let (mut user, mut operand) = (access, access.address_operand());
    while let address = user.operand(operand)
        && address.is_instruction()
        && each.blocks.contains(&address.block())
        && module.offset(address).is_some()
        && address.operands()[1..].iter().all(|it| it.is_constant())
    {
        (user, operand) = (address, 0);
    }
    (user, operand)
}

/// Whether the value that `address` has in the first iteration can be computed before the loop.
fn is_computable(each: &Loop, address: Value) -> bool {
    let is_inner = |it: Value| each.blocks.contains(&it.block()) && !is_variable(each, it);
    let steps = sources(vec![address], is_inner);
    !steps.is_empty() && steps.iter().all(|it| it.is_speculatable())
}

fn is_variable(each: &Loop, value: Value) -> bool {
    value.block() == each.header && matches!(value.opcode(), Opcode::Phi)
}

fn at_start(
    builder: &Builder,
    each: &Loop,
    value: Value,
    copies: &mut HashMap<Value, Value>,
) -> Value {
    if !value.is_instruction() || !each.blocks.contains(&value.block()) {
        return value;
    }
    if is_variable(each, value) {
        return value.choice(each.before);
    }
    if !copies.contains_key(&value) {
        let operands = value.operands().into_iter();
        let operands: HashMap<_, _> = operands
            .map(|it| (it, at_start(builder, each, it, copies)))
            .collect();
        copies.insert(value, builder.copy(value, |operand| operands[&operand]));
    }
    copies[&value]
}
