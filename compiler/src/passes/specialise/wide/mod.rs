//! Makes the wide entry, in which each thread does the work of several and moves 16 bytes at a time.
//!
//! It starts from the specialised entry, provided that its threads never synchronise and know nothing about themselves
//! but their *number*, the index along x. Such threads may run in any order, or interleaved. So it is sound for one
//! thread to make the loads of several, then do the work of each, and then make their stores. This does not depend on
//! how the kernel was written: `owned()` and a port that uses `thread::index()` give the same code.
//!
//! The launcher computes a separate grid for this entry. Each of the first blocks takes a whole *tile* of the original
//! threads' numbers. The blocks after those take the remainder, with one thread for each number, and run the code of
//! the specialised entry.

mod survey;

use warpsmith_abi::condition::{Operator, Quantity};
use warpsmith_abi::entry::WIDE_BLOCK;

use super::alignment::{WIDEST, is_aligned, lowest_bit};
use super::draft::{Draft, TIDY};
use super::launcher::Quantities;
use crate::error::Result;
use crate::llvm::{Binary, Block, Builder, Copies, Module, Value};
use crate::passes::ranges::{Aim, LARGEST_SIZE, Polynomial, Ranges, limits};
use survey::{Stream, Survey, survey};
pub use survey::{computed_from, data, keeps_to_itself, register};

/// The most instructions in a kernel that gets a wide entry. In a longer one, the start-up code is too small a part to
/// be worth sharing.
const LONGEST: usize = 120;
/// The most instructions that the copies of the kernel may have together.
const MOST_INSTRUCTIONS: usize = 400;
/// The most bytes that a thread loads at its start. With more it would need over 32 registers, and lower the occupancy.
const MOST_LOADED: i128 = 80;
/// A kernel with more instructions than this needs half of those registers for its own work.
const SHORT: usize = 48;
/// The bytes of registers that a load outside any stream counts as, including its address.
const GATHERED: i128 = 8;
const MOST_ROUNDS: i128 = 8;

const BLOCK: i128 = WIDE_BLOCK as i128;

/// How a tile's numbers are divided among a block's threads. Each thread gets `rounds` runs of `run` consecutive
/// numbers. In each round, the runs of neighbouring threads are adjacent, so their accesses are coalesced.
#[derive(Clone, Copy)]
struct Tile {
    run: i128,
    rounds: i128,
    /// How many rounds have their loads made together.
    batch: i128,
}

/// The extra arguments that the launcher computes.
struct Passed {
    tiles: Value,
    /// What a block after the whole tiles adds to its threads' numbers.
    skipped: Value,
    count: Value,
    /// For each stream, the index of the record of thread 0.
    starts: Vec<Value>,
}

/// Makes the draft wide, and returns the number of blocks to launch. After `None`, the draft must be discarded.
pub fn widen(draft: &mut Draft, quantities: &mut Quantities) -> Result<Option<Polynomial>> {
    if draft.kernel().instructions().len() > LONGEST {
        return Ok(None);
    }
    let Some(mut ranges) = draft.analyse(None)? else {
        return Ok(None);
    };
    let blocks =
        rewrite(draft, &mut ranges, quantities).filter(|_| draft.settle(&ranges, quantities));
    if blocks.is_some() {
        draft.fixed_block = Some([WIDE_BLOCK as usize, 1, 1]);
        draft
            .kernel()
            .add_attribute("nvvm.reqntid", &format!("{WIDE_BLOCK},1,1"));
        draft.run(TIDY)?;
    }
    Ok(blocks)
}

fn rewrite(
    draft: &mut Draft,
    ranges: &mut Ranges,
    quantities: &mut Quantities,
) -> Option<Polynomial> {
    let (module, kernel) = (draft.module, draft.kernel());
    let survey = survey(ranges, kernel)?;
    let tile = Tile::choose(&survey, kernel.instructions().len())?;
    let size = Polynomial::from(BLOCK * tile.run * tile.rounds);

    let threads = ranges
        .register("nctaid.x")?
        .times(&ranges.register("ntid.x")?)?;
    let fits = ranges.prove(&-&threads + LARGEST_SIZE, &[], Aim::Fits)?;
    ranges.rely(&fits);
    let mut count = quantities.of(ranges, &threads)?;
    if let Some((end, _)) = &survey.guard {
        let end = quantities.of(ranges, end)?;
        count = quantities.binary(Operator::Min, &count, &end)?;
    }
    // A launch with no whole tile has nothing to gain.
    draft.conditions.add(&count - &size);
    let tiles = quantities.binary(Operator::Divide, &count, &size)?;
    let skipped = tiles.times(&(&size + -BLOCK))?;
    let blocks = quantities.binary(
        Operator::Divide,
        &(&(&count - &skipped) + (BLOCK - 1)),
        &BLOCK.into(),
    )?;

    let front = module.split_before(survey.blocks[0].instructions()[0]);
    let builder = module.at_end(front);
    let mut pass = |polynomial: &Polynomial| match polynomial.as_constant() {
        Some(number) => Some(module.integer(32, number)),
        None => draft.arguments.get(module, &builder, polynomial),
    };
    let mut passed = Passed {
        tiles: pass(&tiles)?,
        skipped: pass(&skipped)?,
        count: pass(&count)?,
        starts: Vec::new(),
    };
    for stream in &survey.streams {
        let (records, _) = stream.start.divide(&stream.bytes.into());
        let mut needs = ranges.within(&records, limits(32, true), &[], Aim::Address)?;
        if stream.is_whole
            && tile.width(stream)
                > stream
                    .accesses
                    .iter()
                    .map(|(it, _)| it.alignment())
                    .min()?
                    .into()
        {
            needs.add(&is_aligned(
                ranges,
                stream.buffer,
                &stream.start,
                tile.width(stream),
            ));
        }
        if stream.is_whole && stream.has_gaps() {
            let size = quantities.add(Quantity::Bytes(stream.buffer.parameter_index()?), 0)?;
            let start = quantities.of(ranges, &stream.start)?;
            draft
                .conditions
                .add(&(&size - &start) - &count.times(&stream.bytes.into())?);
            draft.conditions.add(start);
        }
        ranges.rely(&needs);
        passed.starts.push(pass(&quantities.of(ranges, &records)?)?);
    }
    for &call in &survey.extents {
        let extent = ranges.form(call).polynomial;
        call.replace_uses_with(pass(&quantities.of(ranges, &extent)?)?);
    }
    tile.build(module, front, &survey, &passed);
    Some(blocks)
}

impl Tile {
    fn choose(survey: &Survey, length: usize) -> Option<Self> {
        let mut run = survey
            .streams
            .iter()
            .map(|stream| WIDEST / lowest_bit(stream.bytes))
            .min()?;
        let starts_aligned = |stream: &Stream, run| {
            stream.start.constant_term() % lowest_bit(run * stream.bytes) == 0
        };
        // With longer runs, any access that is not vectorised across the run would touch more sectors than before.
        if survey.has_other_neighbours
            || !survey
                .streams
                .iter()
                .all(|stream| stream.is_whole && starts_aligned(stream, run))
        {
            run = 1;
        }
        // A value takes at least one register.
        let in_registers = |stream: &Stream, run: i128| (run * stream.bytes).max(4);
        let of_streams = |run| {
            survey
                .streams
                .iter()
                .filter(|stream| stream.loads())
                .map(|stream| in_registers(stream, run))
                .sum::<i128>()
        };
        let loaded = |run| of_streams(run) + run * survey.other_loads * GATHERED;
        let (copies, room) = (
            (MOST_INSTRUCTIONS / length) as i128,
            if length <= SHORT {
                MOST_LOADED
            } else {
                MOST_LOADED / 2
            },
        );
        let run = std::iter::successors(Some(run), |run| Some(run / 2))
            .find(|&run| run <= 1 || run <= copies && loaded(run) <= room)?;
        let most = (copies / run).min(MOST_ROUNDS / run.min(4)).max(1);
        let batch = (room / loaded(run).max(1)).clamp(1, most);
        // A thread with few numbers would spend most of its time on starting.
        let rounds = if length <= SHORT {
            (2 * batch).min(most)
        } else {
            batch
        };
        (run * rounds > 1).then_some(Self { run, rounds, batch })
    }

    /// The bytes that one access of a whole stream moves.
    fn width(self, stream: &Stream) -> i128 {
        lowest_bit(self.run * stream.bytes)
    }

    /// `front` is the kernel's new first block.
    fn build(self, module: &Module, front: Block, survey: &Survey, passed: &Passed) {
        let (builder, word) = (module.at_end(front), |number| module.integer(32, number));
        let [block, thread] = ["ctaid", "tid"]
            .map(|name| builder.intrinsic(&format!("llvm.nvvm.read.ptx.sreg.{name}.x"), &[], &[]));
        let [mut end, rest] = [(); 2].map(|()| module.block_before(survey.blocks[0]));
        builder.branch(builder.binary(Binary::Ult, block, passed.tiles), end, rest);
        let number = |builder: &Builder, per_block: i128| {
            builder.binary(
                Binary::Add,
                builder.binary(Binary::Mul, block, word(per_block)),
                thread,
            )
        };

        let builder = module.at_end(end);
        let first_run = number(&builder, BLOCK * self.rounds);
        let address = |(stream, &start): (&Stream, &Value)| {
            let own = builder.offset(
                stream.buffer,
                builder.resize(first_run, 64, false),
                (self.run * stream.bytes) as u64,
            );
            builder.offset(own, builder.resize(start, 64, true), stream.bytes as u64)
        };
        let addresses: Vec<_> = survey
            .streams
            .iter()
            .zip(&passed.starts)
            .map(address)
            .collect();
        let first = builder.binary(Binary::Mul, first_run, word(self.run));
        let streams = |loads| {
            survey
                .streams
                .iter()
                .zip(addresses.iter().copied())
                .filter(move |(it, _)| it.is_whole && it.loads() == loads)
        };
        let at = |builder: &Builder, stream: &Stream, address, round| {
            builder.step(address, (round * BLOCK * self.run * stream.bytes) as i64)
        };
        for start in (0..self.rounds).step_by(self.batch as usize) {
            let batch = start..self.rounds.min(start + self.batch);
            let mut rounds: Vec<_> = batch
                .map(|round| (round, vec![Copies::default(); self.run as usize]))
                .collect();
            for (round, copies) in &mut rounds {
                let builder = module.at_end(end);
                streams(true).for_each(|(stream, address)| {
                    self.load(
                        &builder,
                        stream,
                        at(&builder, stream, address, *round),
                        copies,
                    )
                });
            }
            for (round, mut copies) in rounds {
                for (i, copies) in (round * BLOCK * self.run..).zip(&mut copies) {
                    end = copy_work(module, survey, [end, rest], (first, i), &addresses, copies);
                }
                let builder = module.at_end(end);
                streams(false).for_each(|(stream, address)| {
                    self.store(
                        &builder,
                        stream,
                        at(&builder, stream, address, round),
                        &copies,
                    )
                });
            }
        }
        let exit = module.block_before(rest);
        module.at_end(end).jump(exit);
        module.at_end(exit).copy(
            survey.blocks[survey.blocks.len() - 1].terminator(),
            |operand| operand,
        );

        let builder = module.at_end(rest);
        let own = builder.binary(Binary::Add, number(&builder, BLOCK), passed.skipped);
        for old in &survey.numbers {
            old.replace_uses_with(builder.resize(
                own,
                old.integer_bits().unwrap_or_default(),
                false,
            ));
        }
        builder.branch(
            builder.binary(Binary::Ult, own, passed.count),
            survey.blocks[0],
            exit,
        );
        survey
            .guard
            .iter()
            .for_each(|&(_, passes)| survey.blocks[0].decide(passes));
    }

    /// Splits a run into groups of pieces that move in one instruction, each group with its offset. A piece is an
    /// access for one of the run's numbers, or `None` for a gap.
    fn groups(self, stream: &Stream) -> impl Iterator<Item = (i64, Vec<Option<(usize, Value)>>)> {
        let piece = |offset: i128| {
            let access = stream
                .accesses
                .iter()
                .find(|(_, within)| *within == offset % stream.bytes);
            access.map(|&(access, _)| ((offset / stream.bytes) as usize, access))
        };
        let width = self.width(stream);
        let starts = (0..self.run * stream.bytes).step_by(width as usize);
        starts.map(move |start| {
            (
                start as i64,
                (start..start + width)
                    .step_by(stream.piece as usize)
                    .map(piece)
                    .collect(),
            )
        })
    }

    fn load(self, builder: &Builder, stream: &Stream, address: Value, copies: &mut [Copies]) {
        builder.take_line_of(stream.accesses[0].0);
        for (offset, group) in self.groups(stream) {
            let like: Vec<_> = group
                .iter()
                .map(|piece| piece.map_or(stream.accesses[0].0, |(_, access)| access))
                .collect();
            let values = builder.load_together(
                builder.step(address, offset),
                &like,
                self.width(stream) as u32,
            );
            for ((i, access), value) in group
                .into_iter()
                .zip(values)
                .filter_map(|(piece, value)| Some((piece?, value)))
            {
                copies[i].values.insert(access, value);
            }
        }
    }

    fn store(self, builder: &Builder, stream: &Stream, address: Value, copies: &[Copies]) {
        builder.take_line_of(stream.accesses[0].0);
        for (offset, group) in self.groups(stream) {
            let values: Vec<_> = group
                .into_iter()
                .flatten()
                .map(|(i, access)| copies[i].value(data(access)))
                .collect();
            builder.store_together(
                builder.step(address, offset),
                &values,
                self.width(stream) as u32,
            );
        }
    }
}

/// Copies the kernel's body for the number `first + i`, between the blocks `end` and `next`. Returns the copy's last
/// block.
fn copy_work(
    module: &Module,
    survey: &Survey,
    [end, next]: [Block; 2],
    (first, i): (Value, i128),
    addresses: &[Value],
    copies: &mut Copies,
) -> Block {
    let (builder, last) = (module.at_end(end), survey.blocks[survey.blocks.len() - 1]);
    let number = builder.binary(Binary::Add, first, module.integer(32, i));
    for &old in &survey.numbers {
        copies.values.insert(
            old,
            builder.resize(number, old.integer_bits().unwrap_or_default(), false),
        );
    }
    module.copy_blocks(&survey.blocks, next, Some(last), copies);
    builder.jump(copies.block(survey.blocks[0]));
    if survey.guard.is_some() {
        copies
            .block(survey.blocks[0])
            .redirect(copies.block(last), copies.block(survey.blocks[1]));
    }
    for (stream, &address) in survey.streams.iter().zip(addresses) {
        for &(access, within) in &stream.accesses {
            let copy = copies.value(access);
            match (stream.is_whole, stream.loads()) {
                (true, true) => {}
                (true, false) => copy.erase(),
                (false, _) => copy.set_operand(
                    access.address_operand(),
                    module
                        .before(copy)
                        .step(address, (i * stream.bytes + within) as i64),
                ),
            }
        }
    }
    copies.block(last)
}
