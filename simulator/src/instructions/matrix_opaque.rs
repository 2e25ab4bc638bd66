//! `wmma`, whose fragments have no layout that a program may rely on.
//!
//! The simulator deals the elements of a matrix to the lanes round-robin, in row-major order, and repeats them if
//! the fragment has room for more. No GPU uses that layout, so code that assumes a GPU's layout fails here.

use super::matrix_fragment::{Element, Product, shape, with_whole_warp};
use super::tensor_core::Family;
use super::{Opcodes, load_store};
use crate::AccessKind;
use crate::lanes::{ALL, Registers, Slot, row_of};
use crate::machine::Request;
use crate::program::{Decoder, Result};
use crate::softfloat;
use warpsmith_ptx::{Operand, Type};

pub const OPCODES: Opcodes = &[(&["wmma"], wmma)];

fn wmma(d: &mut Decoder) -> Result {
    match d.needs(&["load", "store", "mma"])? {
        "mma" => multiply(d),
        name => transfer(d, name == "load"),
    }
}

struct Fragment {
    element: Element,
    rows: usize,
    columns: usize,
    slots: Vec<Slot>,
}

impl Fragment {
    /// `role` is the letter of the matrix.
    fn read<'a>(
        d: &mut Decoder<'a, '_>,
        operand: &'a Operand,
        role: &str,
        element: Element,
        shape: [usize; 3],
        written: bool,
    ) -> Result<Self> {
        let [m, n, k] = shape;
        let (rows, columns, is_factor) = match role {
            "a" => (m, k, true),
            "b" => (k, n, true),
            _ => (m, n, false),
        };
        let (half, is_tf32) = (
            Element::Float(softfloat::F16, 16),
            element == Element::Float(softfloat::TF32, 32),
        );
        let suits = match shape {
            [8, 8, 4] => element.bits() == 64,
            [16, 16, 8] => element.bits() == 32 && element.is_float() && is_tf32 == is_factor,
            [16, 16, 16] | [32, 8, 16] | [8, 32, 16] if is_factor => {
                element.bits() == if element.is_float() { 16 } else { 8 }
            }
            [16, 16, 16] | [32, 8, 16] | [8, 32, 16] => {
                element == half || element.bits() == 32 && !is_tf32
            }
            _ => false,
        };
        if !suits {
            return Err("the simulator has no such shape for these types".into());
        }
        d.since(
            if k < 16 || element == Element::Float(softfloat::BF16, 16) {
                80
            } else {
                70
            },
        )?;
        let count = if is_factor && element == half {
            8
        } else {
            rows * columns / 32 / element.per_register()
        };
        Ok(Self {
            element,
            rows,
            columns,
            slots: d.vector(operand, count, element.register(), written)?,
        })
    }

    fn value(&self, registers: Registers, row: usize, column: usize) -> f64 {
        let (index, per) = (row * self.columns + column, self.element.per_register());
        let cell = registers.get(self.slots[index / 32 / per], index % 32);
        self.element.value(cell, index / 32 % per)
    }

    /// Sets the fragment from the bits of the matrix's elements, row by row.
    fn set(&self, registers: Registers, elements: &[u64]) {
        let (per, bits) = (self.element.per_register(), self.element.bits());
        for (number, &slot) in self.slots.iter().enumerate() {
            let part = |lane: usize, position: usize| {
                elements[((number * per + position) * 32 + lane) % elements.len()]
                    << (position * bits)
            };
            registers.write_values(
                slot,
                ALL,
                row_of(|lane| (0..per).fold(0, |cell, position| cell | part(lane, position))),
            );
        }
    }
}

fn transfer(d: &mut Decoder, loads: bool) -> Result {
    let role = d.needs(if loads { &["a", "b", "c"] } else { &["d"] })?;
    let (by_rows, shape, window) = (
        d.needs(&["row", "col"])? == "row",
        shape(d)?,
        load_store::window(d)?,
    );
    let element = d.take(Element::named).ok_or("needs a type")?;
    let (first, second, stride) = match d.operands {
        [first, second, stride] => (first, second, Some(d.source(stride, Type::U32)?)),
        _ => d.exactly().map(|[first, second]| (first, second, None))?,
    };
    let address = d.address(if loads { second } else { first }, window)?;
    let matrix = Fragment::read(
        d,
        if loads { first } else { second },
        role,
        element,
        shape,
        loads,
    )?;
    let (size, per) = (element.bits() / 8, element.per_register());
    let request = Request::weak(address.window, AccessKind::plain(loads), size);
    with_whole_warp(d, move |context| {
        let (registers, Fragment { rows, columns, .. }) = (context.registers, &matrix);
        let start = address.of_lane(registers, 0);
        let stride = stride.map_or(*if by_rows { columns } else { rows }, |stride| {
            registers.get(stride, 0) as usize
        });
        if !start.is_multiple_of(16) || !(stride * size).is_multiple_of(16) {
            return Err(context.illegal(
                0,
                "each row or column of a matrix must start at a multiple of 16 bytes",
            ));
        }
        // A program cannot know which lane moves which element, so the checker treats the lanes as synchronised.
        context.inform(|checker, actor| checker.sync_lanes(actor, ALL));
        let mut elements = Vec::new();
        for turn in 0..rows * columns / 32 {
            let addresses = row_of(|lane| {
                let (row, column) = ((32 * turn + lane) / columns, (32 * turn + lane) % columns);
                start.wrapping_add(
                    (size
                        * if by_rows {
                            row * stride + column
                        } else {
                            column * stride + row
                        }) as u64,
                )
            });
            for (lane, pointer) in context
                .access(&request, ALL, &addresses)?
                .into_iter()
                .enumerate()
            {
                let held = registers.get(matrix.slots[turn / per], lane) >> (turn % per * 8 * size);
                let mut bytes = if loads { [0; 8] } else { held.to_le_bytes() };
                let (from, to) = if loads {
                    (pointer, bytes.as_mut_ptr())
                } else {
                    (bytes.as_mut_ptr(), pointer)
                };
                // SAFETY: `access` checked `size` bytes, which is at most 8.
                unsafe { from.copy_to(to, size) };
                elements.push(u64::from_le_bytes(bytes));
            }
        }
        context.inform(|checker, actor| checker.sync_lanes(actor, ALL));
        if loads {
            matrix.set(registers, &elements);
        }
        Ok(())
    })
}

fn multiply(d: &mut Decoder) -> Result {
    d.needs(&["row", "col"])?;
    d.needs(&["row", "col"])?;
    let (shape, half) = (shape(d)?, Element::Float(softfloat::F16, 16));
    let types = match std::iter::from_fn(|| d.take(Element::named)).collect::<Vec<_>>()[..] {
        [td, tc] => [td, half, half, tc],
        [td, ta, tb, tc] if ta == tb => [td, ta, tb, tc],
        [_, _, _, _] => return Err("needs one type for A and B".into()),
        _ => return Err("needs two types or four".into()),
    };
    let [result, a, b, c] = d.exactly()?;
    let mut read =
        |operand, role, element| Fragment::read(d, operand, role, element, shape, role == "d");
    let [a, b, c, result] = [
        read(a, "a", types[1])?,
        read(b, "b", types[2])?,
        read(c, "c", types[3])?,
        read(result, "d", types[0])?,
    ];
    let (product, [m, n, k]) = (Product::read(d, Family::Wmma, types, shape)?, shape);
    with_whole_warp(d, move |context| {
        let registers = context.registers;
        let rows: Vec<f64> = (0..m * k)
            .map(|i| a.value(registers, i / k, i % k))
            .collect();
        let columns: Vec<f64> = (0..n * k)
            .map(|i| b.value(registers, i % k, i / k))
            .collect();
        let mut sums = Vec::from_iter((0..m * n).map(|i| c.value(registers, i / n, i % n)));
        product.accumulate(context.run.device, &rows, &columns, &mut sums);
        result.set(
            registers,
            &Vec::from_iter(sums.into_iter().map(|sum| product.encode(sum))),
        );
        Ok(())
    })
}
