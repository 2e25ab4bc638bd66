//! Reductions, scans, compaction and histograms.

use warpsmith::warp::LANES;
use warpsmith::{Buffer, Mail};

use super::error::{Error, countable, exactly};
use super::{Inputs, Workspace, counting_grid, line, zeroed};
use crate::primitives::chain::HEADER;
use crate::primitives::kernels::{
    compact, compaction, histogram, reduce, reduce_segments, reduction, scan, scanning,
};
use crate::primitives::{Binning, Filtering, Folding};

/// The most bins that a block counts in shared memory: 32 KiB, so that two blocks fit on any multiprocessor.
const MOST_PRIVATE_BINS: usize = 8192;
/// Enough for any GPU. Past this, a block takes several segments.
const MOST_SEGMENT_BLOCKS: usize = 1 << 20;

impl Workspace {
    /// Combines all the inputs into the one element of `result`.
    ///
    /// The order of the operations depends only on the length, so a float result is the same on every run.
    #[track_caller]
    #[doc(alias("DeviceReduce", "cublasSdot", "sum"))]
    pub fn reduce<F: Folding>(
        &mut self,
        fold: F,
        inputs: impl Inputs<F::Input>,
        result: &mut Buffer<F::Value>,
    ) -> Result<(), Error>
    where
        (): reduce::Instance<F>,
    {
        let (len, inputs) = inputs.columns(&self.nothing)?;
        exactly("the result", result.len(), 1)?;
        result.clear_if_spoiled()?;
        let blocks = len.div_ceil(reduction::span(len)).max(1);
        let words = HEADER + (blocks * size_of::<F::Value>()).div_ceil(size_of::<u64>());
        let status = &mut zeroed(&self.device, &mut self.status, words)?;
        Ok(reduce::launch(
            &self.device,
            line(blocks, reduction::THREADS),
            fold,
            inputs,
            status,
            result,
        )?)
    }

    /// A segmented reduction: combines the inputs in `starts[i]..starts[i + 1]` into `results[i]`.
    ///
    /// The kernel panics if `starts` decreases, or goes past the end of the inputs. A float result is the same on
    /// every run. One block reduces a whole segment, so prefer [`reduce_by_key`](Self::reduce_by_key) if the
    /// segments are few or uneven.
    #[track_caller]
    #[doc(alias("DeviceSegmentedReduce", "segmented_reduce"))]
    pub fn reduce_segments<F: Folding>(
        &mut self,
        fold: F,
        inputs: impl Inputs<F::Input>,
        starts: &Buffer<u32>,
        results: &mut Buffer<F::Value>,
    ) -> Result<(), Error>
    where
        (): reduce_segments::Instance<F>,
    {
        let (len, inputs) = inputs.columns(&self.nothing)?;
        countable("elements", len)?;
        exactly("the buffer of starts", starts.len(), results.len() + 1)?;
        results.clear_if_spoiled()?;
        let warps = len / results.len().max(1) / (LANES * reduction::ROUNDS);
        let threads = (warps * LANES).clamp(LANES, reduction::THREADS);
        let grid = line(results.len().min(MOST_SEGMENT_BLOCKS), threads);
        Ok(reduce_segments::launch(
            &self.device,
            grid,
            fold,
            inputs,
            starts,
            results,
        )?)
    }

    /// An inclusive prefix sum: sets `output[i]` to the total of the inputs up to and including `i`.
    ///
    /// The grouping depends on the timing of the blocks, so floats may round differently on each run.
    #[track_caller]
    #[doc(alias("DeviceScan", "InclusiveScan", "InclusiveSum", "prefix_sum", "cumsum"))]
    pub fn inclusive_scan<F: Folding>(
        &mut self,
        fold: F,
        inputs: impl Inputs<F::Input>,
        output: &mut Buffer<F::Value>,
    ) -> Result<(), Error>
    where
        (): scan::Instance<F>,
    {
        self.scan(fold, inputs, false, output)
    }

    /// An exclusive prefix sum: sets `output[i]` to the total of the inputs before `i`.
    ///
    /// If `output` is one element longer than the inputs, its last element gets the grand total. Floats round as in
    /// [`inclusive_scan`](Self::inclusive_scan).
    #[track_caller]
    #[doc(alias("DeviceScan", "ExclusiveScan", "ExclusiveSum", "prefix_sum"))]
    pub fn exclusive_scan<F: Folding>(
        &mut self,
        fold: F,
        inputs: impl Inputs<F::Input>,
        output: &mut Buffer<F::Value>,
    ) -> Result<(), Error>
    where
        (): scan::Instance<F>,
    {
        self.scan(fold, inputs, true, output)
    }

    #[track_caller]
    pub(super) fn scan<F: Folding>(
        &mut self,
        fold: F,
        inputs: impl Inputs<F::Input>,
        is_exclusive: bool,
        output: &mut Buffer<F::Value>,
    ) -> Result<(), Error>
    where
        (): scan::Instance<F>,
    {
        let (len, inputs) = inputs.columns(&self.nothing)?;
        let has_total = is_exclusive && output.len() > len;
        exactly("the output", output.len(), len + usize::from(has_total))?;
        output.clear_if_spoiled()?;
        let tiles = output.len().div_ceil(scanning::tile::<F::Value>());
        let words = HEADER + tiles * Mail::<F::Value>::WORDS;
        let status = &mut zeroed(&self.device, &mut self.status, words)?;
        Ok(scan::launch(
            &self.device,
            line(tiles, scanning::THREADS),
            fold,
            inputs,
            is_exclusive,
            status,
            output,
        )?)
    }

    /// Stream compaction, or select: writes the elements that `filter` keeps to the front of `output`, in their
    /// original order, and their number to the one element of `count`.
    ///
    /// `output` must be as long as the inputs. Its remaining elements are not modified.
    #[track_caller]
    #[doc(alias("DeviceSelect", "select", "copy_if", "stream_compaction"))]
    pub fn compact<F: Filtering>(
        &mut self,
        filter: F,
        inputs: impl Inputs<F::Input>,
        output: &mut Buffer<F::Output>,
        count: &mut Buffer<u32>,
    ) -> Result<(), Error>
    where
        (): compact::Instance<F>,
    {
        let (len, inputs) = inputs.columns(&self.nothing)?;
        countable("elements", len)?;
        exactly("the output", output.len(), len)?;
        exactly("the count", count.len(), 1)?;
        count.clear_if_spoiled()?;
        let tiles = len.div_ceil(compaction::tile::<F::Output>()).max(1);
        let words = HEADER + tiles * Mail::<u32>::WORDS;
        let status = &mut zeroed(&self.device, &mut self.status, words)?;
        Ok(compact::launch(
            &self.device,
            line(tiles, compaction::THREADS),
            filter,
            inputs,
            status,
            output,
            count,
        )?)
    }

    /// A histogram: sets each element of `counts` to the number of inputs in that bin. The length of `counts` is
    /// the number of bins.
    #[track_caller]
    #[doc(alias("DeviceHistogram", "bincount"))]
    pub fn histogram<B: Binning>(
        &mut self,
        binning: B,
        inputs: impl Inputs<B::Input>,
        counts: &mut Buffer<u32>,
    ) -> Result<(), Error>
    where
        (): histogram::Instance<B>,
    {
        let ((len, inputs), bins) = (inputs.columns(&self.nothing)?, counts.len());
        countable("elements", len)?;
        countable("bins", bins)?;
        if bins == 0 {
            return Ok(());
        }
        self.device.fill(counts, 0)?;
        let private = if bins <= MOST_PRIVATE_BINS { bins } else { 0 };
        let grid = counting_grid(&self.device, len).shared::<u32>(private);
        Ok(histogram::launch(
            &self.device,
            grid,
            binning,
            inputs,
            counts,
        )?)
    }
}
