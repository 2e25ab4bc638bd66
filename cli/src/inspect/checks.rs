//! Lists the run-time checks that the compiler left in an entry, and why it could not remove them.

use std::collections::BTreeMap;
use std::io::{self, Write};

use warpsmith_abi::entry::{Check, Cost, Reason};

use super::source::Source;

/// Lists the checks by source line. Those inside loops come first, because they cost the most.
pub fn write(
    out: &mut impl Write,
    entry: &str,
    checks: &[Check],
    source: &Source,
) -> io::Result<()> {
    if checks.is_empty() {
        return writeln!(out, "\n{entry} has no checks left");
    }
    let is_repeated = |check: &Check| check.in_loop && check.cost != Cost::BeforeLoop;
    let (all, repeated) = (
        checks.len(),
        checks.iter().filter(|c| is_repeated(c)).count(),
    );
    writeln!(
        out,
        "\n{entry} has {} left, {repeated} in loops",
        number(all)
    )?;
    let mut alike = BTreeMap::<_, usize>::new();
    for check in checks {
        *alike
            .entry((
                !is_repeated(check),
                check.place,
                when(check),
                why(check.reason),
            ))
            .or_default() += 1;
    }
    for ((_, [file, line], when, why), count) in alike {
        let place = match line {
            0 => "(no line)".to_owned(),
            _ => source.quote((file, line)),
        };
        writeln!(out, "    {place}\n        {} {when}: {why}", number(count))?;
    }
    Ok(())
}

fn number(checks: usize) -> String {
    format!("{checks} check{}", if checks == 1 { "" } else { "s" })
}

fn when(check: &Check) -> &'static str {
    match (check.cost, check.in_loop) {
        (Cost::EachTime, true) => "in each pass of a loop",
        (Cost::EachTime, false) => "outside loops",
        (Cost::Grouped, _) => "in a loop, with one branch for several passes",
        (Cost::BeforeLoop, _) => "before its loop",
    }
}

fn why(reason: Reason) -> &'static str {
    match reason {
        Reason::Data => "it depends on a value from memory or from another thread",
        Reason::Unbounded => "the compiler found no bounds for its arithmetic",
        Reason::Fallback => "this entry is for launches that fail the launcher's checks",
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use warpsmith_ptx::Module;

    use super::*;

    #[test]
    fn those_in_loops_come_first_and_alike_ones_are_counted() {
        let package = tempfile::tempdir().unwrap();
        let file = package.path().join("lib.rs");
        fs::write(
            &file,
            "let row = rows[i];\n    sum += x[at[k]] * y[at[k]];\n",
        )
        .unwrap();
        let module = Module {
            files: [(3, file.display().to_string())].into(),
            ..Module::default()
        };
        let listed = |checks: &[Check]| {
            let mut out = Vec::new();
            write(
                &mut out,
                "f$narrow",
                checks,
                &Source::new(&module, package.path()),
            )
            .unwrap();
            String::from_utf8(out).unwrap()
        };
        let check = |place, in_loop, cost, reason| Check {
            place,
            in_loop,
            cost,
            reason,
        };
        let checks = [
            check([3, 1], false, Cost::EachTime, Reason::Fallback),
            check([3, 2], true, Cost::EachTime, Reason::Data),
            check([0, 0], true, Cost::BeforeLoop, Reason::Unbounded),
            check([3, 2], true, Cost::EachTime, Reason::Data),
        ];
        let expected = "
f$narrow has 4 checks left, 2 in loops
    lib.rs:2  sum += x[at[k]] * y[at[k]];
        2 checks in each pass of a loop: it depends on a value from memory or from another thread
    (no line)
        1 check before its loop: the compiler found no bounds for its arithmetic
    lib.rs:1  let row = rows[i];
        1 check outside loops: this entry is for launches that fail the launcher's checks
";
        assert_eq!(listed(&checks), expected);
        assert_eq!(listed(&[]), "\nf$narrow has no checks left\n");
    }
}
