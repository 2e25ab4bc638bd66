//! Tensor cores against dot products that Faizan A. Khattak and Mantas Mikaitis recorded on real GPUs. They are in
//! `tensor-cores`, in the folder that `WARPSMITH_REFERENCE` names.

#[path = "suite/dots.rs"]
mod dots;

use dots::Dot;
use std::path::{Path, PathBuf};

/// Each line has `a`, `b`, `c`, `d` and perhaps `d16`, all as the bits of `f32`s.
fn read(path: &Path) -> Vec<Vec<Vec<f32>>> {
    let number = |hex| f32::from_bits(u32::from_str_radix(hex, 16).unwrap());
    let text = std::fs::read_to_string(path).unwrap();
    let rows = text.lines().skip(1);
    rows.map(|row| {
        Vec::from_iter(
            row.split(',')
                .map(|field| field.split(' ').map(number).collect()),
        )
    })
    .collect()
}

#[test]
fn tensor_cores_round_as_recorded() {
    let folder = std::env::var_os("WARPSMITH_REFERENCE");
    let folder = folder.expect("set WARPSMITH_REFERENCE to the folder of reference data");
    let files = std::fs::read_dir(PathBuf::from(folder).join("tensor-cores")).unwrap();
    let mut compared = 0;
    for path in files.map(|file| file.unwrap().path()) {
        let name = path.file_name().unwrap().to_str().unwrap();
        let Some((gpu, factor)) = name.strip_suffix(".csv").and_then(|it| it.split_once('-'))
        else {
            continue;
        };
        let architecture = match gpu {
            "a100" => "sm_80",
            "ada" => "sm_89",
            "h100" => "sm_90",
            "b200" => "sm_100",
            _ => panic!("{name} is from an unknown GPU"),
        };
        let factor = &factor.replace("fp", "f");
        let opcodes: &[&str] = match (gpu, dots::bits_of(factor)) {
            ("h100", 8) => &["wgmma"],
            ("h100", _) => &["mma", "wmma", "wgmma"],
            (_, 8) => &["mma"],
            _ => &["mma", "wmma"],
        };
        let rows = read(&path);
        let dots = Vec::from_iter(rows.iter().map(|row| Dot {
            a: row[0].clone(),
            b: row[1].clone(),
            c: row[2][0],
        }));
        for (column, sum) in (3..rows[0].len()).zip(["f32", "f16"]) {
            for opcode in opcodes {
                let results = dots::run(architecture, opcode, factor, sum, &dots);
                for (line, (row, result)) in (2..).zip(rows.iter().zip(results)) {
                    let recorded = dots::encode(sum, row[column][0]);
                    assert_eq!(
                        result, recorded,
                        "{name}:{line}, with `{opcode}` into {sum}"
                    );
                    compared += 1;
                }
            }
        }
    }
    println!("{compared} results agree");
    assert!(compared > 0);
}
