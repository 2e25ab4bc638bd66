//! What differs between the formats of the host's object files.

use warpsmith_abi::table_section;

/// The format of a target's object files and programs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Elf,
    MachO,
    Coff,
}

impl Format {
    /// `None` for a target on which the runtime does not look for a table of kernels.
    pub fn of(triple: &str) -> Option<Self> {
        let known = [
            ("-linux-gnu", Self::Elf),
            ("-apple-darwin", Self::MachO),
            ("-windows-gnu", Self::Coff),
        ];
        let found = known.into_iter().find(|(part, _)| triple.contains(part));
        found.map(|(_, format)| format)
    }

    /// The section in which the runtime looks for the table.
    pub fn section(self) -> &'static str {
        match self {
            Self::Elf => table_section!(elf),
            Self::MachO => table_section!(mach_o, ","),
            Self::Coff => table_section!(coff),
        }
    }

    /// Whether a linked program can be edited. Apple's linker signs it, and macOS kills a program that differs from
    /// its signature.
    pub fn is_editable(self) -> bool {
        self != Self::MachO
    }
}
