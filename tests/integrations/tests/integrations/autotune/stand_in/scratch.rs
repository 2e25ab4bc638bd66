//! Tuning runs the work many times, but its writes must take effect only once, however they are made.

use warpsmith::{Device, Grid, Parameters, Rows, Total, Value};
use warpsmith_integration_tests::{accumulate, add, count, store_panel};

use super::{THREADS, grid, tuning};
use crate::refused;

#[test]
fn a_pipeline_over_overlapping_parts_runs_once() {
    tuning(|_, _| {
        let device = Device::best()?;
        let (other, mut all) = (device.stream()?, device.upload(&Vec::from_iter(0..12))?);
        let column = |start| Rows {
            start,
            width: 1,
            stride: 2,
            count: 2,
        };
        let copy = THREADS.launch(&device, [12], |&threads| {
            let grid = grid(4, threads);
            add::launch(&other, grid, 100, &mut *all.slice_mut(1..5)?)?;
            let (from, mut to) = all.split_at_mut(7)?;
            accumulate::launch(
                &device,
                grid,
                false,
                &*from.slice(3..)?,
                &mut *to.slice_mut(..4)?,
            )?;
            drop((from, to));
            all.copy_rows_within(column(0), column(1))?;
            all.slice_mut(11..)?.fill(55)?;
            let mut copy = device.zeros(12)?;
            accumulate::launch(&device, grid, false, &all, &mut copy).map(|()| copy)
        })?;
        let expected = [0, 0, 102, 102, 104, 5, 6, 110, 112, 14, 16, 55];
        assert_eq!([all.download()?, copy.download()?], [expected; 2]);
        Ok(())
    });
}

#[test]
fn statics_sums_and_constants_show_one_run() {
    tuning(|_, _| {
        let device = Device::best()?;
        let (mut step, mut runs) = (device.upload(&[3])?, device.zeros(1)?);
        let mut total = Total::new(&device)?;
        count::launch(&device, Grid::blocks([1; 3]), &step, &mut runs, &mut total)?;
        let winner = THREADS.launch(&device, [], |&threads| {
            add::launch(&device, grid(1, threads), 1, &mut step)?;
            let blocks = Grid::blocks([2, 1, 1]).block([threads, 1, 1]);
            count::launch(&device, blocks, &step, &mut runs, &mut total).map(|()| threads)
        })?;
        assert_eq!(
            (winner, runs.download()?, total.download()?),
            (128, vec![2], 4 * 256)
        );
        Ok(())
    });
}

#[test]
fn what_a_tensor_map_or_an_untyped_parameter_names_is_restored() {
    tuning(|_, _| {
        let device = Device::best()?;
        let (mut values, mut sums) = (device.filled(8, 1)?, device.zeros(8)?);
        THREADS.launch(&device, [], |&threads| {
            accumulate::launch(&device, grid(8, threads), false, &values, &mut sums)?;
            let one = Grid::blocks([1; 3]).shared_bytes(256);
            store_panel::launch(&device, one, (&mut values, [4, 2]), 7)
        })?;
        assert_eq!(
            [sums.download()?, values.download()?],
            [[1; 8], [7, 7, 7, 7, 1, 1, 1, 1]]
        );

        let untyped = add::function(&device)?;
        let parameters = [Value::from(5u32), Value::from(&mut sums), 8usize.into()];
        let parameters = Parameters::from_values(parameters)?;
        // SAFETY: these are the kernel's parameters.
        THREADS.launch(&device, [], |&it| unsafe {
            untyped.launch(&device, grid(8, it), &parameters)
        })?;
        drop(parameters);
        assert_eq!(sums.download()?, [6; 8]);
        Ok(())
    });
}

#[test]
fn a_spoiled_buffer_can_be_overwritten_and_not_read() {
    tuning(|_, _| {
        let device = Device::best()?;
        let (from, mut to) = (device.zeros(2)?, device.zeros(2)?);
        accumulate::launch(&device, Grid::linear(2), true, &from, &mut to)?;
        refused(device.synchronize(), "told to fail");
        let mut run = |clears: bool| {
            THREADS.launch(&device, [clears.into()], |&threads| {
                if clears {
                    to.clear()?;
                }
                add::launch(&device, grid(2, threads), 1, &mut to)
            })
        };
        refused(run(false), "holds no good result");
        run(true)?;
        assert_eq!(to.download()?, [1; 2]);
        Ok(())
    });
}

#[test]
fn with_no_room_for_scratch_the_first_runs_untimed() {
    tuning(|_, cache| {
        let device = Device::best()?;
        let (mut values, mut large) = (device.zeros(1)?, device.empty::<u8>(2 << 20)?);
        let _rest = device.empty::<u8>(device.available_memory()? as usize - (1 << 20))?;
        let winner = THREADS.launch(&device, [], |&threads| {
            large.clear()?;
            add::launch(&device, grid(1, threads), 1, &mut values).map(|()| threads)
        })?;
        assert_eq!((winner, values.download()?), (32, vec![1]));
        assert!(!cache.join("tuning").exists());
        Ok(())
    });
}
