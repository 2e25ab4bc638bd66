//! From a written time to an instant, with no guess about its zone.

use anyhow::{Result, anyhow, bail, ensure};
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::fmt::temporal::DateTimeParser;
use jiff::tz::{AmbiguousOffset, TimeZone};

use crate::names::visible;
use crate::spelling::{DateOrder, Written};

#[derive(clap::Args)]
pub struct Rules {
    /// The zone of times that have no offset, such as Europe/Rome or -05:00 [default: a clock that never changes]
    #[arg(long, value_name = "ZONE", value_parser = zone, allow_hyphen_values = true, requires = "input")]
    time_zone: Option<TimeZone>,
    /// Whether the day or the month comes first in dates like 01/02/2024 [default: as a day past 12 shows]
    #[arg(long, value_name = "ORDER", requires = "input")]
    date_order: Option<DateOrder>,
    /// Any other form of time, as for strptime: "%d/%m/%y %H.%M", or %s%.f for Unix seconds
    #[arg(
        long,
        value_name = "FORMAT",
        conflicts_with = "date_order",
        requires = "input"
    )]
    time_format: Option<String>,
}

fn zone(text: &str) -> Result<TimeZone> {
    let zone = DateTimeParser::new().parse_time_zone(text)?;
    // Anything else that parses is a POSIX rule, which is refused because there UTC+2 means two hours behind UTC.
    ensure!(
        zone.iana_name().is_some() || text.starts_with(['+', '-']),
        "it must be a name like Europe/Rome, or an offset like +02:00"
    );
    Ok(zone)
}

/// Reads the times of one file.
pub struct Clock<'a> {
    rules: &'a Rules,
    date_order: Option<DateOrder>,
    /// The first line with a time that has a zone of its own, and with one that has none.
    zoned: Option<usize>,
    naive: Option<usize>,
}

impl<'a> Clock<'a> {
    /// `all` has the text of every time in the file, in case one of them shows the order of day and month.
    pub fn new<'b>(rules: &'a Rules, mut all: impl Iterator<Item = &'b str>) -> Self {
        let date_order = (rules.date_order).or_else(|| all.find_map(DateOrder::shown_by));
        Self {
            rules,
            date_order,
            zoned: None,
            naive: None,
        }
    }

    /// The nanoseconds since 1970.
    pub fn read(&mut self, line: usize, text: &str) -> Result<i64> {
        let time = self.instant(line, text).and_then(|instant| {
            i64::try_from(instant.as_nanosecond())
                .map_err(|_| anyhow!("only times from the years 1678 to 2261 can be used"))
        });
        time.map_err(|error| anyhow!(visible(&format!("`{text}`: {error}"))))
    }

    fn instant(&mut self, line: usize, text: &str) -> Result<Timestamp> {
        let written = match &self.rules.time_format {
            Some(format) => Written::with_format(text, format)?,
            None => Written::parse(text, self.date_order)?,
        };
        match written {
            Written::Local(_, None) => self.naive.get_or_insert(line),
            _ => self.zoned.get_or_insert(line),
        };
        if let (Some(zoned), Some(naive)) = (self.zoned, self.naive) {
            ensure!(
                self.rules.time_zone.is_some(),
                "a time on line {zoned} has a zone, and one on line {naive} has none; give that with --time-zone"
            );
        }
        match written {
            Written::Instant(instant) => Ok(instant),
            Written::Local(local, own) => {
                let zone = own.as_ref().or(self.rules.time_zone.as_ref());
                in_zone(local, zone.unwrap_or(&TimeZone::UTC))
            }
        }
    }

    /// Says how the times so far were interpreted, for the summary.
    pub fn reading(&self) -> String {
        match self.date_order.filter(|_| self.rules.time_format.is_none()) {
            Some(order) => format!("with {}, {}", order.name(), self.zones()),
            None => self.zones(),
        }
    }

    fn zones(&self) -> String {
        match (self.naive, &self.rules.time_zone) {
            (None, _) => "each in its own zone".into(),
            (_, Some(zone)) => match zone.to_fixed_offset() {
                Ok(offset) => format!("at the offset {offset}, where they have none"),
                Err(_) => format!("in {}, where they have no offset", name(zone)),
            },
            (_, None) => "on a clock that never changes; for summer time, give --time-zone".into(),
        }
    }
}

fn name(zone: &TimeZone) -> &str {
    zone.iana_name().unwrap_or("the zone given")
}

fn in_zone(local: DateTime, zone: &TimeZone) -> Result<Timestamp> {
    match zone.to_ambiguous_timestamp(local).offset() {
        AmbiguousOffset::Unambiguous { offset } => Ok(offset.to_timestamp(local)?),
        AmbiguousOffset::Gap { .. } => bail!(
            "clocks in {} skipped this time; correct it, or check the zone",
            name(zone)
        ),
        AmbiguousOffset::Fold { before, after } => bail!(
            "this time is ambiguous, as clocks in {} showed it twice; write {local}{before} or {local}{after}",
            name(zone)
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// 2024-02-01 13:05 in UTC.
    const INSTANT: i64 = 1_706_792_700_000_000_000;

    /// `rule` is a zone, an order of dates, a format, or nothing.
    fn read(rule: &str, texts: &[&str]) -> Result<i64> {
        let rules = Rules {
            time_zone: zone(rule).ok(),
            date_order: clap::ValueEnum::from_str(rule, false).ok(),
            time_format: rule.contains('%').then(|| rule.into()),
        };
        let mut clock = Clock::new(&rules, texts.iter().copied());
        (2..)
            .zip(texts)
            .try_fold(0, |_, (line, text)| clock.read(line, text))
    }

    #[test]
    fn one_instant_reads_alike_in_every_spelling() {
        for (rule, text) in [
            ("", "2024-02-01 13:05:00"),
            ("", "2024-02-01T13:05Z"),
            ("", "20240201T130500,000Z"),
            ("", "2024-02-01T18:50:00+05:45"),
            ("", "2024-02-01 08:05:00-05"),
            ("", "2024-02-01 14:05:00 +0100"),
            ("", "2024-02-01 14:05:00 +01"),
            ("", "2024-02-01 13:05:00.000 UTC"),
            ("", "2024-02-01T14:05[Europe/Rome]"),
            ("", "2024/2/1 13:05:00.000"),
            ("", "1 Feb 2024 1:05 pm"),
            ("", "February 1, 2024, 01:05:00 PM"),
            ("", "2024-02-02 12:05 AM +11:00"),
            ("dmy", "01.02.2024 13:05"),
            ("mdy", "2/1/2024 1:05:00 PM"),
            ("mdy", "2/1/2024,\u{a0}1:05\u{202f}PM"),
            ("Australia/Sydney", "2024-02-02 00:05"),
            ("Europe/Rome", "2024-02-01 13:05Z"),
            ("-03:30", "2024-02-01 09:35"),
            ("%s", "1706792700"),
            ("%s%.f", "1706792700"),
            ("%s", "2024-02-01T14:05:00+01"),
            ("%d/%m/%y %H.%M %z", "01/02/24 14.05 +0100"),
            ("%F %R %Q", "2024-02-01 22:05 Asia/Tokyo"),
        ] {
            assert_eq!(read(rule, &[text]).unwrap(), INSTANT, "{text}");
        }
        assert_eq!(
            read("", &["2024/02/01 13:05:00.000000001"]).unwrap(),
            INSTANT + 1
        );
    }

    #[test]
    fn unix_seconds_keep_their_fraction() {
        assert_eq!(
            read("%s%.f", &["1706792700.25"]).unwrap(),
            INSTANT + 250_000_000
        );
        assert_eq!(read("%s%.f", &["-0.25"]).unwrap(), -250_000_000);
    }

    #[test]
    fn a_day_past_twelve_settles_the_order() {
        for texts in [
            ["13/01/2024", "01/02/2024 13:05"],
            ["1/13/2024", "2/1/2024 13:05"],
        ] {
            assert_eq!(read("", &texts).unwrap(), INSTANT);
        }
    }

    #[test]
    fn nothing_is_guessed() {
        for (rule, texts, expected) in [
            ("", &["01/02/2024"][..], "--date-order dmy or mdy"),
            (
                "",
                &["01/13/2024", "13/01/2024"],
                "no date with the month first",
            ),
            ("dmy", &["01/13/2024"], "no date with the day first"),
            ("dmy", &["01/02/24"], "--time-format"),
            ("", &["2023-02-29"], "--time-format"),
            ("", &["2024-02-0110:00"], "--time-format"),
            ("", &["2024-02-01 10:00:61"], "--time-format"),
            ("", &["2024-02-01 13:00 AM"], "--time-format"),
            ("", &["2024-02-01 10:00 CST"], "--time-format"),
            ("", &["1706792700"], "--time-format"),
            ("", &["45304.4166666667"], "a spreadsheet's days"),
            ("", &["9999-01-01"], "1678 to 2261"),
            ("", &["\u{1b}[2J"], "`\\u{1b}[2J`"),
            ("Europe/Rome", &["2024-03-31 02:30"], "skipped this time"),
            (
                "Europe/Rome",
                &["2024-10-27 02:30"],
                "+02 or 2024-10-27T02:30:00+01",
            ),
            ("", &["2024-10-27 02:30[Europe/Rome]"], "ambiguous"),
            (
                "",
                &["2024-01-01", "2024-01-01 10:00Z"],
                "line 3 has a zone, and one on line 2",
            ),
        ] {
            let error = read(rule, texts).expect_err(texts[0]).to_string();
            assert!(error.contains(expected), "{texts:?}: {error}");
        }
    }
}
