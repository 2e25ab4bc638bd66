//! Reading and changing a tensor map, and the fences between proxies.

use super::{Opcodes, load_store};
use crate::AccessKind::{self, Read, Write};
use crate::checker::{Proxy, ProxyFence};
use crate::lanes::{each, first};
use crate::machine::{Context, Outcome, Owner, Request, Window};
use crate::program::{Action, Address, Decoder, Result};
use warpsmith_abi::tensor_map::{ALIGN, Description, Element, Field, MAX_RANK, SIZE};
use warpsmith_ptx::Operand;
use warpsmith_ptx::Type::*;

pub const OPCODES: Opcodes = &[(&["tensormap"], tensormap)];

/// `tensormap.replace` numbers the types in another order than `cuda.h`.
const ELEMENTS: [Element; 13] = {
    use Element::*;
    [
        U8, U16, U32, I32, U64, I64, F16, F32, F32Ftz, F64, Bf16, Tf32, Tf32Ftz,
    ]
};

/// The map that a copy of one lane names.
pub fn read(context: &mut Context, map: Address, lane: usize) -> Outcome<Description> {
    let (address, access) = (map.of_lane(context.registers, lane), (map.window, Read));
    context.require_alignment(lane, access, address, ALIGN)?;
    let region = context.locate_spans(lane, access, std::iter::once((address, SIZE)))?;
    let Some(region) = region.filter(|it| !matches!(it.owner, Owner::Shared { .. } | Owner::Local))
    else {
        return Err(context.illegal(lane, "a tensor map must be a kernel's parameter, or in constant or global memory; this one is in shared or local memory"));
    };
    let offset = (address - region.start) as usize;
    context.watch_through(
        Proxy::TensorMap(address),
        lane,
        Read,
        &region,
        std::iter::once(offset..offset + SIZE),
    )?;
    // SAFETY: `locate_spans` checked that many bytes.
    let bytes = unsafe { region.host.add(offset).cast::<[u8; SIZE]>().read() };
    Description::decode(&bytes).map_err(|error| {
        let target = context.run.target(&region, address);
        context.illegal(
            lane,
            format!("the tensor map at {target} is not valid: {error}"),
        )
    })
}

/// An ordinary access of one lane to a whole map.
fn access(
    context: &mut Context,
    map: Address,
    kind: AccessKind,
    lane: usize,
) -> Outcome<*mut [u8; SIZE]> {
    const PART: usize = 16;
    let address = map.of_lane(context.registers, lane);
    context.require_alignment(lane, (map.window, kind), address, ALIGN)?;
    context.locate_spans(lane, (map.window, kind), std::iter::once((address, SIZE)))?;
    let request = Request::weak(map.window, kind, PART);
    let start = context.access_one(&request, address, lane)?;
    for offset in (PART..SIZE).step_by(PART) {
        context.access_one(&request, address + offset as u64, lane)?;
    }
    Ok(start.cast())
}

fn tensormap(d: &mut Decoder) -> Result {
    d.since(90)?;
    match d.needs(&["replace", "cp_fenceproxy"])? {
        "replace" => replace(d),
        _ => publish(d),
    }
}

fn replace(d: &mut Decoder) -> Result {
    d.only_sm_90a()?;
    d.needs(&["tile"])?;
    d.needs(&["b1024"])?;
    let window = load_store::window(d)?;
    if !matches!(window, Window::Generic | Window::Global | Window::Shared) {
        return Err("works only on global and shared memory".into());
    }
    let name = d.needs(&[
        "global_address",
        "rank",
        "box_dim",
        "global_dim",
        "global_stride",
        "element_stride",
        "elemtype",
        "interleave_layout",
        "swizzle_mode",
        "fill_mode",
    ])?;
    let ty = d.ty(&[if matches!(name, "global_address" | "global_stride") {
        B64
    } else {
        B32
    }])?;
    let indexed = |field: fn(usize) -> Field, count: usize| {
        let [map, index, value] = d.exactly()?;
        let index = usize::try_from(d.immediate(index)?)
            .ok()
            .filter(|&it| it < count);
        Result::Ok((
            map,
            field(index.ok_or(format!("the field has {count} entries"))?),
            value,
        ))
    };
    let single = |field| d.exactly().map(|[map, value]| (map, field, value));
    let (map, field, value) = match name {
        "box_dim" => indexed(Field::BoxExtent, MAX_RANK),
        "global_dim" => indexed(Field::Extent, MAX_RANK),
        "global_stride" => indexed(Field::Stride, MAX_RANK - 1),
        "element_stride" => indexed(Field::ElementStride, MAX_RANK),
        "global_address" => single(Field::Address),
        "rank" => single(Field::Rank),
        "elemtype" => single(Field::Element),
        "interleave_layout" => single(Field::Interleave),
        "swizzle_mode" => single(Field::Swizzle),
        _ => single(Field::Fill),
    }?;
    let choice = |d: &Decoder, count: usize| {
        let choice = usize::try_from(d.immediate(value)?)
            .ok()
            .filter(|&it| it < count);
        choice.ok_or(format!("the value must be below {count}"))
    };
    let constant = match field {
        Field::Element => Some(ELEMENTS[choice(d, ELEMENTS.len())?].code() as usize),
        Field::Interleave => Some(choice(d, 3)?),
        Field::Swizzle => Some(choice(d, 4)?),
        Field::Fill => Some(choice(d, 2)?),
        _ => None,
    };
    let value = match constant {
        Some(code) => d.constant(code as u64, false),
        None => d.source(value, ty)?,
    };
    let map = d.address(map, window)?;
    d.effect(move |context, lanes| {
        for lane in each(lanes) {
            // The instruction counts the rank from zero.
            let value = context.registers.get(value, lane) + u64::from(field == Field::Rank);
            let pointer = access(context, map, Write, lane)?;
            // SAFETY: `access` checked the whole map.
            let mut bytes = unsafe { pointer.read() };
            field.set(&mut bytes, value);
            // SAFETY: as above.
            unsafe { pointer.write(bytes) };
        }
        Ok(())
    });
    Ok(())
}

fn whole_map(d: &Decoder, size: &Operand) -> Result {
    match d.immediate(size)? == SIZE as i64 {
        true => Ok(()),
        false => Err(format!("the size must be {SIZE}")),
    }
}

/// `tensormap.cp_fenceproxy`: a warp copies a map from shared to global memory, and releases it.
fn publish(d: &mut Decoder) -> Result {
    for modifier in [
        "global",
        "shared::cta",
        "tensormap::generic",
        "release",
        "sync",
        "aligned",
    ] {
        d.needs(&[modifier])?;
    }
    load_store::scope(d)?.ok_or("needs a scope, such as `.gpu`")?;
    let [to, from, size] = d.exactly()?;
    whole_map(d, size)?;
    let (to, from) = (
        d.address(to, Window::Global)?,
        d.address(from, Window::Shared)?,
    );
    d.act(Action::Converge);
    d.effect(move |context, lanes| {
        context.inform(|checker, actor| checker.sync_lanes(actor, lanes));
        let source = access(context, from, Read, first(lanes))?;
        let target = access(context, to, Write, first(lanes))?;
        // SAFETY: `access` checked both maps.
        unsafe { target.write(source.read()) };
        context.inform(|checker, actor| {
            checker.sync_lanes(actor, lanes);
            checker.fence_proxy(actor, lanes, ProxyFence::ReleaseMaps);
        });
        Ok(())
    });
    Ok(())
}

/// `fence.proxy`. All proxies see the same memory here, so only the checker needs to know.
pub fn proxy_fence(d: &mut Decoder) -> Result {
    let kind = d.needs(&["alias", "async", "tensormap::generic"])?;
    d.since(if kind == "alias" { 0 } else { 90 })?;
    let fences: &[ProxyFence] = match kind {
        "alias" => &[],
        "async" => match load_store::window(d)? {
            Window::Generic => &[ProxyFence::Shared, ProxyFence::Global],
            Window::Shared | Window::Cluster => &[ProxyFence::Shared],
            Window::Global => &[ProxyFence::Global],
            _ => return Err("is for shared or global memory".into()),
        },
        _ => {
            load_store::scope(d)?.ok_or("needs a scope, such as `.gpu`")?;
            if d.needs(&["release", "acquire"])? == "acquire" {
                return acquire(d);
            }
            &[ProxyFence::ReleaseMaps]
        }
    };
    let [] = d.exactly()?;
    d.effect(move |context, lanes| {
        for &fence in fences {
            context.inform(|checker, actor| checker.fence_proxy(actor, lanes, fence));
        }
        Ok(())
    });
    Ok(())
}

fn acquire(d: &mut Decoder) -> Result {
    let [map, size] = d.exactly()?;
    whole_map(d, size)?;
    let map = d.address(map, Window::Generic)?;
    d.effect(move |context, lanes| {
        for lane in each(lanes) {
            let fence = ProxyFence::AcquireMap(map.of_lane(context.registers, lane));
            context.inform(|checker, actor| checker.fence_proxy(actor, 1 << lane, fence));
        }
        Ok(())
    });
    Ok(())
}
