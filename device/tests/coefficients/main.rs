//! Derives the constants and polynomials of `src/float` from power series, and checks that the
//! committed ones are those. After a change here, the test leaves the new files to copy.

mod fit;
mod fixed;
mod targets;

use std::fmt::Write;
use std::fs;
use std::path::Path;

use num_bigint::BigInt;

use fixed::{Fixed, scaled_pi};

struct Precision {
    folder: &'static str,
    /// The place of its number of terms in [`targets::Polynomial::terms`].
    column: usize,
    significant_bits: u64,
    word_bits: usize,
    /// How many words of `2/π` the largest float needs.
    words: usize,
}

impl Precision {
    fn list(&self, values: &[f64]) -> String {
        let literal = |&value: &f64| match self.word_bits {
            32 => format!("    {:e},\n", value as f32),
            _ => format!("    {value:e},\n"),
        };
        let literals: String = values.iter().map(literal).collect();
        format!("[Real; {}] = [\n{literals}];", values.len())
    }

    /// Floats that add up to `value`, each the nearest to what those before it left.
    fn parts(&self, mut value: Fixed, count: usize) -> String {
        let mut next = || {
            let part = value.rounded(self.significant_bits);
            value = value.clone() - part;
            part
        };
        self.list(&(0..count).map(|_| next()).collect::<Vec<_>>())
    }

    fn source(&self) -> Result<String, std::fmt::Error> {
        let mut text = "//! Written by `tests/coefficients`. A constant is the sum of its parts, and a polynomial starts\n\
            //! with its constant term.\n\n#![allow(clippy::approx_constant)]\n\nuse super::{Real, Word};\n"
            .to_owned();
        let (one, ln_2, ln_10) = (Fixed::of(1.0), Fixed::of(2.0).ln(), Fixed::of(10.0).ln());
        for (name, value, count) in [
            ("LN_2", ln_2.clone(), 2),
            ("LOG2_E", one.clone() / ln_2.clone(), 2),
            ("LOG10_2", ln_2 / ln_10.clone(), 2),
            ("LOG10_E", one.clone() / ln_10, 2),
            ("TWELFTH", one / 12.0, 2),
            ("HALF_PI", Fixed::pi() / 2.0, 3),
        ] {
            writeln!(text, "\npub const {name}: {}", self.parts(value, count))?;
        }

        let (width, bits) = (self.word_bits, self.word_bits * self.words);
        let pi = scaled_pi(bits + 64);
        let quarter: BigInt = ((&pi >> (bits + 64 + 1 - width)) + 1) >> 1u8;
        writeln!(text, "\n/// The first bits of `π/4`, rounded.")?;
        writeln!(text, "pub const QUARTER_PI_BITS: Word = {quarter:#x};")?;
        writeln!(
            text,
            "\n/// The bits of `2/π`, starting with a word before the point."
        )?;
        writeln!(
            text,
            "pub const TWO_OVER_PI_BITS: &[Word; {}] = &[",
            self.words
        )?;
        let inverse = (BigInt::from(2) << (2 * bits + 64 - width)) / pi;
        for i in (0..self.words).rev() {
            let word = (&inverse >> (i * width)) % (BigInt::from(1) << width);
            writeln!(text, "    0x{word:0digits$x},", digits = width / 4)?;
        }
        writeln!(text, "];")?;

        for polynomial in targets::POLYNOMIALS {
            let targets::Polynomial {
                name,
                formula,
                range,
                terms,
                target,
            } = *polynomial;
            if terms[self.column] > 0 {
                let (values, error) =
                    fit::fit(target, range, terms[self.column], self.significant_bits);
                writeln!(
                    text,
                    "\n/// `{formula}`, for `p` on `{range:?}`; weighted error {error:.1e}."
                )?;
                writeln!(text, "pub const {name}: {}", self.list(&values))?;
            }
        }
        Ok(text)
    }

    fn check(&self) {
        let file = format!("src/float/{}/coefficients.rs", self.folder);
        let committed = fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(&file));
        let derived = self.source().unwrap();
        let copy = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{}.rs", self.folder));
        fs::write(&copy, &derived).unwrap();
        assert!(
            committed.unwrap() == derived,
            "{file} differs from {}",
            copy.display()
        );
    }
}

#[test]
fn single_precision_is_as_derived() {
    Precision {
        folder: "single",
        column: 0,
        significant_bits: 24,
        word_bits: 32,
        words: 8,
    }
    .check();
}

#[test]
fn double_precision_is_as_derived() {
    Precision {
        folder: "double",
        column: 1,
        significant_bits: 53,
        word_bits: 64,
        words: 20,
    }
    .check();
}
