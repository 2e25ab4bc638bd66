//! The pairs of kernels, with the input and launch of each, for nvcc's version and ours.

/// The arguments of nvcc's version.
macro_rules! values {
    ($($value:expr),*) => { vec![$(warpsmith::Value::from($value)),*] };
}

mod algebra;
mod analytics;
mod applied;
mod assorted;
mod baselines;
mod drawn;
mod engineering;
mod everyday;
mod geometry;
mod idiomatic;
mod images;
mod inference;
mod inputs;
mod learning;
mod mixed_data;
mod mixed_physics;
mod networks;
mod reductions;
mod sampled;
mod science;
mod sequences;
mod short;
mod solvers;
mod sparse;
mod statistics;
mod transforms;
mod untried;
mod untuned;
mod vision;
mod volume;

use warpsmith::Grid;

use crate::duel::{Duel, Outcome};

/// A kernel in safe Rust and its twin in CUDA C++.
pub struct Case {
    /// The name that both kernels have.
    pub name: &'static str,
    /// The file in `bench/cuda` that has the C++.
    pub source: &'static str,
    /// Whether each output element is a few operations on the input elements of the same index.
    pub is_elementwise: bool,
    /// Whether it is one of the eight pairs of `untuned.cu`, which also have a target for executed PTX.
    pub is_shared_pair: bool,
    /// Sets up and runs both, with work in proportion to `n`, which is a power of four. A case
    /// stops growing where it would need over about 4 GiB, too large a grid, or too long a launch.
    pub run: fn(&Duel, usize) -> Outcome,
}

macro_rules! case {
    ($field:ident::$name:ident $(, $flag:ident)?) => {
        Case {
            $($flag: true,)?
            ..Case {
                name: stringify!($name),
                source: concat!(stringify!($field), ".cu"),
                is_elementwise: false,
                is_shared_pair: false,
                run: $field::$name,
            }
        }
    };
}

pub const CASES: &[Case] = &[
    case!(baselines::saxpy, is_elementwise),
    case!(baselines::triad4, is_elementwise),
    case!(baselines::reduce_sum),
    case!(baselines::transpose),
    case!(baselines::jacobi),
    case!(baselines::histogram),
    case!(baselines::nbody),
    case!(baselines::sgemm),
    case!(baselines::black_scholes),
    case!(baselines::spmv),
    case!(untuned::matmul, is_shared_pair),
    case!(untuned::conv2d, is_shared_pair),
    case!(untuned::softmax, is_shared_pair),
    case!(untuned::stencil3d, is_shared_pair),
    case!(untuned::bitonic, is_shared_pair),
    case!(untuned::bfs, is_shared_pair),
    case!(untuned::swiglu_bf16, is_shared_pair),
    case!(untuned::sha256, is_shared_pair),
    case!(algebra::daxpby, is_elementwise),
    case!(algebra::ddot),
    case!(algebra::gesummv),
    case!(algebra::gemv_columns),
    case!(algebra::gemv_warps),
    case!(algebra::dsyrk),
    case!(algebra::matmul_tiled),
    case!(algebra::lu_update),
    case!(algebra::mvt),
    case!(algebra::trmm),
    case!(algebra::doitgen),
    case!(algebra::gram_schmidt),
    case!(algebra::cholesky_batch),
    case!(algebra::cg_update),
    case!(images::blend_u8, is_elementwise),
    case!(images::grayscale, is_elementwise),
    case!(images::tone_curve),
    case!(images::sobel),
    case!(images::median3x3),
    case!(images::resize),
    case!(images::convolve_rows),
    case!(images::convolve_columns),
    case!(images::erode),
    case!(images::stereo_match),
    case!(images::trace_spheres),
    case!(images::recursive_blur),
    case!(images::non_local_means),
    case!(images::bc4_encode),
    case!(learning::add_f16, is_elementwise),
    case!(learning::relu_backward, is_elementwise),
    case!(learning::gelu_bf16),
    case!(learning::layernorm),
    case!(learning::rmsnorm_f16),
    case!(learning::embed),
    case!(learning::split_heads),
    case!(learning::adamw),
    case!(science::advance, is_elementwise),
    case!(science::lennard_jones),
    case!(science::hotspot),
    case!(science::pathfinder),
    case!(science::kmeans_assign),
    case!(science::horner),
    case!(science::heat3d),
    case!(science::acoustic_wave),
    case!(science::lava_md),
    case!(science::needleman_wunsch),
    case!(science::advect_dye),
    case!(science::cross_sections),
    case!(sparse::pagerank),
    case!(sparse::spmv_warps),
    case!(sparse::lower_bound),
    case!(sparse::scan_blocks),
    case!(sparse::spmv_jagged),
    case!(sparse::hook_edges),
    case!(sparse::count_triangles),
    case!(sparse::colour_round),
    case!(sparse::hash_lookup),
    case!(networks::im2col),
    case!(networks::layer_forward),
    case!(networks::online_softmax),
    case!(networks::attend_values),
    case!(networks::softmax_backward),
    case!(networks::encoder_backward),
    case!(networks::layernorm_backward),
    case!(networks::group_norm),
    case!(networks::bias_backward),
    case!(networks::route_experts),
    case!(networks::embedding_bag),
    case!(networks::winograd_input),
    case!(reductions::reduce_tree),
    case!(reductions::scalar_products),
    case!(reductions::shuffle_scan),
    case!(statistics::covariance),
    case!(statistics::correlation),
    case!(statistics::place_distances, is_elementwise),
    case!(statistics::cluster_gain),
    case!(statistics::resample),
    case!(statistics::quasirandom),
    case!(statistics::travel_above),
    case!(statistics::asian_calls),
    case!(transforms::walsh_runs),
    case!(transforms::fft_pass),
    case!(transforms::haar_level),
    case!(transforms::backproject),
    case!(vision::motion_mask, is_elementwise),
    case!(vision::integral_rows),
    case!(vision::harris_response),
    case!(vision::thin_edges),
    case!(vision::hough_votes),
    case!(vision::motion_search),
    case!(geometry::classify_voxels),
    case!(geometry::query_boxes),
    case!(sequences::merge_sort_runs),
    case!(sequences::radix_split),
    case!(sequences::merge_path),
    case!(sequences::smith_waterman),
    case!(sequences::unpack_column),
    case!(sequences::count_fields),
    case!(mixed_data::fir_q15),
    case!(mixed_data::column_moments),
    case!(mixed_data::row_argmax),
    case!(mixed_data::cross_entropy),
    case!(mixed_data::smooth_rows),
    case!(mixed_data::dct8x8),
    case!(mixed_data::floyd_warshall),
    case!(mixed_data::find_motif),
    case!(mixed_physics::lattice_boltzmann),
    case!(mixed_physics::fdtd_electric),
    case!(mixed_physics::mri_q),
    case!(mixed_physics::mesh_flux),
    case!(mixed_physics::srad),
    case!(mixed_physics::escape_time),
    case!(mixed_physics::thomas),
    case!(mixed_physics::deposit),
    case!(assorted::max_pool),
    case!(assorted::causal_scores),
    case!(assorted::bilateral),
    case!(assorted::binomial_tree),
    case!(assorted::pair_angles),
    case!(assorted::skin),
    case!(assorted::life),
    case!(assorted::nearest_four),
    case!(assorted::quantise_rows),
    case!(assorted::rope),
    case!(applied::depthwise_conv),
    case!(applied::q8_gemv),
    case!(applied::overlap_masks),
    case!(applied::winding_number),
    case!(applied::murmur3),
    case!(applied::viterbi_step),
    case!(applied::autocorrelation),
    case!(applied::sph_density),
    case!(applied::demosaic),
    case!(applied::random_forest),
    case!(drawn::syr2k),
    case!(drawn::lu_tiles),
    case!(drawn::bisect_eigenvalues),
    case!(drawn::adjust_weights),
    case!(drawn::gelu_backward),
    case!(drawn::residual_norm),
    case!(drawn::btree_find),
    case!(drawn::circle_scores),
    case!(drawn::match_template),
    case!(drawn::ocean_spectrum),
    case!(solvers::gemver_update),
    case!(solvers::symm),
    case!(solvers::nussinov_diagonal),
    case!(solvers::forward_substitute),
    case!(solvers::cutoff_potential),
    case!(solvers::sddmm),
    case!(solvers::fastest_signal),
    case!(solvers::restrict_volume),
    case!(solvers::cyclic_reduction),
    case!(solvers::shallow_water),
    case!(inference::gradient_norm),
    case!(inference::batchnorm_statistics),
    case!(inference::lstm_cell),
    case!(inference::roi_align),
    case!(inference::average_pool_backward),
    case!(inference::bias_activation),
    case!(inference::int8_matmul),
    case!(inference::sample_tokens),
    case!(inference::decode_attention),
    case!(inference::selective_scan),
    case!(everyday::ordered_insert),
    case!(everyday::shorten_paths),
    case!(everyday::splat_points),
    case!(everyday::nv12_to_rgba),
    case!(everyday::base64_encode),
    case!(everyday::crc32_packets),
    case!(everyday::census_transform),
    case!(everyday::filtered_revenue),
    case!(everyday::jump_flood),
    case!(everyday::saturating_histogram),
    case!(sampled::sgd_momentum, is_elementwise),
    case!(sampled::mix_audio, is_elementwise),
    case!(sampled::gas_pressure, is_elementwise),
    case!(sampled::conv3d),
    case!(sampled::durbin),
    case!(sampled::step_factors),
    case!(sampled::particle_likelihood),
    case!(sampled::lift_rows),
    case!(sampled::hodgkin_huxley),
    case!(sampled::horn_schunck),
    case!(sampled::warp_perspective),
    case!(sampled::estimate_pi),
    case!(sampled::logit_gradient),
    case!(sampled::rmsnorm_backward),
    case!(sampled::cosine_rows),
    case!(sampled::bloom_query),
    case!(sampled::manhattan_tiles),
    case!(sampled::match_descriptors),
    case!(sampled::vertex_normals),
    case!(sampled::spmv_blocks),
    case!(engineering::von_mises, is_elementwise),
    case!(engineering::calibrate, is_elementwise),
    case!(engineering::truss_forces),
    case!(engineering::kalman_tracks),
    case!(engineering::weno_faces),
    case!(engineering::gray_scott),
    case!(engineering::vorticity),
    case!(engineering::arm_tips),
    case!(engineering::lidar_ranges),
    case!(engineering::kepler_anomalies),
    case!(engineering::beamform),
    case!(engineering::bus_power),
    case!(analytics::net_amounts, is_elementwise),
    case!(analytics::bond_durations),
    case!(analytics::max_drawdown),
    case!(analytics::rolling_zscores),
    case!(analytics::edit_distances),
    case!(analytics::parse_integers),
    case!(analytics::time_buckets),
    case!(analytics::group_totals),
    case!(analytics::select_between),
    case!(analytics::bm25_scores),
    case!(analytics::hyperloglog),
    case!(analytics::jensen_shannon),
    case!(idiomatic::cloth_forces),
    case!(idiomatic::lorenz_paths),
    case!(idiomatic::slide_tiles),
    case!(idiomatic::poker_hands),
    case!(idiomatic::pick_triangles),
    case!(idiomatic::blend_solids),
    case!(idiomatic::equalise_clips),
    case!(idiomatic::spectral_shape),
    case!(idiomatic::route_costs),
    case!(idiomatic::integrate_gyros),
    case!(idiomatic::trim_reads),
    case!(idiomatic::read_minimizers),
    case!(idiomatic::unpack_runs),
    case!(idiomatic::choose_filters),
    case!(idiomatic::mixture_weights),
    case!(idiomatic::sparsemax),
    case!(untried::householder_columns),
    case!(untried::jacobi_eigenvalues),
    case!(untried::gradient_flow),
    case!(untried::bicubic_zoom),
    case!(untried::huffman_encode),
    case!(untried::longest_matches),
    case!(untried::ntt_runs),
    case!(untried::collide_grains),
    case!(untried::weight_norm_backward),
    case!(untried::round_stochastic),
    case!(short::rmsnorm),
    case!(short::int4_gemv),
    case!(short::spmv_groups),
    case!(short::relax),
    case!(short::step_magnetic),
    case!(short::to_grid),
    case!(short::on_grid),
    case!(short::to_particles),
    case!(volume::volume),
];

fn linear(threads: usize) -> Grid {
    Grid::linear(threads).block([256, 1, 1])
}

/// A little less than the power of two `n`, and odd, so that the last block is partly idle.
fn uneven(n: usize) -> usize {
    (n - n / 16) | 1
}

/// The width and height of an image of about `n` pixels.
fn picture(n: usize) -> [usize; 2] {
    [5 * n.isqrt() / 4, 45 * n.isqrt() / 64]
}
