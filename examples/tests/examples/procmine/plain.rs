//! Process mining by the definitions, a case at a time.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use warpsmith_examples::procmine::cases::Case;
use warpsmith_examples::procmine::edges::Edge;
use warpsmith_examples::procmine::nodes::Node;
use warpsmith_examples::procmine::{Event, Mined, OUTSIDE, Step};

pub fn mine(events: &[Event], model: Option<&[Step]>) -> Mined {
    let mut traces = BTreeMap::<u32, Vec<u32>>::new();
    for (index, event) in (0..).zip(events) {
        traces.entry(event.case).or_default().push(index);
    }
    let (mut mined, mut nodes) = (Mined::default(), BTreeMap::<u32, Node>::new());
    let mut durations = BTreeMap::<_, Vec<i128>>::new();
    for (number, mut order) in traces {
        order.sort_by_key(|&i| events[i as usize].end);
        let trace = Vec::from_iter(order.iter().map(|&i| events[i as usize]));
        add_nodes(&trace, &mut nodes);
        for [a, b] in trace.array_windows() {
            let own = durations.entry((a.activity, b.activity)).or_default();
            own.push(i128::from(b.end) - i128::from(a.end));
        }
        let overlaps = overlaps(&trace);
        mined.cases.push((number, case(&trace, &overlaps, model)));
        mined.overlaps.extend(overlaps);
        mined.order.extend(order);
    }
    mined.nodes.extend(nodes);
    for ((from, to), all) in durations {
        let (count, total) = (all.len() as i128, all.iter().sum::<i128>());
        mined.edges.push(Edge {
            from,
            to,
            count: count as u32,
            min: *all.iter().min().unwrap() as u64,
            mean: ((2 * total + count) / (2 * count)) as u64,
            max: *all.iter().max().unwrap() as u64,
        });
    }
    mined.slowest.extend(0..mined.edges.len() as u32);
    (mined.slowest).sort_by_key(|&i| Reverse(mined.edges[i as usize].mean));
    mined
}

fn add_nodes(trace: &[Event], nodes: &mut BTreeMap<u32, Node>) {
    let mut counts = BTreeMap::new();
    for (i, event) in trace.iter().enumerate() {
        let node = nodes.entry(event.activity).or_default();
        node.starts += u32::from(i == 0);
        node.ends += u32::from(i == trace.len() - 1);
        node.self_loops += u32::from(i > 0 && trace[i - 1].activity == event.activity);
        *counts.entry(event.activity).or_insert(0) += 1;
    }
    for (activity, count) in counts {
        let node = nodes.entry(activity).or_default();
        node.count += count;
        node.repeats += count - 1;
        node.reworked_cases += u32::from(count > 1);
    }
}

/// Compares every pair, and so also checks that a count for each event is the whole order.
fn overlaps(trace: &[Event]) -> Vec<u32> {
    let precedes = |a: &Event, b: &Event| a.end <= b.start && a.end != b.end;
    let count = |(i, event)| {
        let predecessors = trace.iter().filter(|other| precedes(other, event)).count();
        assert!((trace[..predecessors].iter()).all(|other| precedes(other, event)));
        (i - predecessors) as u32
    };
    trace.iter().enumerate().map(count).collect()
}

fn case(trace: &[Event], overlaps: &[u32], model: Option<&[Step]>) -> Case {
    let mut path = vec![OUTSIDE];
    path.extend(trace.iter().map(|event| event.activity).chain([OUTSIDE]));
    let allows =
        |&[from, to]: &[u32; 2]| model.is_none_or(|model| model.contains(&Step { from, to }));
    let allowed = Vec::from_iter(path.array_windows().map(allows));
    Case {
        overlapping_pairs: overlaps.iter().map(|&count| u64::from(count)).sum(),
        events: trace.len() as u32,
        deviations: allowed.iter().filter(|&&is| !is).count() as u32,
        sound_steps: allowed.iter().take_while(|&&is| is).count() as u32,
    }
}
