//! What the passes know about a kernel, apart from its IR.

use warpsmith_abi::{Description, Target};

use crate::sites::Sites;

pub struct Job<'a> {
    pub description: &'a Description,
    /// The name that its general entry gets in the PTX.
    pub entry: &'a str,
    pub target: Target,
    pub sites: &'a Sites<'a>,
}
