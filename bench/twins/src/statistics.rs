//! Statistics, clustering and sampling, of the kinds in PolyBench, Rodinia and cuda-samples.

use warpsmith::prelude::*;

/// The covariance of each two columns, with one thread for each pair on or above the diagonal.
#[kernel]
pub fn covariance(data: &[f64], means: &[f64], out: Cells<f64>) {
    let ([j, i, _], m) = (thread::position_in_grid(), means.len());
    if j >= m || i > j {
        return;
    }
    let rows = data.chunks_exact(m);
    let count = rows.len();
    let sum: f64 = rows
        .map(|row| (row[i] - means[i]) * (row[j] - means[j]))
        .sum();
    let value = sum / (count - 1) as f64;
    out.set(i * m + j, value);
    out.set(j * m + i, value);
}

/// The correlations between the standardised columns of `data`, which has rows of `m`.
#[kernel]
pub fn correlation(data: &[f32], m: usize, out: Cells<f32>) {
    let [j, i, _] = thread::position_in_grid();
    if j >= m || i > j {
        return;
    }
    let value = if i == j {
        1.0
    } else {
        data.chunks_exact(m).map(|row| row[i] * row[j]).sum()
    };
    out.set(i * m + j, value);
    out.set(j * m + i, value);
}

/// A place on a map.
#[derive(Clone, Copy, Plain)]
#[repr(C)]
pub struct Place {
    /// In degrees.
    pub latitude: f32,
    /// In degrees.
    pub longitude: f32,
}

/// The distance from each place to a target, for a search of the nearest neighbours.
#[kernel]
pub fn place_distances(places: &[Place], target: Place, out: Out<f32>) {
    for (i, out) in out.owned() {
        let north = places[i].latitude - target.latitude;
        let east = places[i].longitude - target.longitude;
        *out = (north * north + east * east).sqrt();
    }
}

/// A point's part in a clustering.
#[derive(Clone, Copy, Plain)]
#[repr(C)]
pub struct Member {
    /// How much the point counts.
    pub weight: f32,
    /// Its weighted squared distance from its centre.
    pub cost: f32,
    /// The number of that centre.
    pub centre: i32,
}

/// What each point gains or loses if `candidate` becomes a centre. Each coordinate has its own plane.
#[kernel]
pub fn cluster_gain(
    coordinates: &[f32],
    dimensions: usize,
    members: &[Member],
    candidate: usize,
    work: Out<f32, EvenRows>,
    switches: Cells<u8>,
) {
    let n = members.len();
    for (i, row) in work.owned() {
        let mut distance = 0.0;
        for d in 0..dimensions {
            let gap = coordinates[d * n + i] - coordinates[d * n + candidate];
            distance += gap * gap;
        }
        let member = &members[i];
        let change = distance * member.weight - member.cost;
        if change < 0.0 {
            switches.set(i, 1);
            row[row.len() - 1] += change;
        } else {
            row[member.centre as usize] -= change;
        }
    }
}

/// A particle filter's resampling: each draw takes the first particle whose cumulative weight reaches it.
#[kernel]
pub fn resample(
    cumulative: &[f64],
    draws: &[f64],
    xs: &[f64],
    ys: &[f64],
    new_xs: Out<f64>,
    new_ys: Out<f64>,
) {
    for (i, (x, y)) in new_xs.owned().zip(new_ys.owned()) {
        let found = cumulative.iter().position(|&weight| weight >= draws[i]);
        let chosen = found.unwrap_or(cumulative.len() - 1);
        (*x, *y) = (xs[chosen], ys[chosen]);
    }
}

/// A quasirandom sequence in each dimension, from its table of direction numbers.
#[kernel]
pub fn quasirandom(directions: &[[u32; 31]], seed: u32, out: Out<f32, Dense<2>>) {
    for ([i, dimension], out) in out.owned() {
        let (mut bits, mut result) = (seed + i as u32, 0);
        for direction in &directions[dimension] {
            if bits & 1 != 0 {
                result ^= direction;
            }
            bits >>= 1;
        }
        *out = (result + 1) as f32 / 2_147_483_648.0;
    }
}

/// For each series of prices, how many steps it stays above a floor, and how far it moves in those steps.
#[kernel]
pub fn travel_above(prices: &[f32], starts: &[i32], floor: f32, steps: Out<u16>, travel: Out<f32>) {
    for (i, (steps, travel)) in steps.owned().zip(travel.owned()) {
        let series = &prices[starts[i] as usize..starts[i + 1] as usize];
        (*steps, *travel) = series
            .windows(2)
            .take_while(|pair| pair[1] > floor)
            .fold((0, 0.0), |(n, sum), pair| {
                (n + 1, sum + (pair[1] - pair[0]).abs())
            });
    }
}

/// An option to buy at the mean price over some steps of time.
#[derive(Clone, Copy, Plain)]
#[repr(C)]
pub struct AsianCall {
    /// Today's price.
    pub spot: f32,
    /// The mean price above which the option pays.
    pub strike: f32,
    /// The mean of the logarithm of one step's growth.
    pub drift: f32,
    /// The standard deviation of that logarithm.
    pub spread: f32,
}

/// The mean payoff of each option, with one warp for each. A path is a column of `normals`, which has a row for each step.
#[kernel]
pub fn asian_calls(options: &[AsianCall], normals: Tensor<f32, 2>, values: Out<f32, Per<Warp>>) {
    let [paths, steps] = normals.shape();
    for (i, value) in values.owned() {
        let option = options[i];
        let payoff = |path| {
            let (mut price, mut sum) = (option.spot, 0.0);
            for step in 0..steps {
                price *= (option.drift + option.spread * normals[[path, step]]).exp();
                sum += price;
            }
            (sum / steps as f32 - option.strike).max(0.0)
        };
        let part: f32 = Warp::stride(0..paths).map(payoff).sum();
        let total = warp::reduce(part, |a, b| a + b);
        if let Some(value) = value {
            *value = total / paths as f32;
        }
    }
}
