//! How a program gets the kernels that no library ships, such as those with closures. These are called inferred.
//!
//! Each kernel instance that the host's code can launch leaves a [`Ticket`] in the linked program. If some of those
//! instances are not shipped, the compiler builds the program for the GPU, where each launch calls [`MARKER`] and
//! so instantiates its kernel. The compiler then links the program again, with a [`Table`] of the compiled kernels
//! in [a section of its own](crate::table_section).

use alloc::string::String;
use alloc::vec::Vec;
use core::any::TypeId;
use core::mem::offset_of;

use nanoserde::{DeBin, SerBin};

use crate::image::Image;
use crate::layout::Layout;

/// The undefined function that a launch calls in the GPU build. It takes the kernel's [`Record`](crate::Record), the
/// name of its type, whether a parameter holds an address, the alignment of what its closures capture, and the
/// launch's `Location`.
pub const MARKER: &str = "warpsmith_launches";

/// The name of the section that holds the [`Table`], in each format of object files. It is a macro because the runtime
/// needs the names in attributes, which take no constants.
#[macro_export]
macro_rules! table_section {
    (elf) => {
        "warpsmith_inferred"
    };
    // The segment and the section, with a separator between them.
    (mach_o, $separator:literal) => {
        concat!("__TEXT", $separator, "__warpsmith")
    };
    // The linker sorts sections by what follows the `$`, so the table lies between `before` and `after`.
    (coff, before) => {
        ".rdata$warpsmith_a"
    };
    (coff) => {
        ".rdata$warpsmith_m"
    };
    (coff, after) => {
        ".rdata$warpsmith_z"
    };
}

/// How many bytes from the end of a kernel's path a ticket keeps, for error messages.
const PATH_BYTES: usize = 64;

/// A marker in the linked program, which says that the program can launch one instance of a kernel. The compiler
/// finds tickets by searching for [`Ticket::MAGIC`].
#[repr(C)]
pub struct Ticket {
    magic: [u8; 16],
    /// The instance's type.
    pub id: TypeId,
    /// Its [`signature`].
    pub signature: u64,
    /// A checksum of the signature, which distinguishes a ticket from other bytes. Its lowest bit also encodes
    /// whether the kernel is shipped.
    seal: u64,
    path: [u8; PATH_BYTES],
}

/// A [`Ticket`], as it is read from a linked program.
#[derive(Debug, PartialEq, Eq)]
pub struct Found {
    /// The bytes of its `TypeId`.
    pub id: Vec<u8>,
    /// Its [`signature`].
    pub signature: u64,
    /// The end of the kernel's path.
    pub path: String,
    /// Whether a library ships the instance.
    pub is_shipped: bool,
}

impl Ticket {
    /// The bytes that every ticket starts with.
    pub const MAGIC: [u8; 16] = *b"\xf7warpsmith\x01ticket".first_chunk().unwrap();

    /// The ticket of the instance `id` of the kernel at `path`.
    pub const fn new(id: TypeId, path: &str, layouts: &[Layout], is_shipped: bool) -> Self {
        let signature = signature(path, layouts);
        let (_, end) = (path.as_bytes()).split_at(path.len().saturating_sub(PATH_BYTES));
        let mut path = [0; PATH_BYTES];
        path.split_at_mut(end.len()).0.copy_from_slice(end);
        Self {
            magic: Self::MAGIC,
            id,
            signature,
            seal: seal(signature, is_shipped),
            path,
        }
    }

    /// Reads the ticket at the start of `bytes`. Returns `None` if they are too short or the checksum is wrong.
    pub fn read(bytes: &[u8]) -> Option<Found> {
        let bytes = bytes.get(..size_of::<Self>())?;
        let word = |offset| u64::de_bin(&mut { offset }, bytes).ok();
        let (signature, found) = (
            word(offset_of!(Self, signature))?,
            word(offset_of!(Self, seal))?,
        );
        let is_shipped = ([false, true].into_iter()).find(|&is| seal(signature, is) == found)?;
        let path = String::from_utf8_lossy(&bytes[offset_of!(Self, path)..][..PATH_BYTES]);
        Some(Found {
            id: bytes[offset_of!(Self, id)..][..size_of::<TypeId>()].to_vec(),
            signature,
            path: path.trim_end_matches('\0').into(),
            is_shipped,
        })
    }
}

const fn seal(signature: u64, is_shipped: bool) -> u64 {
    !signature.rotate_left(17) ^ is_shipped as u64
}

/// A hash of a kernel's path and of its parameters' layouts. Both builds can compute it, unlike a `TypeId`.
pub const fn signature(path: &str, mut layouts: &[Layout]) -> u64 {
    let mut all = Layout::of::<()>(path);
    while let [first, rest @ ..] = layouts {
        (all, layouts) = (all.with_field("", first.align, *first), rest);
    }
    all.fingerprint
}

/// The kernels that were compiled for one program.
#[derive(Debug, Default, SerBin, DeBin)]
pub struct Table {
    /// Each instance.
    pub kernels: Vec<Inferred>,
    /// The PTX of all of them.
    pub texts: Vec<String>,
}

/// One compiled instance.
#[derive(Debug, SerBin, DeBin)]
pub struct Inferred {
    /// Which one it is.
    pub identity: Identity,
    /// Its images, from the lowest target up. Their parts are indices into [`Table::texts`].
    pub images: Vec<Image>,
}

/// The facts that identify an instance in both the host's build and the GPU's.
///
/// All closures in one function have the same type name, so the identity includes the places where the instance is
/// launched.
#[derive(Clone, Debug, PartialEq, Eq, SerBin, DeBin)]
pub struct Identity {
    /// Its [`signature`].
    pub signature: u64,
    /// What `type_name` says of it.
    pub type_name: String,
    /// Where it is launched.
    pub places: Vec<Place>,
}

/// A `Location`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, SerBin, DeBin)]
pub struct Place {
    /// The path of the source file.
    pub file: String,
    /// The line in it.
    pub line: u32,
    /// The column in that.
    pub column: u32,
}

impl Place {
    /// A wildcard that matches every place.
    pub fn anywhere() -> Self {
        Self {
            file: "a call through `dyn`".into(),
            line: u32::MAX,
            column: 0,
        }
    }

    /// Whether both are the same place. Folders are ignored, because a generated file is in a different folder in
    /// each build.
    pub fn is(&self, other: &Self) -> bool {
        let [own, others] = [self, other].map(|place| place.file.rsplit(['/', '\\']).next());
        (self.line, self.column, own) == (other.line, other.column, others)
            || [self, other].contains(&&Self::anywhere())
    }
}

impl core::fmt::Display for Place {
    fn fmt(&self, f: &mut core::fmt::Formatter) -> core::fmt::Result {
        match *self == Self::anywhere() {
            true => f.write_str(&self.file),
            false => write!(f, "{}:{}:{}", self.file, self.line, self.column),
        }
    }
}

impl Table {
    /// Finds the instance with this signature and type name that is launched at `place`.
    ///
    /// A type can be in a different module on the GPU, as `glam`'s vectors are. So if no name matches exactly,
    /// names are compared without their modules, and the match must then be unique.
    pub fn find(&self, signature: u64, type_name: &str, place: &Place) -> Option<&Inferred> {
        let here = |kernel: &&Inferred| {
            kernel.identity.signature == signature
                && kernel.identity.places.iter().any(|each| each.is(place))
        };
        let mut candidates = self.kernels.iter().filter(here);
        let short = without_modules(type_name);
        let mut similar = (candidates.clone())
            .filter(|kernel| without_modules(&kernel.identity.type_name) == short);
        (candidates.find(|kernel| kernel.identity.type_name == type_name))
            .or_else(|| similar.next().filter(|_| similar.next().is_none()))
    }
}

/// Removes the module paths from a type name, so that `a::B<c::D>` becomes `B<D>`.
pub fn without_modules(type_name: &str) -> String {
    let is_name = |c: char| c.is_alphanumeric() || c == '_';
    let (modules, last) = type_name.rsplit_once("::").unwrap_or(("", type_name));
    let kept = modules
        .split("::")
        .map(|part| part.trim_end_matches(is_name));
    kept.chain([last]).collect()
}

#[cfg(test)]
mod tests {
    use alloc::vec;

    use super::*;

    #[test]
    fn a_ticket_is_read_from_its_bytes_and_from_nothing_else() {
        let (path, layouts) = ("m::".repeat(30) + "größe", [Layout::of::<u8>("u8")]);
        let ticket = Ticket::new(TypeId::of::<u8>(), &path, &layouts, true);
        // SAFETY: it has no padding.
        let mut bytes: [u8; size_of::<Ticket>()] = unsafe { core::mem::transmute(ticket) };
        let found = Ticket::read(&bytes).unwrap();
        assert!(found.is_shipped && found.path.len() == 64 && path.ends_with(&found.path));
        assert_eq!(found.signature, signature(&path, &layouts));
        assert_eq!(Ticket::read(&bytes[..40]), None);
        bytes[offset_of!(Ticket, signature)] ^= 1;
        assert_eq!(Ticket::read(&bytes), None);
    }

    #[test]
    fn an_instance_is_found_by_its_name_and_place() {
        let place = |line| Place {
            file: "src/main.rs".into(),
            line,
            column: 1,
        };
        let kernel = |(type_name, line): (&str, u32)| Inferred {
            identity: Identity {
                signature: 7,
                type_name: type_name.into(),
                places: vec![place(line)],
            },
            images: Vec::new(),
        };
        let listed = [
            ("k<f::{{closure}}>", 1),
            ("k<f::{{closure}}>", 2),
            ("k<a::V>", 3),
            ("k<b::V>", 3),
            ("k<[scalar::V; 2]>", 4),
        ];
        let table = Table {
            kernels: listed.map(kernel).into(),
            texts: Vec::new(),
        };
        let index = |name, line| {
            let found = table.find(7, name, &place(line))?;
            (table.kernels.iter()).position(|kernel| core::ptr::eq(kernel, found))
        };
        assert_eq!(index("k<f::{{closure}}>", 2), Some(1));
        assert_eq!(index("k<f::{{closure}}>", 3), None);
        assert_eq!(index("k<b::V>", 3), Some(3));
        assert_eq!(index("k<c::V>", 3), None);
        assert_eq!(index("k<[glam::sse2::V; 2]>", 4), Some(4));
        assert!(table.find(8, "k<a::V>", &place(3)).is_none());
    }
}
