//! The winners on disk. Each case has a file of one line, named by a hash of everything that the winner depends on.
//!
//! A file is used only if it exactly matches a candidate's line, which holds that candidate's index and `Debug`
//! output. A damaged, truncated or half-written file is therefore ignored, so writing needs no lock or atomic
//! rename.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::Read;
use std::path::PathBuf;
use std::prelude::rust_2024::*;

use warpsmith_abi::system::cache_folder;

use super::rehearsal::Candidates;
use crate::host::backend::cuda;
use crate::host::device::Device;
use crate::host::error::Result;

/// The maximum number of bytes that are read from a file.
const MOST_BYTES: u64 = 1 << 20;

/// The file that stores the winner of one case.
pub struct Entry {
    /// `None` if the user has no cache folder.
    file: Option<PathBuf>,
    /// The index of each candidate, and the line that the file holds if that candidate has won.
    lines: Vec<(usize, String)>,
}

impl Entry {
    pub fn new(device: &Device, closure: &str, classes: u128, all: &Candidates) -> Result<Self> {
        // Hash the set of kernels and not their sequence, because the number of launches can vary within a size
        // class.
        let code = Vec::from_iter(all.accepted.iter().map(|(index, steps)| {
            let launches = steps.iter().flat_map(|step| &step.launched);
            let kernels = launches.map(|launch| (&launch.name, launch.digest));
            (index, BTreeSet::from_iter(kernels))
        }));
        let gpu = device.properties();
        let gpu = (&gpu.name, gpu.compute_capability, gpu.multiprocessors);
        let key = (
            closure,
            classes,
            all.names,
            code,
            gpu,
            cuda::driver_version()?,
        );
        let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(key);
        let line = |&(index, _): &(usize, _)| (index, format!("{index}: {};", all.names[index]));
        Ok(Self {
            file: cache_folder().map(|cache| cache.join(format!("tuning/{hash:016x}.txt"))),
            lines: all.accepted.iter().map(line).collect(),
        })
    }

    pub fn read(&self) -> Option<usize> {
        let (file, mut text) = (File::open(self.file.as_ref()?).ok()?, String::new());
        file.take(MOST_BYTES).read_to_string(&mut text).ok()?;
        let found = self.lines.iter().find(|(_, line)| line == text.trim());
        found.map(|&(index, _)| index)
    }

    /// Stores the winner. Errors are ignored: the next process then tunes again.
    pub fn write(&self, winner: usize) {
        let line = self.lines.iter().find(|&&(index, _)| index == winner);
        if let (Some(file), Some((_, line))) = (&self.file, line) {
            _ = file.parent().map(fs::create_dir_all);
            _ = fs::write(file, format!("{line}\n"));
        }
    }
}
