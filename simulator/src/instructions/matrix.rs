//! Matrices spread over a warp: `mma`, `ldmatrix`, `stmatrix` and `movmatrix`.
//!
//! All their layouts are made of one tile: eight rows, each held by four neighbouring lanes, with
//! one register for each lane and the elements of a register side by side.

use super::Opcodes;
use super::matrix_fragment::{Element, Product, read_factor, shape, with_whole_warp};
use super::tensor_core::Family;
use crate::AccessKind;
use crate::lanes::{ALL, row_of};
use crate::machine::{Request, Window};
use crate::program::{Decoder, Result};
use crate::softfloat;
use warpsmith_ptx::Type::*;

pub const OPCODES: Opcodes = &[
    (&["mma"], multiply),
    (&["ldmatrix", "stmatrix"], transfer),
    (&["movmatrix"], transpose),
];

/// Transposes a tile of 16-bit elements.
fn transposed(tile: [u32; 32]) -> [u32; 32] {
    let element =
        |row: usize, column: usize| tile[4 * row + column / 2] >> (16 * (column % 2)) & 0xffff;
    row_of(|lane| element(lane % 4 * 2, lane / 4) | element(lane % 4 * 2 + 1, lane / 4) << 16)
}

fn transpose(d: &mut Decoder) -> Result {
    d.needs(&["m8n8"])?;
    d.needs(&["trans"])?;
    d.ty(&[B16])?;
    let (result, sources) = d.slots(B32, &[B32])?;
    with_whole_warp(d, move |context| {
        context
            .registers
            .write(result, ALL, transposed(context.registers.row(sources[0])));
        Ok(())
    })
}

/// Lane `8 * i + r` gives the address of row `r` of tile `i`.
fn transfer(d: &mut Decoder) -> Result {
    let loads = d.opcode == "ldmatrix";
    d.since(if loads { 75 } else { 90 })?;
    d.needs(&["m8n8"])?;
    d.ty(&[B16])?;
    let count = usize::from(d.needs(&["x1", "x2", "x4"])?.as_bytes()[1] - b'0');
    let transposes = d.flag("trans");
    let window = if d.one_of(&["shared", "shared::cta"]).is_some() {
        Window::Shared
    } else {
        Window::Generic
    };
    let [first, second] = d.exactly()?;
    let address = d.address(if loads { second } else { first }, window)?;
    let tiles = d.vector(if loads { first } else { second }, count, B32, loads)?;
    let request = Request::weak(address.window, AccessKind::plain(loads), 16);
    let turn = move |tile| if transposes { transposed(tile) } else { tile };
    with_whole_warp(d, move |context| {
        let addresses = context.addresses(address);
        // Each lane moves bytes whose address comes from another lane, so the checker treats the lanes as
        // synchronised.
        context.inform(|checker, actor| checker.sync_lanes(actor, ALL));
        let rows = context.access(&request, ALL >> (32 - 8 * count), &addresses)?;
        context.inform(|checker, actor| checker.sync_lanes(actor, ALL));
        for (index, &tile) in tiles.iter().enumerate() {
            let word = |lane: usize| {
                rows[8 * index + lane / 4]
                    .cast::<u32>()
                    .wrapping_add(lane % 4)
            };
            if loads {
                // SAFETY: `access` checked the four words of each row.
                context.registers.write(
                    tile,
                    ALL,
                    turn(row_of(|lane| unsafe { word(lane).read_unaligned() })),
                );
            } else {
                let words = turn(context.registers.row(tile));
                // SAFETY: as above.
                (0..32).for_each(|lane| unsafe { word(lane).write_unaligned(words[lane]) });
            }
        }
        Ok(())
    })
}

/// The shapes, as M and K, that a type of factor has, and the first architecture with each.
fn shapes(factor: Element) -> &'static [(usize, usize, u32)] {
    match (factor, factor.bits()) {
        (Element::Float(softfloat::F16, _), _) => &[(16, 8, 75), (16, 16, 80)],
        (Element::Float(softfloat::BF16, _), _) => &[(16, 8, 80), (16, 16, 80)],
        (Element::Float(softfloat::TF32, _), _) => &[(16, 4, 80), (16, 8, 80)],
        (Element::Float(..), 64) => &[(8, 4, 80), (16, 4, 90), (16, 8, 90), (16, 16, 90)],
        (Element::Float(..), 8) => &[(16, 16, 89), (16, 32, 89)],
        (_, 8) => &[(8, 16, 75), (16, 16, 80), (16, 32, 80)],
        (_, 4) => &[(8, 32, 75), (16, 32, 80), (16, 64, 80)],
        (_, 1) => &[(8, 128, 75), (16, 128, 80), (16, 256, 80)],
        _ => &[],
    }
}

fn multiply(d: &mut Decoder) -> Result {
    let [m, n, k] = shape(d)?;
    let mut element = || d.take(Element::named).ok_or("needs four types");
    let [td, ta, tb, tc] = [element()?, element()?, element()?, element()?];
    let supported = shapes(ta)
        .iter()
        .find(|shape| (shape.0, 8, shape.1) == (m, n, k));
    d.since(
        supported
            .ok_or("the simulator has no such shape for these types")?
            .2,
    )?;
    if !d.name.contains(".row.col") || td != tc {
        return Err("needs `.row.col`, and one type for C and D".into());
    }
    d.flag("row");
    d.flag("col");
    let product = Product::read(d, Family::Mma, [td, ta, tb, tc], [m, n, k])?;
    let [result, a, b, c] = d.exactly()?;
    let mut slots = |operand, element: Element, size: usize, written| {
        d.vector(
            operand,
            size / 32 / element.per_register(),
            element.register(),
            written,
        )
    };
    let (a, b) = (slots(a, ta, m * k, false)?, slots(b, tb, n * k, false)?);
    let (c, result) = (slots(c, tc, m * n, false)?, slots(result, td, m * n, true)?);
    with_whole_warp(d, move |context| {
        let registers = context.registers;
        let (a, b) = (
            read_factor(registers, &a, ta, m),
            read_factor(registers, &b, tb, n),
        );
        let mut cells = Vec::from_iter(c.iter().map(|&slot| registers.values(slot)));
        product.accumulate_tiles(context.run.device, &a, &b, &mut cells);
        for (&slot, cells) in result.iter().zip(cells) {
            registers.write_values(slot, ALL, cells);
        }
        Ok(())
    })
}
