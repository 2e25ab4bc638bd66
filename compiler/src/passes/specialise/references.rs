//! Makes a loop keep the best element so far, where the source keeps a reference to it.
//!
//! `iter().max()` and `max_by` choose between addresses. An address takes two registers and several instructions to
//! compute, and the element must be loaded again, in the worst case in each iteration. So this pass makes the same
//! choices among the elements. The addresses then usually become dead.
//!
//! Nothing writes the buffer, so an element has the same value whenever it is loaded. Within a loop, the pass uses only
//! loads that are made anyway. Before the loop it may add one, which it proves to be in bounds.

use std::collections::HashMap;

use super::early_loads::is_safe;
use super::records::without_constant;
use crate::llvm::{Binary, Integer, Module, Opcode, Value};
use crate::passes::ranges::{Condition, Less, Ranges};

/// The most choices that one address may come through.
const MOST_CHOICES: usize = 12;

/// The loads whose address is chosen among several.
pub fn loads(module: &Module, kernel: Value) -> Vec<Value> {
    let is_chosen = |load: &Value| {
        let (start, _) = without_constant(module, load.operand(0));
        choices(start).is_some_and(|all| all.iter().any(|&it| is_fork(it)))
    };
    let all = kernel.instructions().into_iter();
    let loads = all.filter(|&it| is_load(it) && module.is_number(it));
    loads.filter(is_chosen).collect()
}

fn is_load(instruction: Value) -> bool {
    instruction.is_plain_access() && instruction.has_result()
}

/// What a `phi` or a `select` chooses among, each with the instruction before which that is ready.
fn options(choice: Value) -> Vec<(Value, Value)> {
    match choice.is_instruction().then(|| choice.opcode()) {
        Some(Opcode::Select) => vec![(choice.operand(1), choice), (choice.operand(2), choice)],
        _ => {
            Vec::from_iter((choice.choices().into_iter()).map(|(it, from)| (it, from.terminator())))
        }
    }
}

/// Whether `choice` may keep what a `phi` had, as a running maximum does and a counter does not.
fn is_fork(choice: Value) -> bool {
    let all = options(choice);
    let is_kept = |&(it, _): &(Value, Value)| it.choices().iter().any(|(next, _)| *next == choice);
    all.len() > 1 && all.iter().any(is_kept)
}

/// The `phi`s and `select`s that `address` comes through, starting with itself.
fn choices(address: Value) -> Option<Vec<Value>> {
    let mut all = Vec::from_iter((!options(address).is_empty()).then_some(address));
    for i in 0..MOST_CHOICES {
        let Some(&choice) = all.get(i) else {
            return Some(all);
        };
        for (option, _) in options(choice) {
            let is_new = !options(option).is_empty() && !all.contains(&option) && !advances(option);
            all.extend(is_new.then_some(option));
        }
    }
    None
}

/// Whether `address` is a loop's variable that moves along a buffer.
fn advances(address: Value) -> bool {
    (address.choices().iter()).any(|(next, _)| *next != address && next.base() == address)
}

/// Replaces each of `loads` that it can. `ranges` is then out of date.
pub fn follow(ranges: &mut Ranges, loads: Vec<Value>) {
    for load in loads {
        if ranges.flow.place(load.block()).is_some() {
            replace(ranges, load);
        }
    }
}

fn replace(ranges: &mut Ranges, load: Value) -> Option<()> {
    let (module, (start, offset)) = (
        ranges.module,
        without_constant(ranges.module, load.operand(0)),
    );
    // The loop may load a float as an integer, as for `total_cmp`.
    let mut all = choices(start)?.into_iter().flat_map(options);
    let is_as_large = |it: &Value| module.size_of_value(*it) == module.size_of_value(load);
    let like = all.find_map(|option| loaded(ranges, option, offset).filter(is_as_large))?;
    let element = mirror(module, start, like, |option| {
        element(ranges, like, option, offset)
    })?;
    load.replace_uses_with(module.before(load).reinterpret(element, load));
    // The test of an `Option<&T>` would keep the addresses alive. No element of a buffer is at address 0.
    for choice in choices(start)? {
        for test in choice.users() {
            if let Some(Integer::Binary(predicate @ (Binary::Eq | Binary::Ne))) = test.origin()
                && is_null(test.operand(1))
            {
                let answer = |(address, _)| {
                    Some(test.with_value((is_null(address) == (predicate == Binary::Eq)).into()))
                };
                test.replace_uses_with(mirror(module, choice, test, answer)?);
            }
        }
    }
    Some(())
}

fn is_null(address: Value) -> bool {
    address.constant_address() == Some(0)
}

/// Makes the same choices as lead to `address` among other values, which have the type of `like`. `other` gives the one
/// for each address, and must have it ready before the given instruction.
fn mirror(
    module: &Module,
    address: Value,
    like: Value,
    mut other: impl FnMut((Value, Value)) -> Option<Value>,
) -> Option<Value> {
    let (all, mut others) = (choices(address)?, HashMap::new());
    for option @ (address, _) in all.iter().flat_map(|&it| options(it)) {
        if !all.contains(&address) {
            others.insert(option, other(option)?);
        }
    }
    // The choices may form a cycle, so all of them are made before any gets its operands.
    let copy = |&choice: &Value| match choice.opcode() {
        Opcode::Phi => (choice, module.phi(choice.block(), like)),
        _ => (
            choice,
            module.before(choice).select(choice.operand(0), like, like),
        ),
    };
    let copies: HashMap<_, _> = all.iter().map(copy).collect();
    for choice in all {
        for (i, option @ (address, place)) in (1..).zip(options(choice)) {
            let value = *copies.get(&address).unwrap_or_else(|| &others[&option]);
            match choice.opcode() {
                Opcode::Phi => copies[&choice].add_choice(value, place.block()),
                _ => copies[&choice].set_operand(i, value),
            }
        }
    }
    copies.get(&address).copied()
}

/// A load from `offset` bytes after an option's address, which has been made by the time that the option is ready.
fn loaded(ranges: &Ranges, (address, place): (Value, Value), offset: i64) -> Option<Value> {
    let module = ranges.module;
    (address.sole_buffer()?.is_unchanging() && ranges.flow.place(place.block()).is_some())
        .then_some(())?;
    let (start, constant) = without_constant(module, address);
    let wanted = (start, constant.checked_add(offset)?);
    let is_same = |&it: &Value| {
        is_load(it) && module.is_number(it) && without_constant(module, it.operand(0)) == wanted
    };
    let above = std::iter::successors(Some(place.block()), |&it| ranges.dominators.above(it));
    let mut earlier = above.flat_map(|block| {
        block
            .instructions()
            .into_iter()
            .take_while(|&it| it != place)
    });
    earlier.find(is_same)
}

/// What a load such as `like` would give from `offset` bytes after an option's address.
fn element(
    ranges: &mut Ranges,
    like: Value,
    option @ (address, place): (Value, Value),
    offset: i64,
) -> Option<Value> {
    // Nothing is ever loaded through the null pointer that stands for `None`.
    if address.is_undefined() || is_null(address) {
        return Some(like.zero());
    }
    if let Some(known) = loaded(ranges, option, offset).filter(|it| it.is_same_type(like)) {
        return Some(known);
    }
    ranges.flow.place(place.block())?;
    let builder = ranges.module.before(place);
    let load =
        || builder.load_together(builder.step(address, offset), &[like], like.alignment())[0];
    // This is the default in `unwrap_or(&0)`.
    if offset == 0 && ranges.module.is_constant_of(address, like) {
        return Some(load());
    }
    (ranges
        .innermost(place.block())
        .is_none_or(|each| !each.is_innermost))
    .then_some(())?;
    let new = load();
    if !is_safe(ranges, new, &[]) {
        // `loaded` would take it for a load that the kernel makes anyway.
        new.erase();
        return None;
    }
    Some(new)
}

/// Removes each loop variable that always equals another. LLVM may already keep the best element for the comparison,
/// and does not notice that [`follow`] has added a second such variable.
pub fn merge_variables(kernel: Value) {
    for block in kernel.blocks() {
        let phis = block.phis();
        for (i, &phi) in phis.iter().enumerate() {
            if let Some(&other) = phis[i + 1..].iter().find(|&&other| is_equal(phi, other)) {
                phi.replace_uses_with(other);
            }
        }
    }
}

/// Whether two `phi`s of one block get the same values, given that they are equal so far.
fn is_equal(phi: Value, other: Value) -> bool {
    phi.choices().into_iter().all(|(next, from)| {
        let rival = other.choice(from);
        let renamed = next.is_instruction().then(|| {
            Vec::from_iter(
                next.operands()
                    .into_iter()
                    .map(|it| if it == phi { other } else { it }),
            )
        });
        match (renamed.as_deref(), next.opcode()) {
            _ if next == rival => true,
            (Some(&[test, yes, no]), Opcode::Select) if rival.is_instruction() => {
                chooses(rival, [test, yes, no])
            }
            _ => false,
        }
    })
}

/// Whether `value` is `yes` if `test` is true, and otherwise `no`.
fn chooses(value: Value, all @ [test, yes, no]: [Value; 3]) -> bool {
    let Some(Integer::Call(name)) = value.origin() else {
        return matches!(value.opcode(), Opcode::Select) && value.operands() == all;
    };
    let Condition::Less(Less {
        a, b, is_signed, ..
    }) = Condition::of(test, true)
    else {
        return false;
    };
    let is_pair = |pair: &[Value]| pair == [a, b] || pair == [b, a];
    let (sign, end) = (
        if is_signed { 's' } else { 'u' },
        if yes == a { "min" } else { "max" },
    );
    name.starts_with(&format!("llvm.{sign}{end}."))
        && is_pair(&value.arguments())
        && is_pair(&[yes, no])
}
