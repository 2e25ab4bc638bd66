//! Copies of boxes of tensors. This file runs them; `layouts` compares them with loops over their elements, and
//! `features` tries each of the other things that a copy can do or be refused for. `lanes` has more than one thread.

mod features;
mod lanes;
mod layouts;

use warpsmith_abi::tensor_map::Description;
use warpsmith_sim::{Gpu, Launch, LaunchError, Report};

const SHARED_BYTES: usize = 8192;
const COPY: &str = "cp.async.bulk.tensor";
const TO_SHARED: &str = "shared::cluster.global.mbarrier::complete_tx::bytes";
const WAIT: &str = "{ wait: mbarrier.try_wait.parity.shared.b64 p, [full], 0; @!p bra wait; }";

/// The tensor's buffer, and the shared memory of each block.
#[derive(Clone, Debug)]
struct Memory {
    tensor: Vec<u8>,
    shared: Vec<u8>,
}

impl Memory {
    fn random(tensor_bytes: usize, blocks: usize) -> Self {
        let mut random = fastrand::Rng::with_seed(tensor_bytes as u64);
        let mut bytes = |len| Vec::from_iter((0..len).map(|_| random.u8(..)));
        Self {
            tensor: bytes(tensor_bytes),
            shared: bytes(blocks * SHARED_BYTES),
        }
    }
}

/// A list, as PTX writes it.
fn braced(values: &[impl std::fmt::Debug]) -> String {
    format!("{values:?}").replace('[', "{").replace(']', "}")
}

/// Runs `body` under the checker in a cluster of blocks of one thread. It finds the map's generic address in `map`,
/// a copy of the map in the constant `fixed`, and 128 bytes of global memory in `spare`.
fn run(map: Description, before: &Memory, body: &str) -> Result<(Memory, Report), LaunchError> {
    let gpu = Gpu::new();
    let [image, spare, tensor] = [&before.shared[..], &[0; 128], &before.tensor].map(|bytes| {
        let buffer = gpu.allocate(bytes.len()).unwrap();
        gpu.write(buffer, bytes).unwrap();
        buffer
    });
    let mut parameters = Description {
        address: tensor,
        ..map
    }
    .encode()
    .unwrap()
    .to_vec();
    let encoded = braced(&parameters);
    let ptx = format!(
        ".version 8.7\n.target sm_90a\n.address_size 64
        .const .align 64 .b8 fixed[128] = {encoded};
        .visible .entry test(.param .align 64 .b8 given[128], .param .u64 pointers[3]) {{
            .reg .pred p; .reg .b16 h; .reg .b32 r; .reg .b64 d, map, image, spare, tensor;
            .shared .align 1024 .b8 s[{SHARED_BYTES}]; .shared .b64 full; .shared .b64 ready;
            mov.b64 map, given; cvta.param.u64 map, map;
            ld.param.u64 image, [pointers]; ld.param.u64 spare, [pointers+8]; ld.param.u64 tensor, [pointers+16];
            mov.u32 r, %ctaid.x; mad.wide.u32 image, r, {SHARED_BYTES}, image;
            mbarrier.init.shared.b64 [full], 1; mbarrier.init.shared.b64 [ready], 1;
            mbarrier.arrive.expect_tx.shared.b64 _, [ready], {SHARED_BYTES};
            cp.async.bulk.{TO_SHARED} [s], [image], {SHARED_BYTES}, [ready];
            start: mbarrier.try_wait.parity.shared.b64 p, [ready], 0; @!p bra start;
            barrier.cluster.arrive; barrier.cluster.wait;
            {body}
            fence.proxy.async; cp.async.bulk.global.shared::cta.bulk_group [image], [s], {SHARED_BYTES};
            cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;
        }}"
    );
    let module = gpu.load(&ptx).unwrap_or_else(|error| panic!("{error}"));
    parameters.extend(
        [image, spare, tensor]
            .into_iter()
            .flat_map(u64::to_le_bytes),
    );
    let blocks = [(before.shared.len() / SHARED_BYTES) as u32, 1, 1];
    let launch = Launch {
        check: true,
        counters: true,
        cluster: Some(blocks),
        ..Launch::new(blocks, [1; 3])
    };
    let report = gpu.launch(&module.kernel("test").unwrap(), &launch, &parameters)?;
    let mut after = before.clone();
    gpu.read(tensor, &mut after.tensor).unwrap();
    gpu.read(image, &mut after.shared).unwrap();
    Ok((after, report))
}

fn load(corner: &[i64], start: usize, bytes: usize) -> String {
    let (rank, corner) = (corner.len(), braced(corner));
    format!(
        "mbarrier.arrive.expect_tx.shared.b64 _, [full], {bytes};
        {COPY}.{rank}d.{TO_SHARED} [s+{start}], [map, {corner}], [full]; {WAIT}"
    )
}

fn store(corner: &[i64], start: usize) -> String {
    let (rank, corner) = (corner.len(), braced(corner));
    format!("{COPY}.{rank}d.global.shared::cta.bulk_group [map, {corner}], [s+{start}];")
}
