//! A recording as a file: gzip over lines of text, an empty line, and the bytes of the results.
//!
//! `docs/reference/gpu-recording.md` describes the format. gzip's checksum shows a file that is cut or damaged.

use crate::form::Form;
use crate::kernel::Target;
use crate::record::{Entry, Outcome, Recording};
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use std::io::{self, Read, Write};

const MAGIC: &str = "warpsmith recording ";
/// The version of the format. Raise it when the file's layout, or the meaning of a form's text, changes.
const FORMAT: &str = "1";
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

/// Why bytes are not a usable recording.
#[derive(Debug, thiserror::Error)]
pub enum FileError {
    /// The bytes are some other kind of file.
    #[error("this is not a recording of instructions")]
    Foreign,
    /// The bytes cannot be decompressed.
    #[error("the recording is truncated or damaged: {0}")]
    Damaged(#[from] io::Error),
    /// The file has another version of the format.
    #[error("the recording has format {0}, but only format {FORMAT} can be read; record it again")]
    Format(String),
    /// A line of the text makes no sense.
    #[error("the recording has a line that cannot be read: `{0}`")]
    Line(String),
    /// The results do not match the list of forms.
    #[error("the recording's forms need {expected} bytes of results, but it has {found}")]
    Length {
        /// The size of the results that the listed forms need.
        expected: usize,
        /// The size of the results in the file.
        found: usize,
    },
}

fn dotted(text: &str) -> Option<(u32, u32)> {
    let (major, minor) = text.split_once('.')?;
    Some((major.parse().ok()?, minor.parse().ok()?))
}

/// Reads the next line, which must be `name` and a value that `read` understands.
fn field<'a, T>(
    lines: &mut impl Iterator<Item = &'a str>,
    name: &str,
    read: impl Fn(&str) -> Option<T>,
) -> Result<T, FileError> {
    let line = lines.next().unwrap_or_default();
    let value = line
        .strip_prefix(name)
        .and_then(|rest| rest.strip_prefix(' '));
    value
        .and_then(read)
        .ok_or_else(|| FileError::Line(line.into()))
}

/// An entry, with no results yet.
fn entry(line: &str) -> Option<Entry> {
    let (text, cases, outcome) = match line.split('\t').collect::<Vec<_>>()[..] {
        [text, cases, "ran", checksum] => {
            let (checksum, results) = (u32::from_str_radix(checksum, 16).ok()?, Vec::new());
            (text, cases, Outcome::Ran { checksum, results })
        }
        [text, cases, "lacking"] => (text, cases, Outcome::Lacking),
        [text, cases, "failed", reason] => (text, cases, Outcome::Failed(reason.into())),
        _ => return None,
    };
    let form = Form::parse(text, cases.parse().ok()?)?;
    Some(Entry { form, outcome })
}

impl Recording {
    /// Writes the file.
    pub fn write(&self, file: impl Write) -> io::Result<()> {
        let mut out = io::BufWriter::new(GzEncoder::new(file, Compression::best()));
        writeln!(out, "{MAGIC}{FORMAT}\ndevice {}", self.device)?;
        writeln!(
            out,
            "capability {}.{}",
            self.capability.0, self.capability.1
        )?;
        writeln!(out, "target sm_{}", self.target.architecture)?;
        writeln!(
            out,
            "ptx {}.{}",
            self.target.version.0, self.target.version.1
        )?;
        writeln!(out, "seed {}", self.seed)?;
        let mut all = Vec::<u8>::new();
        for Entry { form, outcome } in &self.entries {
            write!(out, "{}\t{}\t", form.text(), form.cases())?;
            match outcome {
                Outcome::Ran { checksum, results } => {
                    all.extend(results);
                    writeln!(out, "ran\t{checksum:08x}")?;
                }
                Outcome::Lacking => writeln!(out, "lacking")?,
                Outcome::Failed(reason) => writeln!(out, "failed\t{reason}")?,
            }
        }
        writeln!(out)?;
        out.write_all(&all)?;
        out.into_inner()?.finish()?.flush()
    }

    /// Reads the bytes of a file.
    pub fn read(file: &[u8]) -> Result<Self, FileError> {
        if !file.starts_with(&GZIP_MAGIC) {
            return Err(FileError::Foreign);
        }
        let mut bytes = Vec::new();
        GzDecoder::new(file).read_to_end(&mut bytes)?;
        let bytes = bytes
            .strip_prefix(MAGIC.as_bytes())
            .ok_or(FileError::Foreign)?;
        let blank = bytes.windows(2).position(|pair| pair == b"\n\n");
        let (text, mut rest) = bytes.split_at(blank.map_or(bytes.len(), |at| at + 2));
        let text = String::from_utf8_lossy(text);
        let lines = &mut text.lines().take_while(|line| !line.is_empty());
        match lines.next().unwrap_or_default() {
            FORMAT => {}
            other => return Err(FileError::Format(other.into())),
        }
        let mut recording = Self {
            device: field(lines, "device", |name| Some(name.into()))?,
            capability: field(lines, "capability", dotted)?,
            target: Target {
                architecture: field(lines, "target", |name| {
                    name.strip_prefix("sm_")?.parse().ok()
                })?,
                version: field(lines, "ptx", dotted)?,
            },
            seed: field(lines, "seed", |seed| seed.parse().ok())?,
            entries: (lines.map(|line| entry(line).ok_or_else(|| FileError::Line(line.into()))))
                .collect::<Result<_, _>>()?,
        };
        let (mut expected, found) = (0, rest.len());
        for Entry { form, outcome } in &mut recording.entries {
            if let Outcome::Ran { results, .. } = outcome {
                expected += form.output_bytes();
                *results = rest
                    .split_off(..form.output_bytes())
                    .unwrap_or_default()
                    .into();
            }
        }
        if expected != found {
            return Err(FileError::Length { expected, found });
        }
        Ok(recording)
    }
}
