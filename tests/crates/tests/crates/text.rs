//! Text on the device.

use warpsmith_crate_tests::text::*;

use crate::seeded;

fn line(text: &str) -> Line {
    format!("{text:48}").as_bytes()[..48].try_into().unwrap()
}

#[test]
fn numbers_are_formatted_and_parsed_back() {
    let numbers = seeded(100, |rng| {
        [
            rng.u64(..) >> rng.u32(..64),
            (rng.f64() * 2f64.powi(rng.i32(-1000..1000))).to_bits(),
        ]
    });
    let lines = run!(format, numbers);
    for (&[integer, float], got) in numbers.iter().zip(&lines) {
        assert_eq!(
            *got,
            line(&format!("{},{:e}", integer as i64, f64::from_bits(float)))
        );
    }
    assert_eq!(run!(parse, lines), numbers);
}

#[test]
fn awkward_text_parses_as_on_the_host() {
    let texts = [
        "-9223372036854775808,4.9e-324",
        "9223372036854775808,1e999",
        "+7,9007199254740993.000000000000000000001",
        "é,\u{a0}-inf",
        "no comma",
    ];
    compare!(parse, texts.map(line));
}

/// The example of FIPS 180.
#[test]
fn a_published_crate_gives_the_published_hash() {
    let hash = run!(sha256, [line("abc")])[0].map(|byte| format!("{byte:02x}"));
    assert_eq!(
        hash.concat(),
        "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
    );
}
