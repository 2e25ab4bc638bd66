//! Finds the rows in which a spreadsheet sums up the others, so that none is taken for data.
//!
//! A label alone proves little, since a star may be called Mean and a class `average`. Nor do the numbers: the
//! last row of a truth table is the sum of the others. So it takes a label that is plain and at the foot of the
//! sheet, or a label that the numbers bear out, or sums that can hardly be chance.

use anyhow::{Result, bail};

use super::{Row, Sheet};

/// The word for "total", as spreadsheets in the most common languages write it.
const TOTALS: [&str; 22] = [
    "total",
    "totals",
    "subtotal",
    "sub-total",
    "grand total",
    "sum",
    "sums",
    "summe",
    "gesamt",
    "gesamtergebnis",
    "ergebnis",
    "somme",
    "suma",
    "somma",
    "summa",
    "totale",
    "totaal",
    "итого",
    "合計",
    "合计",
    "总计",
    "σ",
];
const STATISTICS: [&str; 7] = ["average", "avg", "mean", "median", "count", "min", "max"];
/// The length of the longest label. A longer cell is taken for a note.
const LONGEST_LABEL: usize = 40;
/// The share by which a sum may be off, as it was saved with the few digits that the sheet showed.
const ROUNDING: f64 = 1e-3;

/// A cell that starts or ends with a word of [`TOTALS`] or [`STATISTICS`].
struct Label<'a> {
    column: usize,
    text: &'a str,
    /// Whether the whole of it is one of [`TOTALS`].
    is_plain: bool,
}

impl<'a> Label<'a> {
    fn of(row: &Row<'a>, is_looked_at: impl Fn(usize) -> bool) -> Option<Self> {
        let mut cells = row.cells().map(str::trim).enumerate();
        cells.find_map(|(column, text)| {
            let words = text.trim_matches(|c: char| !c.is_alphanumeric());
            if text.len() > LONGEST_LABEL
                || !words.starts_with(char::is_alphabetic)
                || !is_looked_at(column)
            {
                return None;
            }
            let words = words.to_lowercase();
            let is_plain = TOTALS.contains(&&*words);
            let is_known = |word| TOTALS.contains(&word) || STATISTICS.contains(&word);
            let ends = [words.split(' ').next()?, words.rsplit(' ').next()?];
            (is_plain || ends.into_iter().any(is_known)).then_some(Self {
                column,
                text,
                is_plain,
            })
        })
    }
}

/// The numbers of one column in some rows.
#[derive(Clone, Copy, Default)]
struct Sum {
    total: f64,
    magnitude: f64,
    count: usize,
    non_zero: usize,
}

impl Sum {
    fn add(&mut self, number: f64) {
        self.total += number;
        self.magnitude += number.abs();
        self.count += 1;
        self.non_zero += usize::from(number != 0.0);
    }

    /// Whether `number` is their total over `divisor`.
    fn gives(self, number: f64, divisor: usize) -> bool {
        let error = (number - self.total / divisor as f64).abs();
        self.magnitude.is_finite() && error <= ROUNDING * number.abs() + 1e-12 * self.magnitude
    }
}

/// A row's numbers, each beside the sum of its column in other rows.
struct Evidence(Vec<(f64, Sum)>);

impl Evidence {
    fn new(numbers: impl Iterator<Item = Option<f64>>, sums: &[Sum]) -> Self {
        let pairs = numbers.zip(sums);
        Self(Vec::from_iter(
            pairs.filter_map(|(n, &sum)| Some((n?, sum))),
        ))
    }

    /// The columns that hold a sum of several numbers. A zero may be there by symmetry.
    fn sums(&self) -> usize {
        let is_sum = |&&(n, sum): &&(f64, Sum)| n != 0.0 && sum.non_zero > 1 && sum.gives(n, 1);
        self.0.iter().filter(is_sum).count()
    }

    fn all_are_sums(&self) -> bool {
        self.sums() > 0 && self.0.iter().all(|&(n, sum)| sum.gives(n, 1))
    }

    fn all_are_means(&self) -> bool {
        let is_mean = |&(n, sum): &(f64, Sum)| sum.count > 1 && sum.gives(n, sum.count);
        !self.0.is_empty() && self.0.iter().all(is_mean)
    }
}

impl Sheet {
    /// Fails if the sheet ends in a row that is labelled as a total, in a column for which `is_looked_at`
    /// holds. [`numbers`](Self::numbers) sees to that itself.
    pub fn refuse_footer(&self, is_looked_at: impl Fn(usize) -> bool) -> Result<()> {
        let labelled = |row| Some((Label::of(&row, &is_looked_at)?, row.line));
        // An average or a count may come below the total.
        let footer = self.rows().rev().map_while(labelled).take(STATISTICS.len());
        for (label, line) in footer.filter(|(label, _)| label.is_plain) {
            // A word that other rows have too is data.
            let same = (self.rows()).filter(|row| row.cell(label.column) == label.text);
            if same.count() == 1 && self.rows.len() > 1 {
                return refuse(line, Some(label));
            }
        }
        Ok(())
    }

    /// Fails if `numbers`, which are `width` for each row, show that a row sums up the others.
    pub(super) fn refuse_sums<T: Copy + Into<Option<f64>>>(
        &self,
        numbers: &[T],
        width: usize,
    ) -> Result<()> {
        let numbers_of = |row: usize| numbers[row * width..][..width].iter().map(|&n| n.into());
        let add = |sums: &mut [Sum], row| {
            for (sum, number) in sums.iter_mut().zip(numbers_of(row)) {
                number.into_iter().for_each(|number| sum.add(number));
            }
        };
        let (count, mut sums) = (self.rows.len(), vec![Sum::default(); width]);
        for (i, row) in self.rows().enumerate() {
            let (label, is_last) = (Label::of(&row, |_| true), i + 1 == count);
            if label.is_some() || is_last {
                let above = Evidence::new(numbers_of(i), &sums);
                let is_summary = match label {
                    Some(_) if is_last => above.sums() > 0 || above.all_are_means(),
                    Some(_) => above.all_are_sums(),
                    None => {
                        above.all_are_sums() && (self.is_nameless(i) || i > 2 && above.sums() > 1)
                    }
                };
                if is_summary {
                    return refuse(row.line, label);
                }
            }
            add(&mut sums, i);
        }
        // Some sheets have their total at the top.
        if let Some(row) = self.rows().next()
            && let Some(label) = Label::of(&row, |_| true)
        {
            sums.fill(Sum::default());
            (1..count).for_each(|i| add(&mut sums, i));
            if Evidence::new(numbers_of(0), &sums).all_are_sums() {
                return refuse(row.line, Some(label));
            }
        }
        Ok(())
    }

    /// Whether the row at `index` has an empty cell that all the rows above it fill.
    fn is_nameless(&self, index: usize) -> bool {
        let first_gap = |column| self.rows().position(|row| row.cell(column).is_empty());
        (0..self.width).any(|column| first_gap(column) == Some(index))
    }
}

fn refuse(line: usize, label: Option<Label>) -> Result<()> {
    match label {
        Some(Label { text, .. }) => bail!(
            "line {line}: the row `{text}` looks like a spreadsheet's summary of the others; delete it, or rename it if it is data"
        ),
        None => bail!(
            "line {line}: this row is the sum of those above, like a spreadsheet's total; delete it, or move it up if it is data"
        ),
    }
}
