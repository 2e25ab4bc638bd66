//! `nbody` under Open MPI's `mpirun`, with all ranks on this machine.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use tempfile::tempdir;

use crate::program::{self, files, report};

/// Only shared memory and the loopback; any user, and any number of cores.
const SETTINGS: &str = "--allow-run-as-root --oversubscribe --bind-to none --mca pml ob1 --mca btl self,vader \
    --mca btl_vader_single_copy_mechanism none --mca oob_tcp_if_include lo --mca mpi_yield_when_idle 1";
/// A hang ends with a status of its own, which no test accepts.
const PATIENCE: &str = "--timeout 300";

/// `line` is what follows `mpirun`.
fn mpirun(folder: &Path, line: &str) -> Output {
    let nbody = program::command(folder, "nbody");
    let words = line.split(' ').map(|word| match word {
        "nbody" => nbody.get_program(),
        _ => word.as_ref(),
    });
    let mut command = Command::new("mpirun");
    command
        .args(SETTINGS.split(' '))
        .args(PATIENCE.split(' '))
        .args(words);
    command
        .current_dir(folder)
        .output()
        .expect("mpirun is installed")
}

#[test]
fn any_number_of_ranks_gives_the_bits_of_one() {
    // Shares that are unequal and no whole blocks; and a rank with no share.
    for (bodies, ranks) in [(601, 2), (2, 3)] {
        let folder = tempdir().unwrap();
        let run = |ranks| {
            let line =
                format!("-n {ranks} nbody --bodies {bodies} --steps 10 --output out.csv --json");
            let report = report(mpirun(folder.path(), &line));
            assert_eq!(report["ranks"], ranks);
            (
                fs::read_to_string(folder.path().join("out.csv")).unwrap(),
                report["energy"].as_f64().unwrap(),
            )
        };
        let (one, several) = (run(1), run(ranks));
        assert_eq!(one.0.lines().count(), bodies + 1);
        assert!(one == several, "{ranks} ranks");
    }
}

#[test]
fn an_error_on_one_rank_ends_them_all() {
    let folder = tempdir().unwrap();
    let fast = "x,y,z,vx,vy,vz,mass\n0,0,0,0,0,0,1\n1,0,0,1e40,0,0,1\n";
    fs::write(folder.path().join("fast.csv"), fast).unwrap();
    let head_on = "x,y,z,vx,vy,vz,mass\n0,0,0,0,0,0,1\n1,0,0,0,0,0,1\n";
    fs::write(folder.path().join("head-on.csv"), head_on).unwrap();
    for (line, expected) in [
        (
            "-n 2 nbody --input head-on.csv",
            "rank 0: the run blew up at step 79",
        ),
        ("-n 2 nbody --input absent.csv", "rank 0: absent.csv"),
        (
            "-n 1 nbody --bodies 9 : -n 1 -x WARPSMITH_DEVICE=abacus nbody",
            "rank 1: ",
        ),
        (
            "-n 2 nbody --input fast.csv --output out.csv --steps 999999999",
            "rank 0: step 4: ",
        ),
    ] {
        let message = program::error(mpirun(folder.path(), line));
        assert!(message.contains(expected), "{message}");
        assert_eq!(files(folder.path()), ["fast.csv", "head-on.csv"]);
    }
}
