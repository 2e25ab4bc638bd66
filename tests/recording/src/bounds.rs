//! The errors that the PTX manual allows its approximate instructions.
//!
//! The manual does not specify their exact results. So the device and the simulator are each compared with
//! the true value, which the host computes in double precision.

use crate::element::Format;
use crate::form::Form;
use std::f64::consts::PI;

/// Whether the manual bounds this form's error instead of fixing its result.
pub fn is_approximate(form: &Form) -> bool {
    form.has("approx") || form.has("full")
}

/// The exact result, and how far from it one may be. It is `None` where the manual promises nothing.
fn allowance(form: &Form, format: Format, operands: &[f64]) -> Option<(f64, f64)> {
    let absolute = |exact: f64, power: f64| Some((exact, power.exp2()));
    // No result can be closer than the spacing of the subnormal numbers.
    let relative =
        |exact: f64, power: f64| Some((exact, (exact.abs() * power.exp2()).max(format.ulp(0.0))));
    let ulps = |exact: f64, count: f64| Some((exact, count * format.ulp(exact)));
    let (a, b) = (operands[0], operands[operands.len() - 1]);
    let wave = |exact: f64| match a.abs() {
        size if size <= 2.0 * PI => absolute(exact, -20.5),
        size if size <= 100.0 * PI || !size.is_finite() => absolute(exact, -14.7),
        _ => None,
    };
    let (half, brain, double) = (10, 7, 52);
    match (form.opcode(), format.fraction_bits) {
        // The manual gives no bound for doubles, so these are ours. With `.ftz` only the upper 32
        // bits are read and written, and 20 of them are the fraction.
        (opcode, bits) if bits == double => {
            let coarse = form.has("ftz") && !a.is_nan();
            let a = f64::from_bits(a.to_bits() & if coarse { !0 << 32 } else { !0 });
            let exact = 1.0 / if opcode == "rsqrt" { a.sqrt() } else { a };
            ulps(exact, if coarse { 2.0 * 32f64.exp2() } else { 4.0 })
        }
        ("div", _) if form.has("approx") && b != 0.0 && b.abs() < (-126f64).exp2() => None,
        ("div", _) if form.has("approx") && b.abs() > 126f64.exp2() => {
            Some((a * 0f64.copysign(b), 0.0))
        }
        ("div", _) => ulps(a / b, 2.0),
        ("rcp", _) => ulps(1.0 / a, 1.0),
        ("sqrt", _) => relative(a.sqrt(), -23.0),
        ("rsqrt", _) => relative(1.0 / a.sqrt(), -22.9),
        ("sin", _) => wave(a.sin()),
        ("cos", _) => wave(a.cos()),
        ("lg2", _) if 0.5 < a && a < 2.0 => absolute(a.log2(), -22.0),
        ("lg2", _) => relative(a.log2(), -22.0),
        ("ex2", bits) if bits == half => relative(a.exp2(), -9.9),
        ("ex2", bits) if bits == brain => relative(a.exp2(), -7.0),
        // The manual allows 2 ulps from the correctly rounded result, which is 2.5 from the true value.
        ("ex2", _) => ulps(a.exp2(), 2.5),
        ("tanh", bits) if bits == half => absolute(a.tanh(), -10.987),
        ("tanh", bits) if bits == brain => absolute(a.tanh(), -8.0),
        ("tanh", _) => relative(a.tanh(), -11.0),
        // An instruction with no bound here is allowed no error.
        _ => Some((f64::NAN, 0.0)),
    }
}

/// Whether the manual allows this result for these operands, which are one element of each.
pub fn allows(form: &Form, format: Format, operands: &[u64], result: u64) -> bool {
    let smallest = format.decode(format.smallest_normal());
    let is_flushed = |value: f64| form.has("ftz") && value.abs() < smallest;
    let read = |&bits: &u64| match format.decode(bits) {
        value if is_flushed(value) => 0f64.copysign(value),
        value => value,
    };
    let (operands, result): (Vec<_>, _) =
        (operands.iter().map(read).collect(), format.decode(result));
    let Some((exact, error)) = allowance(form, format, &operands) else {
        return true;
    };
    if exact.is_nan() || result.is_nan() {
        return exact.is_nan() && result.is_nan();
    }
    // The manual has a table of the results for these.
    if operands
        .iter()
        .any(|value| *value == 0.0 || value.is_infinite())
    {
        return result.to_bits() == exact.to_bits();
    }
    let (least, most) = (exact.abs() - error, exact.abs() + error);
    let same_sign = result.is_sign_negative() == exact.is_sign_negative();
    match result {
        _ if result.is_infinite() => same_sign && most > format.decode(format.infinity() - 1),
        0.0 if form.has("ftz") && least < smallest => same_sign || least <= 0.0,
        _ => !is_flushed(result) && exact.is_finite() && (result - exact).abs() <= error,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::element::Element;
    use crate::form::elements;
    use crate::{Outcome, Size, catalogue, operands::operands, record};

    fn allows_single(text: &str, operands: &[f32], result: f32) -> bool {
        let Some((Element::Float(format), _)) = Element::named("f32") else {
            unreachable!()
        };
        let form = Form::parse(&format!("{text} out:f32, in:f32"), 32).unwrap();
        let operands: Vec<_> = operands.iter().map(|a| a.to_bits().into()).collect();
        allows(&form, format, &operands, result.to_bits().into())
    }

    #[test]
    fn the_bounds_are_those_of_the_manual() {
        let above = |value: f32, ulps| f32::from_bits(value.to_bits() + ulps);
        for (text, operands, near, far) in [
            ("rcp.approx.f32", &[4.0][..], above(0.25, 1), above(0.25, 2)),
            ("div.full.f32", &[3.0, 2.0], above(1.5, 2), above(1.5, 3)),
            ("div.approx.f32", &[3.0, -2e38], -0.0, -1.5e-38),
            ("sqrt.approx.f32", &[-0.0], -0.0, 0.0),
            ("sqrt.approx.f32", &[-1.0], f32::NAN, 1.0),
            ("ex2.approx.f32", &[3.0], above(8.0, 2), above(8.0, 3)),
            ("ex2.approx.f32", &[200.0], f32::INFINITY, f32::MAX),
            (
                "ex2.approx.ftz.f32",
                &[-130.0],
                0.0,
                f32::from_bits(1 << 19),
            ),
            ("ex2.approx.f32", &[-130.0], f32::from_bits(1 << 19), 0.0),
            ("lg2.approx.f32", &[1.0], 2e-7, 3e-7),
            ("cos.approx.f32", &[1e-9], 1.0 - 6e-7, 1.0 - 8e-7),
            ("tanh.approx.f32", &[30.0], 0.9996, 0.9994),
        ] {
            assert!(allows_single(text, operands, near), "{text} {operands:?}");
            assert!(!allows_single(text, operands, far), "{text} {operands:?}");
        }
        assert!(allows_single("sin.approx.f32", &[1000.0], 5.0));
    }

    /// A replay accepts equal results without consulting the bounds, so only this test would expose a wrong
    /// bound.
    #[test]
    fn the_simulator_is_within_them() {
        let mut forms = catalogue(Size::Full);
        forms.retain(is_approximate);
        let recording = record(&warpsmith::Device::simulator().unwrap(), &forms).unwrap();
        assert!(forms.len() > 20);
        for crate::Entry { form, outcome } in &recording.entries {
            let Outcome::Ran { results, .. } = outcome else {
                panic!("{outcome:?}")
            };
            let inputs = operands(form, recording.seed);
            let Element::Float(format) = form.outputs[0].1.element else {
                unreachable!()
            };
            let first = |(column, bytes)| elements(column, bytes).next().unwrap();
            for case in 0..form.cases() {
                let operands: Vec<_> = form
                    .case(&form.inputs, &inputs, case)
                    .into_iter()
                    .map(first)
                    .collect();
                let result = first(form.case(&form.outputs, results, case)[0]);
                assert!(
                    allows(form, format, &operands, result),
                    "{} {operands:x?} {result:x}",
                    form.text()
                );
            }
        }
    }
}
