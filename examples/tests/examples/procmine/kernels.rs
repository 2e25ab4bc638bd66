use anyhow::Result;
use fastrand::Rng;
use warpsmith::{Device, Simulator};
use warpsmith_examples::procmine::{Event, OUTSIDE, Step, mine};

use super::plain;

/// Events in no order, within `span` of time 0.
fn log(len: usize, cases: u32, activities: u32, span: i64) -> Vec<Event> {
    let mut random = Rng::with_seed(len as u64 + u64::from(cases));
    let event = |_| {
        let (end, longest) = (random.i64(-span..=span), span >> random.u32(..16));
        Event {
            start: end.saturating_sub(random.i64(0..=longest)),
            end,
            case: random.u32(..cases),
            activity: random.u32(..activities),
        }
    };
    (0..len).map(event).collect()
}

/// Most steps among the first activities, in no order.
fn model() -> Vec<Step> {
    let (mut random, ends) = (Rng::with_seed(3), [0, 1, 2, 3, 4, 5, OUTSIDE]);
    let mut steps = Vec::from_iter(
        ends.iter()
            .flat_map(|&from| ends.map(|to| Step { from, to })),
    );
    random.shuffle(&mut steps);
    steps.split_off(6)
}

fn check(device: &Device, events: &[Event], model: Option<&[Step]>) -> Result<()> {
    let (found, expected) = (mine(device, events, model)?, plain::mine(events, model));
    assert_eq!(found.order, expected.order);
    assert_eq!(found.nodes, expected.nodes);
    assert_eq!(found.edges, expected.edges);
    assert_eq!(found.slowest, expected.slowest);
    assert_eq!(found.overlaps, expected.overlaps);
    assert_eq!(found.cases, expected.cases);
    Ok(())
}

#[test]
fn random_logs_match_the_plain_version() -> Result<()> {
    let device = Device::best()?;
    for (len, cases, activities, span) in [
        (0, 1, 1, 1),
        (1, 1, 1, 1),
        (40, u32::MAX, 3, 9),
        // Most timestamps are tied.
        (4000, 500, 6, 3),
        // One case, and one edge, that span several blocks.
        (2500, 1, 1, 100_000),
        (2500, 2, 6, 100_000),
        // Numbers of three bytes, and of all four.
        (3500, 70_000, 70_000, 1000),
        (3500, 30, u32::MAX, 1000),
        // Totals of more than 64 bits.
        (3073, 1000, 2, i64::MAX),
    ] {
        check(&device, &log(len, cases, activities, span), Some(&model()))?;
    }
    check(&device, &log(100, 9, 4, 50), None)?;
    check(&device, &log(100, 9, 4, 50), Some(&[]))
}

#[test]
fn mining_has_no_race() -> Result<()> {
    let events = log(3200, 300, 6, 1000);
    check(&Device::checked()?, &events, Some(&model()))?;
    check(&Device::seeded(1)?, &events, Some(&model()))
}

#[test]
fn an_impossible_event_is_refused() -> Result<()> {
    let (device, good) = (Device::best()?, log(1, 1, 1, 0)[0]);
    for (bad, expected) in [
        (Event { start: 1, ..good }, "event 1 ends before it starts"),
        (
            Event {
                activity: OUTSIDE,
                ..good
            },
            "event 1 has no activity",
        ),
    ] {
        let error = mine(&device, &[good, bad], None).unwrap_err();
        assert_eq!(error.to_string(), expected);
    }
    Ok(())
}

#[test]
fn ten_times_the_events_are_about_ten_times_the_work() -> Result<()> {
    type Shape = fn(usize) -> Vec<Event>;
    let shapes: [(&str, Shape); 3] = [
        ("short cases", |len| log(len, len as u32 / 8, 6, 1 << 40)),
        ("one case, in which all overlap", |len| log(len, 1, 6, 0)),
        ("an activity for each event", |len| {
            log(len, 9, len as u32, 1 << 40)
        }),
    ];
    for (name, shape) in shapes {
        let work = |len| -> Result<f64> {
            // A seed fixes how often blocks poll for each other, which the host's load would change.
            let device = Simulator::new().count(true).seed(1).open()?;
            mine(&device, &shape(len), Some(&model()))?;
            let counters = device.counters()?.into_iter();
            Ok(counters
                .map(|kernel| kernel.total.instructions as f64)
                .sum())
        };
        // The smaller log fills two tiles of the sorts of 8-byte keys. A tile costs the same however empty it is.
        let ratio = work(115_200)? / work(11_520)?;
        println!("{name}: {ratio:.1}");
        assert!((7.0..12.0).contains(&ratio), "{name}: {ratio}");
    }
    Ok(())
}
