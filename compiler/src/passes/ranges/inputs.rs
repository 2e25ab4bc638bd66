//! The forms of what a thread starts with: the kernel's parameters, and its position in the launch.

use warpsmith_abi::condition::Field;

use super::Ranges;
use super::atoms::{AT_START, Definition, KNOWN, LARGEST_SIZE};
use super::claims::{Claim, Needs};
use super::forms::Form;
use super::polynomial::{Atom, Polynomial};
use crate::llvm::{Binary, Integer, Opcode, Value};

impl Ranges<'_> {
    /// The form of an integer parameter, or of a field of one. A 64-bit field is claimed to be a size that fits in 31
    /// bits, unless it is only ever split up, which shows that it packs smaller fields of a struct.
    pub(super) fn field(&mut self, value: Value, field: Field) -> Form {
        let is_part = |user: &Value| match user.origin() {
            Some(Integer::Resized) => user.bits() < Some(64),
            Some(Integer::Binary(Binary::LShr | Binary::AShr | Binary::Shl)) => {
                user.operand(1).constant() >= Some(32)
            }
            Some(Integer::Binary(Binary::And)) => matches!(
                user.operand(1).constant(),
                Some(0xff | 0xffff | 0xffff_ffff)
            ),
            _ => false,
        };
        let mut known = |field, most| self.atoms.add(Definition::Field(field), [0, most], KNOWN);
        if field.bytes < 8 {
            Polynomial::atom(known(field, (1 << (8 * field.bytes)) - 1)).into()
        } else if value.users().iter().all(is_part) {
            let half = |offset| {
                Polynomial::atom(known(
                    Field {
                        offset,
                        bytes: 4,
                        ..field
                    },
                    u32::MAX.into(),
                ))
            };
            let [low, high] = [field.offset, field.offset + 4].map(half);
            (&low + &high.times(&(1 << 32).into()).unwrap_or_default()).into()
        } else {
            let size = known(field, LARGEST_SIZE);
            Form {
                polynomial: Polynomial::atom(size),
                needs: self.claims.need(Claim::Size(size)),
            }
        }
    }

    /// The polynomial for a special register such as `tid.x`. The limits here are those of every GPU, and the launcher
    /// checks each launch against them.
    pub fn register(&mut self, name: &str) -> Option<Polynomial> {
        let (register, axis) = name.split_once('.')?;
        let axis = ["x", "y", "z"].iter().position(|known| *known == axis)?;
        let of_block = matches!(register, "tid" | "ntid");
        let (extent, most) = match (register, self.fixed_block) {
            ("tid" | "ntid", Some(block)) => {
                (Polynomial::from(block[axis] as i128), block[axis] as i128)
            }
            ("tid" | "ntid" | "ctaid" | "nctaid", _) => {
                let (definition, most) = match of_block {
                    true => (Definition::BlockShape(axis), [1024, 1024, 64][axis]),
                    false => (
                        Definition::GridShape(axis),
                        [(1 << 31) - 1, 65_535, 65_535][axis],
                    ),
                };
                (
                    Polynomial::atom(self.atoms.add(definition, [1, most], KNOWN)),
                    most,
                )
            }
            _ => return None,
        };
        if register.starts_with('n') {
            return Some(extent);
        }
        let definition = if of_block {
            Definition::Thread(axis)
        } else {
            Definition::Block(axis)
        };
        let position: Atom = self.atoms.add(definition, [0, most - 1], AT_START);
        let below = self.atoms.fact(
            &(&extent - &Polynomial::atom(position)) + -1,
            Needs::default(),
        );
        self.atoms.get_mut(position).facts = vec![below];
        Some(Polynomial::atom(position))
    }
}

/// Where `value` lies among the kernel's parameters, if it is an integer parameter or an element of one.
pub fn field(value: Value) -> Option<Field> {
    let bytes = value
        .integer_bits()
        .filter(|bits| [8, 16, 32, 64].contains(bits))? as usize
        / 8;
    let (whole, element) = match value.origin() {
        Some(Integer::Element(array, i)) => (array, i as usize),
        _ => (value, 0),
    };
    Some(Field {
        parameter: whole.parameter_index()?,
        offset: element * bytes,
        bytes,
    })
}

/// Whether `length` is probably that of a slice among the parameters, of which the kernel takes `slice[start..]`.
pub(super) fn is_sliced_at(length: Value, start: Value) -> bool {
    let of_slice = |user: &Value| {
        let slice =
            matches!(user.opcode(), Opcode::Address).then(|| user.operand(0).parameter_index());
        slice
            .flatten()
            .is_some_and(|i| length.parameter_index() == Some(i + 1))
    };
    !start.is_constant() && start.users().iter().any(of_slice)
}
