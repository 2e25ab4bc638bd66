//! Finds whether one thread can do the work of several, and which of their accesses can be made together.

use std::collections::HashSet;

use super::super::alignment::{WIDEST, lowest_bit};
use crate::llvm::{Block, Value};
use crate::passes::ranges::{Condition, Form, KNOWN, Less, Polynomial, Ranges};

const REGISTER: &str = "llvm.nvvm.read.ptx.sreg.";

/// What is known about a kernel that can be made wide. It has no loop and no panic, and its threads never synchronise
/// and know nothing about themselves but their number.
pub struct Survey {
    /// In reverse postorder, so the one that returns is last.
    pub blocks: Vec<Block>,
    /// The instructions that give the thread's number along x.
    pub numbers: Vec<Value>,
    /// The calls that give the shape of the launch.
    pub extents: Vec<Value>,
    /// If the first block ends in a test that the number is below some end: that end, and the value of the condition
    /// when it is.
    pub guard: Option<(Polynomial, bool)>,
    pub streams: Vec<Stream>,
    /// Whether neighbouring threads make some other access to neighbouring addresses.
    pub has_other_neighbours: bool,
    /// The loads from buffers that are in no stream, and differ between threads.
    pub other_loads: i128,
}

/// A thread's accesses to one record (a struct or an element) of a buffer, where consecutive threads access consecutive
/// records.
pub struct Stream {
    pub buffer: Value,
    /// The offset of the record of thread 0, which the launcher knows.
    pub start: Polynomial,
    pub bytes: i128,
    /// All are loads, or all are stores. Each has its offset in the record, and they are in that order.
    pub accesses: Vec<(Value, i128)>,
    /// The size of the first access, in bytes.
    pub piece: i128,
    /// Whether the whole record can be loaded at the start of a thread, or stored at its end, in pieces of that size.
    pub is_whole: bool,
}

impl Stream {
    pub fn has_gaps(&self) -> bool {
        self.piece * self.accesses.len() as i128 != self.bytes
    }

    pub fn loads(&self) -> bool {
        self.accesses[0].0.has_result()
    }
}

pub fn survey(ranges: &mut Ranges, kernel: Value) -> Option<Survey> {
    let (blocks, instructions) = (ranges.flow.blocks.clone(), kernel.instructions());
    let is_simple = blocks.len() == kernel.blocks().len()
        && ranges.flow.loops().is_empty()
        && blocks.iter().filter(|block| block.returns()).count() == 1;
    (is_simple && instructions.iter().all(|&it| keeps_to_itself(it))).then_some(())?;
    let instructions: Vec<_> = blocks
        .iter()
        .flat_map(|block| block.instructions())
        .collect();
    let number = &ranges
        .register("ctaid.x")?
        .times(&ranges.register("ntid.x")?)?
        + &ranges.register("tid.x")?;
    let is_wide_enough = |it: &Value| {
        it.integer_bits()
            .is_some_and(|bits| (32..=64).contains(&bits))
    };
    let mut numbers = Vec::new();
    for value in instructions.iter().copied().filter(is_wide_enough) {
        let form = ranges.form(value);
        if form.polynomial == number && form.needs.iter().next().is_none() {
            numbers.push(value);
        }
    }
    let (extents, positions): (Vec<_>, Vec<_>) = (instructions
        .iter()
        .copied()
        .filter(|it| register(*it).is_some()))
    .partition(|call| {
        register(*call).is_some_and(|name| name.starts_with("ntid.") || name.starts_with("nctaid."))
    });
    let is_in_x =
        |call: &Value| register(*call).is_some_and(|name| name == "tid.x" || name == "ctaid.x");
    (positions.iter().all(is_in_x)
        && computed_from(&positions, |it| numbers.contains(&it))
            .iter()
            .all(|it| it.is_pure()))
    .then_some(())?;

    let guard = guard(ranges, &blocks, &number);
    let first = if guard.is_some() {
        ranges
            .flow
            .next(blocks[0])
            .iter()
            .copied()
            .find(|way| !way.returns())?
    } else {
        blocks[0]
    };
    let unavoidable: Vec<_> =
        std::iter::successors(Some(first), |&block| ranges.flow.rejoin(block)).collect();
    let accesses: Vec<_> = instructions
        .iter()
        .copied()
        .filter(|it| it.is_plain_access())
        .collect();
    let buffers: Vec<_> = accesses
        .iter()
        .map(|&access| ranges.offset_in_buffer(access))
        .collect();
    let of_number = computed_from(&numbers, |it| it.is_plain_access());
    let (mut streams, mut has_other_neighbours, mut other_loads) = (Vec::<Stream>::new(), false, 0);
    for (i, (&access, place)) in accesses.iter().zip(&buffers).enumerate() {
        let address = access.operand(access.address_operand());
        let Some((buffer, offset)) = place else {
            // The wide entry has another block size, so it cannot use shared memory. Only a load from a constant table
            // is allowed.
            (access.has_result() && address.base().is_table()).then_some(())?;
            continue;
        };
        let Some((bytes, start, within)) = record(ranges, offset, &number) else {
            has_other_neighbours |= of_number.contains(&address);
            other_loads +=
                i128::from(access.has_result() && ranges.atoms.rank(&offset.polynomial) != KNOWN);
            continue;
        };
        ranges.rely(&offset.needs);
        // Different parameters are different buffers, so the order of a thread's accesses matters only within one.
        let crossed = if access.has_result() {
            0..i
        } else {
            i + 1..accesses.len()
        };
        let is_hindered = crossed.into_iter().any(|k| match &buffers[k] {
            Some((other, at))
                if other == buffer && !(access.has_result() && accesses[k].has_result()) =>
            {
                let gap = (&at.polynomial - &offset.polynomial).as_constant();
                gap.is_none_or(|gap| -size(ranges, accesses[k]) < gap && gap < size(ranges, access))
            }
            _ => false,
        });
        let is_same = |it: &Stream| {
            (it.buffer, &it.start, it.bytes, it.loads())
                == (*buffer, &start, bytes, access.has_result())
        };
        let stream = match streams.iter().position(is_same) {
            Some(known) => &mut streams[known],
            None => streams.push_mut(Stream {
                buffer: *buffer,
                start,
                bytes,
                accesses: Vec::new(),
                piece: 0,
                is_whole: true,
            }),
        };
        stream.accesses.push((access, within));
        stream.is_whole &= unavoidable.contains(&access.block()) && !is_hindered;
    }
    for stream in &mut streams {
        stream.accesses.sort_by_key(|&(_, within)| within);
        let piece = size(ranges, stream.accesses[0].0);
        let is_piece = |&(access, within): &(Value, i128)| {
            within % piece == 0
                && size(ranges, access) == piece
                && ranges.module.is_number(data(access))
        };
        let are_apart = stream.accesses.is_sorted_by(|a, b| a.1 < b.1);
        stream.piece = piece;
        // The gaps in a small read-only record may be loaded too: they are in the same sector, and nothing writes them.
        let is_covered =
            !stream.has_gaps() || stream.bytes <= WIDEST && stream.buffer.is_unchanging();
        stream.is_whole &= stream.accesses.iter().all(is_piece)
            && are_apart
            && is_covered
            && lowest_bit(stream.bytes) % piece == 0;
    }
    Some(Survey {
        blocks,
        numbers,
        extents,
        guard,
        streams,
        has_other_neighbours,
        other_loads,
    })
}

/// What an access loads or stores.
pub fn data(access: Value) -> Value {
    if access.has_result() {
        access
    } else {
        access.operand(0)
    }
}

fn size(ranges: &Ranges, access: Value) -> i128 {
    ranges.module.size_of_value(data(access)) as i128
}

/// The name of the special register that an instruction reads.
pub fn register(call: Value) -> Option<String> {
    Some(call.callee()?.name().strip_prefix(REGISTER)?.to_owned())
}

/// Whether an instruction can interact with other threads only through plain loads and stores.
pub fn keeps_to_itself(instruction: Value) -> bool {
    instruction.is_pure() && !hides_register(instruction)
        || instruction.declares_scope()
        || instruction.is_plain_access()
        || instruction == instruction.block().terminator()
}

/// Whether an instruction may read a special register in a way that [`register`] does not show.
fn hides_register(instruction: Value) -> bool {
    let (mut pending, mut seen) = (Vec::from_iter(instruction.callee()), HashSet::new());
    while let Some(callee) = pending.pop() {
        match callee.inline_assembly() {
            Some(text) if text.contains('%') => return true,
            None if !callee.is_function() => return true,
            None if seen.insert(callee) => {
                let body = callee.instructions();
                if body.iter().any(|&it| register(it).is_some()) {
                    return true;
                }
                pending.extend(body.into_iter().filter_map(Value::callee));
            }
            _ => {}
        }
    }
    false
}

/// All that is computed from `sources`, except through an instruction for which `stops` holds.
pub fn computed_from(sources: &[Value], stops: impl Fn(Value) -> bool) -> HashSet<Value> {
    let (mut pending, mut found) = (sources.to_vec(), HashSet::new());
    while let Some(value) = pending.pop() {
        pending.extend(
            value
                .users()
                .into_iter()
                .filter(|&user| !stops(user) && found.insert(user)),
        );
    }
    found
}

fn guard(ranges: &mut Ranges, blocks: &[Block], number: &Polynomial) -> Option<(Polynomial, bool)> {
    let [yes, no] = blocks[0]
        .branches()?
        .map(|way| way.returns() && way.instructions().len() == 1);
    let has_no_effect = blocks[0]
        .instructions()
        .iter()
        .all(|it| it.has_result() || it.declares_scope() || *it == blocks[0].terminator());
    let (
        Condition::Less(Less {
            a,
            b,
            margin,
            is_signed,
        }),
        true,
    ) = (
        Condition::of(blocks[0].terminator().operand(0), no),
        yes != no && has_no_effect,
    )
    else {
        return None;
    };
    let (a, b) = (
        ranges.reading(a, is_signed, &[]),
        ranges.reading(b, is_signed, &[]),
    );
    let end = &(&(&b.polynomial - &a.polynomial) + number) + (1 - margin);
    (ranges.atoms.rank(&end) == KNOWN).then(|| {
        ranges.rely(&a.needs.and(&b.needs));
        (end, no)
    })
}

/// If `offset` advances by one record for each thread: the record's size, the offset of thread 0's record, and the
/// offset within a record.
fn record(
    ranges: &mut Ranges,
    offset: &Form,
    number: &Polynomial,
) -> Option<(i128, Polynomial, i128)> {
    let thread = ranges.register("tid.x")?.as_atom()?;
    let bytes = offset
        .polynomial
        .split(thread)
        .0
        .as_constant()
        .filter(|bytes| (1..=256).contains(bytes))?;
    let rest = &offset.polynomial - &number.times(&bytes.into())?;
    let within = rest.constant_term().rem_euclid(bytes);
    (ranges.atoms.rank(&rest) == KNOWN && rest.common_factor() % bytes == 0)
        .then(|| (bytes, &rest + -within, within))
}
