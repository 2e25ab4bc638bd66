//! Checks operands against the types that an instruction gives them, and finds their rows.

use super::globals::{Place, Symbol};
use super::{Constant, Decoder, Function, Passed, Result};
use crate::lanes::vector::vector;
use crate::lanes::{ROW_BYTES, Registers, Slot};
use crate::machine::Window;
use warpsmith_ptx::{Class, Operand, Space, Type};

/// A register plus an offset, in a window onto memory.
#[derive(Clone, Copy)]
pub struct Address {
    pub window: Window,
    pub base: Slot,
    pub offset: u64,
}

impl Address {
    #[inline(always)]
    pub fn of_lane(self, registers: Registers, lane: usize) -> u64 {
        let address = registers.get(self.base, lane).wrapping_add(self.offset);
        if self.base.wide {
            address
        } else {
            address & 0xffff_ffff
        }
    }
}

/// Whether a register of type `declared` can stand for a `ty`. With `loose` it may be wider.
fn fits(declared: Type, ty: Type, loose: bool) -> bool {
    let size = declared.size() == ty.size() || loose && (ty.size()..=8).contains(&declared.size());
    match (declared.class(), ty.class()) {
        (Class::Predicate | Class::Float, Class::Predicate | Class::Float) => declared == ty,
        (Class::Predicate, _) | (_, Class::Predicate) => false,
        (Class::Bits, _) | (_, Class::Bits) => size,
        (Class::Float, _) | (_, Class::Float) => false,
        _ => size,
    }
}

impl<'a> Decoder<'a, '_> {
    fn register(&mut self, index: usize, ty: Type, loose: bool, written: bool) -> Result<Slot> {
        let register = &self.builder.tree.registers[index];
        if !fits(register.ty, ty, loose) {
            return Err(format!(
                "`{}` is a {} register, but a {ty} is needed",
                register.name, register.ty
            ));
        }
        Ok(self
            .builder
            .frame
            .register(index, register.ty.size(), written))
    }

    /// The declared type of an operand that is a register.
    pub fn register_type(&self, operand: &Operand) -> Option<Type> {
        match operand {
            Operand::Register(index) => Some(self.builder.tree.registers[*index].ty),
            _ => None,
        }
    }

    fn misplaced(&self, operand: &Operand, wanted: &str) -> String {
        match operand {
            Operand::Name(name) if self.symbol(operand).is_none() && !name.starts_with('%') => {
                format!("`{name}` is not defined")
            }
            Operand::Name(name) => format!("`{name}` is not {wanted}"),
            _ => format!("an operand is not {wanted}"),
        }
    }

    /// A register or a constant, to read as a `ty`.
    pub fn source(&mut self, operand: &Operand, ty: Type) -> Result<Slot> {
        match operand {
            Operand::Register(index) => self.register(*index, ty, false, false),
            Operand::Constant(constant) if ty != Type::B128 => {
                let bits = constant
                    .bits(ty)
                    .ok_or_else(|| format!("a constant is not a {ty}"))?;
                Ok(self.constant(
                    if ty == Type::Pred {
                        bits.wrapping_neg()
                    } else {
                        bits
                    },
                    ty.size() == 8,
                ))
            }
            Operand::Not(inner) if ty == Type::Pred => {
                let predicate = self.source(inner, ty)?;
                Ok(self.step(vector(|a: u32| !a), false, &[predicate]))
            }
            _ => Err(self.misplaced(operand, "a declared register or a constant")),
        }
    }

    /// A register, or `_`, to write a `ty` to.
    pub fn destination(&mut self, operand: &Operand, ty: Type) -> Result<Slot> {
        match operand {
            Operand::Register(index) => self.register(*index, ty, false, true),
            Operand::Sink if ty != Type::B128 => Ok(self.temporary(ty.size() == 8)),
            _ => Err(self.misplaced(operand, "a declared register")),
        }
    }

    /// `d` or `d|p`, where the second has type `second`.
    pub fn destinations(
        &mut self,
        operand: &Operand,
        first: Type,
        second: Type,
    ) -> Result<(Slot, Option<Slot>)> {
        match operand {
            Operand::Pair(pair) => Ok((
                self.destination(&pair[0], first)?,
                Some(self.destination(&pair[1], second)?),
            )),
            _ => Ok((self.destination(operand, first)?, None)),
        }
    }

    /// A source of `st` or `cvt`, which take the low bits of a wider register.
    pub fn loose_source(&mut self, operand: &Operand, ty: Type) -> Result<Slot> {
        let Operand::Register(index) = operand else {
            return self.source(operand, ty);
        };
        let slot = self.register(*index, ty, true, false)?;
        Ok(if slot.wide && ty.size() < 8 {
            self.step(vector(|a: u64| a as u32), false, &[slot])
        } else {
            slot
        })
    }

    /// A destination of `ld` or `cvt`, which extend their result to fill a wider register.
    pub fn loose_destination(&mut self, operand: &Operand, ty: Type) -> Result<Slot> {
        let Operand::Register(index) = operand else {
            return self.destination(operand, ty);
        };
        let slot = self.register(*index, ty, true, true)?;
        if !slot.wide || ty.size() >= 8 {
            return Ok(slot);
        }
        let narrow = self.temporary(false);
        let extend = match ty.class() {
            Class::Signed => vector(|a: i32| i64::from(a)),
            _ => vector(|a: u32| u64::from(a)),
        };
        self.epilogue.push((extend, slot, narrow));
        Ok(narrow)
    }

    /// The low and high halves of a `.b128` register.
    pub fn halves(&mut self, operand: &Operand) -> Result<[Slot; 2]> {
        let low = self.source(operand, Type::B128)?;
        Ok([
            low,
            Slot {
                offset: low.offset + 2 * ROW_BYTES as u32,
                ..low
            },
        ])
    }

    /// The elements of `{a, b}`. A single one needs no braces.
    pub fn elements(&self, operand: &'a Operand, count: usize) -> Result<&'a [Operand]> {
        let elements = match operand {
            Operand::Vector(elements) => elements,
            single => std::slice::from_ref(single),
        };
        if elements.len() == count {
            Ok(elements)
        } else {
            Err(format!(
                "needs a vector of {count}, not of {}",
                elements.len()
            ))
        }
    }

    /// The rows of those elements, which are destinations if they are `written`.
    pub fn vector(
        &mut self,
        operand: &'a Operand,
        count: usize,
        ty: Type,
        written: bool,
    ) -> Result<Vec<Slot>> {
        let elements = self.elements(operand, count)?.iter();
        elements
            .map(|element| {
                if written {
                    self.destination(element, ty)
                } else {
                    self.source(element, ty)
                }
            })
            .collect()
    }

    /// An operand that must be an integer constant.
    pub fn immediate(&self, operand: &Operand) -> Result<i64> {
        match operand {
            Operand::Constant(constant) => constant.integer(),
            _ => None,
        }
        .ok_or_else(|| self.misplaced(operand, "an integer constant"))
    }

    pub fn label(&self, operand: &Operand) -> Result<u32> {
        match operand {
            Operand::Label(instruction) => Ok(*instruction as u32),
            _ => Err(self.misplaced(operand, "a label")),
        }
    }

    fn symbol(&self, operand: &Operand) -> Option<Symbol> {
        match operand {
            Operand::Variable(index) => Some(self.builder.symbols[*index]),
            Operand::Name(name) => self.builder.globals.symbols.get(name).copied(),
            _ => None,
        }
    }

    /// What `a`, `a + 4` or `a[1]` names, and how many bytes into it.
    pub fn place(&self, operand: &Operand) -> Option<(Place, i64)> {
        match operand {
            Operand::Offset(base, offset) => Some((self.symbol(base)?.place, *offset)),
            Operand::Element(base, index) => {
                let symbol = self.symbol(base)?;
                Some((symbol.place, index.wrapping_mul(symbol.element_size as i64)))
            }
            _ => Some((self.symbol(operand)?.place, 0)),
        }
    }

    /// The address of a place, in the window of its own space.
    pub fn address_of(&mut self, place: Place, offset: i64) -> Address {
        let zero = |d: &mut Self| d.constant(0, true);
        let (window, base, start) = match place {
            Place::Memory(Space::Const, address) => (Window::Const, zero(self), address),
            Place::Memory(_, address) => (Window::Global, zero(self), address),
            Place::Shared(variable) => {
                let constant = Constant::SharedAddress(variable);
                (
                    Window::Shared,
                    self.builder.frame.constant(constant, false),
                    0,
                )
            }
            Place::Stack(_, offset) => (Window::Local, Function::FRAME_POINTER, offset as u64),
            Place::Parameter(offset) => (Window::Parameter, zero(self), offset as u64),
            Place::Function(index) => {
                self.builder.function.pointees.push(index);
                (Window::Generic, zero(self), Window::function_address(index))
            }
        };
        Address {
            window,
            base,
            offset: start.wrapping_add_signed(offset),
        }
    }

    /// A memory operand, such as `[p + 4]`, of an instruction that names `window`.
    pub fn address(&mut self, operand: &Operand, window: Window) -> Result<Address> {
        let (base, offset) = match operand {
            Operand::Address(base, offset) => (&**base, *offset),
            Operand::Element(..) => (operand, 0),
            _ => return Err(self.misplaced(operand, "an address in brackets")),
        };
        if let Some((place, inside)) = self.place(base) {
            let address = self.address_of(place, inside.wrapping_add(offset));
            let declared = match place {
                Place::Stack(Space::Param, _) => Window::Parameter,
                _ => address.window,
            };
            let agrees =
                window == declared || (window, declared) == (Window::Cluster, Window::Shared);
            return match window {
                Window::Generic => Ok(address),
                _ if agrees => Ok(address),
                _ => Err("the variable is in another state space".into()),
            };
        }
        let short = self.register_type(base).is_some_and(|ty| ty.size() == 4)
            && window.has_short_addresses();
        let base = self.source(base, if short { Type::U32 } else { Type::U64 })?;
        // A device function that takes the address of a parameter finds it on its stack.
        let window = if window == Window::Parameter && !self.in_kernel() {
            Window::Local
        } else {
            window
        };
        Ok(Address {
            window,
            base,
            offset: offset as u64,
        })
    }

    /// A row that holds the `ty` at this address, if that is certain to be a kernel's parameter.
    pub fn parameter(&mut self, address: Address, ty: Type) -> Option<Slot> {
        let (offset, size) = (address.offset as usize, ty.size());
        let inside = offset.checked_add(size)? <= self.builder.parameter_bytes
            && offset.is_multiple_of(size);
        let known = address.window == Window::Parameter && address.base == self.constant(0, true);
        (known && inside).then(|| {
            self.builder
                .frame
                .constant(Constant::Parameter { offset, ty }, size == 8)
        })
    }

    /// An argument or a result of a call. A constant takes the `size` that the callee expects.
    pub fn passed(&mut self, operand: &Operand, size: Option<usize>) -> Result<Passed> {
        if let Some(Symbol {
            place: Place::Stack(Space::Param, offset),
            size,
            ..
        }) = self.symbol(operand)
        {
            return Ok(Passed::Stack { offset, size });
        }
        let ty = match (operand, size) {
            (Operand::Constant(constant), Some(8)) if constant.integer().is_none() => Type::F64,
            (Operand::Constant(constant), _) if constant.integer().is_none() => Type::F32,
            (_, Some(8)) => Type::B64,
            (_, Some(2)) => Type::B16,
            (_, Some(1)) => Type::B8,
            _ => Type::B32,
        };
        let ty = self.register_type(operand).unwrap_or(ty);
        Ok(Passed::Register {
            slot: self.source(operand, ty)?,
            size: ty.size().clamp(1, 8),
        })
    }
}
