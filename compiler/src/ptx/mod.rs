//! A kernel's PTX, after a back end has written it.
//!
//! An [`Object`] is that PTX split into top-level items, with placeholders for what each build must fill in, such as
//! source lines. Objects are what the cache holds. Once filled in, an object is [`Code`], and a `module` is the code of
//! one or more kernels.
//!
//! `limits` and `inline` refuse at build time what the driver would refuse. `short_integers` works around a bug in
//! `ptxas`. `shared_names` finds the source name of each shared array.

mod code;
mod files;
pub mod inline;
mod limits;
pub mod module;
mod object;
mod shared_names;
mod short_integers;

pub use code::{Code, Piece, Role, Static};
pub use files::Files;
pub use limits::{parameter_room, refuse_unless_allowed};
pub use object::{Facts, Import, Imported, Object};
pub use shared_names::SharedSite;
