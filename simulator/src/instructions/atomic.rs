//! `atom` and `red`.

use super::float_style::{Style, format_of};
use super::{Opcodes, float, integer_value, load_store};
use crate::AccessKind;
use crate::lanes::{Lane, Registers, Slot, each};
use crate::machine::{
    Order, Ordering, Request, Scope, Window, update_indivisibly, update_privately,
};
use crate::program::{Address, Decoder, Result};
use crate::softfloat::Rounding;
use std::cell::Cell;
use warpsmith_ptx::Type::{self, *};
use warpsmith_ptx::{Class, Operand};

pub const OPCODES: Opcodes = &[(&["atom", "red"], atomic)];

/// Computes the new value from the old value, two operands, and whether the memory is global.
pub type Update = Box<dyn Fn(u64, u64, u64, bool) -> u64 + Send + Sync>;

const HALVES: &[Type] = &[F16, F16x2, Bf16, Bf16x2];

/// Takes the operation and the type of a reduction.
pub fn operation(d: &mut Decoder, name: &str, vector: bool) -> Result<(Type, Update)> {
    let ty = d.ty(match name {
        "add" if vector => &[F32, F16, F16x2, Bf16, Bf16x2],
        "min" | "max" if vector => HALVES,
        _ if vector => &[],
        "add" => &[U32, S32, U64, F32, F64, F16, F16x2, Bf16, Bf16x2],
        "min" | "max" => &[U32, S32, U64, S64],
        "inc" | "dec" => &[U32],
        "cas" => &[B16, B32, B64, B128],
        "exch" => &[B32, B64, B128],
        _ => &[B32, B64],
    })?;
    d.since(if vector || matches!(ty, B128 | Bf16 | Bf16x2) {
        90
    } else {
        0
    })?;
    if HALVES.contains(&ty) {
        d.needs(&["noftz"])?;
    }
    Ok((ty, update(name, ty)))
}

/// The operation with this name, for a type that has it.
pub fn update(name: &str, ty: Type) -> Update {
    let smaller = name == "min";
    match (name, ty) {
        (_, F64) => Box::new(|old, b, _, _| (f64::from_bits(old) + f64::from_bits(b)).to_bits()),
        // An `f32` atomic addition flushes subnormal numbers in global memory, but not in shared memory.
        (_, F32) => Box::new(|old, b, _, global| {
            let style = Style {
                ftz: global,
                ..Style::plain(F32)
            };
            let [old, b] = [old, b].map(|bits| f32::from_bits(style.input(bits) as u32));
            style.input((old + b).to_cell().into())
        }),
        _ if ty.class() == Class::Float => {
            let (format, adds, nearest) = (format_of(ty), name == "add", Rounding::NearestEven);
            let half = move |a: u64, b: u64| match adds {
                true => format.encode(format.decode(a).plus(format.decode(b), nearest), nearest),
                false => float::pick(format, smaller, a & 0xffff, b & 0xffff),
            };
            Box::new(move |old, b, _, _| half(old, b) | half(old >> 16, b >> 16) << 16)
        }
        ("add", _) => Box::new(|old, b, _, _| old.wrapping_add(b)),
        ("min" | "max", _) => Box::new(move |old, b, _, _| {
            if (integer_value(old, ty) < integer_value(b, ty)) == smaller {
                old
            } else {
                b
            }
        }),
        ("inc", _) => Box::new(|old, b, _, _| if old >= b { 0 } else { old + 1 }),
        ("dec", _) => Box::new(|old, b, _, _| if old == 0 || old > b { b } else { old - 1 }),
        ("and", _) => Box::new(|old, b, _, _| old & b),
        ("or", _) => Box::new(|old, b, _, _| old | b),
        ("xor", _) => Box::new(|old, b, _, _| old ^ b),
        ("cas", _) => Box::new(|old, b, c, _| if old == b { c } else { old }),
        _ => Box::new(|_, b, _, _| b),
    }
}

pub const REDUCTIONS: &[&str] = &["add", "min", "max", "inc", "dec", "and", "or", "xor"];

/// The rows of an operand: one for each element, or two for a `.b128`.
fn rows<'a>(
    d: &mut Decoder<'a, '_>,
    operand: &'a Operand,
    count: usize,
    ty: Type,
    written: bool,
) -> Result<Vec<Slot>> {
    match operand {
        Operand::Sink if written => Ok(Vec::new()),
        _ if ty == B128 => Ok(d.halves(operand)?.to_vec()),
        _ => d.vector(operand, count, ty, written),
    }
}

fn atomic(d: &mut Decoder) -> Result {
    let returns = d.opcode == "atom";
    let order = load_store::order(
        d,
        if returns {
            &["relaxed", "release", "acquire", "acq_rel"]
        } else {
            &["relaxed", "release"]
        },
    );
    let ordering = Ordering {
        order: order.unwrap_or(Order::Relaxed),
        scope: load_store::scope(d)?.unwrap_or(Scope::Wider),
    };
    let (window, count) = (load_store::window(d)?, load_store::vector_length(d));
    if matches!(window, Window::Const | Window::Local | Window::Parameter) {
        return Err("atomics work only on global and shared memory".into());
    }
    let exchange = if returns {
        d.one_of(&["cas", "exch"])
    } else {
        None
    };
    let name = exchange.map_or_else(|| d.needs(REDUCTIONS), Ok)?;
    let (ty, update) = operation(d, name, count > 1)?;
    load_store::drop_cache_hints(d)?;
    let (result, address, b, c) = match (returns, name == "cas") {
        (true, true) => d
            .exactly()
            .map(|[result, address, b, c]| (result, address, b, c))?,
        (true, false) => d
            .exactly()
            .map(|[result, address, b]| (result, address, b, b))?,
        (false, _) => d
            .exactly()
            .map(|[address, b]| (&Operand::Sink, address, b, b))?,
    };
    let (address, size) = (d.address(address, window)?, count * ty.size());
    if size > 16 {
        return Err("a vector has at most 16 bytes".into());
    }
    let (b, c, results) = (
        rows(d, b, count, ty, false)?,
        rows(d, c, count, ty, false)?,
        rows(d, result, count, ty, true)?,
    );
    d.flops = if name == "add" && ty.class() == Class::Float {
        count as u16 * Style::plain(ty).elements()
    } else {
        0
    };

    let request = Request {
        window: address.window,
        kind: AccessKind::Atomic,
        size,
        ordering,
    };
    let (bits, compares) = (8 * ty.size().min(8), name == "cas");
    let (atomic, field) = (
        Atomic {
            address,
            request,
            returns,
            results,
            bits,
        },
        !0 >> (64 - bits),
    );
    match (ty, count) {
        (B128, _) => atomic.emit(d, move |registers, lane, old, _| {
            let whole = |rows: &[Slot]| {
                u128::from(registers.get(rows[1], lane)) << 64
                    | u128::from(registers.get(rows[0], lane))
            };
            if compares && old != whole(&b) {
                old
            } else {
                whole(&c)
            }
        }),
        (_, 1) => {
            let (b, c) = (b[0], c[0]);
            atomic.emit(d, move |registers, lane, old, global| {
                (update(
                    old as u64,
                    registers.get(b, lane) & field,
                    registers.get(c, lane),
                    global,
                ) & field)
                    .into()
            });
        }
        _ => atomic.emit(d, move |registers, lane, old, global| {
            let element = |i: usize| {
                update(
                    (old >> (bits * i)) as u64 & field,
                    registers.get(b[i], lane) & field,
                    0,
                    global,
                )
            };
            (0..count)
                .map(|i| u128::from(element(i) & field) << (bits * i))
                .sum()
        }),
    }
    Ok(())
}

struct Atomic {
    address: Address,
    request: Request,
    returns: bool,
    /// The result registers, each of which receives `bits` bits of the old value.
    results: Vec<Slot>,
    bits: usize,
}

impl Atomic {
    /// `updated` gives a lane's new value from the old one, and whether the memory is global.
    fn emit(
        self,
        d: &mut Decoder,
        updated: impl Fn(Registers, usize, u128, bool) -> u128 + Send + Sync + 'static,
    ) {
        let Self {
            address,
            request,
            returns,
            results,
            bits,
        } = self;
        d.effect(move |context, lanes| {
            let (registers, addresses) = (context.registers, context.addresses(address));
            let pointers = context.access(&request, lanes, &addresses)?;
            let (mut seen, mut changed, mut changed_global) = (0u64, false, false);
            for lane in each(lanes) {
                let global = !request.window.has_short_addresses()
                    && Window::of(addresses[lane]) == Window::Global;
                let wrote = Cell::new(false);
                let change = |old| {
                    let new = updated(registers, lane, old, global);
                    wrote.set(new != old);
                    wrote.get().then_some(new)
                };
                // SAFETY: `access` checked the size, and a cluster runs on one host thread.
                let old = unsafe {
                    if global {
                        update_indivisibly(pointers[lane], request.size, change)
                    } else {
                        update_privately(pointers[lane], request.size, change)
                    }
                };
                changed |= wrote.get();
                changed_global |= wrote.get() && global;
                seen = seen.rotate_left(7) ^ addresses[lane] ^ (old as u64).rotate_left(32);
                for (index, &result) in results.iter().enumerate() {
                    registers.set(result, lane, (old >> (bits * index)) as u64);
                }
            }
            context.worker.polled |= returns;
            if changed_global {
                context.note_change();
            } else if returns && !changed {
                context.note_poll(seen);
            }
            Ok(())
        });
    }
}
