//! The order of the samples and of the driver's calls. No test here depends on a clock.

use super::Side::{Ours, Theirs};
use super::*;

#[test]
fn the_sides_take_turns_and_an_outlier_moves_neither_median() -> Result {
    let ours = [900.0, 900.0, 900.0, 5.0, 3.0, 900.0, 4.0, 1.0];
    let (mut ours, mut order) = (ours.into_iter(), Vec::new());
    let [ours, theirs] = alternate(5, |side| {
        order.push(side);
        Ok(match side {
            Ours => ours.next().unwrap(),
            Theirs => 2.0,
        })
    })?;
    assert_eq!(order, [Ours, Theirs, Theirs, Ours].repeat(4));
    assert_eq!((ours.seconds, ours.spread), (4.0, 0.5));
    assert_eq!((theirs.seconds, theirs.spread), (2.0, 0.0));
    Ok(())
}

mod stand_in {
    use warpsmith_harness::{Control, on_stand_in};

    use super::*;

    /// Times two copies, and gives the driver's calls with a letter for each: flush, record, copy, query and
    /// wait.
    fn race(control: &Control, waits: bool) -> Result<(Race, String)> {
        let device = Device::best()?;
        let mut stopwatch = Stopwatch::flushing(&device, 64)?;
        let (from, mut to) = (device.zeros::<u8>(4)?, device.zeros(4)?);
        control.take_log();
        let race = stopwatch.race(
            &mut to,
            |_, _| Ok(()),
            |to, _| {
                to.copy_from(&from)?;
                if waits {
                    device.synchronize()?;
                }
                Ok(())
            },
        )?;
        let letter = |call: &str| match call.split(' ').next()? {
            "cuMemsetD8Async" => Some('f'),
            "cuEventRecord" => Some('r'),
            "cuMemcpyDtoDAsync_v2" => Some('c'),
            "cuEventQuery" => Some('q'),
            "cuEventSynchronize" | "cuStreamSynchronize" => Some('w'),
            _ => None,
        };
        let mut letters: Vec<_> = control.take_log().lines().filter_map(letter).collect();
        letters.dedup_by(|a, b| [*a, *b] == ['w'; 2]);
        Ok((race, letters.into_iter().collect()))
    }

    #[test]
    fn each_run_is_queued_whole_behind_a_flush() {
        on_stand_in(|control| {
            let (race, calls) = race(control, false)?;
            let samples = "frcrqw".repeat(2 * (WARM_UPS + RUNS));
            assert_eq!(calls, format!("cc{samples}"));
            assert!(!race.has_host_time);
            Ok(())
        });
    }

    #[test]
    fn a_run_that_the_gpu_catches_up_with_gets_a_longer_lead_and_then_a_warning() {
        on_stand_in(|control| {
            let (race, calls) = race(control, true)?;
            let leads = calls.split(|call| call != 'f').map(str::len);
            let leads: Vec<_> = leads.filter(|&flushes| flushes > 0).collect();
            assert_eq!(leads[..6], [1, 2, 4, 8, 16, 32]);
            assert_eq!(leads[6..], [MOST_FLUSHES; 2 * (WARM_UPS + RUNS)]);
            assert!(race.noise().to_string().ends_with("waits for the host"));
            Ok(())
        });
    }
}
