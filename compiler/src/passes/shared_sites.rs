//! Finds where the user's code asks for each array in shared memory, so that a report can name it. It changes no code.

use std::iter;

use super::spaces::shared_requests;
use crate::llvm::{Module, Value};
use crate::ptx::SharedSite;
use crate::sites::Sites;

/// The longest chain of calls within the device library that leads to a shared array.
const DEEPEST: usize = 16;

/// Must come before `spaces` places the arrays.
pub fn find(module: &Module, sites: &Sites) -> Vec<SharedSite> {
    let site = |(symbol, request): (String, Value)| {
        let calls = iter::successors(Some(request), |call| {
            call.function().calls_of().first().copied()
        });
        let frame = (calls.take(DEEPEST)).find_map(|call| sites.users_frame(call))?;
        Some(SharedSite {
            symbol,
            site: frame.line(),
            column: frame.column(),
        })
    };
    Vec::from_iter(shared_requests(module).into_iter().filter_map(site))
}
