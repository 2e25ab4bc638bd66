//! Puts the code of kernels together as one PTX module.

use std::collections::BTreeSet;

use warpsmith_abi::Target;

use super::code::{Code, Piece, Role};
use super::files::Files;
pub use super::limits::check_constants;

pub struct Module<'a> {
    /// The banner, the version and the target.
    pub head: String,
    /// The items of all its kernels, with shared items listed once.
    pub pieces: Vec<&'a Piece>,
    /// The source files.
    pub tail: String,
}

impl<'a> Module<'a> {
    /// Code for a target is valid for any later one, so `target` may be above those of the kernels.
    pub fn new(kernels: &[&'a Code], target: Target, files: &Files) -> Self {
        let banner = kernels.first().map_or("", |kernel| &kernel.banner);
        let (major, minor) = kernels
            .iter()
            .map(|kernel| kernel.version)
            .fold(target.ptx_version(), Ord::max);
        let (mut seen, mut pieces) = (BTreeSet::new(), Vec::new());
        for kernel in kernels {
            pieces.extend(
                kernel
                    .pieces
                    .iter()
                    .filter(|piece| seen.insert((&piece.name, piece.role))),
            );
        }
        let used = kernels.iter().flat_map(|kernel| &kernel.files);
        Self {
            head: format!(
                "{banner}.version {major}.{minor}\n.target {target}\n.address_size 64\n\n"
            ),
            pieces,
            tail: files.directives(&used.copied().collect()),
        }
    }

    /// The whole text, with the pieces whose role `keeps` holds for.
    pub fn text(&self, keeps: impl Fn(Role) -> bool) -> String {
        let pieces = self.pieces.iter().filter(|piece| keeps(piece.role));
        let texts = [&*self.head]
            .into_iter()
            .chain(pieces.map(|piece| &*piece.text));
        texts.chain([&*self.tail]).collect()
    }
}
