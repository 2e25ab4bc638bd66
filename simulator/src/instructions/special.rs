//! Special registers, such as `%tid.x`.

use crate::lanes::{Row, Slot, row_of};
use crate::launch::{coordinates, volume};
use crate::machine::Context;
use crate::program::{Decoder, Result};
use warpsmith_ptx::{Class, Operand, Type};

/// How far `%clock` and `%globaltimer` move each time a block reads one. They only serve to end
/// loops that wait for a while, and say nothing of speed.
const TICKS_PER_READ: u64 = 256;

/// A value that is the same for a whole warp, given the axis where the register has one.
type Uniform = fn(&mut Context, usize) -> u64;

fn cluster_index(context: &Context, axis: usize) -> u64 {
    (context.block().index[axis] / context.run.shape.cluster[axis]).into()
}

fn tick(context: &mut Context) -> u64 {
    // A loop that watches the clock is no deadlock, though memory stays the same.
    context.worker.changed = true;
    let clock = &mut context.blocks[context.warp.rank].clock;
    *clock += TICKS_PER_READ;
    *clock
}

fn with_axis(name: &str) -> Option<Uniform> {
    Some(match name {
        "%ntid" => |c, axis| c.run.launch.block[axis].into(),
        "%ctaid" => |c, axis| c.block().index[axis].into(),
        "%nctaid" => |c, axis| c.run.launch.grid[axis].into(),
        "%clusterid" => |c, axis| cluster_index(c, axis),
        "%nclusterid" => |c, axis| c.run.shape.clusters[axis].into(),
        "%cluster_ctaid" => {
            |c, axis| coordinates(c.warp.rank as u64, c.run.shape.cluster)[axis].into()
        }
        "%cluster_nctaid" => |c, axis| c.run.shape.cluster[axis].into(),
        _ => return None,
    })
}

fn without_axis(name: &str) -> Option<Uniform> {
    Some(match name {
        "%warpid" => |c, _| c.warp.index as u64,
        "%nwarpid" => |c, _| (c.run.device.threads_per_multiprocessor / 32).into(),
        "%smid" => |c, _| c.block().number % u64::from(c.run.device.multiprocessors.max(1)),
        "%nsmid" => |c, _| c.run.device.multiprocessors.into(),
        "%gridid" => |c, _| c.run.number,
        "%cluster_ctarank" => |c, _| c.warp.rank as u64,
        "%cluster_nctarank" => |c, _| volume(c.run.shape.cluster),
        "%is_explicit_cluster" => |c, _| u64::from(c.run.shape.explicit_cluster).wrapping_neg(),
        "%dynamic_smem_size" => |c, _| c.run.launch.shared_bytes as u64,
        "%total_smem_size" | "%aggr_smem_size" => {
            |c, _| (c.block().shared.len() as u64).next_multiple_of(128)
        }
        "%clock" | "%clock64" | "%globaltimer" | "%globaltimer_lo" => |c, _| tick(c),
        // Reading the upper word does not advance the clock. It is used for timeouts of seconds, so a loop that can
        // only end by timing out is reported as a deadlock.
        "%globaltimer_hi" => |c, _| c.block().clock >> 32,
        "%clock_hi" => |c, _| tick(c) >> 32,
        // Where the driver tells a cooperative launch the address of its grid's barrier.
        "%envreg1" => |c, _| c.run.workspace >> 32,
        "%envreg2" => |c, _| c.run.workspace,
        _ if name.strip_prefix("%envreg")?.parse::<u8>().ok()? < 32 => |_, _| 0,
        _ => return None,
    })
}

fn by_lane(name: &str) -> Option<Row<u32>> {
    let formula: fn(u32) -> u32 = match name {
        "%laneid" => |lane| lane,
        "%lanemask_eq" => |lane| 1 << lane,
        "%lanemask_lt" => |lane| !(!0 << lane),
        "%lanemask_le" => |lane| !(!1 << lane),
        "%lanemask_ge" => |lane| !0 << lane,
        "%lanemask_gt" => |lane| !1 << lane,
        _ => return None,
    };
    Some(row_of(|lane| formula(lane as u32)))
}

/// Emits the reading of `operand` as a `ty`, if it is a special register.
pub fn read(d: &mut Decoder, operand: &Operand, ty: Type) -> Result<Option<Slot>> {
    let Operand::Name(name) = operand else {
        return Ok(None);
    };
    let axis = name
        .split_once('.')
        .and_then(|(name, axis)| Some((name, ["x", "y", "z"].iter().position(|&a| a == axis)?)));
    let uniform = axis
        .and_then(|(name, _)| with_axis(name))
        .or_else(|| without_axis(name));
    let wide =
        matches!(name.as_str(), "%clock64" | "%globaltimer") || name == "%gridid" && ty.size() == 8;
    let result = d.temporary(wide);
    if let Some(read) = uniform {
        let axis = axis.map_or(0, |(_, axis)| axis);
        d.effect(move |context, lanes| {
            let value = read(context, axis);
            context
                .registers
                .write_values(result, context.writable(lanes), [value; 32]);
            Ok(())
        });
    } else if let Some(("%tid", axis)) = axis {
        d.effect(move |context, lanes| {
            context.registers.write(
                result,
                context.writable(lanes),
                context.warp.thread_index[axis],
            );
            Ok(())
        });
    } else if let Some(row) = by_lane(name) {
        d.effect(move |context, lanes| {
            context
                .registers
                .write(result, context.writable(lanes), row);
            Ok(())
        });
    } else {
        return Ok(None);
    }
    d.since(if name.contains("cluster") { 90 } else { 0 })?;
    let suits = wide == (ty.size() == 8)
        && ty.class() != Class::Float
        && (ty == Type::Pred) == (name == "%is_explicit_cluster");
    if suits {
        Ok(Some(result))
    } else {
        Err(format!("`{name}` is not a {ty}"))
    }
}
