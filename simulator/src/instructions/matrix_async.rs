//! The instructions of a warp group, which is four neighbouring warps: `wgmma` and `setmaxnreg`.
//!
//! They are only decoded here. `machine/products` keeps a product until it is waited for.

use super::Opcodes;
use super::matrix_fragment::{Element, Product, shape, with_whole_warp};
use super::tensor_core::Family;
use crate::machine::{AsyncProduct, Factor, Left, RegisterRequest};
use crate::program::{Action, Decoder, Result};
use std::sync::Arc;
use warpsmith_ptx::Operand;
use warpsmith_ptx::Type::*;

pub const OPCODES: Opcodes = &[(&["wgmma"], wgmma), (&["setmaxnreg"], set_registers)];

fn wgmma(d: &mut Decoder) -> Result {
    d.only_sm_90a()?;
    d.function().has_products = true;
    match d.needs(&["mma_async", "fence", "commit_group", "wait_group"])? {
        "mma_async" => multiply(d),
        "wait_group" => {
            let [keep] = d.exactly()?;
            let keep = u64::try_from(d.immediate(keep)?).or(Err("needs a count of groups"))?;
            with_whole_warp(d, |_| Ok(()))?;
            d.act(Action::ProductWait { keep });
            Ok(())
        }
        name => {
            let ([], commits) = (d.exactly()?, name == "commit_group");
            with_whole_warp(d, move |context| {
                match commits {
                    true => context.warp.products.commit(),
                    false => context.warp.products.fence(),
                }
                Ok(())
            })
        }
    }
}

fn multiply(d: &mut Decoder) -> Result {
    let [m, n, k] = shape(d)?;
    let mut element = || d.take(Element::named).ok_or("needs three types");
    let [td, ta, tb] = [element()?, element()?, element()?];
    let step = if ta.is_float() || n <= 32 { 8 } else { 16 };
    let is_factor = ta.is_factor() && !matches!(ta.bits(), 4 | 64);
    if !is_factor || m != 64 || !(8..=256).contains(&n) || n % step != 0 || k != 256 / ta.bits() {
        return Err("has no such shape for these types".into());
    }
    if d.has("xor") || ta.bits() == 1 && d.has("satfinite") {
        return Err("multiplies single bits only with `.and.popc`".into());
    }
    if !ta.is_float() && ta != tb && d.version() < (8, 4) {
        return Err("needs PTX 8.4 for one signed and one unsigned factor".into());
    }
    let product = Product::read(d, Family::Wgmma, [td, ta, tb, td], [16, n, k])?;

    let [sums, a, b, accumulates, immediates @ ..] = d.operands else {
        return Err("has too few operands".into());
    };
    let in_registers = matches!(a, Operand::Vector(_));
    let scales = if ta.is_float() { 2 } else { 0 };
    let transposes = if ta.bits() == 16 {
        2 - usize::from(in_registers)
    } else {
        0
    };
    if immediates.len() != scales + transposes {
        let (wanted, given) = (4 + scales + transposes, d.operands.len());
        return Err(format!("takes {wanted} operands, not {given}"));
    }
    let (scales, transposes) = immediates.split_at(scales);
    let is = |operand: Option<&Operand>, no: i64, yes: i64| match operand {
        None => Ok(false),
        Some(operand) => match d.immediate(operand)? {
            value if value == no || value == yes => Ok(value == yes),
            value => Err(format!("takes {no} or {yes} in the place of {value}")),
        },
    };
    let factors = [
        Factor {
            element: ta,
            negated: is(scales.first(), 1, -1)?,
            transposed: is(transposes.first().filter(|_| !in_registers), 0, 1)?,
        },
        Factor {
            element: tb,
            negated: is(scales.last(), 1, -1)?,
            transposed: is(transposes.last(), 0, 1)?,
        },
    ];
    let overwrites = match accumulates {
        Operand::Constant(_) => !is(Some(accumulates), 0, 1)?,
        _ => false,
    };

    let count = n / 2 / td.per_register();
    if !overwrites {
        d.vector(sums, count, B32, false)?;
    }
    let instruction = Arc::new(AsyncProduct {
        product,
        n,
        factors,
        sums: d.vector(sums, count, B32, true)?,
        a: match in_registers {
            true => Left::Registers(d.vector(a, 4, B32, false)?),
            false => Left::Descriptor(d.source(a, B64)?),
        },
        b: d.source(b, B64)?,
        accumulates: d.source(accumulates, Pred)?,
    });
    with_whole_warp(d, move |context| context.start_product(&instruction))
}

fn set_registers(d: &mut Decoder) -> Result {
    d.only_sm_90a()?;
    let (raises, _, [count]) = (
        d.needs(&["inc", "dec"])? == "inc",
        d.ty(&[U32, S32])?,
        d.exactly()?,
    );
    let count = match d.immediate(count)? {
        count @ 24..=256 if count % 8 == 0 => count as u32,
        count => return Err(format!("takes a multiple of 8 from 24 to 256, not {count}")),
    };
    let request = RegisterRequest { raises, count };
    d.function().register_requests.push(request);
    with_whole_warp(d, move |context| context.check_register_request(request))?;
    d.act(Action::SetRegisters(request));
    Ok(())
}
