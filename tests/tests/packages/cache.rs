//! Each kernel is compiled alone, once, and never from stale code.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use crate::project::*;

/// The cache's files for the kernels of one library.
pub struct Cached {
    library: &'static str,
    seen: BTreeSet<PathBuf>,
}

impl Cached {
    /// Removes those of earlier runs.
    pub fn emptied(library: &'static str) -> Self {
        let seen = BTreeSet::new();
        let cached = Self { library, seen };
        cached
            .files()
            .for_each(|file| fs::remove_file(file).unwrap());
        cached
    }

    fn files(&self) -> impl Iterator<Item = PathBuf> + use<> {
        let (folder, start) = (
            Project::target_dir().join("warpsmith/kernels"),
            format!("{}.", self.library),
        );
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        entries
            .filter(move |entry| entry.file_name().to_string_lossy().starts_with(&start))
            .map(|entry| entry.path())
    }

    /// `KERNEL.TARGET` for each that has been compiled since the last call.
    pub fn new_ones(&mut self) -> Vec<String> {
        let label = |file: PathBuf| {
            file.file_stem().unwrap().to_string_lossy()[self.library.len() + 1..].to_owned()
        };
        let mut new: Vec<_> = self
            .files()
            .filter(|file| self.seen.insert(file.clone()))
            .map(label)
            .collect();
        new.sort();
        new
    }
}

fn run(project: &Project) -> String {
    succeeds(&mut project.cargo("run")).stdout
}

fn kernel(name: &str, expression: &str) -> String {
    format!(
        "#[kernel]\npub fn {name}(values: Out<u32>) {{\n    for (_, x) in values.owned() {{\n        *x = {expression};\n    }}\n}}\n"
    )
}

const HEAD: &str = "#![no_std]\nuse warpsmith::prelude::*;\n";

/// Prints the line of a panic, that of a race, and the line in the message of a barrier's guard.
const REPORTS_LINES: &str = r#"
    use warpsmith::{Device, Error, Grid};
    fn main() -> warpsmith::Result<()> {
        let device = Device::simulator()?;
        moved::indexes::launch(&device, Grid::linear(1), &mut device.upload(&[7])?)?;
        let Err(Error::Panic(panic)) = device.synchronize() else { panic!("no panic") };
        moved::splits::launch(&device, Grid::linear(64))?;
        let guard = device.synchronize().unwrap_err().to_string();
        let guard = guard.split("on line ").nth(1).unwrap().split(',').next().unwrap();
        let device = Device::checked()?;
        moved::races::launch(&device, Grid::linear(64), &mut device.zeros(1)?)?;
        let race = device.synchronize().unwrap_err().to_string();
        let race = race.split("lib.rs:").nth(1).unwrap().split(|c: char| !c.is_numeric()).next().unwrap();
        Ok(print!("{} {race} {guard}", panic.line))
    }"#;

#[test]
fn an_edit_compiles_only_the_kernel_that_it_changes_and_lines_stay_right() {
    let (project, mut cached) = (Project::new("moved", "*x"), Cached::emptied("moved"));
    project.write("src/main.rs", REPORTS_LINES);
    let others = "#[kernel] pub fn races(cells: Cells<u32>) { cells.set(0, thread::index() as u32) }
        #[kernel] pub fn splits() { if warp::index() == 0 { block::sync() } else { block::sync_any(true); } }\n";
    let build = |above: &str, expression: &str| {
        project.write(
            "src/lib.rs",
            &format!("{HEAD}{above}{}{others}", kernel("indexes", expression)),
        );
        run(&project)
    };
    assert_eq!(build("", "[1, 2][*x as usize]"), "6 9 10");
    assert_eq!(
        cached.new_ones(),
        ["indexes.sm_75", "races.sm_75", "splits.sm_75"]
    );

    let host = "#[cfg(not(target_os = \"cuda\"))]\npub fn on_host() {}\n";
    assert_eq!(build(host, "[1, 2][*x as usize]"), "8 11 12");
    assert_eq!(cached.new_ones(), [""; 0]);

    let first = kernel("first", "*x / 3 + [4, 5][*x as usize]");
    assert_eq!(build(&first, "[1, 2][*x as usize]"), "12 15 16");
    assert_eq!(cached.new_ones(), ["first.sm_75"]);

    assert_eq!(build(&first, "[1, 2, 3][*x as usize]"), "12 15 16");
    assert_eq!(cached.new_ones(), ["indexes.sm_75"]);

    // As a build that was killed in mid-write leaves them.
    for file in cached.files() {
        let bytes = fs::read(&file).unwrap();
        fs::write(file, &bytes[..bytes.len() / 2]).unwrap();
    }
    assert_eq!(build("\n", "[1, 2, 3][*x as usize]"), "7 10 11");
}

#[test]
fn a_feature_compiles_only_the_kernels_that_it_changes() {
    let (project, mut cached) = (Project::new("gated", "*x"), Cached::emptied("gated"));
    let features = "[features]\nmore = []\n[workspace]";
    project.write("Cargo.toml", &manifest("gated", features));
    let library = format!(
        "{HEAD}{}{}#[inline(never)] fn twice(x: u32) -> u32 {{ x * 2 }}",
        kernel("apply", "*x + cfg!(feature = \"more\") as u32"),
        kernel("same", "twice(*x)"),
    );
    project.write("src/lib.rs", &library);
    assert_eq!(run(&project), "[1, 2, 3]");
    assert_eq!(cached.new_ones(), ["apply.sm_75", "same.sm_75"]);
    let printed = succeeds(&mut project.cargo("run --features more"));
    assert_eq!(printed.stdout, "[2, 3, 4]");
    assert_eq!(cached.new_ones(), ["apply.sm_75"]);
}

#[test]
fn each_thing_that_a_kernel_reaches_makes_it_stale() {
    let project = Project::new("stale", "*x");
    project.write(
        "Cargo.toml",
        &manifest("stale", "far.path = \"far\"\n[workspace]"),
    );
    project.write(
        "far/Cargo.toml",
        "[package]\nname = \"far\"\nedition = \"2024\"",
    );
    let terms = "far::deep(*x) + SMALL[*x as usize] + TABLE[*x as usize] + LARGE[*x as usize] + POINTERS[*x as usize % 2]() \
                 + NAMES[*x as usize % 2].len() as u32 + line!() + core::panic::Location::caller().line()";
    let mut own = format!(
        "{HEAD}{}
        static SMALL: [u32; 4] = [10; 4];
        const TABLE: [u32; 500] = [100; 500];
        static LARGE: [u32; 20_000] = [1000; 20_000];
        static POINTERS: [fn() -> u32; 2] = [|| 10_000, || 10_000];
        static NAMES: [&str; 2] = [\"a\"; 2];",
        kernel("apply", terms)
    );
    let mut far = "#![no_std]\n#[inline(never)] pub fn deep(x: u32) -> u32 { x * 2 }".to_owned();
    let mut first = 11_125;
    for (from, to, gain) in [
        ("", "", 0),
        ("x * 2", "x * 3", 1),
        ("[10; 4]", "[20; 4]", 10),
        ("[100; 500]", "[200; 500]", 100),
        ("[1000; 20_000]", "[2000; 20_000]", 1000),
        ("|| 10_000]", "|| 20_000]", 10_000),
        ("\"a\"", "\"ab\"", 1),
        ("#[kernel]", "\n#[kernel]", 2),
    ] {
        for (file, text) in [("src/lib.rs", &mut own), ("far/src/lib.rs", &mut far)] {
            if text.contains(from) {
                *text = text.replacen(from, to, 1);
                project.write(file, text);
            }
        }
        first += gain;
        let printed = run(&project);
        assert!(
            printed.starts_with(&format!("[{first}, ")),
            "after `{to}`: {printed}"
        );
    }
}

#[test]
fn kernels_that_are_compiled_apart_share_statics_and_tables() {
    const TABLE_BYTES: u64 = 1 << 20;
    let (project, mut cached) = (Project::new("sharing", "*x"), Cached::emptied("sharing"));
    let bytes: Vec<_> = (0..TABLE_BYTES).map(|i| (i * 7 + 0x81) as u8).collect();
    fs::write(project.root.join("src/table"), bytes).unwrap();
    let program = "fn main() -> warpsmith::Result<()> {
        let device = warpsmith::Device::simulator()?;
        let (mut values, grid) = (device.upload(&[1])?, warpsmith::Grid::linear(1));
        for launch in [sharing::stores::launch, sharing::loads::launch, USERS] {
            launch(&device, grid, &mut values)?;
        }
        Ok(print!(\"{:?}\", values.download()?))
    }";
    let mut build = |users: u32, stored: &str| {
        let mut library = format!(
            "{HEAD}use core::sync::atomic::{{AtomicU32, Ordering::Relaxed}};
            static KEPT: AtomicU32 = AtomicU32::new(0);
            const TABLE: &[u8] = include_bytes!(\"table\");\n{}{}",
            kernel("stores", &format!("{{ KEPT.store({stored}, Relaxed); 0 }}")),
            kernel("loads", "KEPT.load(Relaxed)"),
        );
        library.extend((0..users).map(|i| {
            kernel(
                &format!("user{i}"),
                &format!("TABLE[*x as usize + {i}].into()"),
            )
        }));
        let launches: Vec<_> = (0..users)
            .map(|i| format!("sharing::user{i}::launch"))
            .collect();
        project.write("src/lib.rs", &library);
        project.write(
            "src/main.rs",
            &program.replace("USERS", &launches.join(", ")),
        );
        let printed = run(&project);
        let size = fs::metadata(Project::target_dir().join("debug/sharing"))
            .unwrap()
            .len();
        (printed, size, cached.new_ones())
    };
    let expected =
        |users, stored| [(0..users).fold(stored, |x: u32, i| ((x + i) * 7 + 0x81) % 256)];
    let (printed, with_one, _) = build(1, "*x + 4");
    assert_eq!(printed, format!("{:?}", expected(1, 5)));
    let (printed, with_six, compiled) = build(6, "*x + 5");
    assert_eq!(printed, format!("{:?}", expected(6, 6)));
    assert!(
        with_six < with_one + TABLE_BYTES / 2,
        "{with_one} and {with_six} bytes"
    );
    let new_users = (1..6).map(|i| format!("user{i}.sm_75"));
    assert_eq!(
        compiled,
        ["stores.sm_75".to_owned()]
            .into_iter()
            .chain(new_users)
            .collect::<Vec<_>>()
    );
}

#[test]
fn a_kernel_is_compiled_again_only_for_a_target_that_gives_other_code() {
    let (project, mut cached) = (Project::new("fitted", "*x"), Cached::emptied("fitted"));
    let library = format!(
        "{HEAD}{}{}
        #[kernel] pub fn sums(total: Sum<u32>) {{ total.add(thread::index() as u32) }}
        #[kernel(target = \"sm_90a\")] pub fn exact() {{}}",
        kernel("plain", "*x + 1"),
        kernel(
            "asks",
            "if cfg!(target_feature = \"sm_90\") { 90 } else { 75 }"
        ),
    );
    project.write("src/lib.rs", &library);
    let program = r#"fn main() -> warpsmith::Result<()> {
        for name in ["sm_75", "sm_86", "sm_90", "sm_100"] {
            let (device, one) = (warpsmith::Device::named(&format!("sim:{name}"))?, warpsmith::Grid::linear(1));
            let (mut values, mut total) = (device.upload(&[0])?, warpsmith::Total::new(&device)?);
            fitted::asks::launch(&device, one, &mut values)?;
            fitted::plain::launch(&device, one, &mut values)?;
            fitted::sums::launch(&device, warpsmith::Grid::linear(80).block([40, 1, 1]), &mut total)?;
            print!("{:?} {} {}; ", values.download()?, total.download()?, fitted::exact::launch(&device, one).is_ok());
        }
        Ok(())
    }"#;
    project.write("src/main.rs", program);
    assert_eq!(
        run(&project),
        "[76] 3160 false; [76] 3160 false; [91] 3160 true; [91] 3160 false; "
    );
    let compiled = [
        "asks.sm_75",
        "asks.sm_90",
        "exact.sm_90a",
        "plain.sm_75",
        "sums.sm_75",
        "sums.sm_80",
    ];
    assert_eq!(cached.new_ones(), compiled);
}
