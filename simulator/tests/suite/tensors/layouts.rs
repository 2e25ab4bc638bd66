//! Random boxes of random tensors.

use super::{Memory, load, run, store};
use warpsmith_abi::tensor_map::{Description, Element, Fill, Swizzle};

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
