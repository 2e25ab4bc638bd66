//! Rows in NumPy's files.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use npyz::half::f16;
use npyz::{Deserialize, NpyFile, NpyHeader, Order, WriteOptions, WriterBuilder};
use warpsmith_examples::memory;

use crate::rows::narrow;

const NOT_NPY: &str = "it is not a file that `numpy.save` writes";
/// NumPy refuses a longer header too.
const LONGEST_HEADER: usize = 10_000;
/// The bytes of an element as it is decoded, as an `f64`, and as a second `f64` in row order.
const PER_ELEMENT: usize = 24;

pub fn is_named(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("npy"))
}

/// The first axis counts the rows, and the others are flattened, as those of an image are. An array of one
/// axis is one row; or one column, for a network with one input.
pub fn read(mut bytes: &[u8], width: usize) -> Result<Vec<f32>> {
    check_header(bytes)?;
    let header = NpyHeader::from_reader(&mut bytes).context(NOT_NPY)?;
    let shape = header.shape();
    let count = |axes: &[u64]| axes.iter().try_fold(1u64, |count, &n| count.checked_mul(n));
    let row = if shape.len() == 1 && width > 1 {
        shape
    } else {
        shape.get(1..).unwrap_or(shape)
    };
    ensure!(
        count(row) == Some(width as u64),
        "its shape is {shape:?}, but the network takes rows of {width}"
    );
    ensure!(count(shape) != Some(0), "there are no rows");
    let size = header
        .dtype()
        .num_bytes()
        .context("its elements are objects, but must be numbers")?;
    let expected = count(shape).and_then(|count| count.checked_mul(size as u64));
    ensure!(
        expected == Some(bytes.len() as u64),
        "its {} bytes are not the elements of the shape {shape:?}",
        bytes.len()
    );
    memory::check_input(header.len() as usize * PER_ELEMENT)?;

    let mut numbers = decode(&header, bytes)?;
    if header.order() == Order::Fortran {
        let stored_at = |index| {
            let axes = shape.iter().zip(header.strides()).rev();
            axes.fold((index, 0), |(rest, at), (n, stride)| {
                (rest / n, at + rest % n * stride)
            })
            .1
        };
        numbers = (0..header.len())
            .map(|i| numbers[stored_at(i) as usize])
            .collect();
    }
    narrow(numbers, |i| {
        format!("row {}, column {}", i / width, i % width)
    })
}

/// Refuses a header that would be too costly for `npyz`. That crate allocates whatever length a header claims, and its
/// time doubles with each level of nested brackets.
fn check_header(bytes: &[u8]) -> Result<()> {
    let (len, rest) = match *bytes.strip_prefix(b"\x93NUMPY").context(NOT_NPY)? {
        [1, _, a, b, ref rest @ ..] => (u16::from_le_bytes([a, b]).into(), rest),
        [_, _, a, b, c, d, ref rest @ ..] => (u32::from_le_bytes([a, b, c, d]) as usize, rest),
        _ => bail!(NOT_NPY),
    };
    let most = rest.len().min(LONGEST_HEADER);
    ensure!(
        len <= most,
        "its header claims {len} bytes, but can have at most {most}"
    );
    // A header of plain numbers has two opening brackets: that of its dictionary, and that of its shape.
    let brackets = rest[..len].iter().filter(|byte| b"{[(".contains(byte));
    ensure!(
        brackets.count() <= 2,
        "its elements are records or dates, but must be real numbers"
    );
    Ok(())
}

fn decode(header: &NpyHeader, bytes: &[u8]) -> Result<Vec<f64>> {
    fn all<T: Deserialize>(file: NpyFile<&[u8]>, widen: fn(T) -> f64) -> Result<Vec<f64>> {
        Ok(file.into_vec()?.into_iter().map(widen).collect())
    }
    let (file, name) = (
        NpyFile::with_header(header.clone(), bytes),
        header.dtype().descr(),
    );
    match name.trim_matches(['\'', '<', '>', '|']) {
        "f2" => all::<f16>(file, f64::from),
        "f4" => all::<f32>(file, f64::from),
        "f8" => all::<f64>(file, f64::from),
        "b1" => all::<bool>(file, f64::from),
        "u1" => all::<u8>(file, f64::from),
        "u2" => all::<u16>(file, f64::from),
        "u4" => all::<u32>(file, f64::from),
        "u8" => all::<u64>(file, |n| n as f64),
        "i1" => all::<i8>(file, f64::from),
        "i2" => all::<i16>(file, f64::from),
        "i4" => all::<i32>(file, f64::from),
        "i8" => all::<i64>(file, |n| n as f64),
        _ => bail!("its elements are {name}, but must be real numbers"),
    }
}

pub fn write(numbers: &[f32], width: usize) -> Result<Vec<u8>> {
    let (mut file, shape) = (Vec::new(), [(numbers.len() / width) as u64, width as u64]);
    let mut writer = (WriteOptions::new()
        .default_dtype()
        .shape(&shape)
        .writer(&mut file))
    .begin_nd()?;
    writer.extend(numbers.iter().copied())?;
    writer.finish()?;
    Ok(file)
}
