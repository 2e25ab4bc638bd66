//! Kernels from simulation, games, graphics, audio, robotics, bioinformatics, compression and machine learning.
//! They use iterators, enums, operator traits and slice methods wherever host code would.

use core::array::from_fn;
use core::f32::consts::SQRT_2;
use core::ops::{Add, Mul};

use warpsmith::prelude::*;

use crate::vectors::Vec3;

/// Row `i` of a table whose rows have different lengths.
fn ragged_row<'a, T>(items: &'a [T], starts: &[u32], i: usize) -> &'a [T] {
    &items[starts[i] as usize..starts[i + 1] as usize]
}

/// The step to the other end of each spring, and its length at rest.
const SPRINGS: [([isize; 2], f32); 8] = [
    ([-1, -1], SQRT_2),
    ([0, -1], 1.0),
    ([1, -1], SQRT_2),
    ([-1, 0], 1.0),
    ([1, 0], 1.0),
    ([-1, 1], SQRT_2),
    ([0, 1], 1.0),
    ([1, 1], SQRT_2),
];

/// The force on each point of a cloth from the springs to its neighbours.
#[kernel]
pub fn cloth_forces(points: Tensor<Vec3, 2>, stiffness: f32, forces: Out<[f32; 3], Dense<2>>) {
    for ([x, y], force) in forces.owned() {
        let here = points[[x, y]];
        let pulls = SPRINGS.iter().filter_map(|&([dx, dy], rest)| {
            let other = points.get([x.checked_add_signed(dx)?, y.checked_add_signed(dy)?])?;
            let spring = *other - here;
            Some(spring * (stiffness * (1.0 - rest / spring.length())))
        });
        *force = pulls.sum::<Vec3>().into();
    }
}

/// One step of the classic Runge-Kutta method.
fn runge_kutta<S>(state: S, dt: f32, slope: impl Fn(S) -> S) -> S
where
    S: Copy + Add<Output = S> + Mul<f32, Output = S>,
{
    let k1 = slope(state);
    let k2 = slope(state + k1 * (0.5 * dt));
    let k3 = slope(state + k2 * (0.5 * dt));
    let k4 = slope(state + k3 * dt);
    state + (k1 + (k2 + k3) * 2.0 + k4) * (dt / 6.0)
}

/// Where the Lorenz system takes each point, and the greatest height on the way.
#[kernel]
pub fn lorenz_paths(
    starts: &[Vec3],
    rho: f32,
    dt: f32,
    steps: usize,
    ends: Out<[f32; 3]>,
    peaks: Out<f32>,
) {
    let lorenz = |Vec3 { x, y, z }: Vec3| {
        Vec3::new(10.0 * (y - x), x * (rho - z) - y, x * y - 8.0 / 3.0 * z)
    };
    for (i, (end, peak)) in ends.owned().zip(peaks.owned()) {
        let (last, highest) = (0..steps).fold((starts[i], starts[i].z), |(point, highest), _| {
            let next = runge_kutta(point, dt, lorenz);
            (next, highest.max(next.z))
        });
        (*end, *peak) = (last.into(), highest);
    }
}

#[derive(Clone, Copy)]
enum Swipe {
    Left,
    Right,
    Up,
    Down,
}

impl Swipe {
    fn from_code(code: u8) -> Option<Self> {
        match code {
            0 => Some(Self::Left),
            1 => Some(Self::Right),
            2 => Some(Self::Up),
            3 => Some(Self::Down),
            _ => None,
        }
    }

    /// Cell `k` of a line, counted from the edge that the tiles move to.
    fn cell(self, line: usize, k: usize) -> usize {
        match self {
            Self::Left => 4 * line + k,
            Self::Right => 4 * line + 3 - k,
            Self::Up => 4 * k + line,
            Self::Down => 4 * (3 - k) + line,
        }
    }
}

/// Moves the tiles to the start of a line and joins equal neighbours. It also returns the points for that.
fn slide(line: [u8; 4]) -> ([u8; 4], u32) {
    let mut tiles = line.into_iter().filter(|&tile| tile != 0).peekable();
    let (mut slid, mut points) = ([0; 4], 0);
    for slot in &mut slid {
        let Some(tile) = tiles.next() else { break };
        *slot = tile;
        if tiles.next_if_eq(&tile).is_some() {
            *slot += 1;
            points += 2 << tile;
        }
    }
    (slid, points)
}

/// Makes one move on each board of the game 2048. A cell holds its tile's exponent, or 0 if it is empty.
#[kernel]
pub fn slide_tiles(moves: &[u8], boards: Out<u8, Chunks<16>>, scores: Out<u32>) {
    for (i, (board, score)) in boards.owned().zip(scores.owned()) {
        let Some(swipe) = Swipe::from_code(moves[i]) else {
            continue;
        };
        for line in 0..4 {
            let cells: [usize; 4] = from_fn(|k| swipe.cell(line, k));
            let (slid, points) = slide(cells.map(|cell| board[cell]));
            for (cell, tile) in cells.into_iter().zip(slid) {
                board[cell] = tile;
            }
            *score += points;
        }
    }
}

enum Hand {
    HighCard,
    Pair,
    TwoPairs,
    ThreeOfAKind,
    Straight,
    Flush,
    FullHouse,
    FourOfAKind,
    StraightFlush,
}

fn classify(cards: [u8; 5]) -> Hand {
    let is_flush = cards[1..].iter().all(|card| card % 4 == cards[0] % 4);
    let mut ranks = cards.map(|card| card / 4);
    ranks.sort_unstable();
    let repeats = ranks.windows(2).filter(|pair| pair[0] == pair[1]).count();
    let has_three = ranks.windows(3).any(|three| three[0] == three[2]);
    match (repeats, ranks) {
        (0, [low, .., high]) if high - low == 4 || ranks == [0, 1, 2, 3, 12] => {
            if is_flush {
                Hand::StraightFlush
            } else {
                Hand::Straight
            }
        }
        (0, _) if is_flush => Hand::Flush,
        (0, _) => Hand::HighCard,
        (1, _) => Hand::Pair,
        (2, _) if has_three => Hand::ThreeOfAKind,
        (2, _) => Hand::TwoPairs,
        (_, [_, second, _, fourth, _]) if second == fourth => Hand::FourOfAKind,
        _ => Hand::FullHouse,
    }
}

/// The category of each poker hand. A card is four times its rank plus its suit, and an ace has rank 12.
#[kernel]
pub fn poker_hands(hands: &[[u8; 5]], categories: Out<u8>) {
    for (i, category) in categories.owned() {
        *category = classify(hands[i]) as u8;
    }
}

/// A half-line.
#[derive(Clone, Copy, Plain)]
#[repr(C)]
pub struct Ray {
    /// Where it starts.
    pub origin: Vec3,
    /// Its direction, whose length is the unit of distance.
    pub direction: Vec3,
}

impl Ray {
    /// The distance to the front of a triangle, by the Möller-Trumbore test.
    fn hit(&self, &[a, b, c]: &[Vec3; 3]) -> Option<f32> {
        let (ab, ac, offset) = (b - a, c - a, self.origin - a);
        let p = self.direction.cross(ac);
        let determinant = Some(ab.dot(p)).filter(|&d| d > 1e-6)?;
        let u = Some(offset.dot(p)).filter(|u| (0.0..=determinant).contains(u))?;
        let q = offset.cross(ab);
        let v = self.direction.dot(q);
        if v < 0.0 || u + v > determinant {
            return None;
        }
        let distance = ac.dot(q) / determinant;
        (distance > 0.0).then_some(distance)
    }
}

/// The first triangle that each ray hits, and the distance to it. A miss gives -1 and 0.
#[kernel]
pub fn pick_triangles(rays: &[Ray], triangles: &[[Vec3; 3]], picks: Out<i32>, distances: Out<f32>) {
    for (i, (pick, distance)) in picks.owned().zip(distances.owned()) {
        let ray = rays[i];
        (*pick, *distance) = triangles
            .iter()
            .enumerate()
            .filter_map(|(k, triangle)| Some((k as i32, ray.hit(triangle)?)))
            .min_by(|(_, a), (_, b)| a.total_cmp(b))
            .unwrap_or((-1, 0.0));
    }
}

/// A solid as it is stored in a buffer.
#[derive(Clone, Copy, Plain)]
#[repr(C)]
pub struct SolidRecord {
    /// 0 for a ball, 1 for a box and 2 for a capsule. Any other solid is ignored.
    pub kind: u32,
    /// The centre, or one end of a capsule.
    pub place: Vec3,
    /// Half the sides of a box, or the step to the other end of a capsule.
    pub extent: Vec3,
    /// The radius of a ball or a capsule.
    pub radius: f32,
}

enum Solid {
    Ball { centre: Vec3, radius: f32 },
    Cuboid { centre: Vec3, half: Vec3 },
    Capsule { end: Vec3, axis: Vec3, radius: f32 },
}

impl Solid {
    fn decode(record: &SolidRecord) -> Option<Self> {
        let SolidRecord {
            kind,
            place,
            extent,
            radius,
        } = *record;
        match kind {
            0 => Some(Self::Ball {
                centre: place,
                radius,
            }),
            1 => Some(Self::Cuboid {
                centre: place,
                half: extent,
            }),
            2 => Some(Self::Capsule {
                end: place,
                axis: extent,
                radius,
            }),
            _ => None,
        }
    }

    fn distance(&self, point: Vec3) -> f32 {
        match *self {
            Self::Ball { centre, radius } => (point - centre).length() - radius,
            Self::Cuboid { centre, half } => {
                let beyond = (point - centre).map(f32::abs) - half;
                let inside = beyond.x.max(beyond.y).max(beyond.z).min(0.0);
                beyond.map(|x| x.max(0.0)).length() + inside
            }
            Self::Capsule { end, axis, radius } => {
                let offset = point - end;
                let along = (offset.dot(axis) / axis.dot(axis)).clamp(0.0, 1.0);
                (offset - axis * along).length() - radius
            }
        }
    }
}

/// The signed distance from each voxel to a smooth union of solids. Solids merge where they are within `blend`.
#[kernel]
pub fn blend_solids(solids: &[SolidRecord], spacing: f32, blend: f32, field: Out<f32, Dense<3>>) {
    let smooth_min = |a: f32, b: f32| {
        let overlap = (blend - (a - b).abs()).max(0.0);
        a.min(b) - overlap * overlap / (4.0 * blend)
    };
    for (voxel, distance) in field.owned() {
        let point = Vec3::from(voxel.map(|n| n as f32)) * spacing;
        *distance = solids
            .iter()
            .filter_map(Solid::decode)
            .map(|solid| solid.distance(point))
            .fold(f32::MAX, smooth_min);
    }
}

/// A filter with two poles and two zeros.
#[derive(Clone, Copy, Plain)]
#[repr(C)]
pub struct Biquad {
    /// The weights of the last three inputs.
    pub forward: [f32; 3],
    /// The weights of the last two outputs.
    pub feedback: [f32; 2],
}

impl Biquad {
    /// Filters one sample in the transposed direct form II.
    fn step(&self, state: &mut [f32; 2], x: f32) -> f32 {
        let ([b0, b1, b2], [a1, a2]) = (self.forward, self.feedback);
        let y = b0 * x + state[0];
        *state = [b1 * x - a1 * y + state[1], b2 * x - a2 * y];
        y
    }
}

/// Passes each clip through four filters in turn. One thread takes each clip.
#[kernel]
pub fn equalise_clips(filters: &[Biquad; 4], input: &[f32], output: Out<f32, EvenRows>) {
    for (clip, filtered) in output.owned() {
        let samples = &input[clip * filtered.len()..][..filtered.len()];
        let mut states = [[0.0; 2]; 4];
        for (y, &x) in filtered.iter_mut().zip(samples) {
            *y = filters
                .iter()
                .zip(&mut states)
                .fold(x, |x, (filter, state)| filter.step(state, x));
        }
    }
}

/// The centroid, as a share of the band, and the flatness of each frame's power spectrum. One block takes each frame.
#[kernel(block = 256)]
pub fn spectral_shape(spectra: Tensor<[f32; 2], 2>, features: Out<[f32; 2], Per<Block>>) {
    let [bins, _] = spectra.shape();
    let add = |a: [f32; 3], b: [f32; 3]| -> [f32; 3] { from_fn(|k| a[k] + b[k]) };
    for (frame, feature) in features.owned() {
        let spectrum = spectra.select(1, frame);
        let own = Block::stride(0..bins)
            .map(|bin| {
                let [re, im] = spectrum[[bin]];
                let power = re * re + im * im + 1e-10;
                [power, bin as f32 * power, power.ln()]
            })
            .fold([0.0; 3], add);
        let [power, moment, logs] = block::reduce(own, add);
        if let Some(feature) = feature {
            let bins = bins as f32;
            *feature = [moment / (power * bins), (logs / bins).exp() * bins / power];
        }
    }
}

/// The cells of Bresenham's line, without the first.
struct Line {
    at: [i32; 2],
    end: [i32; 2],
    step: [i32; 2],
    span: [i32; 2],
    error: i32,
}

impl Line {
    fn new(at: [i32; 2], end: [i32; 2]) -> Self {
        let [dx, dy] = [end[0] - at[0], end[1] - at[1]];
        Self {
            at,
            end,
            step: [dx.signum(), dy.signum()],
            span: [dx.abs(), dy.abs()],
            error: dx.abs() - dy.abs(),
        }
    }
}

impl Iterator for Line {
    type Item = [i32; 2];

    fn next(&mut self) -> Option<[i32; 2]> {
        if self.at == self.end {
            return None;
        }
        let doubled = 2 * self.error;
        if doubled >= -self.span[1] {
            self.error -= self.span[1];
            self.at[0] += self.step[0];
        }
        if doubled <= self.span[0] {
            self.error += self.span[0];
            self.at[1] += self.step[1];
        }
        Some(self.at)
    }
}

enum Hazard {
    OffTheMap = -1,
    Obstacle = -2,
}

fn route_cost(map: &Tensor<u8, 2>, route: &[[i32; 2]]) -> Result<i32, Hazard> {
    let mut total = 0;
    for [x, y] in route.windows(2).flat_map(|leg| Line::new(leg[0], leg[1])) {
        match *map.get([x as usize, y as usize]).ok_or(Hazard::OffTheMap)? {
            u8::MAX => return Err(Hazard::Obstacle),
            cost => total += i32::from(cost),
        }
    }
    Ok(total)
}

/// The cost of the cells that each route enters. It is -1 if the route leaves the map, and -2 if it meets an obstacle,
/// which is a cell of 255.
#[kernel]
pub fn route_costs(map: Tensor<u8, 2>, waypoints: &[[i32; 2]], starts: &[u32], costs: Out<i32>) {
    for (i, cost) in costs.owned() {
        *cost = route_cost(&map, ragged_row(waypoints, starts, i))
            .unwrap_or_else(|hazard| hazard as i32);
    }
}

#[derive(Clone, Copy)]
struct Quaternion {
    real: f32,
    imaginary: Vec3,
}

impl Quaternion {
    /// The rotation about a vector by its length, unless that is too small to give an axis.
    fn from_turn(turn: Vec3) -> Option<Self> {
        let angle = turn.length();
        (angle > 1e-6).then(|| {
            let (sin, cos) = (0.5 * angle).sin_cos();
            Self {
                real: cos,
                imaginary: turn * (sin / angle),
            }
        })
    }
}

impl Mul for Quaternion {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let (a, b) = (self.imaginary, other.imaginary);
        Self {
            real: self.real * other.real - a.dot(b),
            imaginary: b * self.real + a * other.real + a.cross(b),
        }
    }
}

/// Turns each attitude, a quaternion with its real part first, by a gyroscope's readings. `rates` has a row for each
/// time step.
#[kernel]
pub fn integrate_gyros(rates: &[Vec3], biases: &[Vec3], dt: f32, attitudes: Out<[f32; 4]>) {
    for (i, attitude) in attitudes.owned() {
        let [real, imaginary @ ..] = *attitude;
        let start = Quaternion {
            real,
            imaginary: imaginary.into(),
        };
        let Quaternion { real, imaginary } = rates
            .chunks_exact(biases.len())
            .filter_map(|readings| Quaternion::from_turn((readings[i] - biases[i]) * dt))
            .fold(start, Mul::mul);
        let norm = (real * real + imaginary.dot(imaginary)).sqrt();
        *attitude = [real, imaginary.x, imaginary.y, imaginary.z].map(|part| part / norm);
    }
}

fn trim(qualities: &[u8], least: u8) -> Option<[usize; 2]> {
    let is_good = |&quality: &u8| quality >= least;
    let start = qualities.iter().position(is_good)?;
    let rest = &qualities[start..];
    let cut = rest
        .windows(4)
        .position(|window| window.iter().map(|&q| u32::from(q)).sum::<u32>() < 4 * u32::from(least))
        .unwrap_or(rest.len());
    let last = rest[..cut].iter().rposition(is_good)?;
    Some([start, start + last + 1])
}

/// The range of each read to keep, which may be empty. It starts and ends with a base of at least the given quality,
/// and stops before the first four bases whose mean is below that.
#[kernel]
pub fn trim_reads(qualities: &[u8], starts: &[u32], least: u8, ranges: Out<[u32; 2]>) {
    for (i, range) in ranges.owned() {
        let kept = trim(ragged_row(qualities, starts, i), least);
        *range = kept.unwrap_or_default().map(|end| end as u32);
    }
}

/// The last `K` bases on both strands, with two bits for each. `K` is at most 15.
#[derive(Default)]
struct Kmer<const K: usize> {
    forward: u32,
    reverse: u32,
    length: usize,
}

impl<const K: usize> Kmer<K> {
    /// Adds a base. It returns the smaller strand, if the last `K` bases are all known.
    fn push(&mut self, base: u8) -> Option<u32> {
        let code: u32 = match base {
            b'A' => 0,
            b'C' => 1,
            b'G' => 2,
            b'T' => 3,
            _ => {
                self.length = 0;
                return None;
            }
        };
        self.forward = ((self.forward << 2) | code) & ((1 << (2 * K)) - 1);
        self.reverse = (self.reverse >> 2) | ((3 - code) << (2 * (K - 1)));
        self.length += 1;
        (self.length >= K).then(|| self.forward.min(self.reverse))
    }
}

/// The least hash of any 15 neighbouring bases of each read, and the place of the last of them. A read with no such
/// bases gives `u32::MAX` for both.
#[kernel]
pub fn read_minimizers(bases: &[u8], starts: &[u32], minimizers: Out<[u32; 2]>) {
    let hash = |code: u32| (code ^ (code >> 15)).wrapping_mul(0x9e37_79b1) >> 1;
    for (i, minimizer) in minimizers.owned() {
        let mut kmer = Kmer::<15>::default();
        *minimizer = ragged_row(bases, starts, i)
            .iter()
            .zip(0u32..)
            .filter_map(|(&base, place)| Some([hash(kmer.push(base)?), place]))
            .min_by_key(|&[hash, _]| hash)
            .unwrap_or([u32::MAX; 2]);
    }
}

enum Damage {
    Truncated = 1,
    TooLong,
    TooShort,
}

fn unpack(mut packed: &[u8], mut row: &mut [u8]) -> Result<(), Damage> {
    while let [header, rest @ ..] = packed {
        let count = usize::from(header & 0x7f) + 1;
        let run = row.split_off_mut(..count).ok_or(Damage::TooLong)?;
        packed = match (header & 0x80, rest) {
            (0, _) => {
                let (literal, rest) = rest.split_at_checked(count).ok_or(Damage::Truncated)?;
                run.copy_from_slice(literal);
                rest
            }
            (_, [value, rest @ ..]) => {
                run.fill(*value);
                rest
            }
            (_, []) => return Err(Damage::Truncated),
        };
    }
    if row.is_empty() {
        Ok(())
    } else {
        Err(Damage::TooShort)
    }
}

/// Decodes run-length encoded rows, and gives each a status that is 0 if it is sound. A run's header has its length
/// less one, and a top bit that is set if one byte repeats.
#[kernel]
pub fn unpack_runs(packed: &[u8], starts: &[u32], rows: Out<u8, EvenRows>, statuses: Out<u8>) {
    for (i, (row, status)) in rows.owned().zip(statuses.owned()) {
        *status = match unpack(ragged_row(packed, starts, i), row) {
            Ok(()) => 0,
            Err(damage) => damage as u8,
        };
    }
}

#[derive(Clone, Copy)]
enum Predictor {
    Zero,
    Left,
    Above,
    Average,
    Paeth,
}

impl Predictor {
    const ALL: [Self; 5] = [
        Self::Zero,
        Self::Left,
        Self::Above,
        Self::Average,
        Self::Paeth,
    ];

    fn predict(self, left: u8, above: u8, corner: u8) -> u8 {
        match self {
            Self::Zero => 0,
            Self::Left => left,
            Self::Above => above,
            Self::Average => left.midpoint(above),
            Self::Paeth => {
                let estimate = i32::from(left) + i32::from(above) - i32::from(corner);
                [left, above, corner]
                    .into_iter()
                    .min_by_key(|&pixel| estimate.abs_diff(pixel.into()))
                    .unwrap()
            }
        }
    }
}

/// The PNG filter that leaves the smallest residuals in each row of a grey image. One warp takes each row.
#[kernel]
pub fn choose_filters(image: Tensor<u8, 2>, choices: Out<u8, Per<Warp>>) {
    let [width, _] = image.shape();
    for (y, choice) in choices.owned() {
        let mut costs = [0u32; 5];
        for x in Warp::stride(0..width) {
            let before = |dx, dy| Some(image[[x.checked_sub(dx)?, y.checked_sub(dy)?]]);
            let [left, above, corner] =
                [before(1, 0), before(0, 1), before(1, 1)].map(Option::unwrap_or_default);
            for (cost, predictor) in costs.iter_mut().zip(Predictor::ALL) {
                let residual = image[[x, y]].wrapping_sub(predictor.predict(left, above, corner));
                *cost += u32::from(residual.cast_signed().unsigned_abs());
            }
        }
        let totals = costs.map(|cost| warp::reduce(cost, |a, b| a + b));
        if let Some(choice) = choice {
            let candidates = Predictor::ALL.into_iter().zip(totals);
            let (best, _) = candidates.min_by_key(|&(_, total)| total).unwrap();
            *choice = best as u8;
        }
    }
}

/// The probability that each point comes from each of eight Gaussians with diagonal covariances. `points` has a row for
/// each feature, and `means` and `precisions` have one for each Gaussian. A bias is the log of a density at its mean.
#[kernel]
pub fn mixture_weights(
    points: Tensor<f32, 2>,
    means: Tensor<f32, 2>,
    precisions: Tensor<f32, 2>,
    biases: &[f32],
    weights: Out<f32, Chunks<8>>,
) {
    let [_, features] = points.shape();
    for (i, weights) in weights.owned() {
        let point = points.select(0, i);
        let logs: [f32; 8] = from_fn(|k| {
            let (mean, precision) = (means.select(1, k), precisions.select(1, k));
            let distance: f32 = (0..features)
                .map(|f| (point[[f]] - mean[[f]]).powi(2) * precision[[f]])
                .sum();
            biases[k] - 0.5 * distance
        });
        let largest = logs.into_iter().fold(f32::MIN, f32::max);
        let densities = logs.map(|log| (log - largest).exp());
        let total: f32 = densities.iter().sum();
        *weights = densities.map(|density| density / total);
    }
}

/// The point of an interval where `is_below` turns false.
fn bisect(mut low: f32, mut high: f32, is_below: impl Fn(f32) -> bool) -> f32 {
    for _ in 0..20 {
        let middle = 0.5 * (low + high);
        if is_below(middle) {
            low = middle;
        } else {
            high = middle;
        }
    }
    0.5 * (low + high)
}

/// Subtracts from each row the threshold at which its positive parts sum to 1, and keeps those parts. One warp takes
/// each row.
#[kernel]
pub fn sparsemax(logits: Tensor<f32, 2>, out: Out<f32, Per<Warp, EvenRows>>) {
    let [width, _] = logits.shape();
    for (y, shares) in out.owned() {
        let row = logits.select(1, y);
        let own = || Warp::stride(0..width).map(|x| row[[x]]);
        let largest = warp::reduce(own().fold(f32::MIN, f32::max), f32::max);
        let threshold = bisect(largest - 1.0, largest, |guess| {
            let mass: f32 = own().map(|logit| (logit - guess).max(0.0)).sum();
            warp::reduce(mass, |a, b| a + b) > 1.0
        });
        for (x, share) in shares {
            *share = (row[[x]] - threshold).max(0.0);
        }
    }
}
