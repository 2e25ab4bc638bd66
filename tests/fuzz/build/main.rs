//! Writes a random function and its kernel for each seed in `WARPSMITH_SEEDS`, then builds them.
//!
//! Reading order: `types` is what the functions compute with, and `program` is one seed's items and
//! the variables in scope. `statement`, `expression` and `number` write the code.
//!
//! The functions never panic, always end, and use nothing whose result Rust leaves open. So any
//! difference between two builds is a fault in one of them.

mod expression;
mod number;
mod program;
mod statement;
mod types;

use std::fmt::Write;
use std::ops::Range;
use std::path::PathBuf;
use std::{env, fs};

/// What `cargo test --workspace` runs.
const DEFAULT_SEEDS: Range<u64> = 0..200;

fn seeds() -> Range<u64> {
    println!("cargo::rerun-if-env-changed=WARPSMITH_SEEDS");
    let Ok(text) = env::var("WARPSMITH_SEEDS") else {
        return DEFAULT_SEEDS;
    };
    let parse = |(first, end): (&str, &str)| Some(first.parse().ok()?..end.parse().ok()?);
    (text.split_once("..").and_then(parse))
        .filter(|seeds| !seeds.is_empty())
        .expect("WARPSMITH_SEEDS must be a range that is not empty, such as 1000..1200")
}

fn main() {
    let (mut modules, mut table) = (String::new(), String::new());
    for seed in seeds() {
        let source = program::write(seed);
        let _ = writeln!(
            modules,
            "pub mod seed_{seed} {{\nuse crate::*;\n{source}\n\
             #[kernel(fma = false)]\n\
             pub fn run_{seed}(inputs: &[Memory], outputs: Out<Memory>) {{\n\
             for (i, output) in outputs.owned() {{ function(&inputs[i], output); }}\n}}\n}}"
        );
        let _ = writeln!(
            table,
            "crate::Case {{ seed: {seed}, source: {source:?}, host: seed_{seed}::function, \
             device: |d, g, i, o| seed_{seed}::run_{seed}::launch(d, g, i, o) }},"
        );
    }
    let file = PathBuf::from(env::var_os("OUT_DIR").unwrap()).join("seeds.rs");
    let host = "#[cfg(not(target_os = \"cuda\"))]";
    let text = format!("{modules}{host}\npub static CASES: &[crate::Case] = &[\n{table}];\n");
    // Writing the same text again would make Cargo build it again.
    if fs::read_to_string(&file).ok().as_ref() != Some(&text) {
        fs::write(file, text).unwrap();
    }
    warpsmith_build::kernels();
}
