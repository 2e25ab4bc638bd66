use warpsmith::tensor_map::{Description, Element, Swizzle};
use warpsmith::{Buffer, Device, Error, Grid, Parameters, Plain, Result, Value};
use warpsmith_tests::tensor_maps::*;

use crate::{device, refused};

const ONE: Grid = Grid::linear(1).shared_bytes(SHARED_BYTES);

/// The best device if it is a Hopper, and otherwise a simulated one.
fn hopper() -> Result<Device> {
    match device() {
        best if best.properties().compute_capability == (9, 0) => Ok(best),
        _ => Device::named("sim:sm_90"),
    }
}

/// The words of a box of `rows` by `row_bytes` at `corner`, in a tensor whose byte `i` is `byte(i)`. As the PTX
/// manual draws it, a swizzle of `n` chunks permutes each 128 bytes by their number modulo `n`.
fn expected_panel(
    size: usize,
    shape: &[usize],
    corner: [i32; 5],
    [rows, row_bytes, chunks]: [usize; 3],
) -> Vec<u32> {
    let mut panel = vec![0; rows * row_bytes];
    for at in 0..panel.len() {
        let mut position = corner.map(i64::from);
        position[0] += (at % row_bytes / size) as i64;
        position[1] += (at / row_bytes) as i64;
        let mut axes = position.into_iter().zip(shape).rev();
        let element = axes.try_fold(0, |element, (index, &extent)| {
            let index = usize::try_from(index).ok().filter(|&it| it < extent)?;
            Some(element * extent + index)
        });
        let place = at ^ (at / 128 % chunks * 16);
        panel[place] = element.map_or(0, |element| byte(element * size + at % size));
    }
    let (words, _) = panel.as_chunks();
    words.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

fn byte(index: usize) -> u8 {
    (index % 251 + 1) as u8
}

fn tensor<T: Plain, const N: usize>(
    device: &Device,
    shape: &[usize],
    from_bytes: fn([u8; N]) -> T,
) -> Result<Buffer<T>> {
    let element = |i| from_bytes(std::array::from_fn(|k| byte(i * N + k)));
    device.upload(&Vec::from_iter((0..shape.iter().product()).map(element)))
}

#[test]
fn a_box_has_the_swizzle_of_its_type_and_zeros_beyond_the_edges() -> Result<()> {
    let device = hopper()?;
    macro_rules! check {
        ($type:ty, $shape:expr, $rows:literal by $columns:literal at $corner:expr, $row_bytes:literal in $chunks:literal) => {{
            let values = tensor(&device, &$shape, <$type>::from_le_bytes)?;
            let layout = [$rows, $row_bytes, $chunks];
            let expected = expected_panel(size_of::<$type>(), &$shape, $corner, layout);
            let (mut words, mut shape) =
                (device.zeros(expected.len())?, device.zeros($shape.len())?);
            read_panel::launch::<$type, { $shape.len() }, $rows, $columns>(
                &device,
                ONE,
                1,
                (&values, $shape),
                $corner,
                &mut words,
                &mut shape,
            )?;
            assert_eq!(words.download()?, expected);
            assert_eq!(shape.download()?, $shape.map(|extent| extent + 1));
        }};
    }
    check!(u8, [160, 9], 8 by 256 at [48, 3, 0, 0, 0], 128 in 8);
    check!(u16, [40, 20], 16 by 32 at [-8, -2, 0, 0, 0], 64 in 4);
    check!(f32, [12, 17], 16 by 8 at [4, 1, 0, 0, 0], 32 in 2);
    check!(u64, [8, 4, 3, 2, 3], 3 by 6 at [4, 2, 1, 1, 2], 48 in 1);
    Ok(())
}

/// Tiles hang over both edges of this.
const SHAPE: [usize; 2] = [100, 11];
const LEN: usize = SHAPE[0] * SHAPE[1];

fn interleave(
    device: &Device,
    [even, odd]: [&Buffer<u32>; 2],
    to: &mut Buffer<u32>,
    fails: bool,
) -> Result<()> {
    let grid = Grid::blocks([4, 2, 1]).shared_bytes(SHARED_BYTES);
    let (even, odd) = ((even, SHAPE), (odd, SHAPE));
    interleave_tiles::launch(
        device,
        grid,
        SourcesArguments { even, odd },
        (to, SHAPE),
        fails,
    )
}

fn sources(first: u32) -> [Vec<u32>; 3] {
    let value = |i: usize, source| first + 2 * i as u32 + source;
    [
        (0..LEN).map(|i| value(i, 0)).collect(),
        (0..LEN).map(|i| value(i, 1)).collect(),
        (0..LEN)
            .map(|i| value(i, (i % SHAPE[0] / 32 % 2) as u32))
            .collect(),
    ]
}

#[test]
fn maps_work_in_a_group_in_a_cluster_and_in_a_graph() -> Result<()> {
    let device = hopper()?;
    let [mut even, mut odd, mut to] = [(); 3].map(|()| device.zeros(LEN).unwrap());
    let mut graph = device.graph(|| interleave(&device, [&even, &odd], &mut to, false))?;
    for first in [1, 5000] {
        let [evens, odds, expected] = sources(first);
        even.upload(&evens)?;
        odd.upload(&odds)?;
        graph.replay()?;
        assert_eq!(to.download()?, expected);
    }
    Ok(())
}

#[test]
fn the_buffer_of_a_map_is_ordered_and_poisoned_like_any_other() -> Result<()> {
    let device = hopper()?;
    let (stream, [evens, odds, expected]) = (device.stream()?, sources(1));
    let (even, odd) = (device.upload(&evens)?, device.upload(&odds)?);
    let (mut middle, mut last) = (device.zeros(LEN)?, device.zeros(LEN)?);
    interleave(&stream, [&even, &odd], &mut middle, false)?;
    interleave(&device, [&middle, &middle], &mut last, false)?;
    assert_eq!(last.download()?, expected);

    interleave(&device, [&even, &odd], &mut last, true)?;
    assert!(matches!(device.synchronize(), Err(Error::Panic(_))));
    assert!(matches!(last.download(), Err(Error::Spoiled(_))));
    let reading = interleave(&device, [&last, &odd], &mut middle, false);
    assert!(matches!(reading, Err(Error::Spoiled(_))));
    assert_eq!(even.download()?, evens);
    Ok(())
}

#[test]
fn a_tensor_that_can_have_no_map_is_refused() -> Result<()> {
    let launch = |device: &Device, values: &Buffer<f32>, shape| {
        let (mut words, mut extents) = (device.zeros(128)?, device.zeros(2)?);
        let map = (values, shape);
        read_panel::launch::<f32, 2, 16, 8>(device, ONE, 0, map, [0; 5], &mut words, &mut extents)
    };
    let device = hopper()?;
    let values = device.zeros(25)?;
    for (range, shape, problem) in [
        (0..24, [8, 4], "has 24 elements, but [8, 4] needs 32"),
        (
            0..24,
            [6, 4],
            "a row has 24 bytes, which is not a multiple of 16",
        ),
        (1..25, [8, 3], "a tensor map needs a multiple of 16 bytes"),
        (0..0, [8, 0], "each extent must be from 1 to 2147483647"),
    ] {
        let part = values.slice(range)?;
        refused(launch(&device, &part, shape), problem);
        assert!(!device.can_map(&part, [shape, [1, shape[0]]]), "{problem}");
    }
    let rows = |stride| [[4, 3], [1, stride]];
    let strides = [0, 4, 6, 8, 12].map(|stride| device.can_map(&values, rows(stride)));
    assert_eq!(strides, [false, true, false, true, false]);
    let ampere = Device::named("sim:sm_80")?;
    let theirs = ampere.zeros(24)?;
    refused(
        launch(&device, &theirs, [8, 3]),
        "belongs to another device",
    );
    refused(launch(&ampere, &theirs, [8, 3]), "it needs sm_90");
    assert!(!ampere.can_map(&theirs, rows(4)) && !device.can_map(&theirs, rows(4)));
    Ok(())
}

/// Adds a box of one map to the same box of another.
const FOREIGN: &str = "
.version 8.0
.target sm_90
.address_size 64
.visible .entry add_box(.param .u32 row, .param .align 64 .b8 from[128], .param .align 128 .b8 to[128]) {
    .shared .align 1024 .b8 box[256];
    .shared .align 8 .b64 full;
    .reg .b64 map;
    .reg .b32 x, y;
    .reg .pred landed;
    mov.b32 x, 0;
    ld.param.u32 y, [row];
    mbarrier.init.shared.b64 [full], 1;
    fence.proxy.async;
    mbarrier.arrive.expect_tx.shared.b64 _, [full], 256;
    mov.u64 map, from;
    cvta.param.u64 map, map;
    cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [box], [map, {x, y}], [full];
wait:
    mbarrier.try_wait.parity.shared.b64 landed, [full], 0;
    @!landed bra wait;
    mov.u64 map, to;
    cvta.param.u64 map, map;
    cp.reduce.async.bulk.tensor.2d.global.shared::cta.add.bulk_group [map, {x, y}], [box];
    cp.async.bulk.commit_group;
    cp.async.bulk.wait_group 0;
    ret;
}";

#[test]
fn foreign_ptx_takes_a_map_of_any_description() -> Result<()> {
    let device = hopper()?;
    let from = device.upload(&Vec::from_iter((0..200).map(|i| i as f32)))?;
    let mut to = device.upload(&[0.5f32; 80])?;
    let dense = Description {
        element: Element::F32,
        rank: 2,
        extents: [8, 10, 1, 1, 1],
        strides: [32, 0, 0, 0],
        box_extents: [8, 8, 1, 1, 1],
        swizzle: Swizzle::Bytes32,
        ..Description::default()
    };
    // The last 8 columns of 20.
    let window = Description {
        address: 48,
        strides: [80, 0, 0, 0],
        ..dense
    };
    let parameters = Parameters::from_values([
        Value::from(1u32),
        device.tensor_map(&from, &window)?,
        device.tensor_map_mut(&mut to, &dense)?,
    ])?;
    let add_box = device.load_ptx(FOREIGN)?.function("add_box")?;
    // SAFETY: the kernel touches only the two tensors, whose boxes have the size that it expects.
    unsafe { add_box.launch(&device, Grid::linear(1).block([1, 1, 1]), &parameters)? };
    let expected = (0..80).map(|i| match i / 8 {
        row @ 1..9 => (row * 20 + 12 + i % 8) as f32 + 0.5,
        _ => 0.5,
    });
    assert_eq!(to.download()?, Vec::from_iter(expected));

    for (address, problem) in [
        (64, "ends at byte 816, and its buffer has 800"),
        (8, "not a multiple of 16 bytes"),
    ] {
        refused(
            device.tensor_map(&from, &Description { address, ..window }),
            problem,
        );
    }
    let ampere = Device::named("sim:sm_80")?;
    refused(
        ampere.tensor_map(&from, &window),
        "belongs to another device",
    );
    refused(
        ampere.tensor_map(&ampere.zeros::<f32>(80)?, &dense),
        "needs compute capability 9.0, and this device has 8.0",
    );
    Ok(())
}
