//! Finds the instances that a program launches, in the linked module of its GPU build; see `warpsmith_abi::inferred`.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use warpsmith_abi::inferred::{Identity, MARKER, Place, signature, without_modules};

use crate::collect::{self, Instance};
use crate::error::{Error, Result};
use crate::llvm::{Module, Value};

/// The instances that the host's program can launch but has no PTX for, by their signature.
pub type Wanted = BTreeMap<u64, Lacking>;

#[derive(Clone)]
pub struct Lacking {
    /// The end of their kernel's path.
    pub path: String,
    pub count: usize,
}

/// What is known of an instance that no library ships.
pub struct Launch {
    /// The key by which the runtime looks the instance up.
    pub identity: Identity,
    holds_address: bool,
    /// The greatest alignment of its closures that capture something, or zero.
    pub captures_align: u64,
    /// Whether rustc generated it in the program's own crate, and not only in a library.
    pub is_in_program: bool,
}

pub const SAME_LAYOUT: &str = "a type that a kernel takes must not depend on `cfg(target_arch)`. Of a SIMD vector such \
     as `glam::Vec4`, capture the whole, or copy a field to a variable before the closure";

/// The launched instances whose signatures are `wanted`, in the order of their paths. `own_calls` are the calls of the
/// marker in the program's own crate.
pub fn instances(module: &Module, wanted: &Wanted, own_calls: &[Value]) -> Result<Vec<Instance>> {
    // Each crate that launches an instance has its own copy of it, and the copies' symbols share a prefix.
    let mut found = BTreeMap::<String, (Instance, Launch)>::new();
    let unreadable = || Error::not_constant(MARKER);
    for call in module.calls_of(MARKER) {
        let [record, name, _, holds_address, captures_align, place] = call.arguments()[..] else {
            return Err(unreadable());
        };
        let instance = collect::instance(module, record)?;
        let name = module.contents(name).ok_or_else(unreadable)?;
        let launch = Launch {
            identity: Identity {
                signature: signature(&instance.description.path, &instance.description.layouts),
                type_name: String::from_utf8_lossy(&name.bytes).into_owned(),
                places: Vec::new(),
            },
            holds_address: holds_address.constant() != Some(0),
            captures_align: captures_align.constant().ok_or_else(unreadable)?,
            is_in_program: false,
        };
        let key = collect::instance_of(&instance.entry.name()).to_owned();
        let (_, launch) = found.entry(key).or_insert((instance, launch));
        launch.is_in_program |= own_calls.contains(&call);
        (launch.identity.places).extend(places(module, call.function(), place)?);
    }
    let mut found = Vec::from_iter(found.into_values());
    // An instance with no launch location is in a function that nothing calls.
    found.retain(|(_, launch)| !launch.identity.places.is_empty());
    refuse_missing(&found, wanted)?;
    found.retain(|(_, launch)| wanted.contains_key(&launch.identity.signature));
    if let Some((_, launch)) = found.iter().find(|(_, launch)| launch.holds_address) {
        return Err(Error::refusal(format!(
            "{}: the closure of this launch captures a reference or a pointer, which would point into the host's memory\n  \
             = help: capture a copy of the value, or pass a buffer to a `#[kernel]` as a parameter",
            launch.identity.places[0]
        )));
    }
    refuse_twins(&Vec::from_iter(
        found.iter().map(|(_, launch)| &launch.identity),
    ))?;

    let (mut instances, mut taken) = (Vec::new(), BTreeSet::new());
    for (mut instance, launch) in found {
        let stem = instance.description.path.clone() + &suffix(&launch.identity.type_name);
        let numbered = (2..).map(|n| format!("{stem}_{n}"));
        let free =
            ([stem.clone()].into_iter().chain(numbered)).find(|path| taken.insert(path.clone()));
        instance.description.path = free.unwrap_or_default();
        instance.launch = Some(launch);
        instances.push(instance);
    }
    instances.sort_by(|a, b| a.description.path.cmp(&b.description.path));
    Ok(instances)
}

/// The source locations that `location` can hold in `function`. `#[track_caller]` passes it down as the last parameter
/// of each function, so this follows the callers up to a constant.
fn places(module: &Module, function: Value, location: Value) -> Result<BTreeSet<Place>> {
    let (mut pending, mut seen) = (vec![(function, location)], HashSet::new());
    let mut places = BTreeSet::new();
    while let Some((function, location)) = pending.pop() {
        if location.is_constant() {
            places.insert(place(module, location).ok_or_else(|| Error::not_constant(MARKER))?);
        } else if function.parameters().last() != Some(&location) {
            return Err(Error::not_constant(MARKER));
        } else if seen.insert(function) {
            let passed = |call: Value| Some((call.function(), *call.arguments().last()?));
            // If the function's address is taken, as in the vtable of a `dyn` trait, a call from anywhere can reach it.
            places
                .extend((function.users().len() > function.calls_of().len()).then(Place::anywhere));
            pending.extend(function.calls_of().into_iter().filter_map(passed));
        }
    }
    Ok(places)
}

/// A `Location` is the address and the length of a file's name, a line and a column.
fn place(module: &Module, location: Value) -> Option<Place> {
    let contents = module.contents(location)?;
    let file = module.contents(contents.pointers.first()?.1)?.bytes;
    let number = |at: usize| {
        Some(u32::from_le_bytes(
            *contents.bytes.get(at..)?.first_chunk()?,
        ))
    };
    Some(Place {
        file: String::from_utf8_lossy(file.strip_suffix(b"\0")?).into_owned(),
        line: number(16)?,
        column: number(20)?,
    })
}

/// A suffix for an entry's name, made from the instance's generic arguments, as in `_f32_main_closure`. A closure is
/// named after its enclosing function, so that it can be recognised in a profiler.
fn suffix(type_name: &str) -> String {
    const MOST_WORDS: usize = 8;
    let name = without_modules(&type_name.replace("::{{closure}}", "_closure"));
    let arguments = name.split_once('<').map_or("", |(_, arguments)| arguments);
    let words = arguments
        .split(|c: char| !c.is_alphanumeric() && c != '_')
        .map(|word| word.trim_matches('_'))
        .filter(|word| !word.is_empty());
    words
        .take(MOST_WORDS)
        .flat_map(|word| ["_", word])
        .collect()
}

fn refuse_missing(found: &[(Instance, Launch)], wanted: &Wanted) -> Result<()> {
    let count_of = |signature| {
        (found
            .iter()
            .filter(|(_, each)| each.identity.signature == signature))
        .count()
    };
    let Some((_, Lacking { path, .. })) =
        (wanted.iter()).find(|(signature, each)| count_of(**signature) < each.count)
    else {
        return Ok(());
    };
    let differs = |(instance, launch): &&(Instance, Launch)| {
        let signature = launch.identity.signature;
        instance.description.path.ends_with(path)
            && wanted
                .get(&signature)
                .is_none_or(|each| each.count < count_of(signature))
    };
    let suspects = Vec::from_iter(found.iter().filter(differs));
    let places = Vec::from_iter(
        suspects
            .iter()
            .map(|(_, each)| each.identity.places[0].to_string()),
    );
    Err(Error::refusal(match suspects.first() {
        Some((instance, _)) => format!(
            "{}: a parameter of `{}` has another layout on the GPU than on the host\n  = help: {SAME_LAYOUT}",
            places.join(" or "),
            instance.description.path
        ),
        None => format!(
            "the host launches `{path}`, and the GPU build of the program does not\n  \
             = help: move the launch out from under any `cfg(target_arch)` or `cfg(target_feature)`"
        ),
    }))
}

/// Refuses two instances that have the same name and are launched at the same location, because the runtime could not
/// tell them apart.
fn refuse_twins(found: &[&Identity]) -> Result<()> {
    for (i, own) in found.iter().enumerate() {
        let namesakes = found[..i].iter();
        let namesakes = namesakes
            .filter(|other| (other.signature, &other.type_name) == (own.signature, &own.type_name));
        let mut places = namesakes.flat_map(|other| &other.places);
        if let Some(place) = places.find(|place| own.places.iter().any(|each| each.is(place))) {
            return Err(Error::refusal(format!(
                "{place}: this launches a kernel with two closures or types that have the same name, `{}`\n  \
                 = note: only the place of the launch can tell them apart\n  \
                 = help: mark the function that this is in `#[track_caller]`, so that each of its calls counts as a place\n  \
                 = help: if this calls a macro, or such a function, that launches both, move one launch to a function of its own",
                own.type_name
                    .split_once('<')
                    .map_or("", |(_, rest)| rest.strip_suffix('>').unwrap_or(rest))
            )));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::suffix;

    #[test]
    fn an_instance_is_named_for_its_arguments() {
        for (type_name, expected) in [
            ("a::K", ""),
            ("a::K<f32, b::Add<u8>, 4>", "_f32_Add_u8_4"),
            (
                "a::K<u8, b::c::to_grey::{{closure}}>",
                "_u8_to_grey_closure",
            ),
            ("a::K<b::f<u8>::{{closure}}>", "_f_u8_closure"),
            ("a::K<b::f::{{closure}}::{{closure}}>", "_f_closure_closure"),
        ] {
            assert_eq!(suffix(type_name), expected);
        }
    }
}
