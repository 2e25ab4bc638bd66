//! C's `printf`, for arguments that lie in device memory.

/// Widths and precisions beyond this are cut to it.
const MAX_WIDTH: usize = 4096;

pub trait Arguments {
    type Error;
    /// The bits of the next argument, which has `size` bytes.
    fn next(&mut self, size: usize) -> Result<u64, Self::Error>;
    /// At most `limit` bytes of the string at `address`.
    fn string(&mut self, address: u64, limit: usize) -> Result<String, Self::Error>;
}

/// Everything between `%` and the letter.
struct Specification<'a> {
    flags: &'a str,
    left: bool,
    width: usize,
    precision: Option<usize>,
    length: &'a str,
}

fn take<'a>(text: &mut &'a str, characters: &str) -> &'a str {
    let taken;
    (taken, *text) = text.split_at(text.find(|c| !characters.contains(c)).unwrap_or(text.len()));
    taken
}

fn count<A: Arguments>(text: &mut &str, arguments: &mut A) -> Result<i32, A::Error> {
    if take(text, "*").is_empty() {
        Ok(take(text, "0123456789").parse().unwrap_or(0))
    } else {
        Ok(arguments.next(4)? as i32)
    }
}

pub fn format<A: Arguments>(mut text: &str, arguments: &mut A) -> Result<String, A::Error> {
    let mut output = String::new();
    while let Some(start) = text.find('%') {
        output += &text[..start];
        let whole = &text[start..];
        text = &whole[1..];
        let (flags, width) = (take(&mut text, "-+ #0"), count(&mut text, arguments)?);
        let precision = if take(&mut text, ".").is_empty() {
            -1
        } else {
            count(&mut text, arguments)?
        };
        let specification = Specification {
            flags,
            left: flags.contains('-') || width < 0,
            width: (width.unsigned_abs() as usize).min(MAX_WIDTH),
            precision: usize::try_from(precision)
                .ok()
                .map(|digits| digits.min(MAX_WIDTH)),
            length: take(&mut text, "hlLzjt"),
        };
        let mut rest = text.chars();
        let converted = specification.convert(rest.next().unwrap_or('\0'), arguments)?;
        text = rest.as_str();
        output += converted
            .as_deref()
            .unwrap_or(&whole[..whole.len() - text.len()]);
    }
    Ok(output + text)
}

impl Specification<'_> {
    fn convert<A: Arguments>(
        &self,
        letter: char,
        arguments: &mut A,
    ) -> Result<Option<String>, A::Error> {
        let text = match letter.to_ascii_lowercase() {
            '%' => "%".into(),
            'c' => self.pad("", &char::from(arguments.next(4)? as u8).to_string(), false),
            's' => {
                let address = arguments.next(8)?;
                return Ok(Some(self.pad(
                    "",
                    &arguments.string(address, self.precision.unwrap_or(usize::MAX))?,
                    false,
                )));
            }
            'p' => match arguments.next(8)? {
                0 => self.pad("", "(nil)", false),
                address => self.pad("0x", &format!("{address:x}"), false),
            },
            lower @ ('d' | 'i' | 'u' | 'o' | 'x') => {
                let bits = match self.length {
                    "hh" => 8,
                    "h" => 16,
                    "" => 32,
                    _ => 64,
                };
                self.integer(
                    lower,
                    arguments.next(if bits == 64 { 8 } else { 4 })? << (64 - bits),
                    64 - bits,
                )
            }
            lower @ ('f' | 'e' | 'g' | 'a') => {
                self.float(lower, f64::from_bits(arguments.next(8)?))
            }
            _ => return Ok(None),
        };
        Ok(Some(if letter.is_ascii_uppercase() {
            text.to_uppercase()
        } else {
            text
        }))
    }

    fn pad(&self, prefix: &str, digits: &str, numeric: bool) -> String {
        let room = self.width.saturating_sub(prefix.len() + digits.len());
        match (self.left, numeric && self.flags.contains('0')) {
            (true, _) => format!("{prefix}{digits}{}", " ".repeat(room)),
            (_, true) => format!("{prefix}{}{digits}", "0".repeat(room)),
            _ => format!("{}{prefix}{digits}", " ".repeat(room)),
        }
    }

    fn sign(&self, negative: bool) -> &'static str {
        if negative {
            "-"
        } else {
            ["+", " "]
                .into_iter()
                .find(|sign| self.flags.contains(sign))
                .unwrap_or("")
        }
    }

    /// The value is `top` without its low `unused` bits.
    fn integer(&self, letter: char, top: u64, unused: u32) -> String {
        let (signed, value, alternate) = (
            top as i64 >> unused,
            top >> unused,
            self.flags.contains('#'),
        );
        let (prefix, digits) = match letter {
            'u' => ("", value.to_string()),
            'o' => (
                "",
                format!(
                    "{}{value:o}",
                    if alternate && value != 0 { "0" } else { "" }
                ),
            ),
            'x' => (
                if alternate && value != 0 { "0x" } else { "" },
                format!("{value:x}"),
            ),
            _ => (self.sign(signed < 0), signed.unsigned_abs().to_string()),
        };
        match self.precision {
            Some(0) if value == 0 => self.pad(prefix, "", false),
            Some(least) => self.pad(prefix, &format!("{digits:0>least$}"), false),
            None => self.pad(prefix, &digits, true),
        }
    }

    fn float(&self, letter: char, value: f64) -> String {
        let (sign, value) = (self.sign(value.is_sign_negative()), value.abs());
        if !value.is_finite() {
            return self.pad(sign, if value.is_nan() { "nan" } else { "inf" }, false);
        }
        let scientific = |places: usize| {
            let text = format!("{value:.places$e}");
            let (digits, exponent) = text.split_once('e').expect("the format has an exponent");
            (
                digits.to_owned(),
                exponent.parse::<i32>().expect("an exponent is an integer"),
            )
        };
        let (places, alternate) = (self.precision.unwrap_or(6), self.flags.contains('#'));
        let (mut digits, suffix) = match letter {
            'f' => (format!("{value:.places$}"), String::new()),
            'a' => hexadecimal(value, self.precision),
            _ => match scientific(if letter == 'g' {
                places.max(1) - 1
            } else {
                places
            }) {
                (_, exponent)
                    if letter == 'g' && (-4..places.max(1) as i32).contains(&exponent) =>
                {
                    (
                        format!("{value:.*}", (places.max(1) as i32 - 1 - exponent) as usize),
                        String::new(),
                    )
                }
                (digits, exponent) => (digits, format!("e{exponent:+03}")),
            },
        };
        let trims = letter == 'g' && !alternate || letter == 'a' && self.precision.is_none();
        if trims && digits.contains('.') {
            digits.truncate(digits.trim_end_matches('0').trim_end_matches('.').len());
        }
        if alternate && !digits.contains('.') {
            digits.push('.');
        }
        self.pad(
            &format!("{sign}{}", if letter == 'a' { "0x" } else { "" }),
            &(digits + &suffix),
            true,
        )
    }
}

/// The digits and the exponent of `%a`.
fn hexadecimal(value: f64, precision: Option<usize>) -> (String, String) {
    const DIGITS: usize = 13;
    let exponent = if value == 0.0 {
        0
    } else {
        (value.to_bits() >> 52).max(1) as i32 - 1023
    };
    let whole = value.to_bits() & ((1 << 52) - 1) | u64::from(value.is_normal()) << 52;
    let places = precision.unwrap_or(DIGITS);
    let kept = places.min(DIGITS);
    let rounded = (whole as f64 / (1u64 << (4 * (DIGITS - kept))) as f64).round_ties_even() as u64;
    let digits = format!("{rounded:00$x}", kept + 1);
    let point = if places == 0 { "" } else { "." };
    (
        format!("{}{point}{:0<places$}", &digits[..1], &digits[1..]),
        format!("p{exponent:+}"),
    )
}
