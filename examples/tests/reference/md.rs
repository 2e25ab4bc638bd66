//! NIST's Lennard-Jones configurations.

use crate::program::{report, run};
use crate::{folder_with, reference, rows};

#[test]
fn the_energy_and_virial_of_all_eight_cases_are_nists_in_both_precisions() {
    let cases = rows(
        &reference("nist-lj/published.csv"),
        ["config", "rc", "U_pair", "W_pair"],
    );
    assert_eq!(cases.len(), 8);
    for [number, cutoff, energy, virial] in cases {
        let folder = folder_with(&format!("nist-lj/lj-{number}.xyz"));
        for flag in ["", " --single"] {
            let line = format!("md --input input --cutoff {cutoff} --steps 0 --json{flag}");
            let report = report(run(folder.path(), &line));
            for (key, published) in [("potential_energy", energy), ("virial", virial)] {
                let error = report[key].as_f64().unwrap() / published - 1.0;
                println!("{number}, cutoff {cutoff}{flag}: {key} is off by {error:.1e}");
                assert!(error.abs() < 1e-4);
            }
        }
    }
}
