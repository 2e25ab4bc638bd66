//! Finds the axes of the grid that a kernel is unlikely to be launched with.
//!
//! `thread::index()` is correct for a launch of any shape, and takes a dozen instructions for that. A kernel that has
//! no other use for its position along y or z is nearly always launched with an extent of 1 along that axis. So the
//! specialised entry assumes that, and the launcher checks it.

use warpsmith_abi::annotations::FLATTENED;
use warpsmith_abi::condition::Quantity;

use super::launcher::{Conditions, Quantities};
use crate::llvm::{Module, Value};
use crate::passes::symbols::entry;

/// The intrinsics that read the position and the extent along an axis, and that extent as a quantity for the launcher.
pub struct Axis(String, String, Quantity);

const REGISTER: &str = "llvm.nvvm.read.ptx.sreg.";

/// The unused axes. This also removes the `FLATTENED` annotations. Run it after inlining, once dead values are gone.
pub fn unused(module: &Module) -> Vec<Axis> {
    let axes = [("y", 1), ("z", 2)].into_iter().flat_map(|(name, axis)| {
        [
            ("tid", Quantity::Block(axis)),
            ("ctaid", Quantity::Grid(axis)),
        ]
        .map(|(position, extent)| {
            Axis(
                format!("{REGISTER}{position}.{name}"),
                format!("{REGISTER}n{position}.{name}"),
                extent,
            )
        })
    });
    let is_unused = |Axis(position, ..): &Axis| {
        let mut users = entry(module)
            .calls_in(position)
            .into_iter()
            .flat_map(Value::users);
        users.all(|user| user.calls(FLATTENED))
    };
    let unused = axes.filter(is_unused).collect();
    module
        .calls_of(FLATTENED)
        .into_iter()
        .for_each(Value::pass_through);
    unused
}

/// Makes `kernel` assume an extent of 1 along each of `axes`, and adds the conditions that say so.
pub fn flatten(
    kernel: Value,
    axes: &[Axis],
    quantities: &mut Quantities,
    conditions: &mut Conditions,
) -> Option<()> {
    for Axis(position, extent, quantity) in axes {
        if !kernel.calls_in(position).is_empty() {
            conditions.add(&-&quantities.add(quantity.clone(), 1)? + 1);
            kernel.answer_calls(position, false);
            kernel.answer_calls(extent, true);
        }
    }
    Some(())
}
