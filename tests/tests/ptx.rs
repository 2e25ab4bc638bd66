//! What the compiler made of the test kernels.

const MODULE: &str = include_str!(concat!(env!("WARPSMITH_KERNELS"), "/module.ptx"));

/// The text of one entry.
fn kernel(name: &str) -> &'static str {
    let (_, rest) = MODULE.split_once(&format!(".entry {name}(")).unwrap();
    rest.split_once("\n}\n").unwrap().0
}

/// The number of instructions in `kernel` whose names start with `start`.
fn count(kernel: &str, start: &str) -> usize {
    kernel
        .lines()
        .filter(|line| line.trim_start().starts_with(start))
        .count()
}

#[test]
fn saxpy_is_tuned() {
    let saxpy = kernel("saxpy");
    assert!(
        saxpy.contains("fma.rn.f32") && saxpy.contains("ld.global.nc"),
        "{saxpy}"
    );
    assert!(
        !saxpy.contains(".local") && !saxpy.contains(".shared"),
        "{saxpy}"
    );
}

#[test]
fn fixed_panic_messages_need_no_stack() {
    for name in ["gather", "fixed_messages", "before_barrier", "roots"] {
        assert!(!kernel(name).contains(".local"), "{name}");
        assert!(
            !kernel(name).contains("warpsmith_hidden_parameters"),
            "{name}"
        );
    }
}

#[test]
fn square_roots_are_the_hardwares() {
    let roots = kernel("roots");
    assert!(
        roots.contains("sqrt.rn.f32") && roots.contains("sqrt.rn.f64"),
        "{roots}"
    );
}

#[test]
fn the_driver_may_not_fuse_what_a_kernel_keeps_apart() {
    let (apart, fused) = (kernel("multiply_add_apart"), kernel("multiply_add"));
    assert_eq!((count(apart, "fma."), count(apart, "mul.rn.f32")), (1, 1));
    assert_eq!((count(fused, "fma."), count(fused, "mul.rn.f32")), (2, 0));
}

#[test]
fn barriers_and_shuffles_are_not_copied() {
    assert_eq!(count(kernel("rotate"), "bar"), 1);
    assert_eq!(count(kernel("rotate_in_loop"), "bar"), 2);
    assert_eq!(count(kernel("sum_of_some_lanes"), "shfl"), 5);
}

#[test]
fn atomic_orderings_are_kept() {
    for name in [
        "count_with_ordering",
        "count_with_fences",
        "count_with_exchange",
    ] {
        let (before, after) = kernel(name).split_once("atom.").unwrap();
        let (atomic, after) = after.split_once(';').unwrap();
        let has_fence = |text| count(text, "fence") + count(text, "membar") > 0;
        assert!(
            has_fence(before) || atomic.contains("rel"),
            "{name} does not release"
        );
        assert!(
            has_fence(after) || atomic.contains("acq"),
            "{name} does not acquire"
        );
        assert!(
            !kernel(name).contains(".cta"),
            "{name} orders only within its block"
        );
    }
}

#[test]
fn aligned_records_move_in_one_access() {
    let is_wide =
        |line: &&str| line.contains(".v4.") || line.contains(".v2.b64") || line.contains(".v2.u64");
    let wide = |name, start| {
        count(
            &kernel(name)
                .lines()
                .filter(is_wide)
                .collect::<Vec<_>>()
                .join("\n"),
            start,
        )
    };
    assert_eq!(
        (
            wide("copy_quads", "ld.global"),
            count(kernel("copy_quads"), "ld.global")
        ),
        (1, 1)
    );
    assert_eq!(
        (
            wide("copy_quads", "st.global"),
            count(kernel("copy_quads"), "st.global")
        ),
        (1, 1)
    );
    assert_eq!(wide("three_regions", "st.volatile.shared"), 1);
}

#[test]
fn a_fixed_block_is_declared() {
    assert!(kernel("three_regions").contains(".reqntid 8, 4, 1"));
    assert!(!kernel("saxpy").contains(".reqntid"));
}

#[test]
fn a_constant_table_is_not_copied_for_each_thread() {
    assert!(!kernel("each_lookup").contains(".local"));
}

#[test]
fn lines_are_the_users() {
    let saxpy = kernel("saxpy");
    let before_load = saxpy.split_once("ld.global.nc").unwrap().0;
    let mut place = before_load
        .rsplit_once(".loc")
        .unwrap()
        .1
        .split_whitespace();
    let (file, line) = (place.next().unwrap(), place.next().unwrap());
    let declares = |text: &&str| text.split_whitespace().take(2).eq([".file", file]);
    assert!(
        MODULE
            .lines()
            .find(declares)
            .unwrap()
            .contains("tests/src/elementwise.rs")
    );
    let source = include_str!("../src/elementwise.rs").lines();
    let source = { source }.nth(line.parse::<usize>().unwrap() - 1).unwrap();
    assert_eq!(source.trim(), "*y += a * x[i];");
}

#[test]
fn the_text_is_ascii() {
    assert!(MODULE.is_ascii());
}
