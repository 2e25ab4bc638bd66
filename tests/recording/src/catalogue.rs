//! Finds the forms to record, by spelling many candidates and keeping those that the simulator loads.

use crate::element::Element;
use crate::form::Form;
use crate::kernel::{Target, probe};
use crate::matrices;
use rayon::prelude::*;
use std::collections::HashMap;
use warpsmith_sim::Gpu;

/// How much to record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Size {
    /// Every form.
    Full,
    /// A sample with every opcode, on fewer operands.
    Quick,
}

/// A quick run tries one in this many candidates. It is prime, so that it cannot line up with a group's
/// period.
const QUICK_STRIDE: usize = 37;
const QUICK_CASES: usize = 64;
const MATRIX_CASES: usize = 64;

/// Every way to choose from the `(a|b|)` groups of a pattern, in which a name stands for its list.
fn expand(pattern: &str, lists: &HashMap<&str, &str>) -> Vec<String> {
    let Some((before, rest)) = pattern.split_once('(') else {
        return vec![pattern.into()];
    };
    let (choices, after) = rest.split_once(')').expect("a group is closed");
    let endings = expand(after, lists);
    let choices = (choices.split('|')).flat_map(|name| lists.get(name).unwrap_or(&name).split('|'));
    let spell = |choice| {
        endings
            .iter()
            .map(move |ending| [before, choice, ending].concat())
    };
    choices.flat_map(spell).collect()
}

/// Fills in `$1`, `$2`, `$3` and `$w`.
fn with_types(candidate: &str) -> String {
    let name = candidate.split(' ').next().unwrap_or_default();
    let types = name
        .split('.')
        .filter(|word| Element::named(word).is_some());
    let mut text = candidate.to_owned();
    for (ty, place) in types.zip(["$1", "$2", "$3"]) {
        if text.contains("$w") {
            let bits: u32 = ty[1..].parse().expect("only an integer has a wide type");
            text = text.replace("$w", &format!("b{}", 2 * bits));
        }
        text = text.replace(place, ty);
    }
    text
}

/// The candidates of each line, and the cases that they get.
fn families() -> Vec<(Vec<String>, usize)> {
    let (mut lists, mut cases, mut families) = (HashMap::new(), 0, Vec::new());
    for line in include_str!("forms.txt").lines() {
        if let Some(count) = line.strip_prefix("cases ") {
            cases = count.parse().expect("`cases` takes a number");
        } else if let Some((name, list)) = line.split_once(" = ") {
            lists.insert(name, list);
        } else if !line.is_empty() && !line.starts_with('#') {
            families.push((expand(line, &lists), cases));
        }
    }
    families.extend([matrices::mma(), matrices::wmma()].map(|all| (all, MATRIX_CASES)));
    families
}

impl Form {
    /// Why the simulator does not load this form for the target, if it does not.
    pub fn objection(&self, target: Target) -> Option<String> {
        thread_local!(static GPU: Gpu = Gpu::new());
        let error = GPU.with(|gpu| gpu.load(&probe(self, target)).err())?;
        Some(match error {
            warpsmith_sim::LoadError::Invalid { message, .. } => message,
            other => other.to_string(),
        })
    }
}

fn legal(candidate: &str, cases: usize) -> Option<Form> {
    let form = Form::parse(&with_types(candidate), cases)?;
    form.objection(Target::LATEST).is_none().then_some(form)
}

/// The first legal form of each opcode in a family, and a sample of the others.
fn sample(candidates: &[String], cases: usize) -> Vec<Form> {
    let mut forms = Vec::<Form>::new();
    for (index, candidate) in candidates.iter().enumerate() {
        let opcode = candidate.split('.').next();
        if index % QUICK_STRIDE == 0 || forms.last().map(Form::opcode) != opcode {
            forms.extend(legal(candidate, cases));
        }
    }
    forms
}

/// The forms that the simulator has for its latest architecture.
///
/// # Panics
/// If a line of `forms.txt` has no legal form, which is a mistake in it or in the simulator.
pub fn catalogue(size: Size) -> Vec<Form> {
    let forms = families()
        .into_par_iter()
        .flat_map_iter(|(candidates, cases)| {
            let forms = match size {
                Size::Full => {
                    (candidates.par_iter().filter_map(|text| legal(text, cases))).collect()
                }
                Size::Quick => sample(&candidates, QUICK_CASES),
            };
            assert!(!forms.is_empty(), "nothing like `{}` loads", candidates[0]);
            forms
        });
    forms.collect()
}
