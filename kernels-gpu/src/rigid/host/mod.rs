//! The host's side: bodies as a user describes them, and the world that steps them.

mod body;
mod colours;
mod contacts;
mod error;
mod settings;
mod world;

pub use body::{Body, Shape};
pub use contacts::{ContactPoint, Partner};
pub use error::Error;
pub use world::World;
