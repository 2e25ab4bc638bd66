//! The asynchronous products of `wgmma`.
//!
//! A product reads shared memory and writes its sums only at the `wgmma.wait_group` that covers it, the latest moment
//! that PTX allows, so a missing wait gives wrong results. Each warp computes its own 16 rows, from those of A and all
//! of B. The four warps of a group finish a product together: once any has waited, all have read their operands. Code
//! relies on that when one thread hands a buffer back for its whole group.
//!
//! `descriptor` finds the operands in shared memory, and `holders` follows the registers that await a sum.

mod descriptor;
mod holders;

use super::cluster::Cluster;
use super::context::Worker;
use super::non_finite::Class;
use super::warp::{Group, State, Warp};
use super::{Context, Outcome, Run};
use crate::checker::{Queue, Ticket};
use crate::instructions::{Element, Product, read_factor};
use crate::lanes::{ALL, Row, Slot, each, first, mask_where};
use crate::program::Action;
use crate::{AccessKind, Finding};
use descriptor::Tile;
use holders::{Claims, Holders};
use std::collections::VecDeque;
use std::sync::Arc;

/// The warps of a warp group.
pub const GROUP_WARPS: usize = 4;
/// The rows of A and of the sums that each of them has.
const ROWS: usize = 16;

/// A decoded `wgmma.mma_async`.
pub struct AsyncProduct {
    /// One warp's share of it.
    pub product: Product,
    pub n: usize,
    pub factors: [Factor; 2],
    pub sums: Vec<Slot>,
    pub a: Left,
    pub b: Slot,
    /// The predicate `scale-d`.
    pub accumulates: Slot,
}

#[derive(Clone, Copy)]
pub struct Factor {
    pub element: Element,
    pub negated: bool,
    /// Whether adjacent elements in shared memory run along M or N, rather than along K.
    pub transposed: bool,
}

/// Where an instruction takes A from.
pub enum Left {
    Registers(Vec<Slot>),
    Descriptor(Slot),
}

/// A factor of a product in flight.
enum Operand {
    Values(Vec<f64>),
    Shared(Tile),
}

/// One warp's share of a product that has started.
struct Pending {
    instruction: Arc<AsyncProduct>,
    pc: u32,
    /// How many groups were committed before it.
    group: u64,
    descriptors: [u64; 2],
    accumulates: bool,
    operands: [Operand; 2],
    /// The initial value of each accumulator register. `claims` says which of them must first come from an earlier
    /// product.
    sums: Vec<Row<u64>>,
    claims: Vec<Claims>,
    /// With `stop_at_nan`, the least finite class among the inputs of this product and of the earlier ones that it
    /// accumulates onto.
    given: Option<Class>,
}

/// The products of one warp.
#[derive(Default)]
pub struct Products {
    queue: VecDeque<Pending>,
    /// Products are numbered as they start, so this is the number of the first in the queue.
    finished: u64,
    committed: u64,
    fences: u64,
    holders: Holders,
}

impl Products {
    pub fn commit(&mut self) {
        self.committed += 1;
    }

    pub fn fence(&mut self) {
        self.fences += 1;
    }

    /// How many products `wgmma.wait_group keep` finishes.
    pub(super) fn due(&self, keep: u64) -> usize {
        let is_due = |it: &&Pending| self.committed - it.group > keep;
        self.queue.iter().take_while(is_due).count()
    }

    /// Whether `follow_products` must see each instruction.
    #[inline(always)]
    pub(super) fn are_followed(&self, checked: bool) -> bool {
        !self.queue.is_empty() || checked && self.fences > 0
    }
}

fn least_finite(values: impl Iterator<Item = f64>) -> Class {
    values.map(Class::of).max().unwrap_or(Class::Finite)
}

impl Context<'_> {
    /// Fails unless the block has all four warps of this one's group.
    pub(super) fn check_whole_group(&self) -> Outcome {
        let end = (self.warp.index + 1).next_multiple_of(GROUP_WARPS);
        match 32 * end <= self.run.threads_per_block() {
            true => Ok(()),
            false => Err(self.illegal(0, "it needs all 128 threads of a warp group")),
        }
    }

    /// The value of an operand that the hardware keeps once for the warp.
    fn uniform(&self, slot: Slot, what: &str) -> Outcome<u64> {
        let values = self.registers.values(slot);
        match mask_where(|lane| values[lane] != values[0]) {
            0 => Ok(values[0]),
            others => Err(self.illegal(
                first(others),
                format!("{what} of a `wgmma` must be the same for all threads of the warp group"),
            )),
        }
    }

    /// The checker's ticket for the reads of one committed group.
    fn product_ticket(&self, group: u64) -> Ticket {
        Ticket {
            queue: Queue::Products(self.warp.index / GROUP_WARPS),
            number: group.try_into().unwrap_or(u32::MAX),
        }
    }

    pub fn start_product(&mut self, instruction: &Arc<AsyncProduct>) -> Outcome {
        self.check_whole_group()?;
        let AsyncProduct { n, factors, .. } = **instruction;
        let (registers, share) = (self.registers, self.warp.index % GROUP_WARPS);
        let accumulates = self.uniform(instruction.accumulates, "`scale-d`")? != 0;
        let mut descriptors = [0, self.uniform(instruction.b, "a descriptor")?];
        let ticket = self.product_ticket(self.warp.products.committed);
        // The reads belong to the whole warp and not to single lanes, so the checker treats the lanes as
        // synchronised.
        self.inform(|checker, actor| checker.sync_lanes(actor, ALL));
        let a = match instruction.a {
            Left::Registers(ref slots) => {
                Operand::Values(read_factor(registers, slots, factors[0].element, ROWS))
            }
            Left::Descriptor(slot) => {
                descriptors[0] = self.uniform(slot, "a descriptor")?;
                let rows = ROWS * share..ROWS * (share + 1);
                Operand::Shared(self.begin_tile(ticket, descriptors[0], factors[0], rows)?)
            }
        };
        let b = Operand::Shared(self.begin_tile(ticket, descriptors[1], factors[1], 0..n)?);
        if let Some(counts) = self.counts(0) {
            // The warps share one read of B.
            let rows = n / GROUP_WARPS + if let Operand::Shared(_) = a { ROWS } else { 0 };
            counts.shared.bytes_read += (rows * descriptor::ROW_BYTES) as u64;
        }
        let mut claims = self.lend_registers(instruction)?;
        let start = |&slot: &Slot| match accumulates {
            true => registers.values(slot),
            false => [0; 32],
        };
        if !accumulates {
            claims.fill(Claims::default());
        }
        let sums = Vec::from_iter(instruction.sums.iter().map(start));
        let given = self.run.launch.stop_at_nan.then(|| {
            let known = (sums.iter().zip(&claims))
                .flat_map(|(cells, claims)| each(!claims.lanes).map(|lane| cells[lane]));
            least_finite(known.flat_map(|cell| instruction.product.sums_in(cell)))
        });
        let products = &mut self.warp.products;
        products.queue.push_back(Pending {
            instruction: instruction.clone(),
            pc: self.pc,
            group: products.committed,
            descriptors,
            accumulates,
            operands: [a, b],
            sums,
            claims,
            given,
        });
        Ok(())
    }

    /// Finishes the oldest product. `b` caches the matrix B, which all warps of the group share.
    fn finish_product(&mut self, b: &mut Option<Vec<f64>>) {
        let mut pending = (self.warp.products.queue.pop_front()).expect("it is due");
        let AsyncProduct {
            product, factors, ..
        } = *pending.instruction;
        let values = |operand: &Operand, factor: Factor| {
            let mut values = match operand {
                Operand::Values(values) => values.clone(),
                Operand::Shared(tile) => tile.read(&self.block().shared, factor),
            };
            if factor.negated {
                values.iter_mut().for_each(|value| *value = -*value);
            }
            values
        };
        let [left, right] = &pending.operands;
        let (a, b) = (
            values(left, factors[0]),
            b.get_or_insert_with(|| values(right, factors[1])),
        );
        product.accumulate_tiles(self.run.device, &a, b, &mut pending.sums);
        if let Some(given) = &mut pending.given {
            *given = least_finite(a.iter().chain(&*b).copied()).max(*given);
        }
        self.deliver(&pending);
        self.warp.products.finished += 1;
        let Ticket { queue, number } = self.product_ticket(pending.group + 1);
        self.await_queue(ALL, queue, number);
    }
}

impl Cluster {
    /// Fails if a block whose last thread has exited left a product in flight.
    pub(super) fn check_products_ended(&self, run: &Run, rank: usize) -> Outcome {
        let mut warps = self.warps.iter().filter(|warp| warp.rank == rank);
        let Some((warp, product)) =
            warps.find_map(|warp| Some((warp, warp.products.queue.front()?)))
        else {
            return Ok(());
        };
        let block = &self.blocks[rank];
        let finding = Finding::PendingAtExit {
            block: block.index,
            access: AccessKind::Read,
        };
        Err(run.fault(
            run.site(block.number, 32 * warp.index, product.pc),
            finding.into(),
        ))
    }

    /// Finishes the products that a warp's group waits for, once all its live warps do.
    pub(super) fn settle_products(
        &mut self,
        run: &Run,
        worker: &mut Worker,
        index: usize,
    ) -> Outcome {
        let waits = |warp: &Warp| warp.lanes_in(State::AtProducts) != 0;
        if !waits(&self.warps[index]) {
            return Ok(());
        }
        // A warp has a product only if its group is whole.
        let start = index - self.warps[index].index % GROUP_WARPS;
        let (live, exited): (Vec<usize>, Vec<usize>) =
            (start..start + GROUP_WARPS).partition(|&warp| self.warps[warp].live != 0);
        if !live.iter().all(|&warp| waits(&self.warps[warp])) {
            return Ok(());
        }
        if run.launch.check && !exited.is_empty() {
            let threads = |&warp: &usize| {
                let warp = self.warps[warp].index;
                each(ALL).map(move |lane| (32 * warp + lane) as u32)
            };
            let finding = Finding::Unreached {
                instruction: "wgmma.wait_group".into(),
                absent: exited.iter().flat_map(threads).collect(),
            };
            return Err(self.context(run, worker, index).fault(0, finding.into()));
        }
        let due = |warp: usize| {
            let warp = &self.warps[warp];
            let Action::ProductWait { keep } = run.program.ops[warp.groups[0].pc as usize].action
            else {
                unreachable!("a group waits only at its own operation");
            };
            let due = warp.products.queue.iter().take(warp.products.due(keep));
            due.map(|it| (it.pc, it.group, it.descriptors, it.accumulates))
        };
        let count = due(index).count();
        if let Some(&other) = live.iter().find(|&&warp| !due(warp).eq(due(index))) {
            let reason = "the warps of a warp group must wait for the same `wgmma`s, with the same descriptors and `scale-d`";
            return Err(self.context(run, worker, other).illegal(0, reason));
        }
        for _ in 0..count {
            let mut b = None;
            for &warp in &live {
                self.context(run, worker, warp).finish_product(&mut b);
            }
        }
        for &warp in &live {
            self.warps[warp].wake(State::AtProducts, ALL, Group::advanced);
        }
        Ok(())
    }
}
