//! How `warpsmith-device` asks for shared memory.
//!
//! A Rust static cannot be generic. So each array is an instance of a function that is never inlined, and
//! whose body is only a request. A generator makes the array, and has the function give its address.

/// The name of the shared memory whose size a launch gives.
pub const DYNAMIC_SHARED: &str = "warpsmith_dynamic_shared";

pub struct Request {
    /// `None` for the dynamic memory.
    pub size: Option<u64>,
    pub align: u32,
}

impl Request {
    /// The request that some inline assembly makes, if any.
    pub fn parse(assembly: &str) -> Option<Self> {
        let mut words = assembly.strip_prefix("warpsmith_shared ")?.split(' ');
        Some(Self {
            // PTX has no empty arrays.
            size: words.next()?.parse::<u64>().ok().map(|size| size.max(1)),
            align: words.next()?.parse().ok()?,
        })
    }

    /// A name for the array that is the `index`th of its module.
    pub fn name(&self, index: usize) -> String {
        self.size.map_or(DYNAMIC_SHARED.to_owned(), |_| {
            format!("warpsmith_shared_{index}")
        })
    }
}
