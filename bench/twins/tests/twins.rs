//! Each twin against a loop on the host, on `Device::best()`.

use std::array::from_fn;

use warpsmith::{Device, Grid, Result, Vector};
use warpsmith_twins::*;

/// Small integers, whose sums and products are exact in any order.
fn numbers(count: usize, seed: usize) -> Vec<f32> {
    (0..count)
        .map(|i| ((i * i + 7 * i + seed) % 19) as f32 - 9.0)
        .collect()
}

fn groups(numbers: &[f32]) -> Vec<Float4> {
    numbers.as_chunks().0.iter().copied().map(Vector).collect()
}

#[test]
fn saxpy_and_triad4() -> Result<()> {
    let (device, x, y) = (Device::best()?, numbers(1204, 1), numbers(1204, 2));
    let expected: Vec<_> = x.iter().zip(&y).map(|(x, y)| y + 3.0 * x).collect();
    let (mut single, mut grouped) = (device.upload(&y)?, device.zeros(301)?);
    saxpy::launch(
        &device,
        Grid::linear(1204),
        3.0,
        &device.upload(&x)?,
        &mut single,
    )?;
    let (b, c) = (device.upload(&groups(&y))?, device.upload(&groups(&x))?);
    triad4::launch(&device, Grid::linear(301), 3.0, &b, &c, &mut grouped)?;
    assert_eq!(
        (grouped.download()?, single.download()?),
        (groups(&expected), expected)
    );
    Ok(())
}

#[test]
fn reduce_sum_and_histogram() -> Result<()> {
    let (device, grid, x) = (Device::best()?, Grid::blocks([3, 1, 1]), numbers(5001, 3));
    let bytes: Vec<_> = (0..5001usize).map(|i| (i * i / 3) as u8).collect();
    let (mut total, mut bins) = (device.upload(&[0.5])?, device.filled(256, 1)?);
    reduce_sum::launch(&device, grid, &device.upload(&x)?, &mut total)?;
    histogram::launch(&device, grid, &device.upload(&bytes)?, &mut bins)?;
    assert_eq!(total.download()?, [0.5 + x.iter().sum::<f32>()]);
    let count = |bin| 1 + bytes.iter().filter(|&&byte| byte == bin).count() as u32;
    assert!(bins.download()?.into_iter().eq((0..=255).map(count)));
    Ok(())
}

#[test]
fn transpose_and_jacobi() -> Result<()> {
    let (device, [width, height]) = (Device::best()?, [70, 45]);
    let cells: Vec<_> = (0..width * height).map(|i| (i * i % 1009) as f32).collect();
    let (input, mut out) = (device.upload(&cells)?, device.zeros(cells.len())?);
    for grid in [Grid::blocks([2, 3, 1]), Grid::linear(1)] {
        out.clear()?;
        transpose::launch(
            &device,
            grid,
            (&input, [width, height]),
            (&mut out, [height, width]),
        )?;
        assert!(
            out.download()?
                .into_iter()
                .eq((0..cells.len()).map(|i| cells[i % height * width + i / height]))
        );
    }
    out.fill(-1.0)?;
    jacobi::launch(
        &device,
        Grid::plane([width, height]),
        (&input, [width, height]),
        (&mut out, [width, height]),
    )?;
    let expected = (0..cells.len()).map(|i| {
        match (1..width - 1).contains(&(i % width)) && (1..height - 1).contains(&(i / width)) {
            true => (cells[i - 1] + cells[i + 1] + cells[i - width] + cells[i + width]) / 4.0,
            false => -1.0,
        }
    });
    assert!(out.download()?.into_iter().eq(expected));
    Ok(())
}

#[test]
fn nbody_forces() -> Result<()> {
    let (device, bodies) = (Device::best()?, groups(&numbers(4 * 300, 5)));
    let mut out = device.zeros(300)?;
    nbody::launch(
        &device,
        Grid::linear(300),
        &device.upload(&bodies)?,
        0.5,
        &mut out,
    )?;
    for (Vector(me), Vector(got)) in bodies.iter().zip(out.download()?) {
        let pulls = bodies.iter().map(|Vector(other)| {
            let d: [f64; 3] = from_fn(|k| f64::from(other[k] - me[k]));
            d.map(|along| {
                along * f64::from(other[3]) / (0.5 + d.iter().map(|d| d * d).sum::<f64>()).powf(1.5)
            })
        });
        for k in 0..3 {
            let (sum, scale) = pulls.clone().fold((0.0, 0.0), |(sum, scale), pull| {
                (sum + pull[k], scale + pull[k].abs())
            });
            assert!(
                (f64::from(got[k]) - sum).abs() <= 1e-5 * scale,
                "{got:?} {sum}"
            );
        }
    }
    Ok(())
}

#[test]
fn sgemm_product() -> Result<()> {
    let (device, [m, n, k]) = (Device::best()?, [128, 192, 48]);
    let (a, b, mut c) = (
        numbers(m * k, 6),
        numbers(k * n, 7),
        device.zeros(m * n / 4)?,
    );
    let (on_a, on_b) = (device.upload(&groups(&a))?, device.upload(&groups(&b))?);
    sgemm::launch(
        &device,
        Grid::blocks([3, 2, 1]),
        (&on_a, [k / 4, m]),
        (&on_b, [n / 4, k]),
        (&mut c, [n / 4, m]),
    )?;
    let expected: Vec<f32> = (0..m * n)
        .map(|i| (0..k).map(|p| a[i / n * k + p] * b[p * n + i % n]).sum())
        .collect();
    assert_eq!(c.download()?, groups(&expected));
    Ok(())
}

/// The price is the discounted mean payoff, here integrated over the normal distribution.
#[test]
fn black_scholes_prices() -> Result<()> {
    let (device, rate, vol) = (Device::best()?, 0.05, 0.3);
    let [spot, strike, years] = [(100.0, 4.0), (95.0, 3.0), (1.0, 0.1)].map(|(middle, step)| {
        numbers(19, step as usize)
            .iter()
            .map(|n| middle + step * n)
            .collect::<Vec<f32>>()
    });
    let mut call = device.zeros(19)?;
    let (s, x, t) = (
        device.upload(&spot)?,
        device.upload(&strike)?,
        device.upload(&years)?,
    );
    black_scholes::launch(
        &device,
        Grid::linear(19),
        &s,
        &x,
        &t,
        rate as f32,
        vol as f32,
        &mut call,
    )?;
    for (i, call) in call.download()?.into_iter().enumerate() {
        let [s, x, t] = [spot[i], strike[i], years[i]].map(f64::from);
        let payoff =
            |z: f64| (s * ((rate - 0.5 * vol * vol) * t + vol * t.sqrt() * z).exp() - x).max(0.0);
        let weighted = (-9000..9000)
            .map(|n| f64::from(n) * 1e-3)
            .map(|z| payoff(z) * (-0.5 * z * z).exp() * 1e-3);
        let expected = (-rate * t).exp() * weighted.sum::<f64>() / std::f64::consts::TAU.sqrt();
        assert!(
            (f64::from(call) - expected).abs() < 1e-4,
            "{call} {expected}"
        );
    }
    Ok(())
}

#[test]
fn spmv_product() -> Result<()> {
    let (device, rows) = (Device::best()?, 300);
    let starts: Vec<u32> = (0..=rows)
        .map(|row| (0..row).map(|row| row % 11).sum())
        .collect();
    let count = starts[rows as usize];
    let columns: Vec<u32> = (0..count).map(|i| i * 37 % 50).collect();
    let [values, x] = [count as usize, 50].map(|len| {
        numbers(len, 8)
            .into_iter()
            .map(f64::from)
            .collect::<Vec<_>>()
    });
    let (mut y, on_starts, on_columns) = (
        device.zeros(300)?,
        device.upload(&starts)?,
        device.upload(&columns)?,
    );
    spmv::launch(
        &device,
        Grid::linear(300),
        &on_starts,
        &on_columns,
        &device.upload(&values)?,
        &device.upload(&x)?,
        &mut y,
    )?;
    let row = |ends: &[u32]| {
        (ends[0]..ends[1])
            .map(|j| values[j as usize] * x[columns[j as usize] as usize])
            .sum::<f64>()
    };
    assert!(y.download()?.into_iter().eq(starts.windows(2).map(row)));
    Ok(())
}
