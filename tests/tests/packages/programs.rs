//! Kernels that are compiled when a program is linked.

use std::fs;

use warpsmith_build::{Toolchain, setup};

use crate::cache::Cached;
use crate::mistakes::assert_says;
use crate::project::*;

/// A `main` that prints what `closure` makes of 1, 2 and 3. That is on line 3, and `more` starts on line 6.
fn main_with(closure: &str, more: &str) -> String {
    format!(
        "fn main() -> warpsmith::Result<()> {{\n    let x = warpsmith::Device::simulator()?.upload(&[1u32, 2, 3])?;\n    \
         let y = x.map({closure})?;\n    Ok(print!(\"{{:?}}\", y.download()?))\n}}\n{more}"
    )
}

/// A package with no library. `more` continues its `[dependencies]`.
fn application(name: &str, more: &str) -> Project {
    // The builds here are offline.
    setup::prepare_std(&Toolchain::current().unwrap()).unwrap();
    let project = Project::empty(name);
    project.write(
        "Cargo.toml",
        &manifest(name, &format!("{more}\n[workspace]")),
    );
    project.write("build.rs", BUILD_SCRIPT);
    project.write("src/main.rs", &main_with("|x| x + 1", ""));
    project
}

fn dependency(project: &Project, name: &str, manifest: &str, source: &str) {
    let head = format!("[package]\nname = \"{name}\"\nedition = \"2024\"\n");
    project.write(&format!("{name}/Cargo.toml"), &(head + manifest));
    project.write(&format!("{name}/src/lib.rs"), source);
}

#[test]
fn kernels_stand_in_every_kind_of_target() {
    let project = application("anywhere", "");
    let kernel = |number: u32| library(&format!("*x + {number}")).replace("#![no_std]", "");
    let checked = |number: u32, name: &str| {
        let launch = program("self").replace("fn main", name);
        let test = format!("assert_eq!(values.download()?, [1, 2, 3].map(|x| x + {number}));");
        kernel(number) + &launch.replace("print!(\"{:?}\", values.download()?);", &test)
    };
    let unit_test = |number| {
        format!(
            "#[cfg(test)] mod tests {{ {} }}",
            checked(number, "#[test] fn it")
        )
    };
    project.write(
        "src/main.rs",
        &(kernel(1) + &program("self") + &unit_test(2)),
    );
    project.write("tests/outside.rs", &checked(3, "#[test] fn it"));
    project.write("examples/anywhere.rs", &(kernel(4) + &program("self")));
    project.write(
        ".cargo/config.toml",
        "alias.show = \"run --example anywhere --\"",
    );
    // With `std` or without, and whether or not it has a kernel of that name itself.
    for library in [kernel(5), library("*x + 5")] {
        project.write("src/lib.rs", &(library + &unit_test(6)));
        project.write("src/bin/second.rs", &program("anywhere"));
        let stdout = |arguments| succeeds(&mut project.cargo(arguments)).stdout;
        assert_eq!(stdout("run --bin anywhere"), "[2, 3, 4]");
        assert_eq!(stdout("show --package none"), "[5, 6, 7]");
        assert_eq!(stdout("run --bin second"), "[6, 7, 8]");
        assert_eq!(stdout("test --tests").matches("ok. 1 passed").count(), 3);
    }
}

#[test]
fn only_a_program_that_lacks_a_kernel_is_built_for_the_gpu() {
    let project = application("thrifty", "");
    // It fails wherever `main.rs` is built for the GPU.
    let trap = "#[cfg(target_arch = \"nvptx64\")] compile_error!(\"was built\");";
    let listed = "#[kernel(instances(u32))] pub fn apply<T: Plain>(_values: Out<T>) {}
        warpsmith::instances! { apply<u8>; }";
    project.write(
        "src/lib.rs",
        &format!("#![no_std] use warpsmith::prelude::*; {listed}"),
    );
    let of = |ty: &str| program("thrifty").replace("[1, ", &format!("[1{ty}, ")) + trap;
    for ty in ["u32", "u8"] {
        project.write("src/main.rs", &of(ty));
        assert_eq!(project.run(), "[1, 2, 3]");
    }
    project.write("src/main.rs", &of("u16"));
    assert!(
        !succeeds(&mut project.cargo("check"))
            .stderr
            .contains("warning")
    );
    assert_says(&project.errors(), &["was built"]);
}

#[test]
fn a_unit_test_builds_only_the_members_that_it_needs() {
    let project = application("choosy", "");
    gpu_files("aside").for_each(|file| fs::remove_file(file).unwrap());
    let test = |term: &str| {
        let main = main_with(&format!("|x| x + {term}"), "");
        project.write("src/main.rs", &format!("#[test] {main}"));
        succeeds(&mut project.cargo("test --workspace --bins -- --nocapture")).stdout
    };
    let (apart, joined) = ("", "aside.path = \"aside\"");
    // The library is skipped after an edit, and must not count as fresh when it is needed again.
    for (dependencies, value, term, expected) in [
        (apart, 10, "1", "[2, 3, 4]"),
        (joined, 10, "aside::TERM", "[11, 12, 13]"),
        (apart, 20, "2", "[3, 4, 5]"),
        (joined, 20, "aside::TERM", "[21, 22, 23]"),
    ] {
        let rest = format!("{dependencies}\n[workspace]\nmembers = [\"aside\", \"user\"]");
        project.write("Cargo.toml", &manifest("choosy", &rest));
        if dependencies == apart {
            dependency(
                &project,
                "aside",
                "",
                &format!("pub const TERM: u32 = {value};"),
            );
            dependency(
                &project,
                "user",
                "[dependencies]\naside.path = \"../aside\"",
                "",
            );
        }
        assert_says(&test(term), &[expected]);
        // A first build also leaves an empty file of that name.
        let is_built = gpu_files("aside")
            .filter(|file| file.extension() == Some("rlib".as_ref()))
            .any(|file| file.metadata().unwrap().len() > 0);
        assert_eq!(is_built, dependencies == joined);
    }
}

#[test]
fn an_edit_compiles_only_the_kernels_that_it_changes() {
    let (project, mut cached) = (application("reworked", ""), Cached::emptied("reworked"));
    let source = |term: &str, above: &str| {
        let kernel = library(&format!("*x + {term}")).replace("#![no_std]", above);
        let other = "#[cfg(target_arch = \"nvptx64\")] include!(\"gpu.rs\");
            #[cfg(not(target_arch = \"nvptx64\"))] const OWN: u32 = 0;";
        project.write("src/main.rs", &(kernel + &program("self") + other));
    };
    project.write("src/gpu.rs", "const OWN: u32 = 10;");
    source("OWN", "");
    assert_eq!(
        (&*project.run(), cached.new_ones()),
        ("[11, 12, 13]", vec!["apply.sm_75".into()])
    );
    source("OWN", "\n\npub fn host() -> String { 1.to_string() }\n");
    assert_eq!(
        (&*project.run(), cached.new_ones()),
        ("[11, 12, 13]", vec![])
    );
    project.write("src/gpu.rs", "const OWN: u32 = 20;");
    assert_eq!(project.run(), "[21, 22, 23]");
    assert!(
        !succeeds(&mut project.cargo("build"))
            .stderr
            .contains("Compiling")
    );
    source("OWN + (*x as f32).sin().powf(0.1) as u32 + 1", "");
    assert_eq!(project.run(), "[22, 23, 24]");
}

#[test]
fn features_and_checks_are_the_hosts() {
    let project = application(
        "agreeing",
        "step.path = \"step\"\n[dev-dependencies]\nstep = { path = \"step\", features = [\"tests\"] }\n\
         [features]\nmore = [\"step/more\"]",
    );
    let step = "#[inline(never)] pub fn of(x: u32) -> u32 {
        x + cfg!(feature = \"more\") as u32 * 10 + cfg!(feature = \"tests\") as u32 * 100
            + cfg!(debug_assertions) as u32 * 1000 + cfg!(target_os = \"linux\") as u32 * 10000 }";
    dependency(&project, "step", "[features]\nmore = []\ntests = []", step);
    project.write("src/main.rs", &main_with("|x| step::of(x) - x", ""));
    let unchecked = "--config profile.dev.package.step.debug-assertions=false";
    for (arguments, expected) in [
        ("build", "[11000, "),
        ("build -F more", "[11010, "),
        ("build --bins --tests", "[11100, "),
        (&format!("build {unchecked}"), "[10000, "),
    ] {
        succeeds(&mut project.cargo(arguments));
        let program = &mut std::process::Command::new(Project::target_dir().join("debug/agreeing"));
        assert_says(&succeeds(program).stdout, &[expected]);
    }
}

#[test]
fn what_build_scripts_make_is_the_hosts() {
    let project = application("seeded", "seed.path = \"seed\"");
    let script = "fn main() {
        let (number, out) = (std::process::id(), std::env::var(\"OUT_DIR\").unwrap());
        std::fs::write(out + \"/seed.rs\", number.to_string()).unwrap();
        println!(\"cargo::rustc-env=SEED={number}\"); MORE }";
    let both = "pub const SUM: u32 = include!(concat!(env!(\"OUT_DIR\"), \"/seed.rs\"))
        + match u32::from_str_radix(env!(\"SEED\"), 10) { Ok(n) => n, _ => 0 } + cfg!(fast) as u32;";
    project.write(
        "build.rs",
        &script.replace("MORE", "warpsmith_build::kernels();"),
    );
    let main = main_with(
        "{ let own = SUM + seed::SUM; move |x| x + (SUM + seed::SUM).wrapping_sub(own) }",
        both,
    );
    for edit in ["", "// An edit, which runs its script again."] {
        dependency(&project, "seed", "", &format!("{both}{edit}"));
        project.write("seed/build.rs", &script.replace("MORE", ""));
        project.write("src/main.rs", &main);
        assert_eq!(project.run(), "[1, 2, 3]");
    }
    succeeds(&mut project.cargo("rustc -- --cfg fast"));
    let program = &mut std::process::Command::new(Project::target_dir().join("debug/seeded"));
    assert_eq!(succeeds(program).stdout, "[1, 2, 3]");
}

#[test]
fn a_dependency_is_followed_wherever_its_code_is() {
    let project = application("followed", "sided.path = \"sided\"");
    let source =
        "#[cfg_attr(target_arch = \"nvptx64\", path = \"gpu.rs\")] mod own; pub use own::*;";
    dependency(&project, "sided", "", source);
    project.write("sided/src/own.rs", "pub fn of(_: u32) -> u32 { 0 }");
    project.write("src/main.rs", &main_with("|x| sided::of(x)", ""));
    for (function, expected) in [
        ("#[inline] pub fn of(x: u32) -> u32 { x + 1 }", "[2, 3, 4]"),
        ("#[inline] pub fn of(x: u32) -> u32 { x + 2 }", "[3, 4, 5]"),
        (
            "#[unsafe(no_mangle)] #[inline(never)] pub fn of(x: u32) -> u32 { x + 3 }",
            "[4, 5, 6]",
        ),
    ] {
        project.write("sided/src/gpu.rs", function);
        assert_eq!(project.run(), expected);
    }
}

#[test]
fn what_a_kernel_cannot_do_is_an_error_at_its_line() {
    let project = application("refused", "");
    let captures = "src/main.rs:3:15: the closure of this launch captures a reference or a pointer";
    let chain = "src/main.rs:3  let y = x.map(|x| outer(x))?;\n";
    let helpers = |body: &str| {
        format!("fn outer(x: u32) -> u32 {{ inner(x) + 1 }}\nfn inner(x: u32) -> u32 {{ {body} }}")
    };
    let twice = "fn twice(x: &warpsmith::Buffer<u32>, f: impl Fn(u32) -> u32 + Copy + Send + 'static) { x.map(f).unwrap(); }";
    let sided = "#[derive(Clone, Copy)] struct Sided { #[cfg(target_arch = \"nvptx64\")] _more: u64, n: u32 }";
    for (closure, more, expected) in [
        (
            "{ let text = \"a\"; move |x| x + text.len() as u32 }",
            "",
            &[captures][..],
        ),
        (
            "{ let deep = Some((1, [&7u32])); move |x| x + deep.unwrap().1[0] }",
            "",
            &[captures],
        ),
        (
            "{ let f: fn(&u32) -> u32 = |x| *x; move |x| f(&x) }",
            "",
            &[captures],
        ),
        (
            "|x| outer(x)",
            &helpers("vec![1u32; x as usize].iter().sum()"),
            &[
                "src/main.rs:7: a kernel uses the heap",
                chain,
                "src/main.rs:6  fn outer",
            ],
        ),
        (
            "|x| outer(x)",
            &helpers("println!(\"{x}\"); x"),
            &[
                "src/main.rs:7: a kernel does I/O",
                chain,
                "warpsmith::println!",
            ],
        ),
        (
            "|x| x",
            "#[warpsmith::kernel] fn deep<const N: usize>() { #[inline(never)] fn check<const N: usize>() { const { assert!(N > 0) } } check::<N>() }
             #[used] static USED: fn(&warpsmith::Device) = |device| _ = deep::launch::<0>(device, warpsmith::Grid::linear(1));",
            &["src/main.rs:6: a constant that the kernel `refused::deep` uses cannot be evaluated"],
        ),
        (
            "|x| outer(x)",
            &helpers("x + std::process::id()"),
            &[
                "src/main.rs:7: a kernel does I/O or needs the operating system",
                chain,
            ],
        ),
        (
            "|x| outer(x)",
            &helpers(
                "use std::sync::atomic::*; static N: AtomicU32 = AtomicU32::new(0); N.fetch_add(x, Ordering::Relaxed)",
            ),
            &[
                "src/main.rs:7: a kernel uses the static `refused::inner::N`, which can change",
                chain,
            ],
        ),
        (
            "|x| outer(x)",
            &helpers("x + cfg!(target_os = \"cuda\") as u32"),
            &[
                "src/main.rs:7: this chooses code by `target_os = \"cuda\"`",
                "target_arch = \"nvptx64\"",
            ],
        ),
        (
            "{ twice(&x, |x| x); twice(&x, |x| x + 1); |x| x }",
            twice,
            &[
                "src/main.rs:6:",
                "two closures or types that have the same name",
                "#[track_caller]",
            ],
        ),
        (
            "{ let s: Sided = unsafe { std::mem::zeroed() }; move |x| { let whole = s; x + whole.n } }",
            sided,
            &["src/main.rs:3:15: a parameter of `warpsmith::host::maps::map` has another layout"],
        ),
        (
            "{ let s = Swapped { a: 1, b: 2 }; move |x| { let whole = s; x + whole.a - whole.b } }",
            "#[cfg(target_arch = \"nvptx64\")] #[derive(Clone, Copy)] struct Swapped { a: u32, b: u32 }
             #[cfg(not(target_arch = \"nvptx64\"))] #[derive(Clone, Copy)] struct Swapped { b: u32, a: u32 }",
            &["captures `s`, which is laid out differently"],
        ),
    ] {
        project.write("src/main.rs", &main_with(closure, more));
        assert_says(&project.errors(), expected);
    }
}

#[test]
fn a_dependency_that_cannot_be_built_is_named_with_the_way_out() {
    let project = application("picky", "native.path = \"native\"");
    let source = "#[cfg(not(target_arch = \"nvptx64\"))] fn own() {}\npub fn start() { own() }";
    dependency(&project, "native", "", source);
    let expected = [
        "the dependency `native` does not build for the GPU",
        "cfg(not(target_arch = \"nvptx64\"))",
    ];
    assert_says(&project.errors(), &expected);
    let moved = "[target.'cfg(not(target_arch = \"nvptx64\"))'.dependencies]\nnative.path = \"native\"\n[workspace]";
    project.write("Cargo.toml", &manifest("picky", moved));
    assert_eq!(project.run(), "[2, 3, 4]");

    // It must not take a feature away with it.
    dependency(&project, "common", "[features]\nbig = []", "");
    let needs = "[dependencies]\ncommon = { path = \"../common\", features = [\"big\"] }";
    dependency(&project, "native", needs, source);
    project.write(
        "Cargo.toml",
        &manifest("picky", &format!("common.path = \"common\"\n{moved}")),
    );
    assert_says(
        &project.errors(),
        &["the feature `big` of `common` is on for only one"],
    );
}

#[test]
fn with_no_build_script_a_launch_says_so() {
    let project = application("scriptless", "");
    fs::remove_file(project.root.join("build.rs")).unwrap();
    let errors = finish(&mut project.cargo("run"), false).stderr;
    assert_says(
        &errors,
        &["was not compiled for the GPU", "warpsmith_build::kernels()"],
    );
}

#[test]
fn kernels_stand_beside_common_dependencies() {
    let dependencies =
        "anyhow = \"1\"\nglam = \"0.34\"\nrayon = \"1\"\ntempfile = \"3\"\nserde_json = \"1\"";
    let project = application("crowded", dependencies);
    project.write("src/main.rs", include_str!("programs/crowded.rs"));
    // On the GPU, `tempfile` needs a crate that no build for this host has fetched.
    let printed = succeeds(project.cargo("run").env("CARGO_NET_OFFLINE", "false"));
    assert_eq!(printed.stdout, "[[15.0,30.0],[0,1]]");

    // The host captures both vectors whole, and the GPU one field of the second. Both closures have 32 bytes.
    let closure = "{ let [u, v] = [glam::Vec4::W; 2]; move |x| x + (u.length() + v.w) as u32 }";
    project.write("src/main.rs", &main_with(closure, ""));
    assert_says(
        &project.errors(),
        &["captures `u`, `v.w`, which is laid out differently"],
    );
}
