//! Solves A x = b, for a sparse A that is symmetric and positive definite, by conjugate gradients with
//! Jacobi's preconditioner.
//!
//! ```
//! use warpsmith_examples::cg::{Entry, Goal, Matrix, Solver};
//!
//! let entries = [(0, 0, 4.0), (0, 1, 1.0), (1, 0, 1.0), (1, 1, 3.0)];
//! let matrix = Matrix::new(2, entries.map(|(row, column, value)| Entry { row, column, value }))?;
//! let goal = Goal { tolerance: 1e-12, iterations: 10 };
//! let solution = Solver::new(&warpsmith::Device::best()?, &matrix)?.solve(&[6.0, 7.0], goal, |_, _| ())?;
//! assert!((solution.x[0] - 1.0).abs() < 1e-11 && (solution.x[1] - 2.0).abs() < 1e-11);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[cfg(not(target_os = "cuda"))]
mod iteration;
pub mod kernels;
#[cfg(not(target_os = "cuda"))]
mod matrix;
#[cfg(not(target_os = "cuda"))]
mod solver;

#[cfg(not(target_os = "cuda"))]
pub use {
    iteration::Iteration,
    matrix::{Entry, Matrix, Unsuitable},
    solver::{Error, Goal, Solution, Solver},
};
