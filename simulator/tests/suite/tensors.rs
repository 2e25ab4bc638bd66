//! Copies of boxes of tensors, against loops over their elements.

use warpsmith_abi::tensor_map::{Description, Element, Fill, Interleave, Swizzle};
use warpsmith_sim::{FaultKind, Gpu, Launch, LaunchError, Report};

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

/// Runs `body` under the checker in a cluster of blocks of one thread. It finds the map's generic address in `map`,
/// and 128 bytes of global memory in `spare`.
fn run(map: Description, before: &Memory, body: &str) -> Result<(Memory, Report), LaunchError> {
    let ptx = format!(
        ".version 8.7\n.target sm_90a\n.address_size 64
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
    let gpu = Gpu::new();
    let module = gpu.load(&ptx).unwrap_or_else(|error| panic!("{error}"));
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
    let (rank, corner) = (
        corner.len(),
        format!("{corner:?}").replace('[', "{").replace(']', "}"),
    );
    format!(
        "mbarrier.arrive.expect_tx.shared.b64 _, [full], {bytes};
        {COPY}.{rank}d.{TO_SHARED} [s+{start}], [map, {corner}], [full]; {WAIT}"
    )
}

fn store(corner: &[i64], start: usize) -> String {
    let (rank, corner) = (
        corner.len(),
        format!("{corner:?}").replace('[', "{").replace(']', "}"),
    );
    format!("{COPY}.{rank}d.global.shared::cta.bulk_group [map, {corner}], [s+{start}];")
}

/// The coordinates of the elements of a box, in the order in which shared memory has them.
fn elements(map: &Description, corner: &[i64]) -> Vec<Vec<i64>> {
    let mut all = vec![vec![]];
    for (axis, &first) in corner.iter().enumerate() {
        let step = if axis == 0 {
            1
        } else {
            map.element_strides[axis] as usize
        };
        let along = (first..first + i64::from(map.box_extents[axis])).step_by(step);
        all = along
            .flat_map(|next| all.iter().map(move |inner| [&inner[..], &[next]].concat()))
            .collect();
    }
    all
}

fn in_tensor(map: &Description, element: &[i64]) -> Option<usize> {
    let strides = std::iter::once(map.element.size() as u64).chain(map.strides);
    let terms = element.iter().zip(map.extents).zip(strides);
    terms
        .map(|((&at, extent), stride)| {
            (0..extent as i64)
                .contains(&at)
                .then(|| at as usize * stride as usize)
        })
        .sum()
}

/// The manual's figures: in line `n` of 128 bytes, chunk `c` goes to `c ^ n % period`.
fn in_shared(swizzle: Swizzle, offset: usize) -> usize {
    let period = match swizzle {
        Swizzle::None => 1,
        Swizzle::Bytes32 => 2,
        Swizzle::Bytes64 => 4,
        Swizzle::Bytes128 => 8,
    };
    let (line, chunk) = (offset / 128, offset % 128 / 16);
    128 * line + 16 * (chunk ^ (line % period)) + offset % 16
}

/// A padded tensor, with a corner that may be outside it, and its bytes.
fn random_case(
    random: &mut fastrand::Rng,
    rank: usize,
    swizzle: Swizzle,
) -> (Description, Vec<i64>, usize) {
    let element = [Element::U8, Element::F16, Element::F32, Element::F64][random.usize(..4)];
    let fill = if element != Element::U8 && random.bool() {
        Fill::Nan
    } else {
        Fill::Zero
    };
    let mut map = Description {
        element,
        rank,
        swizzle,
        fill,
        ..Description::default()
    };
    let (size, most) = (element.size(), [0, 0, 20, 6, 3, 2][rank]);
    let row = if swizzle == Swizzle::None {
        16 * random.usize(1..=9)
    } else {
        swizzle.span()
    };
    (map.extents[0], map.box_extents[0]) = (random.u64(1..=200 / size as u64), (row / size) as u32);
    let mut corner = vec![random.i64(-1..3) * 16 / size as i64];
    let mut bytes = (map.extents[0] * size as u64).next_multiple_of(16) + 16;
    for axis in 1..rank {
        (map.extents[axis], map.box_extents[axis]) =
            (random.u64(2..=most + 1), random.u32(2..=most as u32));
        (map.strides[axis - 1], map.element_strides[axis]) =
            (bytes, [1, 1, 2, 3][random.usize(..4)]);
        corner.push(random.i64(-1..2));
        bytes *= map.extents[axis];
    }
    (map, corner, bytes as usize)
}

#[test]
fn boxes_of_every_rank_and_swizzle_go_both_ways() {
    let random = &mut fastrand::Rng::with_seed(90);
    let swizzles = [
        Swizzle::None,
        Swizzle::Bytes32,
        Swizzle::Bytes64,
        Swizzle::Bytes128,
    ];
    for case in 0..100 {
        let (map, corner, bytes) = random_case(random, 1 + case % 5, swizzles[case % 4]);
        let (before, size, start) = (
            Memory::random(bytes, 1),
            map.element.size(),
            128 * random.usize(..8),
        );
        let shared = |index: usize| in_shared(map.swizzle, start + index * size);

        let (mut expected, all) = (before.shared.clone(), elements(&map, &corner));
        for (index, element) in all.iter().enumerate() {
            let fill = if map.fill == Fill::Nan {
                [0xf7, 0x7f]
            } else {
                [0, 0]
            }
            .repeat(4);
            let value = in_tensor(&map, element).map_or(&fill[..], |at| &before.tensor[at..]);
            expected[shared(index)..][..size].copy_from_slice(&value[..size]);
        }
        let (after, _) = run(map, &before, &load(&corner, start, all.len() * size)).unwrap();
        assert!(after.shared == expected, "{map:?} {corner:?}");

        // A store is clipped only to whole chunks of 16 bytes.
        let mut widened = map;
        widened.extents[0] = map.extents[0].next_multiple_of(16 / size as u64);
        let (mut expected, corner) = (
            before.tensor.clone(),
            Vec::from_iter(corner.iter().map(|it| it.abs())),
        );
        for (index, element) in elements(&map, &corner).iter().enumerate() {
            if let Some(at) = in_tensor(&widened, element) {
                expected[at..][..size].copy_from_slice(&before.shared[shared(index)..][..size]);
            }
        }
        let (after, _) = run(map, &before, &store(&corner, start)).unwrap();
        assert!(after.tensor == expected, "{map:?} {corner:?}");
    }
}

/// Eight rows of 128 bytes, with a box of four rows of 64.
fn matrix(element: Element) -> Description {
    let per_row = 128 / element.size() as u32;
    Description {
        element,
        rank: 2,
        extents: [per_row.into(), 8, 1, 1, 1],
        strides: [128, 0, 0, 0],
        box_extents: [per_row / 2, 4, 1, 1, 1],
        ..Description::default()
    }
}

fn words(bytes: &[u8]) -> Vec<u32> {
    bytes
        .as_chunks()
        .0
        .iter()
        .map(|&word| u32::from_le_bytes(word))
        .collect()
}

/// The box of `matrix` that starts at this row.
fn box_at(tensor: &[u8], row: usize) -> Vec<u8> {
    tensor
        .chunks(128)
        .skip(row)
        .take(4)
        .flat_map(|row| &row[..64])
        .copied()
        .collect()
}

#[test]
fn a_reduction_takes_its_type_from_the_map() {
    let mut before = Memory::random(1024, 1);
    // No word is a NaN or an infinity.
    before
        .tensor
        .iter_mut()
        .chain(&mut before.shared)
        .for_each(|byte| *byte &= 0xbf);
    type Operation = fn(u32, u32) -> u32;
    let cases: [(_, _, Operation); 5] = [
        ("add", Element::U32, u32::wrapping_add),
        ("add", Element::F32, |a, b| {
            (f32::from_bits(a) + f32::from_bits(b)).to_bits()
        }),
        ("min", Element::U32, u32::min),
        ("min", Element::I32, |a, b| (a as i32).min(b as i32) as u32),
        ("xor", Element::U64, |a, b| a ^ b),
    ];
    for (name, element, operation) in cases {
        let body = format!(
            "cp.reduce.async.bulk.tensor.2d.global.shared::cta.{name}.tile.bulk_group [map, {{0, 2}}], [s];"
        );
        let (after, _) = run(matrix(element), &before, &body).unwrap();
        let operands = words(&box_at(&before.tensor, 2))
            .into_iter()
            .zip(words(&before.shared));
        assert_eq!(
            words(&box_at(&after.tensor, 2)),
            Vec::from_iter(operands.map(|(a, b)| operation(a, b))),
            "{name}"
        );
    }
}

#[test]
fn a_load_of_tf32_rounds_to_even() {
    let cases = [
        [0x3f80_1000u32, 0x3f80_0000],
        [0x3f80_3000, 0x3f80_4000],
        [0xbf80_1001, 0xbf80_2000],
        [0x7f80_0001; 2],
    ];
    let mut before = Memory::random(1024, 1);
    before.tensor.splice(
        ..16,
        cases.iter().flat_map(|[given, _]| given.to_le_bytes()),
    );
    let (after, _) = run(matrix(Element::Tf32), &before, &load(&[0, 0], 0, 256)).unwrap();
    assert_eq!(
        words(&after.shared[..16]),
        cases.map(|[_, rounded]| rounded)
    );
}

#[test]
fn a_multicast_reaches_the_blocks_of_its_mask_and_reads_once() {
    let before = Memory::random(1024, 4);
    let body = format!("setp.eq.u32 p, r, 1; createpolicy.fractional.L2::evict_last.b64 d, 1.0; mov.b16 h, 0b1101;
        prefetch.tensormap [map]; cp.async.bulk.prefetch.tensor.2d.L2.global [map, {{0, 1}}];
        @p {COPY}.2d.{TO_SHARED}.multicast::cluster.L2::cache_hint [s], [map, {{0, 1}}], [full], h, d;
        @p bra done; mbarrier.arrive.expect_tx.shared.b64 _, [full], 256; {WAIT}
        done: barrier.cluster.arrive; barrier.cluster.wait;");
    let (after, report) = run(matrix(Element::F16), &before, &body).unwrap();
    let mut expected = before.shared.clone();
    for block in [0, 2, 3] {
        expected[block * SHARED_BYTES..][..256].copy_from_slice(&box_at(&before.tensor, 1));
    }
    assert!(after.shared == expected);
    let total = report.counters.unwrap().total;
    let images = 4 * SHARED_BYTES as u64;
    assert_eq!(total.global.bytes_read, images + 256);
    assert_eq!(total.shared.bytes_written, images + 3 * 256);
    assert_eq!(total.sectors, (2 * images + 256) / 32);
}

#[test]
fn a_kernel_builds_a_map_and_must_release_and_acquire_it() {
    let fields = [
        "global_address.b64 [s+1024], tensor",
        "rank.b32 [s+1024], 1",
        "elemtype.b32 [s+1024], 10",
        "box_dim.b32 [s+1024], 0, 32",
        "box_dim.b32 [s+1024], 1, 4",
        "global_dim.b32 [s+1024], 0, 64",
        "global_dim.b32 [s+1024], 1, 8",
        "global_stride.b64 [s+1024], 0, 128",
    ];
    let build = fields
        .map(|field| format!("tensormap.replace.tile.shared::cta.b1024.{field};"))
        .concat();
    let publish = "tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned [spare], [s+1024], 128;";
    let change = "tensormap.replace.tile.global_address.global.b1024.b64 [spare], tensor;";
    let release = "fence.proxy.tensormap::generic.release.gpu;";
    let acquire = "fence.proxy.tensormap::generic.acquire.gpu [spare], 128;";
    let other = "fence.proxy.tensormap::generic.acquire.gpu [tensor], 128;";
    let mut before = Memory::random(1024, 1);
    before.shared.fill(0);
    for (steps, is_right) in [
        (&[acquire][..], true),
        (&[change, release, acquire], true),
        (&[], false),
        (&[other], false),
        (&[change, acquire], false),
        (&[acquire, change, release], false),
    ] {
        let body = format!(
            "{build} {publish} {} mov.b64 map, spare; {}",
            steps.concat(),
            load(&[0, 3], 0, 256)
        );
        match run(matrix(Element::U8), &before, &body) {
            Ok((after, _)) => assert!(
                is_right && after.shared[..256] == box_at(&before.tensor, 3),
                "{steps:?}"
            ),
            Err(error) => assert!(
                !is_right && error.to_string().contains("missing tensor map fence"),
                "{error}"
            ),
        }
    }
}

#[test]
fn what_a_gpu_refuses_is_a_fault() {
    let (map, before) = (matrix(Element::F16), Memory::random(1024, 1));
    let with_map = |setup: &str| format!("{setup} {}", load(&[0, 0], 0, 256));
    let longer = Description {
        extents: [64, 9, 1, 1, 1],
        ..map
    };
    let interleaved = Description {
        rank: 3,
        interleave: Interleave::Bytes16,
        ..map
    };
    for (map, body, message) in [
        (
            map,
            load(&[0, 0], 64, 256),
            "misaligned address: write of 128 bytes at offset 64",
        ),
        (
            map,
            with_map("add.u64 map, map, 16;"),
            "misaligned address: read of 64 bytes at offset 16",
        ),
        (
            map,
            load(&[0, 0], SHARED_BYTES - 128, 256),
            "illegal address: write of 256 bytes",
        ),
        (
            longer,
            load(&[0, 5], 0, 256),
            "illegal address: read of 64 bytes at offset 1024",
        ),
        (
            map,
            load(&[0], 0, 256),
            "has 2 dimensions, and the instruction 1",
        ),
        (map, load(&[4, 0], 0, 256), "starts 8 bytes into a row"),
        (map, store(&[0, -1], 0), "cannot start at [0, -1]"),
        (
            map,
            with_map("mov.b64 map, spare;"),
            "is not valid: a row of the box has 1 bytes",
        ),
        (
            map,
            with_map("cvta.shared.u64 map, s;"),
            "is in shared or local memory",
        ),
        (
            map,
            store(&[0, 0], 0).replace("cp.", "cp.reduce.xor."),
            "`F16` has no reduction `.xor`",
        ),
        (
            map,
            format!("{COPY}.2d.{TO_SHARED}.multicast::cluster [s], [map, {{0, 0}}], [full], 3;"),
            "the mask 0b11",
        ),
        (
            interleaved,
            load(&[0, 0, 0], 0, 256),
            "no interleaved tensors",
        ),
        (
            Description {
                swizzle: Swizzle::Bytes128,
                ..map
            },
            load(&[0, 0], 0, 256),
            "these have 64",
        ),
    ] {
        let Err(LaunchError::Fault(fault)) = run(map, &before, &body) else {
            panic!("no fault for {body}");
        };
        assert!(
            !matches!(fault.kind, FaultKind::Finding(_)) && fault.to_string().contains(message),
            "{fault}"
        );
    }
}
