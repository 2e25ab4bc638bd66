//! Allocations, state spaces, and the check on every access.

use crate::rig::{self, fault, module, run, shape, table};
use warpsmith_sim::{AccessKind, FaultKind, Gpu, Launch, LaunchError, MemoryError, Properties};

#[test]
fn buffers_are_aligned_full_of_junk_and_never_reused() {
    let gpu = Gpu::new();
    let first = gpu.allocate(100).unwrap();
    let mut bytes = [0; 100];
    gpu.read(first, &mut bytes).unwrap();
    assert!(first.is_multiple_of(256) && !bytes.contains(&0));
    gpu.fill(first + 10, 7, 90).unwrap();
    gpu.read(first, &mut bytes).unwrap();
    assert_eq!(bytes[10..], [7; 90]);
    assert_eq!(
        gpu.write(first + 1, &bytes),
        Err(MemoryError::OutOfBounds {
            address: first + 1,
            len: 100
        })
    );
    assert!(Gpu::new().read(first, &mut bytes).is_err());
    assert_eq!(
        gpu.free(first + 4),
        Err(MemoryError::NotAllocated { address: first + 4 })
    );
    gpu.free(first).unwrap();
    assert!(gpu.free(first).is_err() && gpu.read(first, &mut bytes).is_err());
    assert_ne!(gpu.allocate(100).unwrap(), first);
}

#[test]
fn memory_runs_out_and_comes_back() {
    let gpu = Gpu::with_properties(Properties {
        memory: 1000,
        ..Properties::default()
    });
    let buffer = gpu.allocate(600).unwrap();
    for requested in [401, usize::MAX] {
        assert_eq!(
            gpu.allocate(requested),
            Err(MemoryError::OutOfMemory {
                requested,
                available: 400
            })
        );
    }
    gpu.free(buffer).unwrap();
    let kernel = gpu
        .load(&module(".global .b8 big[900];", ""))
        .unwrap()
        .kernel("test");
    assert_eq!(gpu.available_memory(), 100);
    drop(kernel);
    assert_eq!(gpu.available_memory(), 1000);
}

#[test]
fn one_word_past_a_buffer_is_caught_and_described() {
    let fault = fault("", "st.global.u32 [own+4], t;", &shape(1, 64));
    assert_eq!(fault.site.thread, [63, 0, 0]);
    let expected = "illegal address: write of 4 bytes at offset 256 of the buffer in parameter `buffer` (256 bytes)";
    assert_eq!(fault.kind.to_string(), expected);
}

#[test]
fn every_space_checks_its_bounds_and_its_rights() {
    let items = ".shared .align 4 .b8 s[16], next[16]; .const .u32 c[4]; .global .u32 v[4];";
    for access in [
        "ld.global.u32 %r1, [data+-4];",
        "ld.global.v4.u32 {%r1, %r2, %r3, %r4}, [data+112]; ld.global.v4.u32 {%r1, %r2, %r3, %r4}, [data+128];",
        "mov.u64 %d1, 0; ld.u32 %r1, [%d1];",
        "st.shared.u32 [next], t; st.shared.u32 [s+16], t;",
        "st.shared.u32 [s], t; ld.shared.u32 %r1, [next+-4];",
        "ld.const.u32 %r1, [c+16];",
        "ld.const.u32 %r1, [data];",
        "cvta.const.u64 %d1, c; st.u32 [%d1], t;",
        "atom.global.add.u32 %r1, [v+16], 1;",
        "ld.param.u32 %r1, [buffer+8];",
        ".local .u32 l[2]; st.local.u32 [l+8], t;",
        ".local .u32 l[2]; cvta.local.u64 %d1, l; red.add.u32 [%d1], 1;",
        "cvta.shared.u64 %d1, s; ld.global.u32 %r1, [%d1];",
        "ld.shared.u32 %r1, [data];",
    ] {
        let kind = fault(items, access, &shape(1, 32)).kind;
        assert!(
            matches!(kind, FaultKind::IllegalAddress { .. }),
            "{access}: {kind}"
        );
    }
}

#[test]
fn a_vector_must_be_aligned_to_its_whole_size() {
    for (access, bytes) in [
        ("ld.u16 %h1, [data+1];", 2),
        ("ld.global.v2.u32 {%r1, %r2}, [own];", 8),
    ] {
        let kind = fault("", access, &shape(1, 32)).kind;
        assert!(
            matches!(kind, FaultKind::Misaligned { access: AccessKind::Read, size, .. } if size == bytes),
            "{kind}"
        );
    }
}

#[test]
fn an_inactive_lane_may_hold_any_address() {
    let body = "setp.lt.u32 %p1, t, 7; selp.b64 %d1, own, 3, %p1; mov.u32 %r1, 9;
        @%p1 st.u32 [%d1], t; @%p1 ld.u32 %r1, [%d1]; st.u32 [own], %r1;";
    assert_eq!(
        run("", body, &shape(1, 32)),
        table(32, |t| if t < 7 { t } else { 9 })
    );
}

#[test]
fn a_freed_buffer_cannot_be_used() {
    let gpu = Gpu::new();
    let kernel = gpu
        .load(&module("", "st.u32 [data], t;"))
        .unwrap()
        .kernel("test")
        .unwrap();
    let buffer = gpu.allocate(4).unwrap();
    gpu.free(buffer).unwrap();
    let Err(LaunchError::Fault(fault)) = gpu.launch(&kernel, &shape(1, 1), &buffer.to_le_bytes())
    else {
        panic!()
    };
    assert!(matches!(
        fault.kind,
        FaultKind::IllegalAddress { near: None, .. }
    ));
}

#[test]
fn one_generic_access_reaches_a_different_space_in_each_lane() {
    let body = ".shared .u32 s[32]; .local .u32 l;
        cvta.shared.u64 %d1, s; mad.wide.u32 %d1, t, 4, %d1; cvta.local.u64 %d2, l;
        rem.u32 %r1, t, 3; setp.eq.u32 %p1, %r1, 1; setp.eq.u32 %p2, %r1, 2;
        selp.b64 %d3, %d1, own, %p1; selp.b64 %d3, %d2, %d3, %p2;
        st.u32 [%d3], t; ld.u32 %r2, [%d3];
        isspacep.shared %p3, %d3; @%p3 add.u32 %r2, %r2, 100; isspacep.local %p3, %d3; @%p3 add.u32 %r2, %r2, 200;
        isspacep.global %p3, %d3; @%p3 add.u32 %r2, %r2, 300; st.u32 [own], %r2;";
    assert_eq!(
        run("", body, &shape(1, 32)),
        table(32, |t| t + [300, 100, 200][t as usize % 3])
    );
}

#[test]
fn narrow_loads_extend_and_narrow_stores_truncate() {
    let body = "ld.s8 %r1, [data]; ld.u8 %r2, [data]; ld.s16 %d1, [data+2]; ld.u32 %d2, [data];
        st.v2.u32 [data+8], {%r1, %r2}; st.v2.u64 [data+16], {%d1, %d2}; st.u8 [data+5], %d1;";
    let (words, _) = rig::launch(
        &module("", body),
        &shape(1, 1),
        &[0x8001_00f0, 0, 0, 0, 0, 0, 0, 0],
    )
    .unwrap();
    assert_eq!(
        words,
        [
            0x8001_00f0,
            0x100,
            0xffff_fff0,
            0xf0,
            0xffff_8001,
            !0,
            0x8001_00f0,
            0
        ]
    );
}

#[test]
fn variables_start_with_their_initializers_and_pointers() {
    let items = ".const .u32 grid[3][2] = {{1, 2}, {3}, {5, 2 * 3}};
        .global .align 8 .u64 pointer = generic(grid) + 16;
        .global .align 8 .u8 bytes[9] = {0xFF(generic(grid)+4), 0xFF00(generic(grid)+4), 0xFF0000(generic(grid)+4),
            0xFF000000(generic(grid)+4), 0xFF00000000(generic(grid)+4), 0xFF0000000000(generic(grid)+4),
            0xFF000000000000(generic(grid)+4), 0xFF00000000000000(generic(grid)+4), 77};
        .global .f32 halves[] = {0.5, -1.5e1};";
    let body = "ld.global.u64 %d1, [pointer]; ld.u32 %r1, [%d1+4]; ld.global.u64 %d1, [bytes]; ld.u32 %r2, [%d1];
        ld.const.u32 %r3, [grid+12]; ld.global.b32 %r4, halves[1]; st.v4.u32 [data], {%r1, %r2, %r3, %r4};";
    assert_eq!(
        run(items, body, &shape(1, 4)),
        [6, 2, 0, (-15f32).to_bits()]
    );
}

#[test]
fn dynamic_shared_memory_has_the_size_that_the_launch_gives() {
    let items = ".extern .shared .align 16 .b8 dynamic[], alias[]; .shared .b8 odd[3];";
    let body = "st.shared.u8 [odd], 1; mov.u32 %r1, dynamic; mad.lo.u32 %r1, t, 16, %r1; st.shared.v4.u32 [%r1], {t, t, t, t};
        bar.sync 0; ld.shared.u32 %r2, [alias+500]; st.u32 [own], %r2;";
    assert_eq!(
        run(
            items,
            body,
            &Launch {
                shared_bytes: 512,
                ..shape(1, 32)
            }
        ),
        [31; 32]
    );
    assert_eq!(
        fault(
            items,
            body,
            &Launch {
                shared_bytes: 511,
                ..shape(1, 32)
            }
        )
        .site
        .thread,
        [31, 0, 0]
    );
}

#[test]
fn shared_memory_does_not_start_as_zero_or_as_the_last_block_left_it() {
    let body = ".shared .u32 s; ld.shared.u32 %r1, [s]; st.u32 [own], %r1; st.shared.u32 [s], 1;";
    assert!(run("", body, &shape(4, 1)).iter().all(|&word| word > 1));
}

#[test]
fn atomics_lose_no_update_across_blocks() {
    let body = "red.global.add.u32 [data], 1; atom.max.u32 %r1, [data+4], g; red.global.add.f32 [data+8], 0f3F800000;
        atom.inc.u32 %r1, [data+12], 999; red.xor.b32 [data+16], g;
        again: ld.relaxed.gpu.u64 %d1, [data+24]; add.u64 %d2, %d1, 0x100000001;
        atom.cas.b64 %d3, [data+24], %d1, %d2; setp.ne.u64 %p1, %d3, %d1; @%p1 bra again;";
    let total = 300 * 67;
    let expected = [
        total,
        total - 1,
        (total as f32).to_bits(),
        total % 1000,
        (0..total).fold(0, |a, b| a ^ b),
        0,
        total,
        total,
    ];
    assert_eq!(run("", body, &shape(300, 67))[..8], expected);
}
