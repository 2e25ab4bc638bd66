//! Numbers in cells, with a decimal point or a decimal comma.

use anyhow::{Result, bail, ensure};

/// Whether the cell is meant as a number, finite or not, with either decimal sign.
pub fn is_number(cell: &str) -> bool {
    let text = cell.trim().replace('\u{2212}', "-").replace(',', ".");
    text.parse::<f64>().is_ok()
}

/// Whether the cell has a comma that cannot be one between thousands, as that of `1,234` can.
pub fn has_decimal_comma(cell: &str) -> bool {
    let digits = cell.trim().trim_start_matches(['+', '-']);
    digits.split_once(',').is_some_and(|(whole, fraction)| {
        let is_group = fraction.len() == 3 && fraction.bytes().all(|b| b.is_ascii_digit());
        !is_group || whole.len() > 3 || whole.starts_with('0') || whole.is_empty()
    })
}

pub fn parse(cell: &str, decimal_comma: bool) -> Result<f64> {
    ensure!(!cell.is_empty(), "the cell is empty");
    let mut text = cell.replace('\u{2212}', "-");
    if decimal_comma {
        ensure!(
            !text.contains('.'),
            "`{cell}` has a point, but other cells have decimal commas"
        );
        text = text.replace(',', ".");
    }
    match text.parse::<f64>() {
        Ok(number) if number.is_finite() => Ok(number),
        Ok(_) => bail!("`{cell}` is not a finite number"),
        Err(_) if cell.contains(',') => {
            bail!(
                "the comma in `{cell}` is ambiguous; use a decimal point, and no thousands separator"
            )
        }
        Err(_) => bail!("`{cell}` is not a number"),
    }
}
