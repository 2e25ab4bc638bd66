//! The simulator loads a call only if `ptxas` accepts it, and refuses only those that `ptxas` would
//! compile wrongly.

use crate::ptxas;
use warpsmith_sim::Gpu;

const HEADER: &str = ".version 9.0 .target sm_90 .address_size 64";
/// A function with several results turns the ABI off for its module.
const NO_ABI: &str = ".func (.reg .b32 a, .reg .b32 b) several() {}";

#[rustfmt::skip]
const SHAPES: &[&str] = &[
    ".reg .pred #", ".reg .b8 #", ".reg .s8 #", ".reg .b16 #", ".reg .u16 #", ".reg .f16 #", ".reg .b32 #", ".reg .s32 #",
    ".reg .f32 #", ".reg .f16x2 #", ".reg .u64 #", ".reg .f64 #", ".reg .b128 #", ".reg .v4 .u8 #", ".reg .v2 .b32 #",
    ".reg .v2 .f32 #", ".reg .v2 .b64 #", ".reg .v4 .b64 #", ".param .u16 #", ".param .b32 #", ".param .f64 #",
    ".param .v2 .b32 #", ".param .align 4 .b8 #[8]", ".param .align 8 .b8 #[8]",
];

/// Whether the simulator accepts the module, and whether `ptxas` does.
fn verdicts(items: &str, body: &str) -> (Result<(), String>, bool) {
    let ptx = format!(
        "{HEADER} {items} .visible .entry k(.param .u64 x) {{ .reg .b64 pointer; ld.param.b64 pointer, [x]; {body} }}"
    );
    let ours = Gpu::new().load(&ptx).map(drop).map_err(|e| e.to_string());
    (ours, ptxas::report(&ptx, "sm_90").is_ok())
}

#[track_caller]
fn assert_same(items: &str, body: &str) {
    let (ours, theirs) = verdicts(items, body);
    assert_eq!(ours.is_ok(), theirs, "{items}\n{body}\n{ours:?}");
}

/// The header of a function with one parameter or one result, and a call of `CALLEE` with `value`.
fn header_and_call(formal: &str, value: &str, is_result: bool) -> (String, String) {
    let formal = formal.replace('#', "formal");
    match is_result {
        true => (
            format!("({formal}) NAME ()"),
            format!("call ({value}), CALLEE, ()"),
        ),
        false => (
            format!("NAME ({formal})"),
            format!("call CALLEE, ({value})"),
        ),
    }
}

#[test]
fn each_shape_as_a_parameter_and_as_a_result() {
    for shape in SHAPES {
        for (is_result, abi) in [(false, ""), (true, ""), (false, NO_ABI), (true, NO_ABI)] {
            let (header, call) = header_and_call(shape, "value", is_result);
            let items = format!("{abi} .func {} {{}}", header.replace("NAME", "f"));
            let declaration = shape.replace('#', "value");
            let direct = format!("{declaration}; {};", call.replace("CALLEE", "f"));
            let indirect = format!(
                "{declaration}; shape: .callprototype {}; {}, shape;",
                header.replace("NAME", "_"),
                call.replace("CALLEE", "pointer")
            );
            for body in [direct, indirect] {
                // `ptxas` accepts these, and loses bits.
                if shape.contains(".b128") {
                    assert!(verdicts(&items, &body).0.is_err());
                } else {
                    assert_same(&items, &body);
                }
            }
        }
    }
}

#[test]
fn each_shape_in_the_place_of_another() {
    let bytes = |shape: &str| {
        let has = |any: &[&str]| any.iter().any(|part| shape.contains(part));
        match () {
            () if has(&[".v2 .b64", ".v4 .b64", ".b128"]) => 16,
            () if has(&["64", "[8]", ".v2"]) => 8,
            () if has(&["32", "x2", ".v4", ".pred"]) => 4,
            () => 2,
        }
    };
    for (formal, actual) in SHAPES
        .iter()
        .flat_map(|f| SHAPES.iter().map(move |a| (f, a)))
    {
        if bytes(formal) != bytes(actual) || bytes(formal) == 16 {
            continue;
        }
        let (header, call) = header_and_call(formal, "value", false);
        let items = format!(".func {} {{}}", header.replace("NAME", "f"));
        let body = format!(
            "{}; {};",
            actual.replace('#', "value"),
            call.replace("CALLEE", "f")
        );
        // `ptxas` passes only the first element of a vector as a scalar, and takes a predicate for
        // a pair of halves.
        if actual.contains(".v") && !formal.contains(".v") || actual.contains(".pred") {
            assert!(verdicts(&items, &body).0.is_err(), "{items}\n{body}");
        } else {
            assert_same(&items, &body);
        }
    }
}

#[test]
fn constants_and_sinks() {
    for formal in SHAPES {
        for (value, is_result) in [
            ("-2", false),
            ("1.5", false),
            ("0f3FC00000", false),
            ("_", true),
        ] {
            let (header, call) = header_and_call(formal, value, is_result);
            let items = format!(".func {} {{}}", header.replace("NAME", "f"));
            let (ours, theirs) = verdicts(&items, &format!("{};", call.replace("CALLEE", "f")));
            assert!(theirs || ours.is_err(), "{items} with {value}");
            // `ptxas` takes a constant for nearly anything, and passes some of its bits.
            let natural = match value {
                "-2" => !formal.contains(".f"),
                "1.5" => formal.contains(".f32") || formal.contains(".f64"),
                "0f3FC00000" => formal.contains("32"),
                _ => true,
            };
            if natural && !formal.contains(".v") && !formal.contains(".b128") {
                assert_eq!(ours.is_ok(), theirs, "{items} with {value}: {ours:?}");
            }
        }
    }
}

#[test]
fn what_needs_the_abi() {
    for (items, body) in [
        (".func f() { call f; }", "call f;"),
        (".func f() { call f; }", ""),
        (".func f() {} .global .u64 table[1] = {f};", ""),
        (
            ".func f() {}",
            "mov.u64 pointer, f; st.u64 [pointer], pointer;",
        ),
        (
            ".extern .func free(.param .b64 p);",
            "call free, (pointer);",
        ),
        ("", ".local .b8 array[8]; st.local.b8 [array], 1;"),
    ] {
        assert_same(items, body);
        assert_same(&format!("{NO_ABI} {items}"), body);
    }
    assert_same(".func (.reg .b32 a, .param .b32 b) f() {}", "");
}

#[test]
fn the_ways_to_write_a_call() {
    let items = ".func f(.reg .b32 n) {} .func g(.reg .b64 n) {} .global .u64 table[1] = {f};";
    for call in [
        "call f, (n)",
        "call f, (n+1)",
        "call f, (v.x)",
        "call f, (n, n)",
        "call f, (_)",
        "call f, (1+2)",
        "call f",
        "call (n), f, (n)",
        "call pointer, (n)",
        "call pointer, (n), table",
        "call pointer, (pointer), table",
        "call pointer+8, (n), table",
        "list: .calltargets f; call pointer, (n), list",
        "list: .calltargets g; call pointer, (n), list",
    ] {
        assert_same(items, &format!(".reg .b32 n; .reg .v2 .b32 v; {call};"));
    }
}
