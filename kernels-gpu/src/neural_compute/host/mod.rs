//! Layers, the network that runs them, and the files that they come from.

mod description;
mod error;
mod layer;
mod network;
mod step;
mod weights;

pub use error::Error;
pub use layer::Layer;
pub use network::Network;
pub use weights::Weights;

type Result<T = ()> = core::result::Result<T, Error>;
