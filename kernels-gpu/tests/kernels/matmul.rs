use warpsmith::{Device, Simulator};
use warpsmith_kernels::matmul::{Element, Error, Shape, multiply};

/// Empty sides, tile edges, rows that are and are not whole vectors, and more than one band of tiles.
const SHAPES: [[usize; 3]; 11] = [
    [0, 3, 3],
    [3, 0, 3],
    [3, 3, 0],
    [1, 1, 1],
    [128, 256, 32],
    [129, 257, 33],
    [127, 127, 15],
    [130, 264, 136],
    [40, 50, 72],
    [40, 48, 70],
    [1160, 264, 8],
];

/// Compares with a host loop in `f64`. The factors start `offset` elements into their buffers.
fn check<T: Element + Into<f64>>(
    device: &Device,
    [m, n, k]: [usize; 3],
    offset: usize,
    element: fn(f32) -> T,
) -> Result<(), Error> {
    let mut generator = fastrand::Rng::with_seed(7);
    let mut matrix =
        |len| Vec::from_iter((0..offset + len).map(|_| element(generator.f32() - 0.5)));
    let (a, b) = (matrix(m * k), matrix(k * n));
    let (a_there, b_there) = (device.upload(&a)?, device.upload(&b)?);
    let mut c = device.filled(offset + m * n, f32::NAN)?;
    let mut c = c.slice_mut(offset..)?;
    multiply(
        device,
        Shape { m, n, k },
        &*a_there.slice(offset..)?,
        &*b_there.slice(offset..)?,
        &mut c,
    )?;
    for (index, actual) in c.download()?.into_iter().enumerate() {
        let (row, column) = (offset + index / n * k, offset + index % n);
        let terms = (0..k).map(|i| a[row + i].into() * b[column + i * n].into());
        let (sum, size) = terms.fold((0.0, 0.0), |(sum, size), term: f64| {
            (sum + term, size + term.abs())
        });
        let bound = k as f64 * f64::from(f32::EPSILON) * size;
        assert!(
            (f64::from(actual) - sum).abs() <= bound,
            "{m}x{n}x{k} at {index}: {actual}, not {sum}"
        );
    }
    Ok(())
}

fn check_all<T: Element + Into<f64>>(device: &Device, element: fn(f32) -> T) -> Result<(), Error> {
    SHAPES
        .into_iter()
        .try_for_each(|shape| check(device, shape, 0, element))?;
    check(device, [24, 24, 24], 1, element)
}

/// Enough stages that each slot is filled again.
fn check_races<T: Element + Into<f64>>(
    architecture: &str,
    element: fn(f32) -> T,
) -> Result<(), Error> {
    let device = Simulator::new()
        .architecture(architecture)
        .check(true)
        .seed(1)
        .open()?;
    check(&device, [9, 16, 136], 0, element)?;
    check(&device, [9, 15, 135], 0, element)
}

/// The name of the kernel that makes a product on that architecture.
fn kernel_on<T: Element + Into<f64>>(
    architecture: &str,
    element: fn(f32) -> T,
) -> Result<String, Error> {
    let device = Simulator::new()
        .architecture(architecture)
        .count(true)
        .open()?;
    check(&device, [128, 256, 128], 0, element)?;
    let counters = device.counters()?.remove(0);
    assert_eq!(counters.total.local.bytes_written, 0);
    Ok(counters.kernel.rsplit("::").take(1).collect())
}

#[test]
fn f32_matches_a_host_loop_for_any_shape() -> Result<(), Error> {
    check_all(&Device::best()?, |x| x)?;
    check_races("sm_86", |x| x)
}

#[test]
fn the_oldest_gpu_gets_the_portable_kernel() -> Result<(), Error> {
    assert_eq!(kernel_on("sm_75", |x| x)?, "multiply_portable");
    check_all(&Simulator::new().architecture("sm_75").open()?, |x| x)?;
    check_races("sm_75", |x| x)
}

#[test]
fn a_buffer_that_does_not_suit_the_shape_is_named() -> Result<(), Error> {
    let device = Device::best()?;
    let (six, mut c) = (device.zeros::<f32>(6)?, device.zeros(4)?);
    let mut refusal = |m, n, k| {
        multiply(&device, Shape { m, n, k }, &six, &six, &mut c)
            .unwrap_err()
            .to_string()
    };
    assert_eq!(
        refusal(3, 3, 2),
        "C has 4 elements, but the shape gives it 3 rows of 3"
    );
    assert!(refusal(2, 4, 3).starts_with("B has 6"));
    assert!(refusal((1 << 63) + 3, 3, 2).starts_with("A has 6"));
    Ok(())
}

#[cfg(feature = "sm80")]
mod sm80 {
    use half::{bf16, f16};

    use super::*;

    #[test]
    fn a_newer_gpu_gets_asynchronous_copies() -> Result<(), Error> {
        assert_eq!(kernel_on("sm_80", |x| x)?, "multiply_async");
        Ok(())
    }

    #[test]
    fn halves_match_a_host_loop_for_any_shape() -> Result<(), Error> {
        check_all(&Device::best()?, f16::from_f32)?;
        check_all(&Device::best()?, bf16::from_f32)?;
        check_races("sm_86", f16::from_f32)
    }

    #[test]
    fn the_oldest_gpu_refuses_halves() {
        let error = kernel_on("sm_75", f16::from_f32).unwrap_err().to_string();
        assert!(error.contains("it needs sm_80"), "{error}");
    }
}
