//! Loads and stores, and the hints to caches that the simulator does not have.

use super::Opcodes;
use crate::AccessKind;
use crate::machine::{Order, Ordering, Request, Scope, Transfer, Window};
use crate::program::{Action, Decoder, Result};
use warpsmith_ptx::Operand;
use warpsmith_ptx::Type::{self, *};

pub const OPCODES: Opcodes = &[
    (&["ld", "ldu"], |d| transfer(d, AccessKind::Read)),
    (&["st"], |d| transfer(d, AccessKind::Write)),
    (
        &["prefetch", "prefetchu", "applypriority", "discard"],
        cache_hint,
    ),
    (&["createpolicy"], create_policy),
];

/// Takes the state space, if there is one.
pub fn window(d: &mut Decoder) -> Result<Window> {
    let window = d.take(|space| match space {
        "global" => Some(Window::Global),
        "const" => Some(Window::Const),
        "shared" | "shared::cta" => Some(Window::Shared),
        "shared::cluster" => Some(Window::Cluster),
        "local" => Some(Window::Local),
        "param" | "param::entry" | "param::func" => Some(Window::Parameter),
        _ => None,
    });
    d.since(if window == Some(Window::Cluster) {
        90
    } else {
        0
    })?;
    Ok(window.unwrap_or(Window::Generic))
}

pub fn scope(d: &mut Decoder) -> Result<Option<Scope>> {
    let scope = d.one_of(&["cta", "cluster", "gpu", "sys"]);
    d.since(if scope == Some("cluster") { 90 } else { 0 })?;
    Ok(scope.map(|scope| {
        if scope == "cta" {
            Scope::Block
        } else {
            Scope::Wider
        }
    }))
}

/// Takes whichever of the `allowed` memory orders there is.
pub fn order(d: &mut Decoder, allowed: &[&str]) -> Option<Order> {
    Some(match d.one_of(allowed)? {
        "weak" => Order::Weak,
        "volatile" => Order::Volatile,
        "relaxed" => Order::Relaxed,
        "acquire" => Order::Acquire,
        "release" => Order::Release,
        _ => Order::AcquireRelease,
    })
}

pub fn vector_length(d: &mut Decoder) -> usize {
    d.one_of(&["v2", "v4", "v8"])
        .map_or(1, |length| usize::from(length.as_bytes()[1] - b'0'))
}

/// Takes the hints to the caches, and the operand that one of them adds.
pub fn drop_cache_hints(d: &mut Decoder) -> Result {
    const EVICTIONS: &[&str] = &[
        "evict_normal",
        "evict_unchanged",
        "evict_first",
        "evict_last",
        "no_allocate",
    ];
    for level in ["L1::", "L2::"] {
        d.take(|hint| EVICTIONS.contains(&hint.strip_prefix(level)?).then_some(()));
    }
    d.one_of(&["L2::64B", "L2::128B", "L2::256B"]);
    if d.flag("L2::cache_hint") {
        d.since(80)?;
        let (policy, operands) = d.operands.split_last().ok_or("needs a cache policy")?;
        d.source(policy, B64)?;
        d.operands = operands;
    }
    Ok(())
}

fn ordering(d: &mut Decoder, loads: bool) -> Result<Ordering> {
    let order = order(
        d,
        &[
            "weak",
            "volatile",
            "relaxed",
            if loads { "acquire" } else { "release" },
        ],
    );
    let order = match order.unwrap_or(Order::Weak) {
        Order::Weak => match d.one_of(if loads {
            &["ca", "cg", "cs", "lu", "cv"]
        } else {
            &["wb", "cg", "cs", "wt"]
        }) {
            Some("cg" | "cv" | "wt") => Order::Uncached,
            _ => Order::Weak,
        },
        Order::Volatile => Order::Volatile,
        order => {
            d.flag("mmio");
            return Ok(Ordering {
                order,
                scope: scope(d)?.ok_or("needs a scope, such as `.gpu`")?,
            });
        }
    };
    Ok(Ordering {
        order,
        scope: Scope::Wider,
    })
}

const TYPES: &[Type] = &[
    B8, B16, B32, B64, B128, U8, U16, U32, U64, S8, S16, S32, S64, F32, F64,
];

fn transfer(d: &mut Decoder, kind: AccessKind) -> Result {
    let loads = kind == AccessKind::Read;
    let may_skip_coherence = loads && !d.has("lu") && !d.has("cv");
    let (window, ordering, count, ty) = (
        window(d)?,
        ordering(d, loads)?,
        vector_length(d),
        d.ty(TYPES)?,
    );
    if may_skip_coherence && window == Window::Global && !ordering.is_strong() {
        d.flag("nc");
    }
    let shareable = match window {
        Window::Local => ordering.order == Order::Volatile && d.version() >= (9, 1),
        window => !matches!(window, Window::Const | Window::Parameter),
    };
    if ordering.is_strong() && !shareable {
        return Err("only global and shared memory have a memory order".into());
    }
    drop_cache_hints(d)?;
    let size = count * ty.size();
    if size > 16 {
        return Err("a vector has at most 16 bytes".into());
    }
    let [first, second] = d.exactly()?;
    let (values, address) = if loads {
        (first, second)
    } else {
        (second, first)
    };
    let address = d.address(address, window)?;
    if !loads && matches!(address.window, Window::Const | Window::Parameter) {
        return Err("this state space is read-only".into());
    }
    let mut registers = Vec::new();
    for operand in d.elements(values, count)? {
        match (ty, operand) {
            (B128, _) => registers.extend(d.halves(operand)?),
            _ if loads => registers.push(d.loose_destination(operand, ty)?),
            // LLVM leaves the padding of a structure undefined this way.
            (_, Operand::Sink) if count > 1 => registers.push(d.constant(0, ty.size() == 8)),
            _ => registers.push(d.loose_source(operand, ty)?),
        }
    }
    if count == 1
        && ty != B128
        && let Some(parameter) = d.parameter(address, ty)
    {
        d.copy(registers[0], parameter);
        return Ok(());
    }
    let request = Request {
        window: address.window,
        kind,
        size,
        ordering,
    };
    let element = if ty == B128 { B64 } else { ty };
    d.act(Action::Transfer(Box::new(Transfer::new(
        address, request, element, registers,
    ))));
    Ok(())
}

/// Prefetches and other cache hints do nothing here, and never fault, whatever the address.
fn cache_hint(d: &mut Decoder) -> Result {
    let window = window(d)?;
    d.needs(&[
        "L1",
        "L2",
        "L2::evict_last",
        "L2::evict_normal",
        "tensormap",
    ])?;
    d.address(d.operands.first().ok_or("needs an address")?, window)
        .map(drop)
}

fn create_policy(d: &mut Decoder) -> Result {
    d.since(80)?;
    d.needs(&["fractional", "range", "cvt"])?;
    window(d)?;
    while d
        .take(|hint| hint.starts_with("L2").then_some(()))
        .is_some()
    {}
    let ty = d.ty(&[B64])?;
    let result = d.destination(d.operands.first().ok_or("needs a destination")?, ty)?;
    let none = d.constant(0, true);
    d.copy(result, none);
    Ok(())
}
