//! The operands of a form, which come from a seed and so need not be stored.
//!
//! The first cases are all combinations of each operand's leading edge values, and the rest are
//! random. They depend on the types and not on the opcode, so similar forms get similar results,
//! which compress well. A change here makes every recording useless.

use crate::edges;
use crate::element::{Element, Format};
use crate::form::{Column, Form};

/// Which values an operand takes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Domain {
    Any,
    /// Evenly random bits, so that each part that is moved can be told from the others.
    Bits,
    /// A divisor. Division by zero is unspecified, so it has forms of its own.
    Nonzero,
    Zero,
    /// A shift amount.
    Count,
    /// A count that the manual restricts to 0 to 255.
    Byte,
    /// 0 to 31.
    Lane,
    /// -32 to 32.
    Offset,
    /// The segment mask and the bound of a shuffle.
    Segments,
    /// A few distinct values in each warp, so that its lanes often agree.
    Few,
    /// A member mask. It splits a warp in two, and each lane names its own part.
    Members,
    /// Whole numbers up to 4, whose sums of products are exact in every format and order.
    Small,
}

impl Domain {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "any" => Self::Any,
            "bits" => Self::Bits,
            "nonzero" => Self::Nonzero,
            "zero" => Self::Zero,
            "count" => Self::Count,
            "byte" => Self::Byte,
            "lane" => Self::Lane,
            "offset" => Self::Offset,
            "segments" => Self::Segments,
            "few" => Self::Few,
            "members" => Self::Members,
            "small" => Self::Small,
            _ => return None,
        })
    }
}

/// SplitMix64. A crate's generator may change with its version, and a recording must outlast that.
struct Random(u64);

impl Random {
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let z = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let z = (z ^ z >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        z ^ z >> 31
    }

    fn below(&mut self, limit: u64) -> u64 {
        self.next() % limit
    }

    fn between(&mut self, least: i64, most: i64) -> i64 {
        least + self.below((most - least + 1) as u64) as i64
    }

    /// Random bits. Half the time, the low bits are at or next to a rounding tie for some precision.
    fn bits(&mut self, bits: u32) -> u64 {
        let (value, at) = (self.next() >> (64 - bits), self.below(bits.into()));
        let tie = (value >> at | 1) << at;
        match self.below(6) {
            0 | 1 => tie,
            2 => tie - 1,
            _ => value,
        }
    }

    fn integer(&mut self, bits: u32) -> u64 {
        let value = self.bits(bits);
        match self.below(4) {
            0 => value >> self.below(bits.into()),
            1 => !(value >> self.below(bits.into())),
            _ => value,
        }
    }

    fn float(&mut self, format: Format) -> u64 {
        let bias = i64::from(format.bias());
        let exponent = match self.below(8) {
            0 => self.between(-bias, bias),
            1 => self.between(-bias, 2 - bias),
            2 => self.between(-27, -10),
            3 | 4 => self.between(0, 65),
            _ => self.between(-4, 5),
        };
        let field = ((exponent + bias).max(0) % (2 * bias + 1)) as u64;
        let sign = self.below(2) * format.sign();
        sign | field << format.fraction_bits | self.bits(format.fraction_bits)
    }
}

fn edges_of(column: Column) -> Vec<u64> {
    let mut edges = match (column.domain, column.element) {
        (Domain::Any | Domain::Nonzero, Element::Integer(bits)) => edges::integers(bits),
        (Domain::Any, Element::Float(format)) => edges::floats(format),
        (Domain::Count | Domain::Byte, _) => edges::COUNTS.into(),
        _ => Vec::new(),
    };
    edges.retain(|&edge| match column.domain {
        Domain::Nonzero => edge != 0,
        Domain::Byte => edge < 256,
        _ => true,
    });
    edges
}

fn random_element(column: Column, case: usize, seed: u64, random: &mut Random) -> u64 {
    let (warp, lane) = (case as u64 / 32, case % 32);
    let mut of_warp = Random(seed ^ warp);
    match (column.domain, column.element) {
        (Domain::Zero, _) => 0,
        (Domain::Bits, _) => random.next(),
        (Domain::Count | Domain::Byte, _) => random.below(70),
        (Domain::Lane, _) => random.below(32),
        (Domain::Offset, _) => (random.between(-32, 32) >> random.below(4)) as u64,
        (Domain::Segments, _) if random.below(2) == 0 => random.next() & 0x1f1f,
        (Domain::Segments, _) => (32 - (1 << random.below(6))) << 8 | (31 * random.below(2)),
        (Domain::Few, Element::Predicate) if warp % 4 < 2 => warp % 2,
        // They differ in the top bit or the lowest, so that all of a value has to be compared.
        (Domain::Few, Element::Integer(bits)) => {
            let choice = random.below([1, 1, 2, 4][warp as usize % 4]);
            of_warp.next() ^ (choice % 2) << (bits - 1) ^ (choice / 2)
        }
        (Domain::Members, _) => match if warp % 3 == 0 { 0 } else { of_warp.next() } {
            part if part >> lane & 1 == 1 => part,
            part => !part,
        },
        (Domain::Small, Element::Float(format)) => {
            (format.encode(random.between(-4, 4) as f64)).expect("every format holds 4")
        }
        (Domain::Nonzero, Element::Integer(bits)) => {
            (random.integer(bits) << (64 - bits) >> (64 - bits)).max(1)
        }
        (_, Element::Predicate) => random.below(2),
        (_, Element::Integer(bits)) => random.integer(bits),
        (_, Element::Float(format)) => random.float(format),
    }
}

/// The inputs of a form: a column after another, each with a value for every case.
pub fn operands(form: &Form, seed: u64) -> Vec<u8> {
    let edges: Vec<_> = form
        .inputs
        .iter()
        .map(|(_, column)| edges_of(*column))
        .collect();
    let arity = edges.iter().filter(|edges| !edges.is_empty()).count() as u32;
    let longest = edges.iter().map(Vec::len).max().unwrap_or(0);
    // Use as many edge values per operand as leave a third of the cases for random operands.
    let fits = |each: &usize| each.saturating_pow(arity) <= form.cases() * 2 / 3;
    let each = (1..=longest).take_while(fits).last().unwrap_or(1);
    let (mut bytes, mut stride) = (Vec::new(), 1);
    let mut previous: Option<(Column, Vec<u64>)> = None;
    for (index, (&(_, column), edges)) in form.inputs.iter().zip(&edges).enumerate() {
        let mut random = Random(Random(seed).next() ^ index as u64);
        let like = previous.filter(|(other, _)| {
            let is_free = column.domain == Domain::Any && other.domain == Domain::Any;
            is_free && (other.element, other.count) == (column.element, column.count)
        });
        let mut values = Vec::new();
        for case in 0..form.cases() {
            // An operand that equals its neighbour, or nearly, tests comparisons and cancellation.
            let change = [0, 0, 1, 1 << (8 * column.element.bytes() - 1)]
                .get(random.below(24) as usize)
                .copied();
            for part in 0..column.count {
                values.push(match (&like, change) {
                    _ if edges.is_empty() => random_element(column, case, seed, &mut random),
                    // The parts of a packed value differ, so that a swap of them shows.
                    _ if case < each.pow(arity) => {
                        edges[(case / stride + part) % each % edges.len()]
                    }
                    (Some((_, other)), Some(change)) => other[values.len()] ^ change,
                    _ if random.below(5) == 0 => edges[random.below(edges.len() as u64) as usize],
                    _ => random_element(column, case, seed, &mut random),
                });
            }
        }
        for value in &values {
            bytes.extend(&value.to_le_bytes()[..column.element.bytes()]);
        }
        stride *= if edges.is_empty() { 1 } else { each };
        previous = Some((column, values));
    }
    bytes
}

/// The checksum that a recording stores, to detect whether the operands have changed since.
pub fn checksum(operands: &[u8]) -> u32 {
    let mut crc = flate2::Crc::new();
    crc.update(operands);
    crc.sum()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::form::elements;
    use std::collections::BTreeSet;

    /// The first element of each operand, for each case.
    fn cases(text: &str, count: usize) -> Vec<Vec<u64>> {
        let form = Form::parse(text, count).unwrap();
        let bytes = operands(&form, 1);
        let first = |(column, bytes)| elements(column, bytes).next().unwrap();
        let case = |case| {
            form.case(&form.inputs, &bytes, case)
                .into_iter()
                .map(first)
                .collect()
        };
        (0..count).map(case).collect()
    }

    #[test]
    fn special_floats_meet_in_every_pair() {
        let pairs: BTreeSet<_> = cases("add.f32 out:f32, in:f32, in:f32", 128)
            .into_iter()
            .collect();
        let special = [
            0.0,
            -0.0,
            f32::INFINITY,
            f32::NEG_INFINITY,
            f32::NAN,
            f32::MAX,
            1e-45,
        ];
        for (a, b) in special.iter().flat_map(|a| special.map(|b| (a, b))) {
            assert!(
                pairs.contains(&vec![a.to_bits().into(), b.to_bits().into()]),
                "{a} and {b}"
            );
        }
    }

    /// Any other member mask is undefined behaviour, and may hang a GPU.
    #[test]
    fn each_lane_is_in_its_member_mask_and_the_members_agree() {
        let masks = cases("vote.sync.ballot.b32 out:b32, 1, in:b32/members", 256).concat();
        for warp in masks.chunks(32) {
            for (lane, other) in (0..32).flat_map(|lane| (0..32).map(move |other| (lane, other))) {
                assert_eq!(warp[lane] >> other & 1 == 1, warp[lane] == warp[other]);
            }
        }
        assert!(masks.iter().any(|&mask| mask != 0xffff_ffff));
    }
}
