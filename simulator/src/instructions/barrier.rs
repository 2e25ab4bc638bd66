//! Barriers of blocks and clusters, and fences.

use super::{Opcodes, load_store, tensor_map, warp};
use crate::checker::Point;
use crate::machine::{Barrier, BarrierMode, Scope, Vote};
use crate::program::{Action, Decoder, Result};
use std::sync::atomic;
use warpsmith_ptx::Type::*;

pub const OPCODES: Opcodes = &[
    (&["bar", "barrier"], barrier),
    (&["membar", "fence"], fence),
];

fn barrier(d: &mut Decoder) -> Result {
    if d.opcode == "bar" && d.flag("warp") {
        return warp::synchronize(d);
    }
    if d.opcode == "barrier" && d.flag("cluster") {
        return cluster_barrier(d);
    }
    d.flag("cta");
    let aligned = d.opcode == "bar" || d.flag("aligned");
    let (mode, operands) = match (d.needs(&["sync", "arrive", "red"])?, d.operands) {
        ("red", [result, operands @ .., predicate]) => {
            let (vote, ty) = match d.needs(&["popc", "and", "or"])? {
                "popc" => (Vote::Count, d.ty(&[U32])?),
                "and" => (Vote::All, d.ty(&[Pred])?),
                _ => (Vote::Any, d.ty(&[Pred])?),
            };
            let (predicate, result) = (d.source(predicate, Pred)?, d.destination(result, ty)?);
            (
                BarrierMode::Reduce {
                    vote,
                    predicate,
                    result,
                },
                operands,
            )
        }
        ("sync", operands) => (BarrierMode::Sync, operands),
        ("arrive", operands @ [_, _]) => (BarrierMode::Arrive, operands),
        _ => return Err("has too few operands".into()),
    };
    let constant = |index: usize| d.immediate(operands.get(index)?).ok();
    if constant(0).is_some_and(|id| !(0..16).contains(&id))
        || constant(1).is_some_and(|count| count % 32 != 0)
    {
        return Err("there are 16 barriers, and they count whole warps".into());
    }
    let (id, count) = match operands {
        [id] => (d.source(id, U32)?, None),
        [id, count] => (d.source(id, U32)?, Some(d.source(count, U32)?)),
        _ => return Err("takes a barrier's number and perhaps a count of threads".into()),
    };
    d.act(Action::Barrier(Box::new(Barrier {
        id,
        count,
        mode,
        aligned,
    })));
    Ok(())
}

fn cluster_barrier(d: &mut Decoder) -> Result {
    d.since(90)?;
    let [] = d.exactly()?;
    d.flag("aligned");
    if d.needs(&["arrive", "wait"])? == "wait" {
        d.flag("acquire");
        d.act(Action::ClusterWait);
        return Ok(());
    }
    let relaxed = d.one_of(&["release", "relaxed"]) == Some("relaxed");
    d.effect(move |context, lanes| {
        context.warp.cluster_arrived |= lanes;
        context.inform(|checker, actor| checker.arrive(actor, lanes, Point::Cluster, relaxed));
        Ok(())
    });
    Ok(())
}

fn fence(d: &mut Decoder) -> Result {
    if d.flag("proxy") {
        return tensor_map::proxy_fence(d);
    }
    let [] = d.exactly()?;
    let scope = if d.opcode == "membar" {
        if d.needs(&["cta", "gl", "sys"])? == "cta" {
            Scope::Block
        } else {
            Scope::Wider
        }
    } else {
        d.one_of(&["sc", "acq_rel", "acquire", "release"]);
        d.one_of(&[
            "mbarrier_init",
            "sync_restrict::shared::cta",
            "sync_restrict::shared::cluster",
        ]);
        load_store::scope(d)?.ok_or("needs a scope, such as `.gpu`")?
    };
    d.effect(move |context, lanes| {
        atomic::fence(atomic::Ordering::SeqCst);
        context.inform(|checker, actor| checker.fence(actor, lanes, scope));
        Ok(())
    });
    Ok(())
}
