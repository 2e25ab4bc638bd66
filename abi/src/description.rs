//! A kernel's record, as the compiler reads it.

use alloc::string::String;
use alloc::vec::Vec;
use core::mem::offset_of;

use nanoserde::{DeBin, SerBin};

use crate::layout::Layout;
use crate::options::Options;
use crate::record::Record;

/// The compiler's decoded form of the [`Record`] of one kernel instance.
#[derive(Clone, Debug, PartialEq, Eq, SerBin, DeBin)]
pub struct Description {
    /// The path of its function, with any generic arguments in the last part, as in `demo::scale_f32`.
    pub path: String,
    /// Its options.
    pub options: Options,
    /// The layout of each parameter, or of its elements.
    pub layouts: Vec<Layout>,
}

impl Description {
    /// Decodes the bytes of a [`Record`]. `pointee` returns the bytes that the pointer at a given offset in the
    /// record points to.
    pub fn read(record: &[u8], pointee: impl Fn(usize) -> Option<Vec<u8>>) -> Option<Self> {
        // These structs are `repr(C)` with no padding between their fields, so their bytes are their encoding.
        fn at<T: DeBin>(bytes: &[u8], mut offset: usize) -> Option<T> {
            T::de_bin(&mut offset, bytes).ok()
        }
        let mut path = pointee(offset_of!(Record, path))?;
        path.truncate(at(record, offset_of!(Record, path_len))?);
        // An empty slice points at nothing.
        let layouts = pointee(offset_of!(Record, layouts)).unwrap_or_default();
        let layouts = (0..at(record, offset_of!(Record, layouts_len))?)
            .map(|i: usize| at(&layouts, i * size_of::<Layout>()));
        Some(Self {
            path: String::from_utf8(path).ok()?,
            options: at(record, offset_of!(Record, options))?,
            layouts: layouts.collect::<Option<_>>()?,
        })
    }

    /// The last part of its path.
    pub fn name(&self) -> &str {
        self.path.rsplit("::").next().unwrap_or(&self.path)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Target;

    /// `Description::read` relies on this.
    #[test]
    fn the_bytes_of_a_struct_are_its_encoding() {
        fn check<T: SerBin>(value: T) {
            let encoded = value.serialize_bin();
            assert!(encoded.len() <= size_of::<T>() && size_of::<T>() - encoded.len() < 8);
            // SAFETY: only the padding at its end, which is not read, is uninitialised.
            let bytes =
                unsafe { core::slice::from_raw_parts((&raw const value).cast(), encoded.len()) };
            assert_eq!(encoded, bytes as &[u8]);
        }
        check(Layout::of::<[u16; 3]>("three"));
        check(Options {
            block: [1, 2, 3],
            cluster: [4, 5, 6],
            registers: 7,
            target: Target::Sm90a,
            cooperative: true,
            dependent: false,
            fma: true,
        });
    }
}
