//! An input, a launch and a host loop for each kernel of `cuda/baselines.cu`.

use crate::arguments::Arguments;
use bytemuck::Pod;
use fastrand::Rng;
use warpsmith_sim::{Gpu, Launch};

/// Makes the case of a kernel, for about `n` elements or pairs of work.
pub type Baseline = fn(&Gpu, u32) -> Case<'_>;

/// The kernels by name.
pub const BASELINES: [(&str, Baseline); 10] = [
    ("saxpy", saxpy),
    ("triad4", triad4),
    ("reduce_sum", reduce_sum),
    ("transpose", transpose),
    ("jacobi", jacobi),
    ("histogram", histogram),
    ("nbody", nbody),
    ("sgemm", sgemm),
    ("black_scholes", black_scholes),
    ("spmv", spmv),
];

/// One launch, and what its last buffer must hold afterwards.
pub struct Case<'a> {
    /// The grid and the block.
    pub launch: Launch,
    /// Its arguments.
    pub arguments: Arguments<'a>,
    expected: Box<dyn Fn() -> Vec<f64>>,
    actual: fn(&Arguments) -> Vec<f64>,
    /// The error allowed, relative to the largest expected value; 0 where the result is exact.
    pub tolerance: f64,
}

impl<'a> Case<'a> {
    fn new<T: Pod + Into<f64>>(
        launch: Launch,
        arguments: Arguments<'a>,
        tolerance: f64,
        expected: impl Fn() -> Vec<T> + 'static,
    ) -> Self {
        let expected = Box::new(move || expected().into_iter().map(T::into).collect());
        let actual =
            |arguments: &Arguments| arguments.result::<T>().into_iter().map(T::into).collect();
        Self {
            launch,
            arguments,
            expected,
            actual,
            tolerance,
        }
    }

    /// Compares the result of one launch with the host's, and describes the first difference.
    pub fn verify(&self) -> Result<(), String> {
        let (expected, actual) = ((self.expected)(), (self.actual)(&self.arguments));
        assert_eq!(expected.len(), actual.len());
        let allowed = self.tolerance
            * expected
                .iter()
                .fold(0.0, |largest, value| value.abs().max(largest));
        let close = |index: &usize| (expected[*index] - actual[*index]).abs() <= allowed;
        match (0..expected.len()).find(|index| !close(index)) {
            Some(index) => Err(format!(
                "element {index} is {}, not {}",
                actual[index], expected[index]
            )),
            None => Ok(()),
        }
    }
}

/// `count` numbers from 0 up to 1.
pub fn uniform(seed: u64, count: u32) -> Vec<f32> {
    let mut random = Rng::with_seed(seed);
    (0..count).map(|_| random.f32()).collect()
}

/// Blocks of 256 threads, enough for `threads`.
pub fn linear(threads: u32) -> Launch {
    Launch::new([threads.div_ceil(256), 1, 1], [256, 1, 1])
}

fn saxpy(gpu: &Gpu, n: u32) -> Case<'_> {
    let (x, y) = (uniform(1, n), uniform(2, n));
    let arguments = Arguments::new(gpu)
        .value(2.5f32)
        .buffer(&x)
        .buffer(&y)
        .value(n);
    Case::new(linear(n), arguments, 0.0, move || {
        x.iter().zip(&y).map(|(x, y)| x.mul_add(2.5, *y)).collect()
    })
}

fn triad4(gpu: &Gpu, n: u32) -> Case<'_> {
    let (b, c) = (uniform(1, n / 4 * 4), uniform(2, n / 4 * 4));
    let arguments = Arguments::new(gpu)
        .value(0.3f32)
        .buffer(&b)
        .buffer(&c)
        .buffer(&c)
        .value(n / 4);
    Case::new(linear(n / 4), arguments, 0.0, move || {
        b.iter().zip(&c).map(|(b, c)| c.mul_add(0.3, *b)).collect()
    })
}

fn reduce_sum(gpu: &Gpu, n: u32) -> Case<'_> {
    // Small whole numbers add exactly in any order.
    let x: Vec<f32> = uniform(1, n)
        .iter()
        .map(|x| (x * 5.0).floor() - 2.0)
        .collect();
    let arguments = Arguments::new(gpu).buffer(&x).buffer(&[7f32]).value(n);
    Case::new(linear(n / 8), arguments, 0.0, move || {
        vec![7.0 + x.iter().sum::<f32>()]
    })
}

fn transpose(gpu: &Gpu, n: u32) -> Case<'_> {
    let (rows, columns) = (n.isqrt() + 5, n.isqrt() - 3);
    let input = uniform(1, rows * columns);
    let arguments = Arguments::new(gpu)
        .buffer(&input)
        .buffer(&input)
        .value(rows)
        .value(columns);
    let launch = Launch::new([columns.div_ceil(32), rows.div_ceil(32), 1], [32, 8, 1]);
    Case::new(launch, arguments, 0.0, move || {
        (0..rows * columns)
            .map(|i| input[(i % rows * columns + i / rows) as usize])
            .collect()
    })
}

fn jacobi(gpu: &Gpu, n: u32) -> Case<'_> {
    let (width, height) = (n.isqrt() + 3, n.isqrt());
    let input = uniform(1, width * height);
    let arguments = Arguments::new(gpu)
        .buffer(&input)
        .buffer(&input)
        .value(width)
        .value(height);
    let launch = Launch::new([width.div_ceil(32), height.div_ceil(8), 1], [32, 8, 1]);
    let (w, h) = (width as usize, height as usize);
    let cell = move |i: usize| match (1..w - 1).contains(&(i % w)) && (1..h - 1).contains(&(i / w))
    {
        true => 0.25 * (input[i - 1] + input[i + 1] + input[i - w] + input[i + w]),
        false => input[i],
    };
    Case::new(launch, arguments, 0.0, move || {
        (0..w * h).map(&cell).collect()
    })
}

fn histogram(gpu: &Gpu, n: u32) -> Case<'_> {
    let bytes: Vec<u8> = uniform(1, n)
        .iter()
        .map(|x| (x * x * 256.0) as u8)
        .collect();
    let arguments = Arguments::new(gpu)
        .buffer(&bytes)
        .buffer(&[0u32; 256])
        .value(n);
    Case::new(linear(n / 16), arguments, 0.0, move || {
        let mut bins = vec![0u32; 256];
        bytes.iter().for_each(|&byte| bins[usize::from(byte)] += 1);
        bins
    })
}

/// The square of the softening length in the n-body case.
pub const SOFTENING_SQUARED: f32 = 0.01;

fn nbody(gpu: &Gpu, pairs: u32) -> Case<'_> {
    let n = pairs.isqrt();
    let bodies = uniform(1, 4 * n);
    let arguments = Arguments::new(gpu)
        .buffer(&bodies)
        .buffer(&bodies)
        .value(SOFTENING_SQUARED)
        .value(n);
    Case::new(linear(n), arguments, 1e-4, move || {
        let pull = |own: &[f32]| {
            let mut sum = [0.0; 4];
            for other in bodies.chunks(4) {
                let apart = [0, 1, 2].map(|axis| f64::from(other[axis] - own[axis]));
                let squared =
                    f64::from(SOFTENING_SQUARED) + apart.iter().map(|d| d * d).sum::<f64>();
                (0..3).for_each(|axis| {
                    sum[axis] += f64::from(other[3]) * apart[axis] / (squared * squared.sqrt())
                });
            }
            sum.map(|component| component as f32)
        };
        bodies.chunks(4).flat_map(pull).collect()
    })
}

fn sgemm(gpu: &Gpu, size: u32) -> Case<'_> {
    let (m, n, k) = (
        (size / 4).isqrt().next_multiple_of(64) + 64,
        (size / 4).isqrt().next_multiple_of(64),
        112,
    );
    let (a, b) = (uniform(1, m * k), uniform(2, k * n));
    let arguments = Arguments::new(gpu)
        .buffer(&a)
        .buffer(&b)
        .buffer(&uniform(3, m * n))
        .value(n)
        .value(k);
    let element = move |i: u32| {
        (0..k).fold(0.0, |sum, p| {
            a[(i / n * k + p) as usize].mul_add(b[(p * n + i % n) as usize], sum)
        })
    };
    Case::new(
        Launch::new([n / 64, m / 64, 1], [256, 1, 1]),
        arguments,
        0.0,
        move || (0..m * n).map(&element).collect(),
    )
}

/// The cumulative normal distribution, computed from its power series.
fn normal(x: f64) -> f64 {
    let terms = (1..200).scan(x, |term, i| {
        Some(std::mem::replace(
            term,
            *term * x * x / f64::from(2 * i + 1),
        ))
    });
    0.5 + terms.sum::<f64>() * (-x * x / 2.0).exp() / std::f64::consts::TAU.sqrt()
}

fn black_scholes(gpu: &Gpu, n: u32) -> Case<'_> {
    let column = |seed, low: f32| {
        uniform(seed, n)
            .iter()
            .map(|x| low + 2.0 * low * x)
            .collect::<Vec<_>>()
    };
    let (spot, strike, years, rate, volatility) = (
        column(1, 50.0),
        column(2, 50.0),
        column(3, 0.5),
        0.02f32,
        0.3f32,
    );
    let arguments = Arguments::new(gpu)
        .buffer(&spot)
        .buffer(&strike)
        .buffer(&years)
        .buffer(&spot);
    let price = move |i: usize| {
        let [s, x, t, rate, volatility] =
            [spot[i], strike[i], years[i], rate, volatility].map(f64::from);
        let spread = volatility * t.sqrt();
        let d1 = ((s / x).ln() + (rate + 0.5 * volatility * volatility) * t) / spread;
        (s * normal(d1) - x * (-rate * t).exp() * normal(d1 - spread)) as f32
    };
    Case::new(
        linear(n),
        arguments.value(rate).value(volatility).value(n),
        1e-6,
        move || (0..n as usize).map(&price).collect(),
    )
}

fn spmv(gpu: &Gpu, entries: u32) -> Case<'_> {
    let (rows, mut random) = (entries / 8, Rng::with_seed(1));
    let mut starts = vec![0];
    (0..rows as usize).for_each(|row| starts.push(starts[row] + random.u32(0..=16)));
    let columns: Vec<u32> = (0..starts[rows as usize])
        .map(|_| random.u32(0..rows))
        .collect();
    let [values, x] = [columns.len(), rows as usize]
        .map(|count| (0..count).map(|_| random.f64()).collect::<Vec<_>>());
    let arguments = Arguments::new(gpu)
        .buffer(&starts)
        .buffer(&columns)
        .buffer(&values)
        .buffer(&x)
        .buffer(&x)
        .value(rows);
    let row = move |ends: &[u32]| {
        (ends[0] as usize..ends[1] as usize)
            .fold(0.0, |sum, j| values[j].mul_add(x[columns[j] as usize], sum))
    };
    Case::new(linear(rows), arguments, 0.0, move || {
        starts.windows(2).map(&row).collect()
    })
}
