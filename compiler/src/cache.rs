//! The on-disk cache of compiled kernels: one file for each name, in a folder of bounded size.
//!
//! A file holds its contents followed by their digest. A file that a killed build or a power cut has left incomplete
//! fails that check and counts as absent, so writes need no renaming or syncing. A file's modification time records its
//! last use. The caller must hold the lock of the target directory.

use std::fs::{self, File};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::SystemTime;

use warpsmith_abi::embedding::{DeBin, SerBin};

use crate::error::{At, Result};
use crate::llvm::{Digest, Hasher};

/// The size to which the cache is trimmed. One kernel takes some tens of KiB.
pub const LIMIT_BYTES: u64 = 256 << 20;

pub struct Cache {
    folder: PathBuf,
    has_grown: AtomicBool,
}

impl Cache {
    pub fn open(folder: PathBuf) -> Result<Self> {
        fs::create_dir_all(&folder).at(&folder)?;
        Ok(Self {
            folder,
            has_grown: AtomicBool::new(false),
        })
    }

    pub fn get<T: DeBin>(&self, name: &str) -> Option<T> {
        let path = self.folder.join(name);
        let bytes = fs::read(&path).ok()?;
        let (contents, stored) = bytes.split_last_chunk()?;
        if digest(name, contents) != *stored {
            return None;
        }
        // Record the use. If that fails, the file is only evicted sooner.
        let _ = File::options()
            .write(true)
            .open(path)
            .and_then(|file| file.set_modified(SystemTime::now()));
        T::deserialize_bin(contents).ok()
    }

    pub fn put(&self, name: &str, value: &impl SerBin) -> Result<()> {
        let (path, mut bytes) = (self.folder.join(name), value.serialize_bin());
        bytes.extend(digest(name, &bytes));
        self.has_grown.store(true, Relaxed);
        fs::write(&path, bytes).at(path)
    }

    /// Deletes the least recently used files until at most `limit` bytes are left.
    pub fn trim(&self, limit: u64) -> Result<()> {
        if !self.has_grown.swap(false, Relaxed) {
            return Ok(());
        }
        let mut files = Vec::new();
        for entry in fs::read_dir(&self.folder).at(&self.folder)? {
            let entry = entry.at(&self.folder)?;
            let about = entry.metadata().at(&self.folder)?;
            files.push((about.modified().ok(), about.len(), entry));
        }
        let mut total: u64 = files.iter().map(|(_, bytes, _)| bytes).sum();
        if total > limit {
            files.sort_by_key(|(used, ..)| *used);
        }
        for (_, bytes, entry) in files {
            if total <= limit {
                break;
            }
            fs::remove_file(entry.path()).at(entry.path())?;
            total -= bytes;
        }
        Ok(())
    }
}

fn digest(name: &str, contents: &[u8]) -> Digest {
    Hasher::new().add(name.as_bytes()).add(contents).finish()
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::{Toolchain, llvm};

    fn cache(folder: &tempfile::TempDir) -> Cache {
        llvm::load(&Toolchain::current().unwrap()).unwrap();
        Cache::open(folder.path().to_owned()).unwrap()
    }

    #[test]
    fn a_file_that_is_cut_short_or_damaged_is_absent() {
        let folder = tempfile::tempdir().unwrap();
        let (cache, file) = (cache(&folder), folder.path().join("a"));
        cache.put("a", &"some code".to_owned()).unwrap();
        assert_eq!(cache.get::<String>("a").unwrap(), "some code");
        let whole = fs::read(&file).unwrap();
        for at in 0..whole.len() {
            let mut flipped = whole.clone();
            flipped[at] ^= 1;
            for damaged in [&whole[..at], &flipped] {
                fs::write(&file, damaged).unwrap();
                assert_eq!(cache.get::<String>("a"), None, "{at}");
            }
        }
        fs::write(folder.path().join("b"), whole).unwrap();
        assert_eq!(cache.get::<String>("b"), None);
    }

    #[test]
    fn what_was_used_longest_ago_goes_first() {
        let folder = tempfile::tempdir().unwrap();
        let cache = cache(&folder);
        for (seconds, name) in (1..).zip(["a", "b", "c", "d"]) {
            cache.put(name, &"x".repeat(1000)).unwrap();
            let file = File::options()
                .write(true)
                .open(folder.path().join(name))
                .unwrap();
            file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(seconds))
                .unwrap();
        }
        assert!(cache.get::<String>("a").is_some());
        cache.trim(2500).unwrap();
        let kept = ["a", "b", "c", "d"].map(|name| cache.get::<String>(name).is_some());
        assert_eq!(kept, [true, false, false, true]);
    }
}
