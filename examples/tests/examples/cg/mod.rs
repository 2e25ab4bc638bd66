//! Conjugate gradients against a host version, and the true residual.

mod program;

use warpsmith::Device;
use warpsmith_examples::cg::{Entry, Error, Goal, Iteration, Matrix, Solution, Solver};

type Outcome = Result<(), Box<dyn std::error::Error>>;

/// Random springs between `rows` points, each also tied weakly to the ground, in units that differ by row.
/// Point 5 has far more than the others.
fn springs(rows: u32, ground: f64) -> Vec<Entry> {
    let mut random = fastrand::Rng::with_seed(rows.into());
    let units: Vec<_> = (0..rows).map(|_| 10f64.powf(2.0 * random.f64())).collect();
    let entry = |row: u32, column: u32, k: f64| {
        let value = k * (units[row as usize] * units[column as usize]);
        Entry { row, column, value }
    };
    let mut entries: Vec<_> = (0..rows).map(|i| entry(i, i, ground)).collect();
    for spring in 0..3 * rows {
        let a = if spring % 16 == 0 {
            5 % rows
        } else {
            random.u32(..rows)
        };
        let (b, k) = (random.u32(..rows), random.f64());
        entries.extend([
            entry(a, a, k),
            entry(b, b, k),
            entry(a, b, -k),
            entry(b, a, -k),
        ]);
    }
    entries
}

fn times(entries: &[Entry], x: &[f64]) -> Vec<f64> {
    let mut product = vec![0.0; x.len()];
    for entry in entries {
        product[entry.row as usize] += entry.value * x[entry.column as usize];
    }
    product
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn plus(a: &[f64], factor: f64, b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| a + factor * b).collect()
}

/// |a - b| / |b|
fn distance(a: &[f64], b: &[f64]) -> f64 {
    let difference = plus(a, -1.0, b);
    (dot(&difference, &difference) / dot(b, b)).sqrt()
}

fn wave(rows: u32) -> Vec<f64> {
    (1..=rows).map(|i| f64::from(i).sin()).collect()
}

fn solve(entries: &[Entry], b: &[f64], tolerance: f64, iterations: u64) -> Result<Solution, Error> {
    let matrix = Matrix::new(b.len() as u32, entries.to_vec()).unwrap();
    Solver::new(&Device::best()?, &matrix)?.solve(
        b,
        Goal {
            tolerance,
            iterations,
        },
        |_, _| (),
    )
}

#[test]
fn the_iterates_are_those_of_the_textbook() -> Outcome {
    let (entries, b, count) = (springs(601, 0.1), wave(601), 19);
    let mut diagonal = vec![0.0; b.len()];
    for entry in entries.iter().filter(|entry| entry.row == entry.column) {
        diagonal[entry.row as usize] += entry.value;
    }
    let precondition = |r: &[f64]| {
        r.iter()
            .zip(&diagonal)
            .map(|(r, d)| r / d)
            .collect::<Vec<_>>()
    };
    let (mut x, mut r, mut p) = (vec![0.0; b.len()], b.clone(), precondition(&b));
    for _ in 0..count {
        let (q, rz) = (times(&entries, &p), dot(&r, &precondition(&r)));
        let alpha = rz / dot(&p, &q);
        (x, r) = (plus(&x, alpha, &p), plus(&r, -alpha, &q));
        p = plus(&precondition(&r), dot(&r, &precondition(&r)) / rz, &p);
    }

    let mut iteration = Iteration::new(&Device::best()?, &Matrix::new(601, entries)?)?;
    iteration.start(&b, 0.0, count)?;
    // The device stops by itself, in the middle of the second replay.
    (0..3).try_for_each(|_| iteration.advance())?;
    let progress = iteration.progress()?;
    assert_eq!(progress.iterations, count);
    assert!((progress.rr / dot(&r, &r) - 1.0).abs() < 1e-9);
    assert!(distance(&iteration.solution()?, &x) < 1e-11);
    Ok(())
}

#[test]
fn the_true_residual_meets_the_tolerance_at_any_size() -> Outcome {
    for rows in [1, 2, 31, 32, 33, 300] {
        let (entries, b) = (springs(rows, 0.1), wave(rows));
        let solution = solve(&entries, &b, 1e-10, 1000)?;
        let residual = distance(&times(&entries, &solution.x), &b);
        assert!(residual <= 1e-10, "{rows}: {residual}");
        assert!((residual - solution.residual).abs() < 1e-12);
    }
    Ok(())
}

#[test]
fn the_units_of_b_do_not_matter() -> Outcome {
    let (entries, b) = (springs(40, 0.1), wave(40));
    let usual = solve(&entries, &b, 1e-10, 1000)?;
    for unit in [1e-250, 1e250] {
        let scaled = solve(&entries, &plus(&[0.0; 40], unit, &b), 1e-10, 1000)?;
        assert!(distance(&plus(&[0.0; 40], 1.0 / unit, &scaled.x), &usual.x) < 1e-8);
    }
    let nothing = solve(&entries, &[0.0; 40], 1e-10, 1000)?;
    assert_eq!((nothing.x, nothing.iterations), (vec![0.0; 40], 0));
    Ok(())
}

#[test]
fn a_residual_that_drifted_is_mended_or_is_an_error() -> Outcome {
    let (entries, b) = (springs(200, 1e-6), wave(200));
    let matrix = Matrix::new(200, entries)?;
    let mut solver = Solver::new(&Device::best()?, &matrix)?;
    let (mut tolerance, iterations, mut restarts) = (1e-9, 1000, 0);
    // The device's own residual reaches any tolerance, and the true one cannot.
    let failure = loop {
        match solver.solve(
            &b,
            Goal {
                tolerance,
                iterations,
            },
            |_, _| (),
        ) {
            Ok(solution) => {
                let r = matrix.residual(&b, &solution.x);
                assert!((dot(&r, &r) / dot(&b, &b)).sqrt() <= tolerance);
                (tolerance, restarts) = (0.6 * tolerance, restarts + solution.restarts);
            }
            Err(failure) => break failure,
        }
    };
    assert!(
        restarts > 0 && matches!(failure, Error::Stalled { .. }),
        "{restarts} {failure}"
    );
    Ok(())
}

#[test]
fn no_convergence_is_an_error() {
    let (mut entries, b) = (springs(100, 0.1), wave(100));
    let few = solve(&entries, &b, 1e-10, 5);
    assert!(
        matches!(few, Err(Error::Exhausted { iterations: 5, .. })),
        "{few:?}"
    );
    entries.extend([(1, 2), (2, 1)].map(|(row, column)| Entry {
        row,
        column,
        value: 1e6,
    }));
    let saddle = solve(&entries, &b, 1e-10, 1000);
    assert!(
        matches!(saddle, Err(Error::Indefinite { .. })),
        "{saddle:?}"
    );
    let (row, column, value) = (0, 0, 1e-300);
    let huge = solve(&[Entry { row, column, value }], &[1e300], 1e-10, 1000);
    assert!(matches!(huge, Err(Error::OutOfRange { .. })), "{huge:?}");
}

#[test]
fn an_iteration_reads_whole_sectors() -> Outcome {
    let band = (0..4096u32).flat_map(|row| {
        (row.saturating_sub(3)..4096.min(row + 4)).map(move |column| {
            let value = if row == column { 6.0 } else { -1.0 };
            Entry { row, column, value }
        })
    });
    let device = Device::counted()?;
    let mut iteration = Iteration::new(&device, &Matrix::new(4096, band)?)?;
    iteration.start(&wave(4096), 0.0, 1000)?;
    iteration.advance()?;
    let counters = device.counters()?;
    assert_eq!(counters.len(), 3);
    for kernel in counters {
        println!("{kernel}");
        // A warp's 32 `f64` fill 8.
        assert!(kernel.total.sectors_per_request().unwrap() <= 8.0);
        assert_eq!(kernel.total.local.bytes_written, 0);
    }
    Ok(())
}
