//! The winners on disk: a file of one line for each case, whose name is a hash of all that the winner depends on.
//!
//! A file is believed only if it is exactly the line of one of the candidates, which has both its index and its text.
//! So it takes no lock and no rename: one that is damaged, cut short or half overwritten is merely absent.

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

/// The most that is read of a file.
const MOST_BYTES: u64 = 1 << 20;

/// The place of one case's winner.
pub struct Entry {
    /// There is none if the user has no folder for a cache.
    file: Option<PathBuf>,
    /// The index of each candidate, and the line that says that it has won.
    lines: Vec<(usize, String)>,
}

impl Entry {
    pub fn new(device: &Device, closure: &str, classes: u128, all: &Candidates) -> Result<Self> {
        // These are sets, since the number of launches can differ within a class of size.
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

    /// If this fails, the next process tunes again.
    pub fn write(&self, winner: usize) {
        let line = self.lines.iter().find(|&&(index, _)| index == winner);
        if let (Some(file), Some((_, line))) = (&self.file, line) {
            _ = file.parent().map(fs::create_dir_all);
            _ = fs::write(file, format!("{line}\n"));
        }
    }
}
