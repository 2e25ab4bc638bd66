//! Both searches give exactly the pairs of a double loop, in time and memory that grow with the boxes.

use std::time::Instant;

use warpsmith::{Device, Simulator};
use warpsmith_kernels::broadphase::{Aabb, Bvh, Error, Pairs, UniformGrid};
use warpsmith_kernels::glam::Vec3;

use super::{Outcome, lattice, scattered};

fn brute_force(boxes: &[Aabb]) -> Vec<[u32; 2]> {
    let mut pairs = Vec::new();
    for (i, a) in (0..).zip(boxes) {
        for (j, b) in (i + 1..).zip(&boxes[i as usize + 1..]) {
            let is_apart = (a.max.x < b.min.x || b.max.x < a.min.x)
                || (a.max.y < b.min.y || b.max.y < a.min.y)
                || (a.max.z < b.min.z || b.max.z < a.min.z);
            if !is_apart {
                pairs.push([i, j]);
            }
        }
    }
    pairs
}

fn scenes() -> Vec<(&'static str, Vec<Aabb>)> {
    let unit = Aabb::around(Vec3::splat(0.3), Vec3::ONE);
    let mixed = |count| scattered(count, 20.0, |rng| 0.01 * 3000f32.powf(rng.f32().powi(3)));
    let extremes = [
        Aabb::around(Vec3::ZERO, Vec3::MAX),
        Aabb::around(Vec3::ZERO, Vec3::new(1e20, 1e20, 0.0)),
        Aabb::around(Vec3::splat(1e30), Vec3::ZERO),
        Aabb::around(Vec3::splat(1e30), Vec3::splat(1e25)),
        Aabb::around(Vec3::MIN, Vec3::ZERO),
        Aabb::around(Vec3::splat(-1e-42), Vec3::splat(1e-42)),
        Aabb::around(Vec3::ZERO, Vec3::ZERO),
    ];
    let points = lattice(3)
        .into_iter()
        .map(|cube| Aabb::around(cube.min, Vec3::ZERO));
    let far = |bounds: Aabb| Aabb {
        min: bounds.min + 3e6,
        max: bounds.max + 3e6,
    };
    vec![
        ("similar sizes", scattered(1500, 14.0, |_| 0.8)),
        ("none", vec![]),
        ("one", vec![unit]),
        ("two", vec![unit; 2]),
        ("mixed sizes", mixed(1200)),
        ("coincident", vec![unit; 150]),
        ("coincident among others", mixed(100).repeat(3)),
        ("touching", lattice(6)),
        (
            "points",
            points.cycle().take(54).chain(lattice(2)).collect(),
        ),
        ("far away", mixed(300).into_iter().map(far).collect()),
        ("extremes", [&mixed(200)[..], &extremes].concat()),
    ]
}

/// One grid, tree and buffer of pairs serve all scenes, and the buffer starts too small.
#[test]
fn both_searches_find_exactly_the_pairs_that_overlap() -> Outcome {
    let device = Device::best()?;
    let (mut tree, mut grids) = (Bvh::new(&device)?, Vec::new());
    for cell in [1.0, 0.003, 7.3] {
        grids.push((
            cell,
            UniformGrid::new(&device, cell)?,
            Pairs::new(&device, 0)?,
        ));
    }
    let mut pairs = Pairs::new(&device, 5)?;
    for (name, boxes) in scenes() {
        let (expected, on_device) = (brute_force(&boxes), device.upload(&boxes)?);
        assert_eq!(expected.is_empty(), boxes.len() < 2, "{name}");
        tree.build(&on_device)?;
        tree.pairs(&mut pairs)?;
        assert_eq!(pairs.len(), expected.len(), "{name}");
        assert!(pairs.download()? == expected, "{name}");
        for (cell, grid, pairs) in &mut grids {
            grid.pairs(&on_device, pairs)?;
            assert!(pairs.download()? == expected, "{name}, in cells of {cell}");
        }
    }
    Ok(())
}

#[test]
fn a_box_with_no_meaning_is_named_and_the_tree_is_kept() -> Outcome {
    let device = Device::best()?;
    let (mut tree, mut grid) = (Bvh::new(&device)?, UniformGrid::new(&device, 1.0)?);
    let mut pairs = Pairs::new(&device, 0)?;
    tree.build(&device.upload(&lattice(2))?)?;
    for y in [f32::NAN, f32::INFINITY, -9.0] {
        let mut boxes = lattice(3);
        (boxes[11].max.y, boxes[20].max.y) = (y, y);
        let boxes = device.upload(&boxes)?;
        for result in [tree.build(&boxes), grid.pairs(&boxes, &mut pairs)] {
            let message = result.unwrap_err().to_string();
            assert!(
                message.starts_with("box 11 goes from [0, -2, -1]"),
                "{message}"
            );
        }
    }
    tree.pairs(&mut pairs)?;
    assert_eq!(pairs.len(), 8 * 7 / 2);
    for cell in [0.0, -1.0, f32::NAN, f32::INFINITY, 1e-42] {
        assert!(matches!(
            UniformGrid::new(&device, cell),
            Err(Error::Cell(_))
        ));
    }
    Ok(())
}

/// For each box: the instructions of all threads in one search, and the bytes that it keeps.
fn cost(count: usize, uses_tree: bool) -> Result<[f64; 2], Error> {
    // A seed fixes how often the blocks of the sort poll, which the load of the host would change.
    let device = Simulator::new().count(true).seed(1).open()?;
    let mut boxes = scattered(count, 2.0 * (count as f32).cbrt(), |_| 1.0);
    // A huge floor, which must not coarsen the cells of the other boxes.
    boxes[0] = Aabb::around(Vec3::ZERO, Vec3::new(1e3, 1e3, 0.1));
    let (boxes, free) = (device.upload(&boxes)?, device.available_memory()?);
    let (mut tree, mut grid) = (Bvh::new(&device)?, UniformGrid::new(&device, 2.0)?);
    let mut pairs = Pairs::new(&device, count)?;
    if uses_tree {
        tree.build(&boxes)?;
        tree.pairs(&mut pairs)?;
    } else {
        grid.pairs(&boxes, &mut pairs)?;
    }
    let counters = device.counters()?;
    let instructions: u64 = counters.iter().map(|of| of.total.thread_instructions).sum();
    let bytes = free - device.available_memory()?;
    Ok([instructions as f64, bytes as f64].map(|total| total / count as f64))
}

#[test]
fn ten_times_the_boxes_cost_about_ten_times_as_much() -> Outcome {
    for (name, uses_tree) in [("grid", false), ("tree", true)] {
        let (small, large) = (cost(3_000, uses_tree)?, cost(30_000, uses_tree)?);
        println!("{name}: instructions and bytes for each box: {small:.0?}, and then {large:.0?}");
        assert!(
            large[0] < 1.25 * small[0] && large[1] < 1.05 * small[1],
            "{name}"
        );
    }
    Ok(())
}

#[test]
#[ignore = "a measurement, for a GPU"]
fn boxes_per_second() -> Outcome {
    let count = std::env::var("WARPSMITH_BOXES").map_or(1_000_000, |count| count.parse().unwrap());
    let device = Device::best()?;
    let boxes = device.upload(&scattered(count, 2.0 * (count as f32).cbrt(), |_| 1.0))?;
    let (mut tree, mut grid) = (Bvh::new(&device)?, UniformGrid::new(&device, 2.0)?);
    let measure = |name: &str, search: &mut dyn FnMut(&mut Pairs) -> Outcome| {
        let mut pairs = Pairs::new(&device, count)?;
        // The first search loads the kernels and makes room.
        search(&mut pairs)?;
        let start = Instant::now();
        search(&mut pairs)?;
        let rate = count as f64 / start.elapsed().as_secs_f64();
        println!(
            "{name}: {rate:.2e} boxes per second, with {} pairs, on {device}",
            pairs.len()
        );
        pairs.download()
    };
    let by_grid = measure("grid", &mut |pairs| grid.pairs(&boxes, pairs))?;
    let by_tree = measure("tree", &mut |pairs| {
        tree.build(&boxes).and_then(|()| tree.pairs(pairs))
    })?;
    assert!(by_grid == by_tree && !by_grid.is_empty());
    Ok(())
}
