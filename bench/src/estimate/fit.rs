//! Finds the non-negative numbers that best meet some linear equations, by the simplex method.
//!
//! The cost of missing an equation grows in proportion to the error, and not as its square. So the result meets
//! most equations exactly, and one that is simply wrong is outvoted instead of shifting everything a little.

/// An equation: a weighted sum of unknowns should equal `target`.
pub struct Equation {
    pub terms: Vec<(usize, f64)>,
    /// The right-hand side, which must not be negative.
    pub target: f64,
    /// The cost of each unit by which the sum is too small.
    pub under: f64,
    /// The cost of each unit by which it is too large.
    pub over: f64,
}

/// Values smaller than this are treated as rounding error.
const TINY: f64 = 1e-7;

/// Finds the cheapest solution. `prices` has a cost per unit of each unknown, which breaks ties between
/// solutions that fit the equations equally well.
pub fn solve(prices: &[f64], equations: &[Equation]) -> Vec<f64> {
    // The columns are the unknowns, then a shortfall and an excess for each equation, then the targets.
    let shortfall = |row: usize| prices.len() + 2 * row;
    let last = shortfall(equations.len());
    let mut costs = prices.to_vec();
    costs.extend(equations.iter().flat_map(|e| [e.under, e.over]));
    costs.push(0.0);
    let mut noise = fastrand::Rng::with_seed(0);
    let mut rows = Vec::new();
    for (index, equation) in equations.iter().enumerate() {
        let mut row = vec![0.0; last + 1];
        for &(unknown, factor) in &equation.terms {
            row[unknown] += factor;
        }
        (row[shortfall(index)], row[shortfall(index) + 1]) = (1.0, -1.0);
        // Many targets are 0. Perturbing each slightly avoids the degeneracy on which the simplex method can
        // cycle.
        row[last] = equation.target + 1e-4 * noise.f64();
        subtract(&mut costs, &nonzero(&row), equation.under);
        rows.push(row);
    }

    let mut basis: Vec<_> = (0..rows.len()).map(shortfall).collect();
    while let Some(column) = (0..last)
        .filter(|&column| costs[column] < -TINY)
        .min_by(|&a, &b| costs[a].total_cmp(&costs[b]))
    {
        let room = |row: usize| rows[row][last] / rows[row][column];
        let Some(tightest) = (0..rows.len())
            .filter(|&row| rows[row][column] > TINY)
            .min_by(|&a, &b| room(a).total_cmp(&room(b)))
        else {
            // No cost is negative, so the problem can seem unbounded only through rounding error.
            costs[column] = 0.0;
            continue;
        };
        let scale = rows[tightest][column];
        rows[tightest].iter_mut().for_each(|cell| *cell /= scale);
        let pivot = nonzero(&rows[tightest]);
        for (index, row) in rows.iter_mut().chain([&mut costs]).enumerate() {
            let factor = row[column];
            if index != tightest && factor != 0.0 {
                subtract(row, &pivot, factor);
            }
        }
        basis[tightest] = column;
    }
    let mut values = vec![0.0; last];
    for (row, column) in rows.iter().zip(basis) {
        values[column] = row[last].max(0.0);
    }
    values.truncate(prices.len());
    values
}

fn nonzero(row: &[f64]) -> Vec<(usize, f64)> {
    let cells = row.iter().copied().enumerate();
    cells.filter(|(_, cell)| cell.abs() > 1e-12).collect()
}

fn subtract(row: &mut [f64], other: &[(usize, f64)], factor: f64) {
    for &(column, cell) in other {
        row[column] -= factor * cell;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rounded(prices: &[f64], equations: &[(&[f64], f64, f64)]) -> Vec<f64> {
        let equation = |&(factors, target, weight): &(&[f64], f64, f64)| Equation {
            terms: factors.iter().copied().enumerate().collect(),
            target,
            under: weight,
            over: weight,
        };
        let values = solve(prices, &Vec::from_iter(equations.iter().map(equation)));
        values.into_iter().map(f64::round).collect()
    }

    #[test]
    fn one_unknown_is_the_weighted_median() {
        let votes: [(&[f64], _, _); 3] =
            [(&[1.0], 5.0, 2.0), (&[1.0], 7.0, 2.0), (&[1.0], 900.0, 3.0)];
        assert_eq!(rounded(&[0.0], &votes), [7.0]);
    }

    #[test]
    fn prices_decide_what_the_equations_leave_open() {
        let sum: [(&[f64], _, _); 2] = [(&[4.0, 1.0, 1.0], 50.0, 9.0), (&[1.0], 10.0, 9.0)];
        assert_eq!(rounded(&[0.1, 0.2, 0.1], &sum), [10.0, 0.0, 10.0]);
    }
}
