//! Finds the kernels that a linked program can launch but has no PTX for, by searching it for tickets.

use std::collections::BTreeMap;

use warpsmith_abi::inferred::{Found, Ticket};

use crate::launches::{Lacking, Wanted};

pub fn lacking(program: &[u8]) -> Wanted {
    let (mut rest, mut instances) = (program, BTreeMap::new());
    while let Some(start) = find(rest, &Ticket::MAGIC) {
        if let Some(found) = Ticket::read(&rest[start..]) {
            let is_shipped = found.is_shipped;
            instances
                .entry(found.id.clone())
                .or_insert(found)
                .is_shipped |= is_shipped;
        }
        rest = &rest[start + 1..];
    }
    let mut wanted = Wanted::new();
    for Found {
        signature, path, ..
    } in instances.into_values().filter(|each| !each.is_shipped)
    {
        let lacking = wanted.entry(signature);
        lacking.or_insert(Lacking { path, count: 0 }).count += 1;
    }
    wanted
}

/// A build script is not optimised, and a program can have hundreds of megabytes. So the C library searches.
#[cfg(not(windows))]
pub fn find(bytes: &[u8], part: &[u8]) -> Option<usize> {
    unsafe extern "C" {
        fn memmem(bytes: *const u8, len: usize, part: *const u8, part_len: usize) -> *const u8;
    }
    // SAFETY: it reads only the two slices.
    let found = unsafe { memmem(bytes.as_ptr(), bytes.len(), part.as_ptr(), part.len()) };
    (!found.is_null()).then(|| found.addr() - bytes.as_ptr().addr())
}

/// The C library of Windows has no `memmem`.
#[cfg(windows)]
pub use memchr::memmem::find;
