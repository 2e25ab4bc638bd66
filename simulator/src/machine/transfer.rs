//! Loads and stores. The usual one has all its lanes in one allocation, and is checked and
//! moved with vector instructions; any other goes lane by lane.

use super::{Context, Outcome, Owner, Request, read_indivisibly, update_indivisibly};
use crate::AccessKind;
use crate::lanes::dispatch::versioned;
use crate::lanes::{ALL, Lane, Mask, Row, Slot, each, first, has, row_of};
use crate::program::Address;
use warpsmith_ptx::Type;

type TransferFn = unsafe fn(&mut Context, &Transfer, Mask) -> Outcome;

/// An `ld` or an `st`.
pub struct Transfer {
    run: TransferFn,
    address: Address,
    request: Request,
    /// One for each element of the vector.
    registers: Vec<Slot>,
}

/// An integer as it lies in memory.
trait Element: Lane + Default {
    const SIZE: usize = size_of::<Self>();
}

impl Element for u8 {}
impl Element for i8 {}
impl Element for u16 {}
impl Element for i16 {}
impl Element for u32 {}
impl Element for u64 {}

impl Transfer {
    /// `request.size` must be that of one `element` for each register.
    pub fn new(address: Address, request: Request, element: Type, registers: Vec<Slot>) -> Self {
        assert!(request.size == element.size() * registers.len() && request.size.is_power_of_two());
        let run = match (request.kind, element, element.size()) {
            (AccessKind::Read, Type::S8, _) => load::<i8>(),
            (AccessKind::Read, Type::S16, _) => load::<i16>(),
            (AccessKind::Read, _, 1) => load::<u8>(),
            (AccessKind::Read, _, 2) => load::<u16>(),
            (AccessKind::Read, _, 4) => load::<u32>(),
            (AccessKind::Read, ..) => load::<u64>(),
            (_, _, 1) => store::<u8>(),
            (_, _, 2) => store::<u16>(),
            (_, _, 4) => store::<u32>(),
            _ => store::<u64>(),
        };
        Self {
            run,
            address,
            request,
            registers,
        }
    }

    #[inline(always)]
    pub(super) fn run(&self, context: &mut Context, lanes: Mask) -> Outcome {
        // SAFETY: `new` picked a version that this CPU has, for the size in `request`.
        unsafe { (self.run)(context, self, lanes) }
    }
}

/// Where the lanes of a checked access point. Inactive lanes point where an active one does.
enum Pattern {
    /// All at one place.
    Uniform(*mut u8),
    /// Each right after the one before.
    Contiguous(*mut u8),
    /// At these addresses, from this origin.
    Scattered(*mut u8),
    /// Into several allocations, or none; or the access needs more care.
    Irregular,
}

#[inline(always)]
fn any_bits(bits: impl Fn(usize) -> u64) -> bool {
    let mut found = 0;
    for lane in 0..32 {
        found |= bits(lane);
    }
    found != 0
}

#[inline(always)]
fn classify(
    context: &mut Context,
    request: &Request,
    lanes: Mask,
    addresses: &mut Row<u64>,
) -> Outcome<Pattern> {
    let (leader, size) = (first(lanes), request.size);
    let lead = addresses[leader];
    let Some(region) = context.region(request.window, lead, leader) else {
        return Ok(Pattern::Irregular);
    };
    let regular = match region.owner {
        Owner::Local => false,
        Owner::Global(_) => !request.ordering.is_strong(),
        owner => request.may_touch(owner),
    };
    if !regular || !region.holds(lead, size) {
        return Ok(Pattern::Irregular);
    }
    if lanes != ALL {
        *addresses = row_of(|lane| {
            if has(lanes, lane) {
                addresses[lane]
            } else {
                lead
            }
        });
    }
    let origin = region.host.wrapping_sub(region.start as usize);
    let pattern = if !any_bits(|lane| addresses[lane] ^ lead) {
        Pattern::Uniform(origin.wrapping_add(lead as usize))
    } else if !any_bits(|lane| addresses[lane] ^ (lead + ((lane as u64) << size.trailing_zeros())))
        && region.holds(addresses[31], size)
    {
        Pattern::Contiguous(origin.wrapping_add(lead as usize))
    } else if !any_bits(|lane| u64::from(!region.holds(addresses[lane], size))) {
        Pattern::Scattered(origin)
    } else {
        return Ok(Pattern::Irregular);
    };
    context.observe(request, &region, lanes, addresses)?;
    Ok(pattern)
}

versioned! {
    fn load[E: Element](context: &mut Context, transfer: &Transfer, lanes: Mask) -> Outcome {
        let mut addresses = context.addresses(transfer.address);
        let pattern = classify(context, &transfer.request, lanes, &mut addresses)?;
        let count = transfer.registers.len();
        for (index, &register) in transfer.registers.iter().enumerate() {
            // SAFETY: `classify` checked `count` elements for all 32 lanes.
            let read = |at: *mut u8, skip: usize| unsafe { at.cast::<E>().add(skip + index).read_unaligned().to_cell() };
            let row = match pattern {
                Pattern::Uniform(at) => [read(at, 0); 32],
                Pattern::Contiguous(at) if count == 1 => row_of(|lane| read(at, lane)),
                Pattern::Contiguous(at) => row_of(|lane| read(at, lane * count)),
                Pattern::Scattered(at) => row_of(|lane| read(at.wrapping_add(addresses[lane] as usize), 0)),
                Pattern::Irregular => return load_by_lane::<E>(context, transfer, lanes, &addresses),
            };
            context.registers.write(register, context.writable(lanes), row);
        }
        Ok(())
    }
}

versioned! {
    fn store[E: Element](context: &mut Context, transfer: &Transfer, lanes: Mask) -> Outcome {
        let mut addresses = context.addresses(transfer.address);
        let pattern = classify(context, &transfer.request, lanes, &mut addresses)?;
        let count = transfer.registers.len();
        for (index, &register) in transfer.registers.iter().enumerate() {
            let row = context.registers.row::<E::Cell>(register);
            // SAFETY: `classify` checked `count` elements for each active lane.
            let write = |at: *mut u8, skip: usize, lane: usize| unsafe {
                at.cast::<E>().add(skip + index).write_unaligned(E::from_cell(row[lane]));
            };
            match pattern {
                Pattern::Uniform(at) => write(at, 0, first(lanes)),
                // Inactive lanes would break the run, so all are active.
                Pattern::Contiguous(at) if count == 1 => (0..32).for_each(|lane| write(at, lane, lane)),
                Pattern::Contiguous(at) => (0..32).for_each(|lane| write(at, lane * count, lane)),
                Pattern::Scattered(at) => each(lanes).for_each(|lane| write(at.wrapping_add(addresses[lane] as usize), 0, lane)),
                Pattern::Irregular => return store_by_lane::<E>(context, transfer, lanes, &addresses),
            }
        }
        Ok(())
    }
}

/// Room for the widest access, and how much of it goes in one piece. Libraries count on a GPU
/// moving a vector of up to 16 bytes whole, to pass a flag together with its data.
type Staging = [u128; 2];
const PIECE: usize = 16;

#[inline(never)]
fn load_by_lane<E: Element>(
    context: &mut Context,
    transfer: &Transfer,
    lanes: Mask,
    addresses: &Row<u64>,
) -> Outcome {
    let Transfer {
        request, registers, ..
    } = transfer;
    let pointers = context.access(request, lanes, addresses)?;
    let mut seen = 0u64;
    for lane in each(lanes) {
        let mut staged: Staging = [0; 2];
        let mut from = pointers[lane].cast_const();
        if request.ordering.is_strong() {
            for (index, piece) in staged[..request.size.div_ceil(PIECE)]
                .iter_mut()
                .enumerate()
            {
                // SAFETY: `access` checked `request.size` bytes.
                *piece = unsafe {
                    read_indivisibly(pointers[lane].add(index * PIECE), request.size.min(PIECE))
                };
            }
            seen = seen.rotate_left(7) ^ addresses[lane] ^ (staged[0] as u64).rotate_left(32);
            from = staged.as_ptr().cast();
        }
        for (index, &register) in registers.iter().enumerate() {
            // SAFETY: `from` is good for `request.size` bytes, one element for each register.
            let value = unsafe { from.add(index * E::SIZE).cast::<E>().read_unaligned() };
            context
                .registers
                .set(register, lane, value.to_cell().into());
        }
    }
    if request.ordering.is_strong() {
        context.note_poll(seen);
    }
    Ok(())
}

#[inline(never)]
fn store_by_lane<E: Element>(
    context: &mut Context,
    transfer: &Transfer,
    lanes: Mask,
    addresses: &Row<u64>,
) -> Outcome {
    let Transfer {
        request, registers, ..
    } = transfer;
    let pointers = context.access(request, lanes, addresses)?;
    let strong = request.ordering.is_strong();
    for lane in each(lanes) {
        let mut staged: Staging = [0; 2];
        let to = if strong {
            staged.as_mut_ptr().cast()
        } else {
            pointers[lane]
        };
        for (index, &register) in registers.iter().enumerate() {
            let value = context.registers.get(register, lane).to_le_bytes();
            // SAFETY: `to` is good for `request.size` bytes, one element for each register.
            unsafe { to.add(index * E::SIZE).copy_from(value.as_ptr(), E::SIZE) };
        }
        if strong {
            for (index, &piece) in staged[..request.size.div_ceil(PIECE)].iter().enumerate() {
                // SAFETY: `access` checked `request.size` bytes.
                unsafe {
                    update_indivisibly(
                        pointers[lane].add(index * PIECE),
                        request.size.min(PIECE),
                        |_| Some(piece),
                    )
                };
            }
        }
    }
    Ok(())
}
