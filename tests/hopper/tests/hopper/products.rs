//! Multicast, outlets, turns, and products that overlap.

use half::{bf16, f16};
use warpsmith::Result;
use warpsmith_hopper_tests::products::*;

use crate::{Matrix, device, grid};

#[test]
fn a_cluster_multiplies_matrices_that_end_within_its_tiles() -> Result<()> {
    let device = device();
    for [m, n, k] in [[400, 136, 136], [3, 8, 8]] {
        let (a, b) = (Matrix::random(3, m, k), Matrix::random(4, k, n));
        let mut c = device.empty(m * n)?;
        in_cluster::launch(
            &device,
            grid(
                2 * m.div_ceil(384),
                InCluster::THREADS,
                InCluster::SHARED_BYTES,
            ),
            (&a.upload(&device, bf16::from_f32)?, a.shape),
            (&b.upload(&device, bf16::from_f32)?, b.shape),
            (&mut c, [n, m]),
        )?;
        assert_eq!(c.download()?, a.times(&b).values);
    }
    Ok(())
}

#[test]
fn sums_are_the_next_left_factor_while_another_product_ends() -> Result<()> {
    let device = device();
    let (a, b) = (Matrix::random(5, 128, 64), Matrix::random(6, 64, 64));
    let mut c = device.empty(128 * 128)?;
    chained::launch(
        &device,
        grid(1, Chained::THREADS, Chained::SHARED_BYTES),
        (&a.upload(&device, f16::from_f32)?, a.shape),
        (&b.upload(&device, f16::from_f32)?, b.shape),
        (&mut c, [128, 128]),
    )?;
    let product = a.times(&b);
    let x = Matrix::from_fn(128, 64, |y, x| product.at(y, x).max(0.0));
    let (first, second) = (a.times(&b.transposed()), x.times(&b));
    let expected = Matrix::from_fn(128, 128, |y, x| match x.checked_sub(64) {
        None => first.at(y, x),
        Some(x) => second.at(y, x) + (y % 64) as f32 - x as f32,
    });
    assert_eq!(
        Vec::from_iter(c.download()?.into_iter().map(f32::from)),
        expected.values
    );
    Ok(())
}
