//! The float methods of `std` are those of `Float` in a kernel, and so those of dependencies.

use glam::{EulerRot, Quat, Vec3, Vec4};
use warpsmith::{Device, Float, Result};

macro_rules! both {
    ($real:ident, $x:ident: $($method:ident($($argument:expr),*))*) => {
        [$([$real::$method($x, $($argument),*), Float::$method($x, $($argument),*)],)*
            [$real::sin_cos($x).0, Float::sin_cos($x).0], [$real::sin_cos($x).1, Float::sin_cos($x).1]]
    };
}

macro_rules! same_bits {
    ($($real:ident)*) => {$(
        #[test]
        fn $real() -> Result<()> {
            let results = Device::best()?.tabulate(200, |i| {
                let x = (i as $real - 60.0) * 0.0371;
                both!($real, x:
                    sqrt() cbrt() hypot(0.7) mul_add(x, 0.3) floor() ceil() trunc() round() round_ties_even() fract()
                    rem_euclid(0.3) div_euclid(0.3) powf(1.7) powi(5) exp() exp2() exp_m1() ln() ln_1p() log2()
                    log10() log(3.0) sin() cos() tan() asin() acos() atan() atan2(0.4) sinh() cosh() tanh() asinh()
                    acosh() atanh())
            })?;
            for (i, row) in results.download()?.iter().enumerate() {
                for (method, [of_std, ours]) in row.iter().enumerate() {
                    let is_same = of_std.to_bits() == ours.to_bits() || of_std.is_nan() && ours.is_nan();
                    assert!(is_same, "method {method} at {i}: {of_std} and {ours}");
                }
            }
            Ok(())
        }
    )*};
}
same_bits!(f32 f64);

#[test]
fn a_method_of_std_is_inlined() -> Result<()> {
    let device = Device::counted()?;
    let mut values = device.filled(32, 3.0f32)?;
    values.map_in_place(|x| x.mul_add(x, 16.0).sqrt().powi(3).floor())?;
    assert_eq!(values.download()?, [125.0; 32]);
    // The arguments of a call count as local memory.
    let counters = &device.counters()?[0];
    assert_eq!(counters.total.local.bytes_written, 0, "{counters}");
    Ok(())
}

#[test]
fn a_dependency_is_compiled_when_a_kernel_calls_it() -> Result<()> {
    let turn = Quat::from_rotation_z(0.3);
    let f = move |v: Vec4| {
        let (angle, ..) = (turn * Quat::from_rotation_x(v.w)).to_euler(EulerRot::ZYX);
        (turn * v.truncate().normalize() + Vec3::X).extend(angle)
    };
    let input = Vec4::new(1.0, 2.0, 3.0, 0.5);
    let output = Device::best()?.upload(&[input])?.map(f)?.download()?[0];
    assert!(output.abs_diff_eq(f(input), 1e-6), "{output}");
    Ok(())
}
