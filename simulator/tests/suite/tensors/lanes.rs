//! Stores that several lanes of a warp issue at once.

use warpsmith_abi::tensor_map::{Description, Element};
use warpsmith_sim::{FaultKind, Finding, Gpu, Launch, LaunchError};

/// Lane `i` of two sends the 16 bytes at `step * i` to the same box, in which byte 0 was 1 and theirs is 7.
fn send(instruction: &str, step: u32) -> Result<u8, LaunchError> {
    let gpu = Gpu::new();
    let address = gpu.allocate(16).unwrap();
    gpu.write(address, &1u128.to_le_bytes()).unwrap();
    let map = Description {
        element: Element::U32,
        address,
        extents: [4, 1, 1, 1, 1],
        box_extents: [4, 1, 1, 1, 1],
        ..Description::default()
    };
    let ptx = format!(
        ".version 8.0\n.target sm_90\n.address_size 64
        .visible .entry test(.param .align 64 .b8 given[128]) {{
            .reg .b32 lane, r, s; .reg .b64 map; .shared .align 128 .b8 boxes[256];
            mov.b64 map, given; cvta.param.u64 map, map;
            mov.u32 lane, %tid.x; mov.u32 s, boxes; mad.lo.u32 r, lane, 128, s;
            st.shared.v4.u32 [r], {{7, 0, 0, 0}}; fence.proxy.async; bar.sync 0;
            mad.lo.u32 r, lane, {step}, s;
            {instruction}.bulk_group [map, {{0}}], [r];
            cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;
        }}"
    );
    let launch = Launch {
        check: true,
        ..Launch::new([1; 3], [2, 1, 1])
    };
    let kernel = gpu.load(&ptx).unwrap().kernel("test").unwrap();
    gpu.launch(&kernel, &launch, &map.encode().unwrap())?;
    let mut byte = [0];
    gpu.read(address, &mut byte).unwrap();
    Ok(byte[0])
}

#[test]
fn lanes_may_store_the_same_box_only_from_the_same_place() {
    let store = "cp.async.bulk.tensor.1d.global.shared::cta";
    assert_eq!(send(store, 0), Ok(7));
    let Err(LaunchError::Fault(fault)) = send(store, 128) else {
        panic!("the stores race");
    };
    let is_race =
        |found: &Finding| matches!(found, Finding::MissingWait { .. } | Finding::Race { .. });
    assert!(matches!(&fault.kind, FaultKind::Finding(found) if is_race(found)));
}

#[test]
fn each_lane_reduces() {
    let add = "cp.reduce.async.bulk.tensor.1d.global.shared::cta.add";
    assert_eq!(send(add, 0), Ok(15));
}
