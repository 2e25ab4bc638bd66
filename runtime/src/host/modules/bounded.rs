//! Reloading a kernel with a register limit, for a block that is too large for the kernel's register count.
//!
//! The driver gives a kernel as many registers as it likes, but a block has only 65,536 in all. Limiting every
//! kernel so that 1024 threads fit would make heavy kernels spill registers, although they mostly run in small
//! blocks. So the first launch that does not fit loads a second version of the kernel, with a limit for that block.
//! A kernel with a writable static is never reloaded. It is compiled to fit any block instead; see
//! `Options::register_limit`.

use std::collections::btree_map::{BTreeMap, Entry};
use std::prelude::rust_2024::*;
use std::sync::{Arc, Mutex};

use warpsmith_abi::{Image, SharedArray, registers_for_block};
use warpsmith_ptx::Signature;

use super::constants::Constants;
use super::entries::Entries;
use super::loaded::Loaded;
use crate::host::backend::function::{BankWidth, CachePreference};
use crate::host::backend::{Backend, Module};
use crate::host::error::Result;
use crate::host::lock::lock;

/// What a `#[kernel]` is loaded from.
pub struct Source {
    pub image: Image,
    /// The pieces of PTX that form the kernel's module when they are joined.
    pub parts: Vec<&'static str>,
    /// The signatures of the module's entries.
    pub signatures: Vec<Signature>,
}

/// The loaded versions of one kernel. A kernel that was compiled elsewhere has no `Source`, so it has only the
/// original.
pub struct Versions {
    /// The version with as many registers as the driver chose.
    pub original: Loaded,
    source: Option<Source>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    by_registers: BTreeMap<usize, Arc<Loaded>>,
    /// The settings that the user has made, which must also be applied to each new version.
    cache: Option<CachePreference>,
    banks: Option<BankWidth>,
}

impl Source {
    pub fn entries(&self, module: &dyn Module, name: &str) -> Result<Entries> {
        let parameters = |entry: &str| {
            let mut signatures = self.signatures.iter();
            let signature = signatures.find(|signature| signature.name == entry);
            signature.map_or(&[][..], |signature| &signature.parameters)
        };
        let find = |entry: &str| module.function(entry, name, parameters(entry));
        let Image {
            entry: general,
            faster,
            ..
        } = &self.image;
        let functions = faster
            .all
            .iter()
            .map(|entry| find(&entry.kind.name(general)));
        Ok(Entries::new(
            find(general)?,
            functions.collect::<Result<_>>()?,
            faster,
            parameters(general),
        ))
    }
}

impl Versions {
    pub fn new(original: Loaded, source: Option<Source>) -> Self {
        Self {
            original,
            source,
            state: Mutex::default(),
        }
    }

    /// The kernel's arrays in shared memory. They are known only for a `#[kernel]`.
    pub fn shared_arrays(&self) -> Option<&[SharedArray]> {
        Some(&self.source.as_ref()?.image.shared)
    }

    /// The version to launch instead of the original, if `block` is within the device's limit but too large for the
    /// original's registers.
    #[inline]
    pub fn bounded_for(
        &self,
        block: Option<[usize; 3]>,
        backend: &dyn Backend,
    ) -> Result<Option<Arc<Loaded>>> {
        let (Some(block), None) = (block, self.original.needs.block) else {
            return Ok(None);
        };
        let threads = block.into_iter().fold(1, usize::saturating_mul);
        let fitting = self.original.entries.general.attributes().max_threads as usize;
        let legal = backend.properties().max_threads_per_block as usize;
        match &self.source {
            Some(source) if fitting < threads && threads <= legal => {
                (self.version(source, registers_for_block(threads), backend)).map(Some)
            }
            _ => Ok(None),
        }
    }

    #[cold]
    fn version(
        &self,
        source: &Source,
        registers: usize,
        backend: &dyn Backend,
    ) -> Result<Arc<Loaded>> {
        let state = &mut *lock(&self.state);
        let version = match state.by_registers.entry(registers) {
            Entry::Occupied(known) => return Ok(known.get().clone()),
            Entry::Vacant(new) => new,
        };
        let module = backend.load(&bound(&source.parts.concat(), registers))?;
        let entries = source.entries(&*module, &self.original.name)?;
        for function in entries.iter() {
            (state.cache).map_or(Ok(()), |cache| function.set_cache_preference(cache))?;
            (state.banks).map_or(Ok(()), |banks| function.set_bank_width(banks))?;
        }
        let Loaded {
            parameters,
            constants,
            ..
        } = &self.original;
        let constants = (constants.as_ref())
            .map(|first| Constants::of(&*module, &source.image, parameters, first.history));
        Ok(version
            .insert(Arc::new(
                self.original.with_entries(entries, constants.transpose()?),
            ))
            .clone())
    }

    pub fn set_cache_preference(&self, preference: CachePreference) -> Result<()> {
        let mut state = lock(&self.state);
        state.cache = Some(preference);
        (self.every_version(&state).flat_map(Entries::iter))
            .try_for_each(|function| function.set_cache_preference(preference))
    }

    pub fn set_bank_width(&self, width: BankWidth) -> Result<()> {
        let mut state = lock(&self.state);
        state.banks = Some(width);
        (self.every_version(&state).flat_map(Entries::iter))
            .try_for_each(|function| function.set_bank_width(width))
    }

    fn every_version<'a>(&'a self, state: &'a State) -> impl Iterator<Item = &'a Entries> {
        let others = state.by_registers.values().map(|other| &other.entries);
        [&self.original.entries].into_iter().chain(others)
    }
}

/// Gives each entry in the PTX a `.maxnreg` directive, replacing any that it has. The driver's option for a
/// register limit is not enough, because an entry's own directive overrides it.
fn bound(ptx: &str, registers: usize) -> String {
    let (mut bounded, mut in_header) = (String::with_capacity(ptx.len()), false);
    for line in ptx.split_inclusive('\n') {
        in_header |= line.starts_with(".visible .entry ");
        if in_header && line.starts_with('{') {
            bounded += &format!(".maxnreg {registers}\n");
            in_header = false;
        }
        if !(in_header && line.starts_with(".maxnreg ")) {
            bounded += line;
        }
    }
    bounded
}
