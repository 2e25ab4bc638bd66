//! Goes through every form: `ptxas` accepts it, it survives a round trip, and none is missing.

use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::time::Instant;
use std::{env, fs};
use warpsmith::Device;
use warpsmith_recording::{
    Form, Recording, Size, Target, batches, catalogue, module, record, replay,
};

static FORMS: LazyLock<Vec<Form>> = LazyLock::new(|| catalogue(Size::Full));

/// What `ptxas` says against these forms, with each line's number replaced by its text.
fn objections(forms: &[Form], target: Target, architecture: u32) -> Vec<String> {
    let nvcc = env::var_os("WARPSMITH_NVCC").map_or("nvcc".into(), PathBuf::from);
    let (file, ptx) = (
        tempfile::NamedTempFile::with_suffix(".ptx").unwrap(),
        module(forms, target),
    );
    fs::write(&file, &ptx).unwrap();
    let output = Command::new(nvcc.with_file_name("ptxas"))
        .args(["-w", "-o", "/dev/null"])
        .arg(format!("-arch=sm_{architecture}"))
        .arg(file.path())
        .output()
        .expect("ptxas is on PATH, or beside WARPSMITH_NVCC");
    if output.status.success() {
        return Vec::new();
    }
    let explain = |message: &str| {
        let (number, reason) = message.split_once(", line ")?.1.split_once(';')?;
        Some(format!(
            "{}{reason}",
            ptx.lines().nth(number.parse::<usize>().ok()? - 1)?
        ))
    };
    let log = String::from_utf8_lossy(&output.stderr);
    let mut found: Vec<_> = log.lines().filter_map(explain).collect();
    if found.is_empty() {
        found.push(format!(
            "{} near {:?}: {log}",
            output.status,
            forms.first().map(Form::text)
        ));
    }
    found
}

/// Assembles the very modules that a recording on this architecture loads.
fn assert_assembles(architecture: u32) {
    let target = Target {
        architecture: architecture.min(Target::LATEST.architecture),
        ..Target::LATEST
    };
    let present = FORMS
        .par_iter()
        .filter(|form| form.objection(target).is_none());
    let forms: Vec<Form> = present.cloned().collect();
    let (modules, start) = (batches(&forms).collect::<Vec<_>>(), Instant::now());
    let refused = modules
        .par_iter()
        .flat_map(|forms| objections(forms, target, architecture));
    let refused: Vec<String> = refused.collect();
    println!(
        "sm_{architecture}: {} forms in {} modules, {:.1?}",
        forms.len(),
        modules.len(),
        start.elapsed()
    );
    assert!(refused.is_empty(), "{}", refused.join("\n"));
}

#[test]
fn ptxas_compiles_them_for_each_architecture() {
    for architecture in [75, 80, 86, 89, 90, 120] {
        assert_assembles(architecture);
    }
}

/// A recording starts with this module, to find the latest PTX that the driver reads.
#[test]
fn ptxas_accepts_an_empty_module_for_the_oldest_driver() {
    let target = Target {
        architecture: 75,
        version: (8, 0),
    };
    assert_eq!(objections(&[], target, 75), [""; 0]);
}

#[test]
fn a_whole_recording_is_small_and_replays() {
    let mut file = Vec::new();
    let recording = record(&Device::simulator().unwrap(), &FORMS).unwrap();
    recording.write(&mut file).unwrap();
    let summary = replay(&Recording::read(&file).unwrap()).unwrap();
    println!("{} KiB; {summary}", file.len() >> 10);
    assert_eq!(summary.agreeing, FORMS.len());
    assert!(file.len() < 2 << 20);
    let texts: BTreeSet<_> = FORMS.iter().map(Form::text).collect();
    assert_eq!(texts.len(), FORMS.len(), "a form is listed twice");
}

/// Each word that stands in quotes in the simulator's instructions, and each type.
fn vocabulary() -> BTreeSet<String> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let mut paths = vec![
        root.join("simulator/src/instructions"),
        root.join("ptx/src/types.rs"),
    ];
    let is_word = |text: &&str| {
        text.chars()
            .all(|c| c.is_alphanumeric() || "_:".contains(c))
    };
    let mut words = BTreeSet::new();
    while let Some(path) = paths.pop() {
        if path.is_dir() {
            paths.extend(fs::read_dir(path).unwrap().map(|file| file.unwrap().path()));
            continue;
        }
        let source = fs::read_to_string(path).unwrap();
        words.extend(source.split('"').filter(is_word).map(str::to_owned));
    }
    words
}

/// Whether a modifier leaves the values of one thread as they are, or belongs to a form that has none.
fn has_no_bearing(modifier: &str) -> bool {
    let orders = [
        "weak", "volatile", "relaxed", "acquire", "release", "acq_rel",
    ];
    let scopes = ["cta", "cluster", "gpu", "sys"];
    let caches = ["ca", "cg", "cs", "lu", "cv", "wb", "wt", "nc"];
    let spaces = ["local", "const", "param"];
    let lists = [&orders[..], &scopes, &caches, &spaces];
    // Those with `::` are hints to a cache, or other names for a space.
    modifier.contains("::") || lists.concat().contains(&modifier)
}

/// The candidates are listed by hand, so this test looks for a modifier that the list leaves out.
#[test]
fn each_modifier_that_the_simulator_takes_is_recorded() {
    let mut by_opcode = BTreeMap::<_, Vec<&Form>>::new();
    for form in FORMS.iter() {
        by_opcode.entry(form.opcode()).or_default().push(form);
    }
    let vocabulary = vocabulary();
    assert!(vocabulary.contains("satfinite") && vocabulary.contains("bf16x2"));
    let missing = by_opcode.par_iter().flat_map_iter(|(opcode, forms)| {
        let words = forms.iter().flat_map(|form| form.text().split([' ', '.']));
        let recorded: BTreeSet<&str> = words.collect();
        let samples: Vec<_> = forms.iter().step_by(forms.len().div_ceil(4)).collect();
        let loads_with = |form: &Form, new: &str| {
            let (words, operands) = (
                form.words().collect::<Vec<_>>(),
                form.text().split_once(' ').unwrap().1,
            );
            // Try the word in place of each existing modifier, and then after them all.
            (1..=words.len()).any(|at| {
                let name = [
                    &words[..at],
                    &[new],
                    words.get(at + 1..).unwrap_or_default(),
                ]
                .concat();
                let changed = Form::parse(&format!("{} {operands}", name.join(".")), 32);
                changed.is_some_and(|form| form.objection(Target::LATEST).is_none())
            })
        };
        let new = (vocabulary.iter())
            .filter(|word| !recorded.contains(&word[..]) && !has_no_bearing(word));
        let taken = new.filter(|word| samples.iter().any(|form| loads_with(form, word)));
        taken
            .map(|word| format!("{opcode}.{word}"))
            .collect::<Vec<_>>()
    });
    // A thread's cell of shared memory is too small for its share of a matrix.
    assert_eq!(missing.collect::<Vec<_>>(), ["wmma.shared"]);
}
