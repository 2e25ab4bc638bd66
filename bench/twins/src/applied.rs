//! Everyday work in vision, inference, hashing, geometry and simulation, in a mix of styles.

use half::f16;
use warpsmith::prelude::*;

/// Filters each channel with its own 3 x 3 weights and zeros past the edges, then applies ReLU6.
#[kernel]
pub fn depthwise_conv(
    input: Tensor<f32, 3>,
    filters: &[[[f32; 3]; 3]],
    biases: &[f32],
    out: Out<f32, Dense<3>>,
) {
    for ([x, y, channel], out) in out.owned() {
        let mut sum = biases[channel];
        for (j, row) in filters[channel].iter().enumerate() {
            for (i, weight) in row.iter().enumerate() {
                let at = [(x + i).wrapping_sub(1), (y + j).wrapping_sub(1), channel];
                if let Some(value) = input.get(at) {
                    sum += weight * value;
                }
            }
        }
        *out = sum.clamp(0.0, 6.0);
    }
}

/// Thirty-two numbers, quantised to bytes.
#[derive(Clone, Copy, Plain)]
#[repr(C)]
pub struct Q8 {
    /// What one step is worth.
    pub scale: f16,
    /// Each number, in steps.
    pub steps: [i8; 32],
}

impl Q8 {
    fn dot(&self, other: &Self) -> f32 {
        let pairs = self.steps.iter().zip(&other.steps);
        let sum: i32 = pairs.map(|(&a, &b)| i32::from(a) * i32::from(b)).sum();
        sum as f32 * self.scale.to_f32() * other.scale.to_f32()
    }
}

/// `y = A x` for a quantised matrix and vector, with one warp for each row.
#[kernel]
pub fn q8_gemv(a: &[Q8], x: &[Q8], y: Out<f32, Per<Warp>>) {
    for (i, y) in y.owned() {
        let row = &a[i * x.len()..(i + 1) * x.len()];
        let part: f32 = Warp::stride(0..x.len()).map(|k| row[k].dot(&x[k])).sum();
        let sum = warp::reduce(part, |a, b| a + b);
        if let Some(y) = y {
            *y = sum;
        }
    }
}

/// A box around something that a detector found.
#[derive(Clone, Copy, Plain)]
#[repr(C)]
pub struct Detection {
    /// The corner with the least x and y.
    pub low: [f32; 2],
    /// The opposite corner.
    pub high: [f32; 2],
}

impl Detection {
    fn area(self) -> f32 {
        (self.high[0] - self.low[0]) * (self.high[1] - self.low[1])
    }

    /// Whether the intersection is more than `threshold` times the union.
    fn overlaps(self, other: Self, threshold: f32) -> bool {
        let side =
            |k: usize| (self.high[k].min(other.high[k]) - self.low[k].max(other.low[k])).max(0.0);
        let both = side(0) * side(1);
        both > threshold * (self.area() + other.area() - both)
    }
}

/// For non-maximum suppression: a bit for each later box that a box overlaps. One block takes 64 x 64 pairs.
#[kernel(block = 64)]
pub fn overlap_masks(boxes: &[Detection], threshold: f32, masks: Cells<u64>) {
    let (staged, t) = (shared![Detection; 64], thread::index_in_block());
    let [column, row, _] = block::position().map(|n| n as usize);
    if column < row {
        return;
    }
    let count = (boxes.len() - 64 * column).min(64);
    if t < count {
        staged.set(t, boxes[64 * column + t]);
    }
    block::sync();
    let i = 64 * row + t;
    if let Some(&own) = boxes.get(i) {
        let (first, mut mask) = (if row == column { t + 1 } else { 0 }, 0);
        for k in first..count {
            if own.overlaps(staged.get(k), threshold) {
                mask |= 1 << k;
            }
        }
        masks.set(i * boxes.len().div_ceil(64) + column, mask);
    }
}

/// How many times a closed outline winds around each point. Its last corner repeats its first.
#[kernel]
pub fn winding_number(outline: &[[i32; 2]], points: &[[i32; 2]], out: Out<i8>) {
    for (i, out) in out.owned() {
        let [x, y] = points[i];
        let crossings = outline.windows(2).map(|edge| {
            let ([ax, ay], [bx, by]) = (edge[0], edge[1]);
            let side = (bx - ax) * (y - ay) - (x - ax) * (by - ay);
            match (ay <= y, by <= y) {
                (true, false) if side > 0 => 1,
                (false, true) if side < 0 => -1,
                _ => 0,
            }
        });
        *out = crossings.sum::<i32>() as i8;
    }
}

/// The 32-bit MurmurHash3 of each string. String `i` is `starts[i]..starts[i + 1]` of `text`.
#[kernel]
pub fn murmur3(text: &[u8], starts: &[u32], seed: u32, hashes: Out<u32>) {
    let scramble = |word: u32| {
        word.wrapping_mul(0xcc9e_2d51)
            .rotate_left(15)
            .wrapping_mul(0x1b87_3593)
    };
    for (i, out) in hashes.owned() {
        let string = &text[starts[i] as usize..starts[i + 1] as usize];
        let ((words, tail), mut hash) = (string.as_chunks(), seed);
        for &word in words {
            hash = (hash ^ scramble(u32::from_le_bytes(word))).rotate_left(13);
            hash = hash.wrapping_mul(5).wrapping_add(0xe654_6b64);
        }
        let last = tail
            .iter()
            .rev()
            .fold(0, |word, &byte| (word << 8) | u32::from(byte));
        hash ^= scramble(last) ^ string.len() as u32;
        hash = (hash ^ (hash >> 16)).wrapping_mul(0x85eb_ca6b);
        hash = (hash ^ (hash >> 13)).wrapping_mul(0xc2b2_ae35);
        *out = hash ^ (hash >> 16);
    }
}

/// One step of the Viterbi algorithm, in logarithms: the best score of each state, and the state before it.
/// One block takes each sequence, with one thread for each state.
#[kernel]
pub fn viterbi_step(
    scores: &[f32],
    transitions: &[f32],
    emissions: &[f32],
    symbols: &[u8],
    states: i32,
    next: Cells<f32>,
    back: Cells<u16>,
) {
    let (sequence, to) = (block::position()[0] as i32, thread::position()[0] as i32);
    if to >= states {
        return;
    }
    let (mut best, mut before) = (f32::NEG_INFINITY, 0);
    for from in 0..states {
        let score = scores[(sequence * states + from) as usize]
            + transitions[(from * states + to) as usize];
        if score > best {
            (best, before) = (score, from);
        }
    }
    let symbol = i32::from(symbols[sequence as usize]);
    let at = (sequence * states + to) as usize;
    next.set(at, best + emissions[(symbol * states + to) as usize]);
    back.set(at, before as u16);
}

/// The autocorrelation of each frame of a signal. Row `y` of `out` has the lags of the frame at `y * hop`.
#[kernel]
pub fn autocorrelation(signal: &[f32], length: usize, hop: usize, out: Out<f32, Dense<2>>) {
    for ([lag, y], out) in out.owned() {
        let frame = &signal[y * hop..y * hop + length];
        *out = frame.iter().zip(&frame[lag..]).map(|(a, b)| a * b).sum();
    }
}

/// The unscaled density at each particle of a plane fluid, from those within a distance of one.
/// The particles are sorted by their cell in a square of unit cells, and `starts` has the first of each cell.
#[kernel]
pub fn sph_density(positions: &[[f64; 2]], starts: &[u32], side: i32, densities: Out<f64>) {
    for (i, density) in densities.owned() {
        let [x, y] = positions[i];
        let (column, row, mut sum) = (x as i32, y as i32, 0.0);
        for cy in (row - 1).max(0)..(row + 2).min(side) {
            for cx in (column - 1).max(0)..(column + 2).min(side) {
                let cell = (cy * side + cx) as usize;
                for [ox, oy] in &positions[starts[cell] as usize..starts[cell + 1] as usize] {
                    let gap = 1.0 - (ox - x) * (ox - x) - (oy - y) * (oy - y);
                    if gap > 0.0 {
                        sum += gap * gap * gap;
                    }
                }
            }
        }
        *density = sum;
    }
}

/// Bilinear demosaicing of an RGGB sensor's image, with clamped edges.
#[kernel]
pub fn demosaic(raw: Tensor<u16, 2>, rgb: Out<[u16; 3], Dense<2>>) {
    for ([x, y], rgb) in rgb.owned() {
        let at = |dx, dy| u32::from(raw.clamped([x, y], [dx, dy]));
        let (own, across, down) = (at(0, 0), at(-1, 0) + at(1, 0), at(0, -1) + at(0, 1));
        let corners = at(-1, -1) + at(1, -1) + at(-1, 1) + at(1, 1);
        let colour = match (x % 2, y % 2) {
            (0, 0) => [own, (across + down) / 4, corners / 4],
            (_, 0) => [across / 2, own, down / 2],
            (0, _) => [down / 2, own, across / 2],
            _ => [corners / 4, (across + down) / 4, own],
        };
        *rgb = colour.map(|level| level as u16);
    }
}

/// A test or a leaf of a decision tree.
#[derive(Clone, Copy, Plain)]
#[repr(C)]
pub struct TreeNode {
    /// The feature to test, or -1 in a leaf.
    pub feature: i32,
    /// The threshold of a test, or the prediction of a leaf.
    pub value: f32,
    /// The child for features below the threshold. The other child follows it.
    pub left: u32,
}

fn predict(nodes: &[TreeNode], root: u32, sample: &[f32]) -> f32 {
    let mut node = nodes[root as usize];
    while node.feature >= 0 {
        let goes_right = sample[node.feature as usize] >= node.value;
        node = nodes[node.left as usize + usize::from(goes_right)];
    }
    node.value
}

/// The mean prediction of a forest for each sample, which is a row of `features` numbers.
#[kernel]
pub fn random_forest(
    nodes: &[TreeNode],
    roots: &[u32],
    samples: &[f32],
    features: usize,
    out: Out<f32>,
) {
    for (i, out) in out.owned() {
        let sample = &samples[i * features..][..features];
        let sum: f32 = roots.iter().map(|&root| predict(nodes, root, sample)).sum();
        *out = sum / roots.len() as f32;
    }
}
