//! `register + constant` loads in exactly the places where `ptxas` accepts it.

use crate::legality::{expand, module, with_registers};
use crate::ptxas;
use std::collections::BTreeSet;
use warpsmith_sim::Gpu;

/// The form with `+4` after each integer register in turn.
fn with_sums(form: &str) -> Vec<String> {
    let ends = ["r16", "r32", "r64"]
        .into_iter()
        .flat_map(|register| form.match_indices(register));
    ends.map(|(at, register)| form.split_at(at + register.len()))
        .map(|(before, after)| format!("{before}+4{after}"))
        .collect()
}

#[test]
fn in_each_operand_of_each_opcode() {
    let gpu = Gpu::new();
    let loads = |form: &str| gpu.load(&module(&[form])).map(drop);
    let (mut differences, mut counts) = (Vec::new(), [0, 0]);
    let patterns = include_str!("forms.txt").lines();
    for pattern in patterns.filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let mut opcodes = BTreeSet::new();
        let forms = expand(pattern)
            .into_iter()
            .map(|form| with_registers(&form));
        let forms = forms.filter(|form| loads(form).is_ok());
        for form in forms.filter(|form| opcodes.insert(form.split('.').next().unwrap().to_owned()))
        {
            for sum in with_sums(&form) {
                let theirs = ptxas::report(&module(&[&sum]), "sm_90a");
                counts[usize::from(theirs.is_ok())] += 1;
                match (loads(&sum), theirs) {
                    (Ok(()), Err(error)) => {
                        differences.push(format!("only we accept {sum}: {error}"))
                    }
                    (Err(error), Ok(_)) => {
                        differences.push(format!("only ptxas accepts {sum}: {error}"))
                    }
                    _ => {}
                }
            }
        }
    }
    println!("{} sums are legal and {} are not", counts[1], counts[0]);
    assert!(counts[0] > 0 && counts[1] > 0);
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}
