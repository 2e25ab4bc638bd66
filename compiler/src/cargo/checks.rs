//! Works out the host's debug assertions and overflow checks. Kernels get the same, so that they behave as the host's
//! code does.

use std::collections::BTreeMap;
use std::env;

use super::settings::option;
use super::workspace::Workspace;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Switches {
    pub debug_assertions: bool,
    pub overflow: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Checks {
    pub usual: Switches,
    /// The packages that the profile treats otherwise, by name; `*` stands for all that are not named.
    pub of_packages: BTreeMap<String, Switches>,
    /// Whether the profile inherits from `dev`, which build scripts can see.
    pub is_dev: bool,
}

impl Checks {
    /// Cargo tells a build script only whether its own package has debug assertions. The other settings are worked out
    /// by following Cargo's rules for profiles.
    pub fn of_host(package: &str, workspace: &Workspace, rustflags: &str) -> Self {
        let (settings, arguments) = (&workspace.settings, &workspace.arguments);
        let is_dev = env::var("PROFILE").is_ok_and(|root| root == "debug");
        let first = profile_of(arguments, is_dev);
        let profiles = std::iter::successors(Some(first), |name| match name.as_str() {
            "test" => Some("dev".to_owned()),
            "bench" => Some("release".to_owned()),
            _ => Some(settings.get(&["profile", name, "inherits"])?.0),
        });
        let profiles: Vec<_> = profiles.collect();
        let switches = |within: &[&str], otherwise: Switches| {
            let set = |setting, otherwise| {
                let key = |name| [&["profile", name], within, &[setting]].concat();
                let is_on = |name| Some(settings.get(&key(name))?.0 == "true");
                let of_profile = || profiles.iter().map(String::as_str).find_map(is_on);
                (flag(rustflags, setting).or_else(of_profile)).unwrap_or(otherwise)
            };
            Switches {
                debug_assertions: set("debug-assertions", otherwise.debug_assertions),
                overflow: set("overflow-checks", otherwise.overflow),
            }
        };
        let usual = switches(
            &[],
            Switches {
                debug_assertions: is_dev,
                overflow: is_dev,
            },
        );
        let (local, of_others) = (
            workspace.local_packages(),
            switches(&["package", "*"], usual),
        );
        let unnamed = |name: &str| match local.iter().any(|each| each == name) {
            true => usual,
            false => of_others,
        };
        let mut of_packages = BTreeMap::from([("*".to_owned(), of_others)]);
        of_packages.extend(local.iter().map(|name| (name.clone(), usual)));
        let named = profiles
            .iter()
            .flat_map(|name| settings.names_in(&["profile", name, "package"]));
        for spec in named {
            let name = spec.split(['@', ':']).next().unwrap_or_default();
            of_packages.insert(
                name.to_owned(),
                switches(&["package", &spec], unnamed(name)),
            );
        }
        let own = of_packages
            .entry(package.to_owned())
            .or_insert(unnamed(package));
        own.debug_assertions = flag(rustflags, "debug-assertions")
            .unwrap_or(env::var_os("CARGO_CFG_DEBUG_ASSERTIONS").is_some());
        of_packages.retain(|_, switches| *switches != usual || of_others != usual);
        Self {
            usual,
            of_packages,
            is_dev,
        }
    }
}

/// The profile that Cargo builds with, given its `arguments` and whether that inherits from `dev`.
pub fn profile_of(arguments: &[String], is_dev: bool) -> String {
    let has = |word| arguments.iter().any(|argument| argument == word);
    let usual = match (is_dev, has("test") || has("t"), has("bench")) {
        (true, true, _) => "test",
        (true, false, _) => "dev",
        (false, _, true) => "bench",
        (false, _, false) => "release",
    };
    option(arguments, &["--profile"])
        .pop()
        .unwrap_or(usual)
        .to_owned()
}

/// The last value of one of rustc's `-C` switches.
fn flag(rustflags: &str, name: &str) -> Option<bool> {
    switch(
        rustflags
            .split('\x1f')
            .map(|flag| flag.trim_start_matches("-C")),
        name,
    )
}

/// The last value of a switch among `options`, which are given without `-C`.
pub fn switch<'a>(options: impl DoubleEndedIterator<Item = &'a str>, name: &str) -> Option<bool> {
    let value = options.rev().find_map(|option| option.strip_prefix(name))?;
    Some(!matches!(value, "=n" | "=no" | "=off" | "=false"))
}
