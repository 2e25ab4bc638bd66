//! The Helpdesk log, against the directly-follows graph that pm4py finds.

use std::fs;

use serde_json::{Value, json};

use crate::program::{report, run};
use crate::reference;

#[test]
fn the_helpdesk_log_has_the_expected_edges_in_any_order_of_rows() {
    let read = |name| fs::read_to_string(reference(&format!("process-mining/{name}"))).unwrap();
    let (log, expected) = (read("helpdesk.csv"), read("expected-dfg.csv"));
    let edge = |line: &str| {
        let cells = Vec::from_iter(line.split(','));
        json!({"from": cells[0], "to": cells[1], "count": cells[2].parse::<u32>().unwrap()})
    };
    let expected = Value::from_iter(expected.lines().skip(1).map(edge));

    let (folder, mut rows) = (tempfile::tempdir().unwrap(), Vec::from_iter(log.lines()));
    fastrand::Rng::with_seed(1).shuffle(&mut rows[1..]);
    for text in [&log, &rows.join("\n")] {
        fs::write(folder.path().join("log.csv"), text).unwrap();
        let found = report(run(folder.path(), "procmine --input log.csv --json"));
        assert_eq!(found["edges"], expected);
        assert_eq!([&found["events"], &found["cases"]], [13_710, 3804]);
    }
}
