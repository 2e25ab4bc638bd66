//! NumPy's files. A kernel always sees their elements in C order, and little-endian.

use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, TypeStr, WriteOptions, WriterBuilder};

pub struct Array {
    pub header: Header,
    pub bytes: Vec<u8>,
}

/// A validated `.npy` header: a kernel can take its element type, and its size in bytes does not overflow.
#[derive(Clone)]
pub struct Header {
    ty: TypeStr,
    shape: Vec<u64>,
    bytes: usize,
}

impl Header {
    pub fn new(ty: TypeStr, shape: Vec<u64>) -> Result<Self> {
        use TypeChar::*;
        let is_number = matches!(ty.type_char(), Bool | Int | Uint | Float | Complex);
        ensure!(is_number, "its elements are `{ty}`, but must be numbers");
        let bytes =
            (shape.iter()).try_fold(ty.size_field(), |bytes, &extent| bytes.checked_mul(extent));
        let bytes = bytes.and_then(|bytes| bytes.try_into().ok());
        let bytes = bytes.with_context(|| format!("the shape {shape:?} is too large"))?;
        Ok(Self { ty, shape, bytes })
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }
}

impl Array {
    pub fn read(path: &Path) -> Result<Self> {
        let mut file = BufReader::new(File::open(path)?);
        let found = NpyHeader::from_reader(&mut file)
            .context("it is not a `.npy` file, as `numpy.save` writes")?;
        let DType::Plain(ty) = found.dtype() else {
            bail!("its elements are records, but must be numbers; save a view of them as numbers");
        };
        let header = Header::new(ty, found.shape().to_vec())?;
        let (mut bytes, expected) = (Vec::new(), header.bytes);
        file.take((expected as u64).saturating_add(1))
            .read_to_end(&mut bytes)?;
        let amount = if bytes.len() > expected {
            "more".to_owned()
        } else {
            bytes.len().to_string()
        };
        ensure!(
            bytes.len() == expected,
            "its shape {:?} takes {expected} bytes, but it has {amount}",
            header.shape
        );
        let mut array = Self { header, bytes };
        array.swap_if_big_endian();
        if found.order() == Order::Fortran {
            array.reorder(found.strides());
        }
        Ok(array)
    }

    /// Writes it with the type and the shape that it was read with.
    pub fn write(mut self, to: &mut impl Write) -> io::Result<()> {
        self.swap_if_big_endian();
        let Header { ty, shape, .. } = self.header;
        let options = WriteOptions::new_header_only()
            .dtype(DType::Plain(ty))
            .shape(&shape);
        options
            .writer(to)
            .write_header_only()?
            .write_all(&self.bytes)
    }

    fn swap_if_big_endian(&mut self) {
        let ty = &self.header.ty;
        if ty.endianness() == Endianness::Big {
            let parts = if ty.type_char() == TypeChar::Complex {
                2
            } else {
                1
            };
            self.bytes
                .chunks_mut(ty.size_field() as usize / parts)
                .for_each(<[u8]>::reverse);
        }
    }

    /// Puts the elements in C order, given the distance between neighbours along each axis.
    fn reorder(&mut self, strides: &[u64]) {
        let size = self.header.ty.size_field() as usize;
        let element = |index| {
            let axes = self.header.shape.iter().zip(strides).rev();
            let (_, at) = axes.fold((index, 0), |(rest, at), (extent, stride)| {
                (rest / extent, at + rest % extent * stride)
            });
            &self.bytes[at as usize * size..][..size]
        };
        self.bytes = (0..(self.bytes.len() / size) as u64)
            .flat_map(element)
            .copied()
            .collect();
    }
}
