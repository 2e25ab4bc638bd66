//! The command line of `versus-nvcc`, on the simulator.

use std::process::Command;

/// Runs `versus-nvcc`, and returns whether it succeeded, with its stdout and stderr.
fn versus(arguments: &[&str]) -> (bool, String, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_versus-nvcc"));
    let output = command
        .args(arguments)
        .env("WARPSMITH_DEVICE", "sim")
        .output()
        .unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (
        output.status.success(),
        text(output.stdout),
        text(output.stderr),
    )
}

#[test]
fn the_table_the_listings_and_the_verdict_agree() {
    let (passed, out, errors) = versus(&["7", "saxpy", "--machine-code"]);
    let rows: Vec<_> = out.lines().filter(|line| line.starts_with('|')).collect();
    let [_, _, row] = rows[..] else {
        panic!("{out}{errors}")
    };
    let sum = |listing: &str| {
        let counts = listing
            .lines()
            .filter_map(|line| line.split_whitespace().next());
        counts
            .filter_map(|count| count.parse::<u64>().ok())
            .sum::<u64>()
    };
    let (ours, theirs) = out
        .split_once("\nour `")
        .unwrap()
        .1
        .split_once("\nnvcc's `")
        .unwrap();
    let (ours, theirs) = (sum(ours), sum(theirs));
    assert!(row.contains(&format!("| {ours} / {theirs} ")), "{out}");
    // nvcc's has 19 instructions and no loop, and a thread for each element.
    assert_eq!(theirs, 19 * 4u64.pow(7) / 32);

    let is_too_slow = 2 * ours > theirs;
    assert_eq!(
        errors.contains("saxpy: too many machine instructions"),
        is_too_slow,
        "{errors}"
    );
    assert_eq!(passed, !errors.contains("targets are missed"));
}

#[test]
fn a_wrong_argument_gets_the_usage_and_the_names() {
    for wrong in ["sax", "6", "--sass"] {
        let (passed, out, errors) = versus(&[wrong]);
        assert!(!passed && out.is_empty());
        assert!(
            errors.contains(&format!("cannot use `{wrong}`")) && errors.contains("saxpy, "),
            "{errors}"
        );
    }
}
