//! The ways in which people and programs write a time.

use anyhow::{Result, bail};
use jiff::civil::{Date, DateTime, Time};
use jiff::fmt::strtime::BrokenDownTime;
use jiff::fmt::temporal::{DateTimeParser, Pieces};
use jiff::tz::{Disambiguation, Offset, TimeZone};
use jiff::{SignedDuration, Timestamp};

use crate::names::ordinary_spaces;

/// Dates that can be read in only one way.
const DATES: [&str; 8] = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%d %b %Y",
    "%d %B %Y",
    "%d-%b-%Y",
    "%b %d, %Y",
    "%B %d, %Y",
];
const DAY_FIRST: [&str; 3] = ["%d/%m/%Y", "%d.%m.%Y", "%d-%m-%Y"];
const MONTH_FIRST: [&str; 3] = ["%m/%d/%Y", "%m.%d.%Y", "%m-%d-%Y"];
/// The formats of a time of day. A format comes before any shorter one that would match its start.
const TIMES: [&str; 4] = ["%I:%M:%S%.f %p", "%I:%M %p", "%H:%M:%S%.f", "%H:%M"];
const OFFSETS: [&str; 3] = ["%:z", "%z", "%:::z"];
/// A smaller number in the year's place is really a day, or a year that lacks its century.
const FIRST_YEAR: i16 = 1000;

/// Which of the first two numbers of 01/02/2024 is the day.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum DateOrder {
    Dmy,
    Mdy,
}

impl DateOrder {
    /// The order that `text` must be in, if it is a date like 13/02/2024.
    pub fn shown_by(text: &str) -> Option<Self> {
        // Most times start with a year, and need no closer look.
        text.get(..3)
            .filter(|start| start.contains(['/', '.', '-']))?;
        match (date_by(&DAY_FIRST, text), date_by(&MONTH_FIRST, text)) {
            (Some(_), None) => Some(Self::Dmy),
            (None, Some(_)) => Some(Self::Mdy),
            _ => None,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Dmy => "the day first",
            Self::Mdy => "the month first",
        }
    }
}

/// What a cell says.
pub enum Written {
    Instant(Timestamp),
    /// The time on a clock, and the clock's zone if it is named.
    Local(DateTime, Option<TimeZone>),
}

impl Written {
    /// Reads the `strptime` format, or ISO 8601 with an offset, so that any time can be made plain.
    pub fn with_format(text: &str, format: &str) -> Result<Self> {
        let read = match BrokenDownTime::parse(format, text) {
            Ok(read) => read,
            Err(error) => return Ok(Self::Instant(text.parse().map_err(|_| error)?)),
        };
        if let Some(whole) = read.timestamp() {
            // `to_timestamp` would drop the fraction of `%s%.f`.
            let fraction = i64::from(read.subsec_nanosecond().unwrap_or(0));
            let sign = if text.starts_with('-') { -1 } else { 1 };
            return Ok(Self::Instant(
                whole.checked_add(SignedDuration::from_nanos(sign * fraction))?,
            ));
        } else if read.offset().is_some() {
            return Ok(Self::Instant(read.to_timestamp()?));
        }
        let zone = read.iana_time_zone().map(TimeZone::get).transpose()?;
        Ok(Self::Local(read.to_datetime()?, zone))
    }

    /// Reads ISO 8601, or any of the forms above.
    pub fn parse(text: &str, order: Option<DateOrder>) -> Result<Self> {
        let (local, offset) = match Pieces::parse(text) {
            Ok(pieces) if pieces.time_zone_annotation().is_some() => {
                let parser = DateTimeParser::new().disambiguation(Disambiguation::Reject);
                return Ok(Self::Instant(
                    parser.parse_zoned_datetime(text)?.timestamp(),
                ));
            }
            Ok(pieces) => {
                let time = pieces.time().unwrap_or_default();
                (pieces.date().to_datetime(time), pieces.to_numeric_offset())
            }
            Err(_) => {
                // Locales put a no-break space before PM, or between the date and the time.
                let text = ordinary_spaces(text);
                let found = date(&text, order)?.and_then(|(date, rest)| {
                    let (time, rest) = time(rest.trim_start_matches([' ', ',', 'T']))?;
                    Some((date.to_datetime(time), offset(rest.trim_start())?))
                });
                match found {
                    Some(found) => found,
                    None if text.parse().is_ok_and(f64::is_finite) => bail!(
                        "this number could be a spreadsheet's days or Unix seconds; save the former as dates, or give --time-format %s%.f for the latter"
                    ),
                    None => bail!(
                        "this is not a time like 2024-01-31 09:30:00+01:00; correct it, or give its form with --time-format"
                    ),
                }
            }
        };
        Ok(match offset {
            Some(offset) => Self::Instant(offset.to_timestamp(local)?),
            None => Self::Local(local, None),
        })
    }
}

/// What `format` reads at the start of `text`, and the rest.
fn prefix<'a>(format: &str, text: &'a str) -> Option<(BrokenDownTime, &'a str)> {
    let (read, len) = BrokenDownTime::parse_prefix(format, text).ok()?;
    Some((read, text.get(len..)?))
}

fn date_by<'a>(formats: &[&str], text: &'a str) -> Option<(Date, &'a str)> {
    formats.iter().find_map(|format| {
        let (read, rest) = prefix(format, text)?;
        let date = read.to_date().ok()?;
        let is_whole = date.year() >= FIRST_YEAR && !rest.starts_with(char::is_numeric);
        is_whole.then_some((date, rest))
    })
}

fn date(text: &str, order: Option<DateOrder>) -> Result<Option<(Date, &str)>> {
    if let Some(date) = date_by(&DATES, text) {
        return Ok(Some(date));
    }
    match (
        order,
        date_by(&DAY_FIRST, text),
        date_by(&MONTH_FIRST, text),
    ) {
        (_, one, other) if one == other => Ok(one),
        (Some(DateOrder::Dmy), Some(date), _) | (Some(DateOrder::Mdy), _, Some(date)) => {
            Ok(Some(date))
        }
        (Some(order), ..) => bail!(
            "this is no date with {}, as the file's are taken to be",
            order.name()
        ),
        (None, ..) => bail!(
            "this date is ambiguous; say whether the day or the month is first, with --date-order dmy or mdy"
        ),
    }
}

fn time(text: &str) -> Option<(Time, &str)> {
    if text.is_empty() {
        return Some((Time::midnight(), text));
    }
    let (read, rest) = TIMES.iter().find_map(|format| prefix(format, text))?;
    Some((read.to_time().ok()?, rest))
}

/// Abbreviations are not read, since each of CST and IST is three zones.
fn offset(text: &str) -> Option<Option<Offset>> {
    match text {
        "" => Some(None),
        "Z" | "UTC" | "GMT" => Some(Some(Offset::UTC)),
        _ => (OFFSETS.iter())
            .find_map(|format| Some(BrokenDownTime::parse(format, text).ok()?.offset())),
    }
}
