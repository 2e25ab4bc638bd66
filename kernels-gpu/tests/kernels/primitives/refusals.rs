use warpsmith_kernels::primitives::*;

use super::{Outcome, best};

#[track_caller]
fn assert_refused<T>(outcome: Outcome<T>, cause: &str) {
    let message = outcome.err().expect("it is refused").to_string();
    assert!(message.contains(cause), "{message}");
}

#[test]
fn a_buffer_of_the_wrong_length_is_named() -> Outcome {
    let (device, mut workspace) = best()?;
    let (x, two, five) = (
        &device.zeros::<f32>(3)?,
        &mut device.zeros(2)?,
        &mut device.zeros(5)?,
    );
    assert_refused(
        workspace.reduce(Add::new(), x, two),
        "the result has 2 elements, but must have 1",
    );
    assert_refused(
        workspace.reduce(Dot::new(), (x, &*five), two),
        "the second input has 5 elements, but must have 3",
    );
    assert_refused(
        workspace.inclusive_scan(Add::new(), x, two),
        "the output has 2 elements, but must have 3",
    );
    assert_refused(
        workspace.exclusive_scan(Add::new(), x, five),
        "the output has 5 elements, but must have 4",
    );
    assert_refused(
        workspace.sort_pairs(two, five),
        "values has 5 elements, but must have 2",
    );
    let starts = device.zeros(2)?;
    assert_refused(
        workspace.reduce_segments(Add::new(), x, &starts, two),
        "starts has 2 elements, but must have 3",
    );
    Ok(())
}

#[test]
fn a_mask_whose_count_could_overflow_is_refused() -> Outcome {
    // Nothing touches these zeros, so they take no memory.
    let mask = vec![0; 1 << 32];
    assert_refused(
        best()?.1.prefix_sum_mask(&mask),
        "4294967296 bytes in the mask, but the limit is 4294967295",
    );
    Ok(())
}

#[test]
fn bins_need_a_range_of_some_width() {
    for (low, high) in [
        (1.0, 1.0),
        (2.0, 1.0),
        (0.0, f32::NAN),
        (f32::MIN, f32::MAX),
        (0.0, 1e-40),
    ] {
        assert_refused(Even::try_from(low..high), "bins cannot go from");
    }
}

#[test]
fn bad_starts_are_a_panic_after_which_the_workspace_works() -> Outcome {
    let (device, mut workspace) = best()?;
    let (x, mut sum) = (device.filled(4, 1u32)?, device.empty(1)?);
    for (starts, cause) in [([3, 2], "must not fall"), ([0, 5], "ends past the input")] {
        workspace.reduce_segments(Add::new(), &x, &device.upload(&starts)?, &mut sum)?;
        assert_refused(sum.download().map_err(Error::from), cause);
    }
    workspace.reduce(Add::new(), &x, &mut sum)?;
    assert_eq!(sum.download()?, [4]);
    Ok(())
}
