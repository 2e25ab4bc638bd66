//! Follows the registers that products in flight use.
//!
//! The PTX manual forbids touching those registers before the wait. But compilers copy them with `mov`, at the end
//! of a loop and around inline PTX, and `ptxas` then assigns both names to one register. To model that, a register
//! holds a *claim* on a pending result, and a `mov` copies the claim. When the product finishes, it writes every
//! register that has a claim on it. Any other instruction that uses such a register sees the old value, and the
//! checker reports it.
//!
//! The checker also requires a `wgmma.fence` between the instruction that computed a value and a product that uses
//! it. A `mov` computes nothing, so its destination inherits the writer of its source.

use super::{AsyncProduct, Left, Pending};
use crate::lanes::{ALL, Mask, ROW_BYTES, Row, Slot, blend, each, first, mask_where, row_of};
use crate::machine::marks::Cause;
use crate::machine::non_finite::{Class, Making};
use crate::machine::{Context, Outcome};
use crate::program::{Passage, Role, Use};
use crate::{AccessKind, Finding};

/// The sums that the lanes of a register await.
#[derive(Clone, Copy, Default)]
pub struct Claims {
    pub lanes: Mask,
    /// The low bits of a product's number, and below them 8 bits for one of its registers.
    sums: Row<u32>,
}

impl Claims {
    fn tag(product: u64, register: usize) -> u32 {
        (product as u32) << 8 | register as u32
    }

    /// Removes the claims on a finished product. For each, calls `give` with the claiming lanes and the result that
    /// they were waiting for.
    #[inline(always)]
    fn redeem(&mut self, product: u64, sums: &[Row<u64>], mut give: impl FnMut(Mask, &Row<u64>)) {
        let mut rest = self.lanes;
        while rest != 0 {
            let tag = self.sums[first(rest)];
            let alike = match self.sums == [tag; 32] {
                true => rest,
                false => rest & mask_where(|lane| self.sums[lane] == tag),
            };
            rest &= !alike;
            if tag & !0xff == Self::tag(product, 0) {
                self.lanes &= !alike;
                give(alike, &sums[tag as usize & 0xff]);
            }
        }
    }
}

/// The latest instruction other than a `mov` that wrote a register.
#[derive(Clone, Copy)]
struct Writer {
    pc: u32,
    /// How many fences came before it.
    fences: u64,
    /// The instruction's N, if it is a product. Products of the same shape need no fence between them.
    n: Option<usize>,
}

/// What is known of a register of 32 bits, or of half a wider one.
#[derive(Clone, Copy, Default)]
struct Holder {
    claims: Claims,
    /// The number of the latest product that has it as an operand, unless a `mov` has since given the value a new name.
    lent_to: Option<u64>,
    writer: Option<Writer>,
    /// Which half of a 64-bit register this is, or `None` for a 32-bit register.
    half: Option<u32>,
}

/// A holder for each row of the warp's register file.
#[derive(Default)]
pub struct Holders(Vec<Holder>);

/// The indices of an operand's holders, each with its `half`.
fn words(frame: u32, slot: Slot) -> impl Iterator<Item = (usize, Option<u32>)> + Clone {
    let first = (frame + slot.offset) as usize / ROW_BYTES;
    (0..=u32::from(slot.wide)).map(move |half| (first + half as usize, slot.wide.then_some(half)))
}

impl Context<'_> {
    /// Returns the start of the current function's frame, after making sure that every register has a holder.
    fn holders_frame(&mut self) -> u32 {
        let count = self.run.entry.register_bytes.div_ceil(ROW_BYTES);
        self.warp
            .products
            .holders
            .0
            .resize_with(count, Holder::default);
        self.register_number(Slot::default())
    }

    /// Under the checker, fails if a product in flight forbids this access to a register.
    fn refuse_in_flight(&self, word: usize, lanes: Mask, access: AccessKind) -> Outcome {
        if !self.run.launch.check {
            return Ok(());
        }
        let products = &self.warp.products;
        let Holder {
            claims, lent_to, ..
        } = &products.holders.0[word];
        let (lane, place) = match claims.lanes & lanes {
            awaiting @ 1.. if access == AccessKind::Read => {
                let (lane, oldest) = (first(awaiting), Claims::tag(products.finished, 0));
                (lane, (claims.sums[lane].wrapping_sub(oldest) >> 8).into())
            }
            _ => match lent_to.and_then(|number| number.checked_sub(products.finished)) {
                Some(place) => (first(lanes), place),
                None => return Ok(()),
            },
        };
        let product = self.site_at(lane, products.queue[place as usize].pc);
        Err(self.fault(lane, Finding::RegisterInFlight { access, product }.into()))
    }

    /// Propagates claims and checks the use of registers. It is called before each operation of `group`, while
    /// [`Products::are_followed`](super::Products::are_followed).
    #[inline(never)]
    pub(in crate::machine) fn follow_products(&mut self, group: Mask) -> Outcome {
        let program = self.run.program;
        let Some(flow) = (program.flow_at(self.pc)).filter(|flow| flow.ops.start == self.pc) else {
            return Ok(());
        };
        let lanes = self.guarded(flow.guard, group);
        if lanes == 0 || flow.opcode == "wgmma" {
            return Ok(());
        }
        let (frame, uses) = (self.holders_frame(), program.uses_of(flow));
        let of = |results: bool| {
            let chosen = uses
                .iter()
                .filter(move |it| (it.role == Role::Result) == results);
            chosen.flat_map(move |it| words(frame, it.slot).map(move |word| (word, it.role)))
        };
        let is_words = |it: &Use| matches!(it.ty.size(), 4 | 8);
        let copies = flow.passage == Passage::Move
            && uses.iter().all(is_words)
            && of(false).count() == of(true).count();
        // A loop may copy the same factor into its register on every iteration. `ptxas` hoists that copy, so it is
        // no error.
        if let (true, [from, to]) = (copies, uses)
            && self.registers.values(from.slot) == self.registers.values(to.slot)
            && (of(false).chain(of(true)))
                .all(|((word, _), _)| self.warp.products.holders.0[word].claims.lanes == 0)
            && of(true).all(|((word, _), _)| {
                self.warp.products.holders.0[word].lent_to >= Some(self.warp.products.finished)
            })
        {
            return Ok(());
        }
        if copies {
            // A vector of at most four 64-bit elements.
            let mut copied = [None; 8];
            for (copied, ((word, _), _)) in copied.iter_mut().zip(of(false)) {
                let holder = &mut self.warp.products.holders.0[word];
                if holder.claims.lanes != 0 {
                    holder.lent_to = None;
                }
                *copied = Some((holder.claims, holder.writer));
            }
            for (((word, half), _), (claims, writer)) in of(true).zip(copied.into_iter().flatten())
            {
                if claims.lanes & lanes == 0 {
                    self.refuse_in_flight(word, lanes, AccessKind::Write)?;
                }
                self.warp.products.holders.0[word].set(lanes, &claims, writer, half);
            }
            return Ok(());
        }
        for ((word, _), _) in of(false).filter(|&(_, role)| role == Role::Source) {
            self.refuse_in_flight(word, lanes, AccessKind::Read)?;
        }
        let writer = (flow.passage != Passage::Move).then_some(Writer {
            pc: self.pc,
            fences: self.warp.products.fences,
            n: None,
        });
        for ((word, half), _) in of(true) {
            self.refuse_in_flight(word, lanes, AccessKind::Write)?;
            self.warp.products.holders.0[word].set(lanes, &Claims::default(), writer, half);
        }
        Ok(())
    }

    /// Marks the registers of a new product as in flight, and returns the claims that its accumulators had before.
    pub(super) fn lend_registers(&mut self, instruction: &AsyncProduct) -> Outcome<Vec<Claims>> {
        let frame = self.holders_frame();
        let word = |slot: &Slot| (frame + slot.offset) as usize / ROW_BYTES;
        let a = match &instruction.a {
            Left::Registers(slots) => &slots[..],
            Left::Descriptor(_) => &[],
        };
        let (products, n) = (&self.warp.products, Some(instruction.n));
        let (fences, number) = (
            products.fences,
            products.finished + products.queue.len() as u64,
        );
        if self.run.launch.check {
            for slot in a
                .iter()
                .filter(|it| products.holders.0[word(it)].claims.lanes != 0)
            {
                self.refuse_in_flight(word(slot), ALL, AccessKind::Read)?;
            }
            let writer = |slot| products.holders.0[word(slot)].writer;
            let of_sums = instruction
                .sums
                .iter()
                .filter_map(writer)
                .filter(|it| it.n != n);
            let mut writers = a.iter().filter_map(writer).chain(of_sums);
            let unfenced = writers.find(|it| it.fences == fences);
            if fences == 0 || unfenced.is_some() {
                let write = unfenced.map(|it| self.site_at(0, it.pc));
                return Err(self.fault(0, Finding::UnfencedProduct { write }.into()));
            }
        }
        let (holders, pc) = (&mut self.warp.products.holders.0, self.pc);
        a.iter()
            .for_each(|slot| holders[word(slot)].lent_to = Some(number));
        let lend = |(register, slot)| {
            let holder = Holder {
                claims: Claims {
                    lanes: ALL,
                    sums: [Claims::tag(number, register); 32],
                },
                lent_to: Some(number),
                writer: Some(Writer { pc, fences, n }),
                half: None,
            };
            std::mem::replace(&mut holders[word(slot)], holder).claims
        };
        Ok(instruction.sums.iter().enumerate().map(lend).collect())
    }

    /// Hands the sums of the product that is finishing to the registers and the later products that await them.
    pub(super) fn deliver(&mut self, done: &Pending) {
        let (sums, mut made) = (&done.sums, Vec::new());
        // SAFETY: each holder with a claim stands for a register in the file, or for the half that it says.
        let file = unsafe { self.warp.file.frame(0) };
        let products = &mut self.warp.products;
        for later in &mut products.queue {
            for (claims, start) in later.claims.iter_mut().zip(&mut later.sums) {
                claims.redeem(products.finished, sums, |lanes, sums| {
                    *start = if lanes == ALL {
                        *sums
                    } else {
                        blend(lanes, sums, start)
                    };
                    later.given = later.given.max(done.given);
                });
            }
        }
        for (word, holder) in products.holders.0.iter_mut().enumerate() {
            let half = holder.half.unwrap_or(0);
            let slot = Slot {
                offset: (word as u32 - half) * ROW_BYTES as u32,
                wide: holder.half.is_some(),
            };
            holder
                .claims
                .redeem(products.finished, sums, |lanes, sums| {
                    let (old, shift) = (file.values(slot), 32 * half);
                    let new =
                        row_of(|lane| old[lane] & !(0xffff_ffff << shift) | sums[lane] << shift);
                    file.write_values(slot, lanes, new);
                    let Some(given) = done.given else { return };
                    for lane in each(lanes) {
                        let mut values = done.instruction.product.sums_in(sums[lane]);
                        let value = values.find(|&it| Class::of(it) > given);
                        made.extend(value.map(|value| (slot.offset, lane, value)));
                    }
                });
        }
        for (register, lane, value) in made {
            let cause = Cause::Made(Making::of_product(done.pc, value));
            self.mark_register(register, lane, done.pc, cause);
        }
    }
}

impl Holder {
    fn set(&mut self, lanes: Mask, claims: &Claims, writer: Option<Writer>, half: Option<u32>) {
        if claims.lanes & lanes != 0 {
            self.claims.sums = blend(lanes, &claims.sums, &self.claims.sums);
        }
        self.claims.lanes = self.claims.lanes & !lanes | claims.lanes & lanes;
        (self.lent_to, self.writer, self.half) = (None, writer, half);
    }
}
