//! A made-up log of orders, some of which go astray.

use fastrand::Rng;
use warpsmith_examples::procmine::Event;

use crate::log::Log;
use crate::names::Names;

/// The way that orders should go.
pub const MODEL: &str = "from,to
,Receive order
Receive order,Check credit
Check credit,Ask for details
Ask for details,Check credit
Check credit,Reject
Reject,
Check credit,Pack
Check credit,Send invoice
Pack,Send invoice
Send invoice,Pack
Pack,Ship
Send invoice,Ship
Ship,Remind
Remind,Remind
Remind,Take payment
Ship,Take payment
Take payment,
";

/// An upper bound on the mean number of events in an order.
pub const MOST_EVENTS: usize = 7;

const MINUTE: i64 = 60_000_000_000;
const HOUR: i64 = 60 * MINUTE;
const DAY: i64 = 24 * HOUR;

/// Makes the log, which is the same on every run. Its events are sorted by time, as a real system would write them.
pub fn log(orders: u32) -> Log {
    let (mut random, mut rows) = (Rng::with_seed(1), Vec::new());
    let names: Vec<_> = (1..=orders).map(|order| order.to_string()).collect();
    for name in &names {
        let tasks = order(&mut random).into_iter();
        rows.extend(tasks.map(|task| (name.as_str(), task)));
    }
    rows.sort_by_key(|(_, task)| task.end);
    let (cases, case_numbers) = Names::number(rows.iter().map(|&(case, _)| case));
    let (activities, numbers) = Names::number(rows.iter().map(|(_, task)| task.activity));
    let event = |i: usize| Event {
        start: rows[i].1.start,
        end: rows[i].1.end,
        case: case_numbers[i],
        activity: numbers[i],
    };
    Log {
        events: (0..rows.len()).map(event).collect(),
        lines: (2..).take(rows.len()).collect(),
        cases,
        activities,
        has_starts: true,
        pairing: None,
        reading: "made up".into(),
    }
}

struct Task {
    activity: &'static str,
    start: i64,
    end: i64,
}

fn order(random: &mut Rng) -> Vec<Task> {
    let (mut tasks, mut dice) = (Vec::new(), random.fork());
    let mut task = |activity, after: i64, wait: i64, work: i64| {
        let start = after + random.i64(0..2 * wait);
        let end = start + random.i64(work / 2..work * 3 / 2);
        tasks.push(Task {
            activity,
            start,
            end,
        });
        end
    };
    let mut now = task("Receive order", 0, 180 * DAY, 5 * MINUTE);
    let skips_check = dice.f64() < 0.04;
    if !skips_check {
        now = task("Check credit", now, 3 * HOUR, 20 * MINUTE);
        while dice.f64() < 0.15 {
            now = task("Ask for details", now, HOUR, 10 * MINUTE);
            now = task("Check credit", now, 2 * DAY, 20 * MINUTE);
        }
    }
    if !skips_check && dice.f64() < 0.1 {
        task("Reject", now, HOUR, 5 * MINUTE);
        return tasks;
    }
    now = task("Pack", now, 2 * HOUR, 2 * HOUR).max(task("Send invoice", now, 3 * HOUR, HOUR));
    now = task("Ship", now, 12 * HOUR, 30 * MINUTE);
    while dice.f64() < 0.25 {
        now = task("Remind", now + 10 * DAY, 2 * DAY, 5 * MINUTE);
    }
    if dice.f64() < 0.97 {
        task("Take payment", now, 4 * DAY, MINUTE);
    }
    tasks
}
