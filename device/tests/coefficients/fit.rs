//! Polynomials with float coefficients that are close to the best possible.

use crate::fixed::{Fixed, series};

const NODES: usize = 64;

/// A function's value at a point, and what an error there does to the relative error of the result.
pub type Target = fn(Fixed) -> (Fixed, Fixed);

/// The coefficients from the constant up, and the largest weighted error at a node.
///
/// Least squares at Chebyshev's nodes is nearly minimax. Each coefficient is rounded to `bits` in
/// turn, and those above it are fitted again to make up for that.
pub fn fit(target: Target, [low, high]: [f64; 2], terms: usize, bits: u64) -> (Vec<f64>, f64) {
    // A row holds the weighted powers of its node, and then what is left to fit.
    let mut rows: Vec<Vec<Fixed>> = (0..NODES)
        .map(|i| {
            let angle = Fixed::pi() * (i as f64 + 0.5) / NODES as f64;
            let cosine = series(&(angle.clone() * angle), |k| {
                (-1, (2 * k + 1) * (2 * k + 2))
            });
            let x = (cosine + 1.0) * 0.5 * (high - low) + low;
            let (value, weight) = target(x.clone());
            let powers =
                std::iter::successors(Some(weight.clone()), |p| Some(p.clone() * x.clone()));
            powers.take(terms).chain([value * weight]).collect()
        })
        .collect();
    let dot = |i: usize, j: usize| {
        (rows.iter()).fold(Fixed::of(0.0), |sum, row| {
            sum + row[i].clone() * row[j].clone()
        })
    };
    let mut equations: Vec<Vec<Fixed>> = (0..terms)
        .map(|i| (0..=terms).map(|j| dot(i, j)).collect())
        .collect();

    // Eliminating from the top leaves equation `i` in the coefficients up to `i` alone, with all
    // those above it at their best.
    for i in (0..terms).rev() {
        let (lower, rest) = equations.split_at_mut(i);
        for equation in lower {
            let factor = equation[i].clone() / rest[0][i].clone();
            for (entry, pivot) in equation.iter_mut().zip(&rest[0]) {
                *entry = entry.clone() - factor.clone() * pivot.clone();
            }
        }
    }
    let mut coefficients = Vec::new();
    for i in 0..terms {
        let coefficient = (equations[i][terms].clone() / equations[i][i].clone()).rounded(bits);
        for row in equations.iter_mut().chain(&mut rows) {
            row[terms] = row[terms].clone() - row[i].clone() * coefficient;
        }
        coefficients.push(coefficient);
    }
    let error = rows.iter().map(|row| row[terms].abs()).max().unwrap();
    (coefficients, error.rounded(bits))
}
