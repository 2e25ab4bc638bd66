//! Takes two kinds of constant out of the module, to be written as PTX without LLVM.
//!
//! A `core::panic::Location` holds a line number, which must not affect a kernel's key. A large table would be hashed
//! and printed again for each kernel that uses it. Both become declarations. The optimiser then knows nothing about
//! their contents, so it cannot assume anything that a later build makes false.
//!
//! They are recognised by their shape alone. Mistaking another constant for one does no harm, because the same bytes
//! are defined in the end.

use std::borrow::Cow;
use std::sync::OnceLock;

use crate::collect::symbol;
use crate::llvm::{Constant, Hasher, Module, Value};
use crate::ptx::Piece;

/// A constant of at least this size is named after its contents, so that all kernels have the same PTX for it and the
/// program stores it once.
const TABLE_BYTES: usize = 1 << 10;
/// A table of at least this size is hidden from the optimiser. Compiling it would cost more than folding a constant
/// look-up could gain.
const LARGE_TABLE_BYTES: usize = 32 << 10;
/// The size of a `Location`: a file's name as a pointer and a length, a line, and a column.
const LOCATION_BYTES: usize = 24;

pub enum Data {
    Location {
        file: Piece,
        rest: Vec<u8>,
    },
    Table {
        align: u32,
        bytes: Vec<u8>,
        piece: OnceLock<Piece>,
    },
}

/// Turns the constants into declarations, and returns their contents with the declarations' names.
pub fn take_out(module: &Module) -> Vec<(String, Data)> {
    let (mut taken, mut files) = (Vec::new(), Vec::new());
    for global in module.globals() {
        if !global.is_unwritten() || global.is_declaration() || global.is_blank() {
            continue;
        }
        let data = match module.size_of(global) {
            LOCATION_BYTES => location(module, global, &mut files),
            TABLE_BYTES.. => table(module, global),
            _ => None,
        };
        if let Some(data) = data {
            global.forget_contents();
            if global.name().is_empty() {
                global.rename("location");
            }
            taken.push((global.name(), data));
        }
    }
    taken
}

/// Reads `global` as a `Location`. `files` caches the file names seen so far, each with its PTX.
fn location(module: &Module, global: Value, files: &mut Vec<(Value, Piece)>) -> Option<Data> {
    let Constant { bytes, pointers } = module.contents(global)?;
    let is_plain = |global: Value, align| {
        global.is_anonymous()
            && !global.is_function()
            && global.is_unwritten()
            && global.alignment() == align
    };
    let [(0, name)] = pointers[..] else {
        return None;
    };
    if !is_plain(global, 8) || !is_plain(name, 1) {
        return None;
    }
    let file = match files.iter().find(|(known, _)| *known == name) {
        Some((_, file)) => file,
        None => {
            // Only the file name of a `Location` ends in a NUL.
            let name_bytes = (module.contents(name))
                .filter(|name| name.pointers.is_empty() && name.bytes.ends_with(b"\0"))?
                .bytes;
            let symbol = format!(
                "warpsmith_file_{}",
                Hasher::new().add(&name_bytes).finish_as_name()
            );
            &files
                .push_mut((name, Piece::constant(&symbol, 1, None, &name_bytes)))
                .1
        }
    };
    Some(Data::Location {
        file: file.clone(),
        rest: bytes[size_of::<u64>()..].to_vec(),
    })
}

fn table(module: &Module, global: Value) -> Option<Data> {
    let bytes = module
        .contents(global)
        .filter(|table| table.pointers.is_empty())?
        .bytes;
    let align = global.alignment();
    if global.is_anonymous() {
        let name = format!(
            "warpsmith_table_{}",
            Hasher::new().add(&bytes).add(&[align]).finish_as_name()
        );
        if let Some(twin) = module.global(&name) {
            global.replace_uses_with(twin);
            return None;
        }
        global.rename(&name);
        global.set_anonymous(false);
    }
    // A table with a section is going to constant memory, which is small, so it stays in the module.
    (bytes.len() >= LARGE_TABLE_BYTES && global.section().is_empty()).then(|| {
        global.rename(&symbol(&global.name()));
        Data::Table {
            align,
            bytes,
            piece: OnceLock::new(),
        }
    })
}

impl Data {
    /// Whether each kernel has a copy of its own, and not one that it shares with the others in its module.
    pub fn is_private(&self) -> bool {
        matches!(self, Self::Location { .. })
    }

    /// Its definition, after that of what it points at.
    pub fn pieces(&self, symbol: &str) -> Vec<Piece> {
        match self {
            Self::Location { file, rest } => vec![
                file.clone(),
                Piece::constant(symbol, 8, Some(&file.name), rest),
            ],
            Self::Table {
                align,
                bytes,
                piece,
            } => {
                vec![
                    piece
                        .get_or_init(|| Piece::constant(symbol, *align, None, bytes))
                        .clone(),
                ]
            }
        }
    }
}

/// The part of a symbol's name that belongs in a key. The rest consists of counters from rustc and the linker, which
/// change when unrelated code is added, and of the hashes of crates, which change with any of their features.
///
/// Each kernel has its own copy of a function, whose code is in the key. So if two names count as one, the worst outcome
/// is an old name in the PTX. A static keeps its whole name, because kernels share it by that name.
pub fn significant_name(symbol: Value, name: &str) -> Cow<'_, str> {
    if !symbol.is_function() {
        return if symbol.is_anonymous() { "" } else { name }.into();
    } else if symbol.is_declaration() || !name.starts_with("_R") {
        return name.into();
    } else if symbol.is_always_inlined() {
        // The function is always inlined, so its name never reaches the PTX.
        return "".into();
    }
    let name = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    // `Ms` and `Xs` start an `impl` block that has a counter, because it is not the first in its module. Demangling
    // drops the counter, but is too slow to do for every symbol.
    match name.contains("Ms") || name.contains("Xs") {
        true => format!("{:#}", rustc_demangle::demangle(name)).into(),
        false => without_crate_hashes(name).into(),
    }
}

/// A mangled name without its crates' hashes, such as `Cs7qp2U7fqm6G_`. Its references to earlier parts, such as `B1f_`,
/// go too, because they are offsets and a hash has no fixed length.
fn without_crate_hashes(name: &str) -> String {
    let (bytes, mut kept) = (name.as_bytes(), String::with_capacity(name.len()));
    let (mut at, mut copied, len) = (0, 0, bytes.len());
    // This loop visits every byte of every name, and build scripts are not optimised, so it avoids iterators.
    while at < len {
        at += 1;
        let (is_hash, fewest, most) = match bytes[at - 1] {
            b'C' if at < len && bytes[at] == b's' => (true, 9, 12),
            b'B' => (false, 0, 2),
            _ => continue,
        };
        let mut end = at;
        while end < len && end - at < most && bytes[end].is_ascii_alphanumeric() {
            end += 1;
        }
        // A hash is followed by the length of its crate's name.
        let fits =
            end - at >= fewest && (!is_hash || end + 1 < len && bytes[end + 1].is_ascii_digit());
        if fits && end < len && bytes[end] == b'_' {
            kept += &name[copied..at];
            (at, copied) = (end, end);
        }
    }
    kept + &name[copied..]
}

#[cfg(test)]
mod tests {
    use super::without_crate_hashes;

    #[test]
    fn a_name_keeps_its_path_and_loses_its_hashes() {
        let (long, short) = ("Cs7qp2U7fqm6G_", "CsZp2U7fqm6G_");
        for (hash, offset) in [(long, "B1f_"), (short, "Be_")] {
            let name = format!("_RINv{hash}6CsvRow10Block_syncNt{offset}4TileEB2_");
            assert_eq!(
                without_crate_hashes(&name),
                "_RINvC_6CsvRow10Block_syncNtB_4TileEB_"
            );
        }
    }
}
