//! Dense linear algebra, mostly of the kinds in PolyBench. Matrices are row-major.

use warpsmith::prelude::*;

/// `y = a x + b y`, in a grid-stride loop.
#[kernel]
pub fn daxpby(a: f64, x: &[f64], b: f64, y: Cells<f64>) {
    for i in grid::stride(x.len()) {
        y.set(i, a * x[i] + b * y.get(i));
    }
}

/// Adds the dot product of `x` and `y` to `total[0]`, in a grid-stride loop.
#[kernel(block = 256)]
pub fn ddot(x: &[f64], y: &[f64], total: Cells<f64>) {
    assert!(x.len() == y.len());
    let mut sum = 0.0;
    for i in grid::stride(x.len()) {
        sum += x[i] * y[i];
    }
    let sum = block::reduce(sum, |a, b| a + b);
    if thread::index_in_block() == 0 {
        total.atomic(0).add(sum);
    }
}

/// `y = alpha A x + beta B x`, with one thread for each row.
#[kernel]
pub fn gesummv(alpha: f32, a: &[f32], beta: f32, b: &[f32], x: &[f32], y: Out<f32>) {
    let width = x.len();
    for (i, y) in y.owned() {
        let (mut of_a, mut of_b) = (0.0, 0.0);
        for j in 0..width {
            of_a += a[i * width + j] * x[j];
            of_b += b[i * width + j] * x[j];
        }
        *y = alpha * of_a + beta * of_b;
    }
}

/// `y = Aᵀ x`, with one thread for each column of `A`.
#[kernel]
pub fn gemv_columns(a: &[f32], x: &[f32], rows: i32, columns: i32, y: Cells<f32>) {
    let j = thread::index() as i32;
    if j < columns {
        let mut sum = 0.0;
        for i in 0..rows {
            sum += a[(i * columns + j) as usize] * x[i as usize];
        }
        y.set(j as usize, sum);
    }
}

/// `y = A x`, with one warp for each row.
#[kernel(block = 256)]
pub fn gemv_warps(a: &[f32], x: &[f32], y: Cells<f32>) {
    let (i, width) = (thread::index() / 32, x.len());
    if i >= y.len() {
        return;
    }
    let row = &a[i * width..][..width];
    let terms = (warp::lane()..width).step_by(32).map(|j| row[j] * x[j]);
    let sum = warp::reduce(terms.sum::<f32>(), |a, b| a + b);
    if warp::lane() == 0 {
        y.set(i, sum);
    }
}

/// `C = alpha A Aᵀ + beta C` on and below the diagonal, with one thread for each element.
#[kernel]
pub fn dsyrk(alpha: f64, a: &[f64], depth: usize, beta: f64, c: Out<f64, Dense<2>>) {
    let row = |i: usize| &a[i * depth..(i + 1) * depth];
    for ([j, i], c) in c.owned() {
        if j <= i {
            let dot: f64 = row(i).iter().zip(row(j)).map(|(p, q)| p * q).sum();
            *c = alpha * dot + beta * *c;
        }
    }
}

/// `C = A B` through 16 x 16 tiles in shared memory, with one thread for each element of `C`.
#[kernel(block = (16, 16))]
pub fn matmul_tiled(a: &[f32], b: &[f32], m: u32, n: u32, depth: u32, c: Cells<f32>) {
    let (a_tile, b_tile) = (shared![[f32; 16]; 16], shared![[f32; 16]; 16]);
    let ([tx, ty, _], [bx, by, _]) = (thread::position(), block::position());
    let (row, column) = (by * 16 + ty, bx * 16 + tx);
    let mut sum = 0.0;
    for start in (0..depth).step_by(16) {
        let of_a = match row < m && start + tx < depth {
            true => a[(row * depth + start + tx) as usize],
            false => 0.0,
        };
        let of_b = match start + ty < depth && column < n {
            true => b[((start + ty) * n + column) as usize],
            false => 0.0,
        };
        a_tile.row(ty as usize).set(tx as usize, of_a);
        b_tile.row(ty as usize).set(tx as usize, of_b);
        block::sync();
        for k in 0..16 {
            sum += a_tile.row(ty as usize).get(k) * b_tile.row(k).get(tx as usize);
        }
        block::sync();
    }
    if row < m && column < n {
        c.set((row * n + column) as usize, sum);
    }
}

/// Step `k` of an LU factorisation in place, with one thread for each element past the pivot.
#[kernel]
pub fn lu_update(n: usize, k: usize, a: Cells<f32>) {
    let [x, y, _] = thread::position_in_grid();
    let (i, j) = (k + 1 + y, k + 1 + x);
    if i < n && j < n {
        a.set(
            i * n + j,
            a.get(i * n + j) - a.get(i * n + k) * a.get(k * n + j),
        );
    }
}

/// `x1 += A y1` and `x2 += Aᵀ y2` for a square matrix.
#[kernel]
pub fn mvt(a: &[f32], y1: &[f32], y2: &[f32], x1: Out<f32>, x2: Out<f32>) {
    let n = y1.len();
    for (i, (x1, x2)) in x1.owned().zip(x2.owned()) {
        let (row, column) = (&a[i * n..(i + 1) * n], a[i..].iter().step_by(n));
        *x1 += row.iter().zip(y1).map(|(a, y)| a * y).sum::<f32>();
        *x2 += column.zip(y2).map(|(a, y)| a * y).sum::<f32>();
    }
}

/// `alpha Aᵀ B`, where `A` is lower triangular with ones on its diagonal.
#[kernel]
pub fn trmm(alpha: f64, a: Tensor<f64, 2>, b: Tensor<f64, 2>, out: Out<f64, Dense<2>>) {
    for ([j, i], out) in out.owned() {
        let mut sum = b[[j, i]];
        for k in i + 1..a.shape()[1] {
            sum += a[[i, k]] * b[[j, k]];
        }
        *out = alpha * sum;
    }
}

/// Multiplies each row of a volume by a square matrix.
#[kernel]
pub fn doitgen(a: Tensor<f64, 3>, matrix: Tensor<f64, 2>, out: Out<f64, Dense<3>>) {
    for ([p, q, r], out) in out.owned() {
        let mut sum = 0.0;
        for s in 0..a.shape()[0] {
            sum += a[[s, q, r]] * matrix[[p, s]];
        }
        *out = sum;
    }
}

/// One step of modified Gram-Schmidt: takes from each row its component along `unit`, with one warp for each row.
#[kernel]
pub fn gram_schmidt(
    unit: &[f64],
    rows: Out<f64, Per<Warp, EvenRows>>,
    components: Out<f64, Per<Warp>>,
) {
    for (_, (mut row, component)) in rows.owned().zip(components.owned()) {
        let part: f64 = row.iter_mut().map(|(k, x)| *x * unit[k]).sum();
        let along = warp::reduce(part, |a, b| a + b);
        for (k, x) in row {
            *x -= along * unit[k];
        }
        if let Some(component) = component {
            *component = along;
        }
    }
}

/// The lower Cholesky factor of each small matrix, with one thread for each.
#[kernel]
pub fn cholesky_batch(matrices: &[[[f64; 6]; 6]], factors: Out<[[f64; 6]; 6]>) {
    for (m, factor) in factors.owned() {
        let a = &matrices[m];
        let mut l = [[0.0; 6]; 6];
        for i in 0..6 {
            for j in 0..=i {
                let rest = a[i][j] - (0..j).map(|k| l[i][k] * l[j][k]).sum::<f64>();
                l[i][j] = if i == j { rest.sqrt() } else { rest / l[j][j] };
            }
        }
        *factor = l;
    }
}

/// The update of conjugate gradients, which also adds the square of the new residual to `norm[0]`.
#[kernel(block = 256)]
pub fn cg_update(alpha: f64, p: &[f64], ap: &[f64], x: Out<f64>, r: Out<f64>, norm: Cells<f64>) {
    let mut part = 0.0;
    for (i, (x, r)) in x.owned().zip(r.owned()) {
        *x += alpha * p[i];
        *r -= alpha * ap[i];
        part += *r * *r;
    }
    let total = block::reduce(part, |a, b| a + b);
    if thread::index_in_block() == 0 {
        norm.atomic(0).add(total);
    }
}
