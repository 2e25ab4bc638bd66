use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

use crate::program::{error, files, report, run};

/// Case 10 has a tie, and an event that overlaps two. Case 9 repeats, and stops short.
const LOG: &str = "\
case,activity,start,timestamp
10,ship,2024-01-01 11:00,2024-01-01 12:00
9,order,,2024-01-01 09:00
10,pack,2024-01-01 09:00,2024-01-01 10:00
10,bill,2024-01-01 08:30,2024-01-01 10:00
9,pack,,2024-01-01 09:30
10,order,2024-01-01 08:00,2024-01-01 09:00
9,pack,,2024-01-01 09:30:00.25
9,order,,2024-01-02 09:30:00.25
";
const MODEL: &str = "from,to\n,order\norder,pack\npack,bill\nbill,ship\nship,\nship,shipp\n";

fn folder(log: &str) -> TempDir {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("log.csv"), log).unwrap();
    fs::write(folder.path().join("model.csv"), MODEL).unwrap();
    folder
}

fn mined(folder: &Path, flags: &str) -> Value {
    report(run(
        folder,
        &format!("procmine --input log.csv --json {flags}"),
    ))
}

#[test]
fn a_small_log_gives_what_the_definitions_do() {
    let folder = folder(LOG);
    let found = mined(folder.path(), "--model model.csv --case-report cases");
    let edge = |from, to, count| json!({"from": from, "to": to, "count": count});
    let edges = [
        edge("bill", "ship", 1),
        edge("order", "pack", 2),
        edge("pack", "bill", 1),
        edge("pack", "order", 1),
        edge("pack", "pack", 1),
    ];
    assert_eq!(found["edges"], json!(edges));
    let order = json!({"activity": "order", "count": 3, "starts": 2, "ends": 1});
    assert_eq!(found["nodes"][1], order);
    let slowest = found["slowest_edges"].as_array().unwrap();
    let means = Value::from_iter(slowest.iter().map(|edge| edge["mean_seconds"].clone()));
    assert_eq!(means, json!([86_400.0, 7200.0, 2700.0, 0.25, 0.0]));
    assert_eq!(
        [&slowest[2]["min_seconds"], &slowest[2]["max_seconds"]],
        [1800.0, 3600.0]
    );
    assert_eq!(
        found["self_loops"],
        json!([{"activity": "pack", "count": 1}])
    );
    let rework = |name| json!({"activity": name, "repeats": 1, "cases": 1});
    assert_eq!(found["rework"], json!([rework("order"), rework("pack")]));
    assert_eq!(
        [&found["ordered_pairs"], &found["overlapping_pairs"]],
        [10, 2]
    );
    let conformance =
        json!({"fitting_cases": 1, "mean_fitness": 0.7, "unseen_activities": ["shipp"]});
    assert_eq!(found["conformance"], conformance);

    let cases = fs::read_to_string(folder.path().join("cases")).unwrap();
    let cases: Vec<Value> = cases.lines().map(|line| line.parse().unwrap()).collect();
    let stray = json!({
        "case": "9", "activities": ["order", "pack", "pack", "order"], "lines": [3, 6, 8, 9],
        "predecessors": [0, 1, 2, 3], "overlapping_pairs": 0, "fitness": 0.4, "deviations": 3,
        "first_deviation": {"step": 2, "from": "pack", "to": "pack", "line": 8},
    });
    let sound = json!({
        "case": "10", "activities": ["order", "pack", "bill", "ship"], "lines": [7, 4, 5, 2],
        "predecessors": [0, 1, 0, 3], "overlapping_pairs": 2, "fitness": 1.0, "deviations": 0,
        "first_deviation": null,
    });
    assert_eq!(cases, [stray, sound]);
}

#[test]
fn with_no_input_it_mines_made_up_orders() {
    let folder = tempdir().unwrap();
    let output = run(folder.path(), "procmine --orders 200");
    let summary = String::from_utf8(output.stdout).unwrap();
    for expected in ["Receive order: 200", "of 200 cases fit", "Take payment: "] {
        assert!(summary.contains(expected), "{summary}");
    }
    let speed = summary.lines().find_map(|line| line.strip_prefix("speed"));
    let rate = speed.unwrap().strip_suffix(" events per second").unwrap();
    assert!(rate.trim().parse::<f64>().unwrap() > 0.0);
    assert_eq!(files(folder.path()), ["procmine.dot"]);
    let dot = fs::read_to_string(folder.path().join("procmine.dot")).unwrap();
    assert!(dot.contains(r#"[label="Receive order\n200"]"#) && dot.contains("dashed"));
}

#[test]
fn columns_have_other_names_and_times_have_zones() {
    // Rome's clocks went forward at 02:00, and 01:45 in UTC is the last of these.
    let folder = folder(
        "When;What;Ticket\n2024-03-31 01:45Z;c;1\n31.03.2024 03:30;b;1\n31.03.2024 01:30;a;1\n",
    );
    let columns = "--case-column ticket --activity-column what --timestamp-column when";
    let found = mined(folder.path(), &format!("{columns} --time-zone Europe/Rome"));
    let slowest = found["slowest_edges"].as_array().unwrap().iter();
    let edges = slowest.map(|edge| json!([edge["from"], edge["to"], edge["max_seconds"]]));
    assert_eq!(
        Value::from_iter(edges),
        json!([["a", "b", 3600.0], ["b", "c", 900.0]])
    );
}

#[test]
fn row_order_and_unseen_spellings_change_nothing() {
    let rows = [
        "1,Prüfen a,2024-01-01",
        "1,b,2024-01-02",
        "2,Prüfen a,2024-01-03",
    ];
    let others = ["2,Pru\u{308}fen\u{a0}a,2024-01-03", rows[1], rows[0]];
    let [graph, other] = [rows, others].map(|rows| {
        let folder = folder(&format!("case,activity,timestamp\n{}", rows.join("\n")));
        let graph = run(folder.path(), "procmine --input log.csv --dot -").stdout;
        assert_eq!(files(folder.path()), ["log.csv", "model.csv"]);
        String::from_utf8(graph).unwrap()
    });
    assert!(
        graph.starts_with("digraph") && graph.ends_with("}\n"),
        "{graph}"
    );
    assert_eq!(graph, other);
}

#[test]
fn any_name_stays_text() {
    let name = "\"]; a -> b \\N &lt;\n\u{1b}[2J\u{202e}é\\";
    let cell = name.replace('"', "\"\"");
    let folder = folder(&format!(
        "case,activity,timestamp\n1,\"{cell}\",2024-01-01\n"
    ));
    assert_eq!(
        mined(folder.path(), "--dot dot")["nodes"][0]["activity"],
        name
    );
    let dot = fs::read_to_string(folder.path().join("dot")).unwrap();
    let label = r#"label="\"]; a -> b \\N &amp;lt;\\n\\u{1b}[2J\\u{202e}é\\\n1"];"#;
    assert!(dot.contains(label), "{dot}");
    let summary = run(folder.path(), "procmine --input log.csv").stdout;
    let summary = String::from_utf8(summary).unwrap();
    assert!(
        summary.contains(r#""]; a -> b \N &lt;\n\u{1b}[2J\u{202e}é\: 1"#),
        "{summary}"
    );
    assert!(!summary.contains(['\u{1b}', '\u{202e}']));
}

#[test]
fn a_mistake_is_named_and_changes_no_file() {
    let good = "1,a,,2024-01-01";
    for (row, flags, expected) in [
        ("", "", "log.csv: there are no events"),
        (
            "1,a,,soon",
            "",
            "line 3, column `timestamp`: `soon`: this is not a time",
        ),
        (
            "1,a,01/02/2024,2024-03-01",
            "",
            "line 3, column `start`: `01/02/2024`: this date is ambiguous",
        ),
        (
            "1,\"a,,2024-01-01\n1,b,,2024-01-02\n1,5\" disk,,2024-01-03",
            "",
            "line 3: a quote is never closed",
        ),
        ("1,a,,", "", "line 3, column `timestamp`: the cell is empty"),
        (
            ",a,,2024-01-01",
            "",
            "line 3, column `case`: the cell is empty",
        ),
        (
            "1,a,2024-01-02,2024-01-01",
            "",
            "line 3: the event ends before it starts",
        ),
        (
            good,
            " --start-column begin",
            "line 1: the header has no column `begin`",
        ),
        (
            good,
            " --case-column id",
            "no column `id`; it needs id, activity, timestamp, or other names in --case-column",
        ),
        (good, " --time-zone Europe/Atlantis", "Europe/Atlantis"),
        (good, " --time-zone UTC+2", "or an offset like +02:00"),
        (
            good,
            " --model edges.csv",
            "edges.csv: the model has no start",
        ),
        (good, " --case-report log.csv", "would overwrite log.csv"),
    ] {
        let log = format!("case,activity,start,timestamp\n\n{row}\n");
        let folder = folder(&log);
        fs::write(folder.path().join("edges.csv"), "from,to\na,b\n").unwrap();
        let line = format!("procmine --input log.csv --dot dot{flags}");
        let message = error(run(folder.path(), &line));
        assert!(message.contains(expected), "{row}{flags}: {message}");
        assert_eq!(files(folder.path()), ["edges.csv", "log.csv", "model.csv"]);
        assert_eq!(
            fs::read_to_string(folder.path().join("log.csv")).unwrap(),
            log
        );
    }
}
