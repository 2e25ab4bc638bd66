//! Writes a random function for each seed in `WARPSMITH_SEEDS`, and kernels that call them.
//!
//! Reading order: `types` is what the functions compute with, and `program` is one seed's items and
//! the variables in scope. `statement`, `expression`, `number` and `idioms` write the code.
//!
//! The functions never panic, always end, and use nothing whose result Rust leaves open. So any
//! difference between two builds is a fault in one of them. They are slow to build, and are left out
//! without the feature `arithmetic`. Each seed also has a kernel from `indexing`, which is meant to panic.

mod expression;
mod idioms;
mod indexing;
mod number;
mod program;
mod statement;
mod types;

use std::fmt::Write;
use std::ops::Range;
use std::path::PathBuf;
use std::{env, fs};

/// The seeds that `cargo test --workspace` runs.
const DEFAULT_SEEDS: Range<u64> = 0..200;
const DEFAULT_INDEXING_SEEDS: Range<u64> = 0..300;
/// The seeds that share a kernel, since a kernel for each would slow the build. To repeat a failure, run its whole group.
const SEEDS_PER_KERNEL: u64 = 10;
const HOST: &str = "#[cfg(not(target_os = \"cuda\"))]";

fn seeds(default: Range<u64>) -> Range<u64> {
    println!("cargo::rerun-if-env-changed=WARPSMITH_SEEDS");
    let Ok(text) = env::var("WARPSMITH_SEEDS") else {
        return default;
    };
    let parse = |(first, end): (&str, &str)| Some(first.parse().ok()?..end.parse().ok()?);
    (text.split_once("..").and_then(parse))
        .filter(|seeds| !seeds.is_empty())
        .expect("WARPSMITH_SEEDS must be a range that is not empty, such as 1000..1200")
}

/// The arithmetic functions, their kernels, and a table of them.
fn functions(seeds: Range<u64>) -> String {
    let (mut modules, mut table) = (String::new(), String::new());
    let seeds: Vec<_> = seeds.collect();
    for group in seeds.chunk_by(|a, b| a / SEEDS_PER_KERNEL == b / SEEDS_PER_KERNEL) {
        let (kernel, mut arms) = (format!("from_{}", group[0]), String::new());
        for &seed in group {
            let (source, function) = (program::write(seed), format!("seed_{seed}::function"));
            let _ = writeln!(modules, "mod seed_{seed} {{\nuse crate::*;\n{source}}}");
            let _ = writeln!(arms, "{seed} => {function}(&inputs[i], output),");
            let _ = writeln!(
                table,
                "Case {{ seed: {seed}, source: {source:?}, host: {function}, device: {kernel}_launcher }},"
            );
        }
        let _ = writeln!(
            modules,
            "#[kernel(fma = false)]\n\
             pub fn {kernel}(seed: u64, inputs: &[Memory], outputs: Out<Memory>) {{\n\
             for (i, output) in outputs.owned() {{ match seed {{\n{arms}_ => {{}} }} }}\n}}\n\
             {HOST}\nconst {kernel}_launcher: Launcher = |d, g, s, i, o| {kernel}::launch(d, g, s, i, o);"
        );
    }
    format!("use crate::*;\n{modules}{HOST}\npub static CASES: &[Case] = &[\n{table}];\n")
}

fn save(name: &str, text: &str) {
    let file = PathBuf::from(env::var_os("OUT_DIR").unwrap()).join(name);
    // Writing the same text again would make Cargo build it again.
    if fs::read_to_string(&file).ok().as_deref() != Some(text) {
        fs::write(file, text).unwrap();
    }
}

fn main() {
    if env::var_os("CARGO_FEATURE_ARITHMETIC").is_some() {
        save("seeds.rs", &functions(seeds(DEFAULT_SEEDS)));
    }
    let files = indexing::write(seeds(DEFAULT_INDEXING_SEEDS));
    save("indexing_kernels.rs", &files.kernels);
    save("indexing_models.rs", &files.models);
    save("indexing_table.rs", &files.table);
    warpsmith_build::kernels();
}
