//! A product of matrices of small integers, which every type holds and every order of summing gets exactly.

use half::{bf16, f16};
use warpsmith::{F8E4M3, F8E5M2};
use warpsmith_sim::{Gpu, Properties};

#[derive(Clone, Copy)]
pub enum Format {
    F32,
    F16,
    Bf16,
    E4M3,
    E5M2,
}

impl Format {
    /// The bytes of the nearest value.
    pub fn bytes(self, value: i32) -> Vec<u8> {
        let value = value as f32;
        match self {
            Self::F32 => value.to_le_bytes().into(),
            Self::F16 => f16::from_f32(value).to_le_bytes().into(),
            Self::Bf16 => bf16::from_f32(value).to_le_bytes().into(),
            Self::E4M3 => vec![F8E4M3::from_f32(value).to_bits()],
            Self::E5M2 => vec![F8E5M2::from_f32(value).to_bits()],
        }
    }
}

/// A dense matrix as it is stored.
#[derive(Clone, Copy)]
pub struct Matrix {
    pub address: u64,
    pub rows: usize,
    pub columns: usize,
}

/// D = A B, on a device of its own.
pub struct Product {
    pub gpu: Gpu,
    /// A, B and D.
    pub matrices: [Matrix; 3],
    /// The bytes of each element of D.
    expected: Vec<Vec<u8>>,
}

impl Product {
    /// `transposed` says whether A, and B, is stored by columns.
    pub fn new(
        [m, n, k]: [usize; 3],
        factor: Format,
        transposed: [bool; 2],
        result: Format,
    ) -> Self {
        // With so few multiprocessors, each persistent block handles several tiles.
        let gpu = Gpu::with_properties(Properties {
            multiprocessors: 4,
            ..Properties::default()
        });
        let mut random = fastrand::Rng::with_seed((m * n * k) as u64);
        // An fp8 `wgmma` keeps 13 bits of a sum.
        assert!(k * 4 * 4 < 1 << 13);
        let [a, b] = [m * k, k * n].map(|len| Vec::from_iter((0..len).map(|_| random.i32(-4..=4))));
        let allocate = |rows, columns, format: Format| Matrix {
            address: (gpu.allocate(rows * columns * format.bytes(0).len())).unwrap(),
            rows,
            columns,
        };
        let upload = |values: &[i32], rows, columns, by_columns| {
            let (matrix, steps) = match by_columns {
                true => (allocate(columns, rows, factor), [1, columns]),
                false => (allocate(rows, columns, factor), [columns, 1]),
            };
            let value = |i| values[i / matrix.columns * steps[0] + i % matrix.columns * steps[1]];
            let bytes = Vec::from_iter((0..values.len()).flat_map(|i| factor.bytes(value(i))));
            gpu.write(matrix.address, &bytes).unwrap();
            matrix
        };
        let matrices = [
            upload(&a, m, k, transposed[0]),
            upload(&b, k, n, transposed[1]),
            allocate(m, n, result),
        ];
        let mut d = vec![0; m * n];
        for (sums, row) in d.chunks_mut(n).zip(a.chunks(k)) {
            for (&left, right) in row.iter().zip(b.chunks(n)) {
                let mut j = 0;
                // The tests are not optimised, and an iterator would take several times as long.
                while j < n {
                    sums[j] += left * right[j];
                    j += 1;
                }
            }
        }
        Self {
            gpu,
            matrices,
            expected: d.into_iter().map(|sum| result.bytes(sum)).collect(),
        }
    }

    fn result_bytes(&self) -> usize {
        self.expected.len() * self.expected[0].len()
    }

    /// Fills D with NaN, so that an element which is not stored shows.
    pub fn spoil_result(&self) {
        let address = self.matrices[2].address;
        self.gpu.fill(address, 0xff, self.result_bytes()).unwrap();
    }

    /// The row and the column of the first element of D that is wrong.
    pub fn first_mistake(&self) -> Option<[usize; 2]> {
        let (d, mut bytes) = (self.matrices[2], vec![0; self.result_bytes()]);
        self.gpu.read(d.address, &mut bytes).unwrap();
        let mut pairs = bytes.chunks(self.expected[0].len()).zip(&self.expected);
        let index = pairs.position(|(actual, expected)| actual != expected)?;
        Some([index / d.columns, index % d.columns])
    }
}
