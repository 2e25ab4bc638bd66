//! Misuse of warp groups, pipelines and products does not build.

use crate::mistakes::assert_says;
use crate::project::*;

const RIGHT: &str = "block = 256, target = \"sm_90a\"";

/// A kernel whose consumer has `body`, on line 14. `RUN` in `around` is its call of `run`.
fn kernel(options: &str, around: &str, body: &str) -> String {
    let run = format!(
        "WarpGroups::<Pipeline<Tile, 2>, 1>::run(\n|filler| filler.fill(a.tile([0, 0])),\n|group, stages| {{\n{body}\n}})"
    );
    format!(
        "#![no_std]
        #![allow(unused)]
        use warpsmith::hopper::*;
        use warpsmith::mma::Sums;
        use warpsmith::prelude::*;

        type Tile = SharedTile<f32, 64, 32>;

        #[kernel({options})]
        pub fn misuse(a: warpsmith::TensorMap<f32, 2, 64, 32>, out: Cells<f32>) {{
            {}
        }}",
        around.replace("RUN", &run)
    )
}

#[test]
fn misuse_of_a_warp_group_is_refused() {
    let project = Project::empty("hopper");
    let manifest = manifest("hopper", "[workspace]").replace("\"sim\"", "\"sim\", \"half\"");
    project.write("Cargo.toml", &manifest);
    project.write("build.rs", BUILD_SCRIPT);
    let refused = |options, around, body: &str, expected: &[&str]| {
        project.write("src/lib.rs", &kernel(options, around, body));
        assert_says(&project.errors(), expected);
    };
    let start = "let stage = stages.take(); let tile = stage.view(); \
                 let product = group.multiply::<4, _, _, _, _, _>(tile, tile.transposed());";

    refused(
        RIGHT,
        "RUN",
        &format!("{start} drop(stage); product.wait();"),
        &["cannot move out of `stage` because it is borrowed"],
    );
    refused(
        RIGHT,
        "RUN",
        "let stage = stages.take(); let tile = stage.view();
        let _: Sums<4, 4> = group.multiply(tile, tile.transposed().rows::<16>(0)).wait();
        let _: Sums<2, 4> = group.multiply(tile, tile.transposed()).wait();
        let _: Sums<2, 4> = group.multiply(tile, tile.rows::<32>(0)).wait();
        tile.rows::<48>(0);",
        &[
            "as many columns as the right one has rows",
            "need a right factor of `16 * N` columns",
            "only `f16` and `bf16` can be multiplied across their tile",
            "a part must divide its view evenly",
        ],
    );
    for body in [
        "if warp::index() == 1 { stages.take(); }",
        "let stage = stages.take(); if group.thread() == 0 { core::mem::forget(stage) } else { drop(stage) }",
        "let stage = stages.take(); let part = stage.view().rows::<16>(warp::index() % 4); \
         group.multiply::<1, _, _, _, _, _>(stage.view(), part.transposed()).wait();",
        "let (stage, i) = (stages.take(), group.thread() % 2); let tile = stage.view(); \
         let (left, right) = (tile.columns::<16>(0), tile.rows::<16>(i).columns::<16>(i)); \
         group.multiply::<1, _, _, _, _, _>(left, right.transposed()).wait();",
    ] {
        refused(
            RIGHT,
            "RUN",
            body,
            &["src/lib.rs:14: the threads of a warp group may not all come here"],
        );
    }
    refused(
        RIGHT,
        "for _ in 0..out.len() { RUN }",
        "",
        &["only once, and not in a loop"],
    );
    refused(
        RIGHT,
        "RUN",
        "dynamic_shared::<u8>().set(0, 1);",
        &["use `shared!` in the place of `dynamic_shared`"],
    );
    refused(
        "target = \"sm_90a\"",
        "RUN",
        "",
        &["their `THREADS` as its option `block`"],
    );
    refused(
        "block = 256, target = 90",
        "RUN",
        "",
        &["it needs `#[kernel(target = \"sm_90a\")]`"],
    );
    refused(
        RIGHT,
        "RUN",
        &format!("{start} core::mem::forget(core::hint::black_box(product));"),
        &["src/lib.rs:14: the sums of this product would have to move"],
    );
}
