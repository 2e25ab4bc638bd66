//! What a profiler can learn of a kernel. `../profilers` follows the lines into machine code.

use warpsmith::Device;
use warpsmith_harness::on_stand_in;
use warpsmith_integration_tests::add;

const ENTRIES: &str = include_str!(concat!(env!("WARPSMITH_KERNELS"), "/entries.ptx"));

#[test]
fn entries_have_their_rust_names_and_lines() {
    for name in ["add_once_1", "add_once_500", "add_once_900$narrow"] {
        assert!(ENTRIES.contains(&format!(".entry {name}(")), "{name}");
    }
    let path = format!("\"{}/src/lib.rs\"", env!("CARGO_MANIFEST_DIR"));
    let file = ENTRIES.lines().find(|line| line.ends_with(&path)).unwrap();
    let file = file.split_whitespace().nth(1).unwrap();
    let source = include_str!("../../src/lib.rs").lines();
    let line = 1 + source.take_while(|it| !it.ends_with("// add")).count();
    for name in ["add", "add$narrow", "add$specialised"] {
        let (_, entry) = ENTRIES.split_once(&format!(".entry {name}(")).unwrap();
        let (before_store, _) = entry.split_once("st.global").unwrap();
        let (_, place) = before_store.rsplit_once(".loc\t").unwrap();
        assert!(
            place.starts_with(&format!("{file} {line} ")),
            "{name}: {place}"
        );
    }
}

#[test]
fn files_are_numbered_with_no_gap() {
    let files = ENTRIES
        .lines()
        .filter_map(|it| it.strip_prefix("\t.file\t"));
    let numbers =
        Vec::from_iter(files.map(|it| it.split(' ').next().unwrap().parse::<usize>().unwrap()));
    assert!(
        !numbers.is_empty() && numbers.iter().copied().eq(1..=numbers.len()),
        "{numbers:?}"
    );
}

#[test]
#[cfg(not(feature = "profilers"))]
fn without_the_feature_a_range_is_nothing() {
    use warpsmith::profile::Range;
    assert!(size_of::<Range>() == 0 && !std::mem::needs_drop::<Range>());
}

mod stand_in {
    use super::*;

    #[test]
    fn the_driver_is_asked_to_keep_the_lines() {
        on_stand_in(|control| {
            let device = Device::best()?;
            let mut calls = control.calls(|| add::function(&device).map(drop));
            calls.retain(|call| call.starts_with("cuModuleLoad"));
            // The stand-in adds `WITHOUT_LINE_INFO` if the option is missing.
            assert_eq!(calls, ["cuModuleLoadDataEx"]);
            Ok(())
        });
    }
}
