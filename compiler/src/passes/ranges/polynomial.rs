//! Polynomials with integer coefficients, in numbered unknowns.

use std::ops::{Add, Neg, Sub};

/// The number of an unknown, from 1.
pub type Atom = u16;

/// A product of up to eight atoms, 16 bits each, with the greatest in the lowest bits. 0 is the empty product.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Monomial(u128);

/// Its terms are in the order of their monomials, and none is zero.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Polynomial(Vec<(Monomial, i128)>);

/// A multiplication that would give a larger coefficient fails, so that later additions cannot overflow.
const LARGEST_COEFFICIENT: u128 = 1 << 100;
const MOST_TERMS: usize = 32;

impl Monomial {
    pub fn atoms(self) -> impl Iterator<Item = Atom> {
        let mut rest = self.0;
        std::iter::from_fn(move || {
            let atom = rest as Atom;
            rest >>= Atom::BITS;
            (atom != 0).then_some(atom)
        })
    }

    pub fn is_constant(self) -> bool {
        self.0 == 0
    }

    /// Where `atom` is or would be: the atoms before it, their bits, and the rest.
    fn find(self, atom: Atom) -> (u128, u32, u128) {
        let (mut bits, mut rest) = (0, self.0);
        while rest as Atom > atom {
            (bits, rest) = (bits + Atom::BITS, rest >> Atom::BITS);
        }
        (self.0 - rest.unbounded_shl(bits), bits, rest)
    }

    fn times(self, other: Self) -> Option<Self> {
        other.atoms().try_fold(self, |product, atom| {
            (product.0.leading_zeros() >= Atom::BITS).then(|| {
                let (before, bits, rest) = product.find(atom);
                Self(before | (rest << Atom::BITS | u128::from(atom)) << bits)
            })
        })
    }

    fn without(self, atom: Atom) -> Option<Self> {
        let (before, bits, rest) = self.find(atom);
        (rest as Atom == atom).then(|| Self(before | rest >> Atom::BITS << bits))
    }
}

impl From<i128> for Polynomial {
    fn from(number: i128) -> Self {
        Self::term(Monomial(0), number)
    }
}

impl FromIterator<(Monomial, i128)> for Polynomial {
    fn from_iter<I: IntoIterator<Item = (Monomial, i128)>>(terms: I) -> Self {
        let mut sum = Vec::<(Monomial, i128)>::new();
        for (monomial, coefficient) in terms {
            let mut i = sum.len();
            while i > 0 && sum[i - 1].0.0 > monomial.0 {
                i -= 1;
            }
            if i > 0 && sum[i - 1].0.0 == monomial.0 {
                sum[i - 1].1 += coefficient;
                if sum[i - 1].1 == 0 {
                    sum.remove(i - 1);
                }
            } else if coefficient != 0 {
                sum.insert(i, (monomial, coefficient));
            }
        }
        Self(sum)
    }
}

impl Polynomial {
    pub fn atom(atom: Atom) -> Self {
        Self::term(Monomial(atom.into()), 1)
    }

    pub fn term(monomial: Monomial, coefficient: i128) -> Self {
        Self(if coefficient == 0 {
            Vec::new()
        } else {
            vec![(monomial, coefficient)]
        })
    }

    pub fn terms(&self) -> &[(Monomial, i128)] {
        &self.0
    }

    /// The terms that have an atom.
    pub fn variable_terms(&self) -> &[(Monomial, i128)] {
        &self.0[usize::from(self.constant_term() != 0)..]
    }

    pub fn atoms(&self) -> impl Iterator<Item = Atom> {
        self.0.iter().flat_map(|(monomial, _)| monomial.atoms())
    }

    pub fn constant_term(&self) -> i128 {
        match self.0[..] {
            [(Monomial(0), number), ..] => number,
            _ => 0,
        }
    }

    pub fn as_constant(&self) -> Option<i128> {
        self.variable_terms()
            .is_empty()
            .then(|| self.constant_term())
    }

    pub fn as_atom(&self) -> Option<Atom> {
        match self.0[..] {
            [(Monomial(atom @ 1..), 1)] => atom.try_into().ok(),
            _ => None,
        }
    }

    /// The product, unless it is too large to be of use.
    pub fn times(&self, other: &Self) -> Option<Self> {
        let mut terms = Vec::with_capacity(self.0.len() * other.0.len());
        for &(a, x) in &self.0 {
            for &(b, y) in &other.0 {
                let coefficient = x
                    .checked_mul(y)
                    .filter(|c| c.unsigned_abs() <= LARGEST_COEFFICIENT)?;
                terms.push((a.times(b)?, coefficient));
            }
        }
        Some(Self::from_iter(terms)).filter(Self::is_small)
    }

    pub fn is_small(&self) -> bool {
        self.0.len() <= MOST_TERMS
    }

    /// `(factor, rest)`, where this is `factor * atom + rest`, and `rest` has no `atom`.
    pub fn split(&self, atom: Atom) -> (Self, Self) {
        let (mut factor, mut rest) = (Vec::new(), Vec::new());
        for &(monomial, coefficient) in &self.0 {
            match monomial.without(atom) {
                Some(others) => factor.push((others, coefficient)),
                None => rest.push((monomial, coefficient)),
            }
        }
        (Self::from_iter(factor), Self(rest))
    }

    pub fn has(&self, atom: Atom) -> bool {
        self.atoms().any(|each| each == atom)
    }

    /// This polynomial with `value` substituted for `atom`.
    pub fn with(&self, atom: Atom, value: &Self) -> Option<Self> {
        self.with_all(&[(atom, value.clone())])
    }

    /// This polynomial with several atoms substituted at once.
    pub fn with_all(&self, values: &[(Atom, Self)]) -> Option<Self> {
        let value = |atom| {
            values
                .iter()
                .find(|(known, _)| *known == atom)
                .map_or(Self::atom(atom), |(_, value)| value.clone())
        };
        self.0
            .iter()
            .try_fold(Self::default(), |sum, &(monomial, coefficient)| {
                Some(
                    &sum + &monomial
                        .atoms()
                        .try_fold(Self::from(coefficient), |product, atom| {
                            product.times(&value(atom))
                        })?,
                )
            })
    }

    /// `(quotient, rest)`, where this is `quotient * divisor + rest`. If the divisor has a single term, the quotient
    /// comes from the terms that it divides exactly.
    pub fn divide(&self, divisor: &Self) -> (Self, Self) {
        let [(by, times)] = divisor.0[..] else {
            return if self == divisor {
                (1.into(), 0.into())
            } else {
                (0.into(), self.clone())
            };
        };
        let (mut quotient, mut rest) = (Vec::new(), Vec::new());
        for &(monomial, coefficient) in &self.0 {
            match by.atoms().try_fold(monomial, Monomial::without) {
                Some(others) if coefficient % times == 0 => {
                    quotient.push((others, coefficient / times))
                }
                _ => rest.push((monomial, coefficient)),
            }
        }
        (Self::from_iter(quotient), Self(rest))
    }

    /// The greatest number that divides the coefficient of each term with an atom, or 0 if there are none.
    pub fn common_factor(&self) -> i128 {
        let mut factor = 0;
        for (_, coefficient) in self.variable_terms() {
            let mut other = coefficient.abs();
            while other != 0 {
                (factor, other) = (other, factor % other);
            }
        }
        factor
    }

    /// Divides out the common factor. The result is negative for exactly the same integer values of the atoms.
    pub fn reduced(self) -> Self {
        match self.common_factor() {
            0 | 1 => self,
            factor => self
                .0
                .into_iter()
                .map(|(monomial, c)| (monomial, c.div_euclid(factor)))
                .collect(),
        }
    }

    /// Reduces each coefficient modulo 2 to the power `bits`, to the one nearest zero. The value keeps its low `bits`
    /// bits.
    pub fn modulo(self, bits: u32) -> Self {
        let unused = i128::BITS - bits;
        // Half the modulus stays positive, since that is far more often an unsigned top bit than a signed minimum.
        self.0
            .into_iter()
            .map(|(monomial, c)| (monomial, -(-c << unused >> unused)))
            .collect()
    }
}

impl Add for &Polynomial {
    type Output = Polynomial;

    fn add(self, other: Self) -> Polynomial {
        self.0.iter().chain(&other.0).copied().collect()
    }
}

impl Add<i128> for &Polynomial {
    type Output = Polynomial;

    fn add(self, number: i128) -> Polynomial {
        self + &Polynomial::from(number)
    }
}

impl Neg for &Polynomial {
    type Output = Polynomial;

    fn neg(self) -> Polynomial {
        Polynomial(self.0.iter().map(|&(monomial, c)| (monomial, -c)).collect())
    }
}

impl Sub for &Polynomial {
    type Output = Polynomial;

    fn sub(self, other: Self) -> Polynomial {
        self + &-other
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn value(polynomial: &Polynomial, at: [i128; 3]) -> i128 {
        let term = |&(monomial, c): &(Monomial, i128)| {
            monomial
                .atoms()
                .fold(c, |c, atom| c * at[usize::from(atom) - 1])
        };
        polynomial.0.iter().map(term).sum()
    }

    #[test]
    fn each_operation_agrees_with_arithmetic() {
        let [x, y, z] = [1, 2, 3].map(Polynomial::atom);
        let mut all = vec![x, y, z, 6.into(), (-4).into()];
        for i in 0..24 {
            let (a, b) = (&all[i], &all[(i * 7 + 3) % all.len()]);
            all.push([a + b, a - b, a.times(b).unwrap_or_default()][i % 3].clone());
        }
        for at in [[2, -3, 5], [0, 1, -1], [-2, 3, 1]] {
            for (a, b) in all.iter().flat_map(|a| all.iter().map(move |b| (a, b))) {
                let (p, q) = (value(a, at), value(b, at));
                assert_eq!([value(&(a + b), at), value(&(a - b), at)], [p + q, p - q]);
                assert!(
                    a.times(b)
                        .is_none_or(|product| value(&product, at) == p * q)
                );
                assert!(
                    a.with(2, b)
                        .is_none_or(|with| value(&with, at) == value(a, [at[0], q, at[2]]))
                );
                let ((factor, rest), (quotient, left)) = (a.split(3), a.divide(b));
                assert!(value(&factor, at) * at[2] + value(&rest, at) == p && !rest.has(3));
                assert_eq!(value(&quotient, at) * q + value(&left, at), p);
                assert_eq!(value(&a.clone().reduced(), at) < 0, p < 0);
                assert_eq!(value(&a.clone().modulo(3), at) & 7, p & 7);
            }
        }
    }
}
