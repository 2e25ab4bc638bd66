//! The targets that kernels are still short of. A run lists them, and fails on any other miss.

use std::io::{self, Write};

/// The known misses, each as a run of the whole suite at the default size prints it.
const KNOWN_MISSES: &[&str] = &[
    "triad4: lower occupancy",
    "spmv: fewer loads in flight, more sectors",
    "bfs: more sectors",
    "gesummv: fewer loads in flight",
    "gemv_columns: fewer loads in flight",
    "gemv_warps: fewer loads in flight",
    "mvt: fewer loads in flight",
    "cg_update: fewer loads in flight, more sectors",
    "stereo_match: fewer loads in flight",
    "trace_spheres: too many machine instructions, lower occupancy, more sectors",
    "bc4_encode: too many machine instructions, lower occupancy",
    "acoustic_wave: fewer loads in flight, lower occupancy",
    "lava_md: lower occupancy",
    "advect_dye: lower occupancy",
    "cross_sections: lower occupancy",
    "pagerank: more sectors",
    "spmv_warps: more sectors",
    "hook_edges: more sectors",
    "colour_round: more sectors",
    "im2col: too many machine instructions",
    "softmax_backward: more sectors",
    "layernorm_backward: lower occupancy",
    "route_experts: too many machine instructions, fewer loads in flight",
    "embedding_bag: fewer loads in flight",
    "reduce_tree: too many machine instructions, more sectors",
    "covariance: fewer loads in flight",
    "correlation: fewer loads in flight",
    "place_distances: too many machine instructions",
    "cluster_gain: fewer loads in flight",
    "backproject: too many machine instructions, lower occupancy",
    "integral_rows: fewer loads in flight",
    "harris_response: fewer loads in flight, more bank conflicts",
    "merge_sort_runs: too many machine instructions",
    "merge_path: too many machine instructions, more sectors",
    "smith_waterman: too many machine instructions",
    "unpack_column: too many machine instructions",
    "count_fields: more sectors",
    "mesh_flux: fewer loads in flight",
    "thomas: lower occupancy",
    "bilateral: fewer loads in flight",
    "skin: fewer loads in flight, lower occupancy",
    "winding_number: more sectors",
    "murmur3: more sectors",
    "autocorrelation: fewer loads in flight",
    "syr2k: lower occupancy",
    "match_template: fewer loads in flight",
    "nussinov_diagonal: fewer loads in flight",
    "fastest_signal: lower occupancy",
    "batchnorm_statistics: too many machine instructions",
    "roi_align: lower occupancy",
    "average_pool_backward: lower occupancy, more sectors",
    "splat_points: lower occupancy",
    "crc32_packets: more bank conflicts",
    "particle_likelihood: too many machine instructions, lower occupancy",
    "hodgkin_huxley: lower occupancy",
    "rmsnorm_backward: fewer loads in flight",
    "match_descriptors: lower occupancy",
    "vertex_normals: more sectors",
    "spmv_blocks: lower occupancy",
    "gray_scott: more bank conflicts",
    "arm_tips: fewer loads in flight",
    "beamform: more sectors",
    "net_amounts: too many machine instructions",
    "bond_durations: lower occupancy",
    "edit_distances: fewer loads in flight",
    "parse_integers: too many machine instructions, more sectors",
    "time_buckets: lower occupancy",
    "group_totals: more sectors",
    "select_between: too many machine instructions, fewer loads in flight",
    "hyperloglog: more sectors",
    "slide_tiles: too many machine instructions, more sectors, more local memory",
    "poker_hands: too many machine instructions",
    "pick_triangles: too many machine instructions, more sectors",
    "blend_solids: lower occupancy",
    "trim_reads: fewer loads in flight",
    "choose_filters: fewer loads in flight",
    "mixture_weights: fewer loads in flight, lower occupancy",
    "sparsemax: more sectors",
    "gradient_flow: fewer loads in flight",
    "bicubic_zoom: fewer loads in flight, lower occupancy",
    "huffman_encode: too many machine instructions, fewer loads in flight",
    "longest_matches: too many machine instructions",
    "collide_grains: lower occupancy, more sectors",
    "spmv_groups: more sectors",
    "to_grid: lower occupancy",
    "to_particles: fewer loads in flight",
];

/// Prints the known misses, and returns the new ones. A known miss that no longer occurs is also returned as
/// a failure, so that the list stays up to date.
pub fn set_aside(out: &mut impl Write, misses: Vec<String>) -> io::Result<Vec<String>> {
    let (known, mut others): (Vec<_>, Vec<_>) =
        (misses.into_iter()).partition(|miss| KNOWN_MISSES.contains(&miss.as_str()));
    writeln!(
        out,
        "\nThese targets are still missed:\n\n- {}",
        known.join("\n- ")
    )?;
    let cured = KNOWN_MISSES
        .iter()
        .filter(|miss| !known.iter().any(|it| it == *miss));
    others.extend(cured.map(|miss| format!("`{miss}` is in known.rs, and is no longer so")));
    Ok(others)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_miss_and_a_cured_one_both_count() {
        let known = || KNOWN_MISSES.iter().map(|miss| miss.to_string());
        let verdict = |misses| set_aside(&mut io::sink(), misses).unwrap();
        assert!(verdict(known().collect()).is_empty());
        let new = "saxpy: more sectors".to_owned();
        assert_eq!(verdict(known().chain([new.clone()]).collect()), [new]);
        let [cured] = &verdict(known().skip(1).collect())[..] else {
            panic!("one was cured")
        };
        assert!(cured.contains(KNOWN_MISSES[0]));
    }
}
