//! Reductions, conversion, multicast, the places that a map can be in, and faults.

use super::{COPY, Memory, SHARED_BYTES, TO_SHARED, WAIT, load, run, store};
use warpsmith_abi::tensor_map::{Description, Element, Interleave, Swizzle};
use warpsmith_sim::{FaultKind, LaunchError};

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
fn a_map_can_be_in_constant_memory() {
    let before = Memory::random(1024, 1);
    let body = format!("cvta.const.u64 map, fixed; {}", load(&[0, 2], 0, 256));
    let (after, _) = run(matrix(Element::U8), &before, &body).unwrap();
    assert!(after.shared[..256] == box_at(&before.tensor, 2));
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
