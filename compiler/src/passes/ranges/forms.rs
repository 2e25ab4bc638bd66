//! Turns a value of the IR into a polynomial.
//!
//! A value has a width and wraps around, and a polynomial does not. So there are two polynomials for a value. Its
//! *form* only agrees with it in the low bits, which is all that a sum or a product needs. Its *reading* is the exact
//! number, signed or unsigned. The reading is the form if the form can be shown not to wrap, and a new atom otherwise.
//! LLVM's flags, such as `nsw`, are not trusted, except for `disjoint`.
//!
//! Each operation that is understood has its own arm, here or in `operations`. Any other gives an atom of which only
//! the type is known.

use std::rc::Rc;

use super::Ranges;
use super::atoms::{AT_START, Case, Definition, Fact, Facts, KNOWN};
use super::claims::Needs;
use super::idioms::operands_of;
use super::inputs::field;
use super::polynomial::{Atom, Polynomial};
use super::proof::Aim;
use crate::llvm::{Binary, Block, Integer, Opcode, Value};

/// A polynomial that stands for a value, and the claims needed for that to be true.
#[derive(Clone, Default)]
pub struct Form {
    pub polynomial: Polynomial,
    pub needs: Needs,
}

impl Form {
    pub fn with(&self, other: &Self, polynomial: Polynomial) -> Self {
        Self {
            polynomial,
            needs: self.needs.and(&other.needs),
        }
    }

    /// The exact sum, difference or product.
    pub(super) fn combined(&self, operation: Binary, other: &Self) -> Option<Self> {
        let (a, b) = (&self.polynomial, &other.polynomial);
        let result = match operation {
            Binary::Add => a + b,
            Binary::Sub => a - b,
            Binary::Mul => a.times(b)?,
            _ => return None,
        };
        Some(self.with(other, result))
    }
}

impl From<Polynomial> for Form {
    fn from(polynomial: Polynomial) -> Self {
        Self {
            polynomial,
            needs: Needs::default(),
        }
    }
}

/// The least and the greatest number of a type.
pub fn limits(bits: u32, is_signed: bool) -> [i128; 2] {
    let least = if is_signed { -1 << (bits - 1) } else { 0 };
    [least, least + (1 << bits) - 1]
}

/// Whether a signed comparison tests `value`, or `value` plus a constant. An unknown value is then best taken as signed,
/// so that the facts from that test are about the same atom as the sums that use the value.
fn is_compared_as_signed(value: Value) -> bool {
    use Binary::*;
    let is_test =
        |user: &Value| matches!(user.origin(), Some(Integer::Binary(Slt | Sle | Sgt | Sge)));
    let is_step =
        |user: &Value| operands_of(*user, Add).is_some_and(|[_, step]| step.is_constant());
    value.is_instruction()
        && (value.users().iter())
            .any(|user| is_test(user) || is_step(user) && user.users().iter().any(is_test))
}

impl Ranges<'_> {
    /// The form of `value`, which must have [`Value::bits`].
    pub fn form(&mut self, value: Value) -> Form {
        if let Some(known) = self.forms.get(&value) {
            return known.clone();
        }
        let bits = value
            .bits()
            .expect("only an integer or an address has a form");
        let form = match self
            .translate(value, bits)
            .filter(|form| form.polynomial.is_small())
        {
            Some(Form { polynomial, needs }) => Form {
                polynomial: polynomial.modulo(bits),
                needs,
            },
            None => self.opaque(
                value,
                limits(bits, bits >= 32 && is_compared_as_signed(value)),
            ),
        };
        if let Some(atom) = form.polynomial.as_atom() {
            self.atoms.get_mut(atom).values.push(value);
        }
        self.formed.push(value);
        self.forms.insert(value, form.clone());
        form
    }

    /// The form of `value`, or its reading if it may wrap and `known` bounds only that. The two have the same low bits.
    pub(super) fn form_as_tested(&mut self, value: Value, known: &[Rc<Fact>]) -> Form {
        let form = self.form(value);
        let is_reading = |&atom: &Atom| matches!(&self.atoms[atom].definition, Definition::Wrapped { of, bits, .. } if Some(*bits) == value.bits() && *of == form.polynomial);
        match known
            .iter()
            .rev()
            .filter_map(|fact| fact.latest)
            .find(is_reading)
        {
            Some(atom) => form.with(&form, Polynomial::atom(atom)),
            None => form,
        }
    }

    /// The exact number that `value` is, given the facts `known`.
    pub fn reading(&mut self, value: Value, is_signed: bool, known: &[Rc<Fact>]) -> Form {
        self.reading_for(Aim::Exact, value, is_signed, known)
    }

    pub(super) fn reading_for(
        &mut self,
        aim: Aim,
        value: Value,
        is_signed: bool,
        known: &[Rc<Fact>],
    ) -> Form {
        let (Form { polynomial, needs }, bits) =
            (self.form(value), value.bits().unwrap_or_default());
        let range @ [least, _] = limits(bits, is_signed);
        let [low, high] = self
            .atoms
            .interval(&polynomial)
            .map(|end| (end - least) >> bits);
        if low == high && low.abs() <= 1 {
            return Form {
                polynomial: &polynomial + -(low << bits),
                needs,
            };
        }
        // Arithmetic in under 32 bits is often meant to wrap, so do not ask the launcher to rule that out.
        let aim = if bits < 32 { Aim::Certain } else { aim };
        let fits = self.within(&polynomial, range, known, aim).or_else(|| {
            (aim == Aim::Exact && self.is_rest_of_slice(value)).then_some(())?;
            self.within(&polynomial, range, known, Aim::Check)
        });
        if let Some(more) = fits {
            return Form {
                polynomial,
                needs: needs.and(&more),
            };
        }
        let atom = self.atoms.wrapped(&polynomial, bits, least);
        self.atoms.get_mut(atom).values.push(value);
        Form {
            polynomial: Polynomial::atom(atom),
            needs,
        }
    }

    /// Whether `value` looks like the length of `slice[start..]`, or of what an iterator has left. The check that keeps
    /// such a difference from wrapping may already have moved to the launcher. It then costs nothing to claim that again.
    fn is_rest_of_slice(&mut self, value: Value) -> bool {
        // LLVM writes `length - start - 1` as `length + !start`.
        let is_inverse = |it| {
            operands_of(it, Binary::Xor).is_some_and(|[_, ones]| ones.signed_constant() == Some(-1))
        };
        let subtracts = value.seems_natural()
            || operands_of(value, Binary::Add).is_some_and(|[_, b]| is_inverse(b));
        self.is_hopeful() && value.bits() == Some(64) && subtracts && {
            let (end, is_address) = (value.operand(0), |it: Value| {
                matches!(it.origin(), Some(Integer::Resized)) && it.operand(0).is_pointer()
            });
            let length = self.form(end).polynomial;
            self.atoms.rank(&length) == KNOWN || is_address(end)
        }
    }

    pub fn within(
        &mut self,
        polynomial: &Polynomial,
        [least, most]: [i128; 2],
        known: &[Rc<Fact>],
        aim: Aim,
    ) -> Option<Needs> {
        let above = self.prove(polynomial + -least, known, aim)?;
        Some(above.and(&self.prove(&-polynomial + most, known, aim)?))
    }

    /// The parameter that the address of a load or a store is an offset from, and that offset.
    pub fn offset_in_buffer(&mut self, access: Value) -> Option<(Value, Form)> {
        let address = access.operand(access.address_operand());
        let Form { polynomial, needs } = address.bits().map(|_| self.form(address))?;
        let pointer = |atom| match self.atoms[atom].definition {
            Definition::Opaque(value) if value.is_pointer() => Some((atom, value)),
            _ => None,
        };
        let [(atom, buffer)] = polynomial.atoms().filter_map(pointer).collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let (factor, polynomial) = polynomial.split(atom);
        (factor.as_constant() == Some(1) && buffer.is_buffer())
            .then_some((buffer, Form { polynomial, needs }))
    }

    /// The bytes of the buffer that a parameter points to.
    pub fn buffer_size(&mut self, buffer: Value) -> Atom {
        let parameter = buffer.parameter_index().expect("a buffer is a parameter");
        self.atoms
            .add(Definition::Bytes(parameter), [0, i64::MAX.into()], KNOWN)
    }

    pub(super) fn opaque(&mut self, value: Value, interval: [i128; 2]) -> Form {
        let rank = if value.is_instruction() {
            self.rank_in(value.block())
        } else {
            AT_START
        };
        Polynomial::atom(self.atoms.add(Definition::Opaque(value), interval, rank)).into()
    }

    fn translate(&mut self, value: Value, bits: u32) -> Option<Form> {
        if let Some(number) = value.constant() {
            return Some(Polynomial::from(i128::from(number)).into());
        }
        if value.is_pointer()
            && let Some(offset) = self.module.offset(value)
        {
            let (mut sum, known) = (self.form(offset.base), self.known_at(value));
            for (index, bytes) in offset.indices {
                let index = if index.bits() == Some(64) {
                    self.form(index)
                } else {
                    self.reading(index, true, &known)
                };
                sum = sum.with(
                    &index,
                    &sum.polynomial + &index.polynomial.times(&i128::from(bytes).into())?,
                );
            }
            return Some(sum);
        }
        if let Some(field) = field(value) {
            return Some(self.field(value, field));
        }
        if value.is_instruction() && matches!(value.opcode(), Opcode::Phi) {
            let ways = self.ways_into(value)?;
            return match ways[..] {
                [(only, _)] => Some(self.form(only)),
                _ => self.choice(value, ways),
            };
        }
        if let Some((checked, false)) = value.part_of_checked() {
            return self.checked(checked, |ranges, operand| ranges.form(operand));
        }
        let (known, operand) = (self.known_at(value), |i| value.operand(i));
        if value.is_instruction() && matches!(value.opcode(), Opcode::Select) {
            let choices = [(1, true), (2, false)]
                .map(|(i, truth)| (operand(i), self.facts_of(operand(0), truth, &known)));
            return self.choice(value, choices.into());
        }
        match value.origin()? {
            Integer::Constant(_) | Integer::Element(..) | Integer::Choice => None,
            Integer::Resized if operand(0).bits()? >= bits => Some(self.form(operand(0))),
            Integer::Resized => Some(self.reading(operand(0), false, &known)),
            Integer::SignExtended => Some(self.reading(operand(0), true, &known)),
            Integer::Call(name) => self.call(&name, value, &known),
            Integer::Binary(operation) if operation.is_comparison() => {
                let form = self.opaque(value, [0, 1]);
                let case = |truth: bool| Case {
                    value: i128::from(truth).into(),
                    facts: self.facts_of(value, truth, &known),
                };
                let cases = [true, false].map(case).into();
                self.atoms.get_mut(form.polynomial.as_atom()?).cases = cases;
                Some(form)
            }
            Integer::Binary(operation) => self.operation(operation, value, bits, &known),
        }
    }

    /// The incoming values of a `phi` that is not in a loop's header, each with the facts that hold on its edge.
    pub(super) fn ways_into(&self, phi: Value) -> Option<Vec<(Value, Facts)>> {
        const MOST_CHOICES: usize = 4;
        let mut choices = Vec::<(Value, Option<Block>)>::new();
        let is_crowded = phi.choices().len() > MOST_CHOICES;
        for (value, from) in phi.choices() {
            (self.flow.place(from)? < self.flow.place(phi.block())?).then_some(())?;
            // If there are too many edges, merge those with the same value. A merged edge keeps only the block's facts.
            match choices.iter_mut().find(|it| is_crowded && it.0 == value) {
                Some((_, only)) => *only = None,
                None => choices.push((value, Some(from))),
            }
        }
        (1..=MOST_CHOICES).contains(&choices.len()).then_some(())?;
        let facts = |from: Option<Block>| match from {
            Some(from) => self.known_on_way(from, phi.block()),
            None => self.known_at(phi).to_vec(),
        };
        Some(Vec::from_iter(
            choices
                .into_iter()
                .map(|(value, from)| (value, facts(from))),
        ))
    }

    /// Records as facts that an atom with cases fits in 31 bits, if it does. Each later proof of that would otherwise
    /// go through all the paths of a chain of choices, such as the positions in an unrolled merge.
    fn summarise(&mut self, atom: Atom, known: &[Rc<Fact>]) {
        let (it, [low, high]) = (Polynomial::atom(atom), self.atoms[atom].interval);
        let bounds = [
            (low < 0).then(|| it.clone()),
            (high > u32::MAX.into()).then(|| &-&it + i128::from(i32::MAX)),
        ];
        (bounds.into_iter().flatten()).for_each(|bound| self.record(bound, known, Aim::Fits));
    }

    /// If `bound` can be proved, makes it a fact of its latest atom. `known` must hold wherever that has a value.
    pub(super) fn record(&mut self, bound: Polynomial, known: &[Rc<Fact>], aim: Aim) {
        if let Some(atom) = self.atoms.latest(&bound)
            && !self.atoms[atom]
                .facts
                .iter()
                .any(|it| it.polynomial == bound)
            && let Some(needs) = self.prove(bound.clone(), known, aim)
        {
            let fact = self.atoms.fact(bound, needs);
            self.atoms.get_mut(atom).facts.push(fact);
        }
    }

    fn choice(&mut self, value: Value, choices: Vec<(Value, Facts)>) -> Option<Form> {
        let (mut cases, mut needs) = (Vec::new(), Needs::default());
        for (choice, facts) in choices {
            let form = self.form_as_tested(choice, &facts);
            needs.add(&form.needs);
            cases.push(Case {
                value: form.polynomial,
                facts,
            });
        }
        // For a choice among addresses in one buffer, factor out the buffer's start and the size of its elements.
        let is_common = |term: &&_| {
            value.is_pointer() && cases.iter().all(|case| case.value.terms().contains(term))
        };
        let common: Polynomial = cases
            .first()?
            .value
            .terms()
            .iter()
            .filter(is_common)
            .copied()
            .collect();
        let divides = |size: &i128| {
            cases.iter().all(|case| {
                (&case.value - &common)
                    .terms()
                    .iter()
                    .all(|(_, c)| c % size == 0)
            })
        };
        let size = Polynomial::from(
            [16, 8, 4, 2]
                .into_iter()
                .filter(|_| !common.terms().is_empty())
                .find(divides)
                .unwrap_or(1),
        );
        cases
            .iter_mut()
            .for_each(|case| case.value = (&case.value - &common).divide(&size).0);
        let hull = cases
            .iter()
            .map(|case| self.atoms.interval(&case.value))
            .reduce(|[a, b], [c, d]| [a.min(c), b.max(d)])?;
        let definition = if common.terms().is_empty() {
            Definition::Opaque(value)
        } else {
            Definition::Elements(value)
        };
        let atom = self
            .atoms
            .add(definition, hull, self.rank_in(value.block()));
        self.atoms.get_mut(atom).cases = cases;
        if value.integer_bits() == Some(64) {
            self.summarise(atom, &self.known_at(value));
        }
        Some(Form {
            polynomial: &common + &Polynomial::atom(atom).times(&size)?,
            needs,
        })
    }
}
