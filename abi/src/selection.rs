//! The part of Cargo's command line that decides which features are on. Cargo does not pass this to macros or build
//! scripts. So they read Cargo's command line themselves, and repeat this part when they run a nested Cargo.

use alloc::borrow::ToOwned;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

const WITH_VALUE: [&str; 8] = [
    "--package",
    "-p",
    "--features",
    "-F",
    "--exclude",
    "--manifest-path",
    "-m",
    "--config",
];
const ALONE: [&str; 4] = [
    "--all-features",
    "--no-default-features",
    "--workspace",
    "--all",
];
/// The prefixes of the options that select a target which uses dev-dependencies.
const OF_TESTS: [&str; 4] = ["--test", "--bench", "--example", "--all-targets"];

/// Whether `word` is the option `name` together with its value, as `-pa` and `--package=a` are.
pub fn is_joined(word: &str, name: &str) -> bool {
    (word.strip_prefix(name)).is_some_and(|rest| name.len() == 2 || rest.starts_with('='))
}

/// The packages and features that a command builds.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Selection {
    /// The command, such as `build`.
    pub command: String,
    /// The options that select the packages and features.
    pub options: Vec<String>,
    /// The value of `--target`.
    pub target: Option<String>,
    /// Whether the features of dev-dependencies are on.
    pub has_tests: bool,
}

impl Selection {
    /// Reads the words after `cargo`.
    pub fn of<'a>(words: impl IntoIterator<Item = &'a str>) -> Self {
        let mut selection = Self::default();
        let mut words = words.into_iter().take_while(|word| *word != "--");
        while let Some(word) = words.next() {
            let mut value_of = |name| match word.strip_prefix(name)? {
                "" => words.next(),
                rest => rest.strip_prefix('='),
            };
            if let Some(target) = value_of("--target") {
                selection.target = Some(target.to_owned());
            } else if let Some(folder) = value_of("--path") {
                (selection.options).push(format!("--manifest-path={folder}/Cargo.toml"));
            } else if value_of("--color").or_else(|| value_of("-Z")).is_some() {
                // Skip these options and their values. They can come before the command, and a value must not be
                // mistaken for it.
            } else if WITH_VALUE.contains(&word) {
                let both = [Some(word), words.next()].into_iter().flatten();
                selection.options.extend(both.map(str::to_owned));
            } else if ALONE.contains(&word) || WITH_VALUE.iter().any(|name| is_joined(word, name)) {
                selection.options.push(word.to_owned());
            } else if selection.command.is_empty() && !word.starts_with(['-', '+']) {
                selection.command = word.to_owned();
                selection.has_tests |= matches!(word, "test" | "t" | "bench");
            } else {
                selection.has_tests |= OF_TESTS.iter().any(|start| word.starts_with(start));
            }
        }
        selection
    }

    /// The arguments with which Cargo lists the packages that are built for the target, and their features.
    pub fn tree(self) -> Vec<String> {
        let edges = match self.has_tests {
            true => "--edges=normal,dev,no-proc-macro",
            false => "--edges=normal,no-proc-macro",
        };
        let own = [
            "tree",
            "--frozen",
            "--color=never",
            "--prefix=none",
            "--format={f}\t{p}",
            edges,
        ];
        let target = self.target.map(|target| format!("--target={target}"));
        (own.map(str::to_owned)
            .into_iter()
            .chain(self.options)
            .chain(target))
        .collect()
    }

    /// The features of a package in the output of [`tree`](Self::tree), once for each line on which the package
    /// appears.
    pub fn features_in<'a>(
        tree: &'a str,
        package: &'a str,
        version: &'a str,
    ) -> impl Iterator<Item = Vec<&'a str>> {
        tree.lines().filter_map(move |line| {
            let (features, name) = line.split_once('\t')?;
            let mut words = name.split(' ');
            let is_meant = words.next()? == package && words.next()?.strip_prefix('v')? == version;
            is_meant.then(|| features.split_terminator(',').collect())
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_decides_the_features_is_kept() {
        let of = |line: &'static str| Selection::of(line.split(' '));
        let run =
            of("--color never run -q -pa --bin tester -F x --target=t --target-dir d -- -p b");
        assert_eq!((&*run.command, run.has_tests), ("run", false));
        assert_eq!(run.options, ["-pa", "-F", "x"]);
        assert_eq!(run.target.as_deref(), Some("t"));
        assert_eq!(
            of("install --path a").options,
            ["--manifest-path=a/Cargo.toml"]
        );
        for line in ["t", "+nightly bench", "run --example a", "build --tests"] {
            assert!(of(line).has_tests, "{line}");
        }
    }
}
