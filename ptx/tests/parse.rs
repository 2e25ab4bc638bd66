//! What the parser makes of good text and of bad.

use warpsmith_ptx::{
    Constant, ErrorKind, MAX_NESTING, MAX_TEXT_BYTES, Operand, Type, parse, signatures,
};

const SAMPLE: &str = include_str!("sample.ptx");
const HEADER: &str = ".version 8.0 .target sm_75 .address_size 64\n";

#[test]
fn parameters_sit_at_their_alignment() {
    let [first, second] = &signatures(SAMPLE).unwrap()[..] else {
        panic!()
    };
    let layout: Vec<_> = first
        .parameters
        .iter()
        .map(|p| (&p.name[..], p.offset, p.size, p.align, p.ty))
        .collect();
    assert_eq!(
        layout,
        [
            ("flag", 0, 1, 1, Type::U8),
            ("data", 8, 8, 8, Type::U64),
            ("block", 32, 40, 32, Type::B8),
            ("scale", 72, 4, 4, Type::F32)
        ]
    );
    assert_eq!(
        (
            first.parameter_bytes(),
            first.required_block,
            first.max_threads
        ),
        (76, Some([32, 4, 1]), None)
    );
    assert_eq!(
        (second.parameter_bytes(), second.max_threads),
        (0, Some(64))
    );
}

#[test]
fn signatures_pass_over_what_the_parser_does_not_know() {
    let text = format!(
        "{HEADER}.novel thing; .entry declared(); .entry k() {{ ?? \"}}\" {{ .entry }} /* }} */ }}\0"
    );
    assert!(parse(&text).is_err());
    assert_eq!(
        signatures(&text)
            .unwrap()
            .iter()
            .map(|kernel| &kernel.name[..])
            .collect::<Vec<_>>(),
        ["k"]
    );
}

#[test]
fn variables_have_sizes_bytes_and_relocations() {
    let module = parse(SAMPLE).unwrap();
    assert_eq!(
        (module.version, module.target, module.target_suffix),
        ((8, 3), 90, Some('a'))
    );
    assert_eq!(
        module.files.values().collect::<Vec<_>>(),
        ["/home/café/lib.rs", "core/ptr.rs"]
    );
    let [dynamic, corners, pointers, bytes] = &module.variables[..] else {
        panic!()
    };
    assert_eq!(
        (
            dynamic.size,
            dynamic.align,
            dynamic.external,
            corners.size,
            corners.align
        ),
        (0, 16, true, 16, 8)
    );
    assert_eq!(
        corners.initializer.runs,
        [(0, [0.5f32, -10.0, 1.0].map(f32::to_le_bytes).concat())]
    );
    assert_eq!(bytes.initializer.runs, [(1, vec![8, 3, 7])]);
    let relocations = pointers
        .initializer
        .relocations
        .iter()
        .chain(&bytes.initializer.relocations);
    let relocations: Vec<_> = relocations
        .map(|r| (r.offset, &r.symbol[..], r.addend, r.generic, r.byte))
        .collect();
    assert_eq!(
        relocations,
        [
            (0, "corners", 8, true, None),
            (8, "twice", 0, false, None),
            (0, "corners", 0, true, Some(1))
        ]
    );
}

#[test]
fn names_resolve_in_their_own_scope() {
    let module = parse(SAMPLE).unwrap();
    let defined: Vec<_> = module
        .functions
        .iter()
        .map(|f| (&f.name[..], f.body.is_some()))
        .collect();
    assert_eq!(
        defined,
        [
            ("vprintf", false),
            ("twice", true),
            ("first", true),
            ("second", true)
        ]
    );
    let body = module.functions[2].body.as_ref().unwrap();
    let [load, branch, shuffle, switch, call] = &body.instructions[..] else {
        panic!()
    };
    assert_eq!((&load.name[..], load.line), ("ld.shared::cta.v2.b32", 35));
    let Operand::Address(outer, -8) = &load.operands[1] else {
        panic!()
    };
    assert_eq!(call.operands[2], Operand::List(vec![*outer.clone()]));
    assert_ne!(switch.operands[0], **outer);
    assert_eq!(
        shuffle.operands[1..3],
        [
            load.operands[0].parts()[1].clone(),
            Operand::Constant(Constant::Signed(31))
        ]
    );
    assert_eq!(branch.operands, [Operand::Label(0)]);
    assert_eq!(
        switch.operands[1],
        Operand::List(vec![Operand::Label(2), Operand::Label(4)])
    );
    let inlined = body.source_lines[branch.source_line.unwrap()];
    assert_eq!(
        (
            inlined.position.line,
            body.source_lines[inlined.inlined_at.unwrap()].position.line
        ),
        (20, 10)
    );
}

#[test]
fn broken_text_is_refused_at_its_line() {
    for (text, message) in [
        (
            ".entry k() {\n\nret }",
            "PTX line 4: expected a value, found `}`",
        ),
        (
            ".entry k() {\nret;",
            "PTX line 3: expected an instruction, found the end of the text",
        ),
        (".entry k() {\nL:\nL: }", "PTX line 4: `L` is defined twice"),
        (
            ".entry k() {}\n.entry k() {}",
            "PTX line 3: `k` is defined twice",
        ),
        (
            ".entry k() { .reg .b32 r;\n@r ret; }",
            "PTX line 3: expected a predicate register, found `r`",
        ),
        (
            ".global .u32 a[2] = {1, 2,\n3};",
            "PTX line 3: more than the 2 elements declared",
        ),
        (
            ".global .u32 a = 1 / 0;",
            "PTX line 2: `/` is undefined for these values",
        ),
        (
            ".global .u32 a = 0x;",
            "PTX line 2: expected a number, found `0x`",
        ),
        (
            ".shared .u32 a = 1;",
            "PTX line 2: `a` cannot have an initializer",
        ),
        (
            ".global .align 3 .u32 a;",
            "PTX line 2: alignment 3 is no power of two",
        ),
        (
            "/* never closed\n.entry k() {}",
            "PTX line 2: expected a function, a variable or a directive, found `/`",
        ),
    ] {
        assert_eq!(
            parse(&format!("{HEADER}{text}")).unwrap_err().to_string(),
            message
        );
    }
    assert_eq!(signatures("\u{7f}ELF").unwrap_err().line, 1);
}

#[test]
fn text_beyond_a_limit_is_refused() {
    let deep = |opening: &str| opening.repeat(100_000);
    let nested = |depth| {
        format!(
            "{HEADER}.entry k() {{ {} {} }}",
            "{".repeat(depth),
            "}".repeat(depth)
        )
    };
    assert!(parse(&nested(MAX_NESTING)).is_ok());
    for text in [
        nested(MAX_NESTING + 1),
        format!("{HEADER}.global .u32 a = {}", deep("(")),
        format!("{HEADER}.global .u32 a = {}", deep("-")),
        format!("{HEADER}.global .u32 a = {}", deep("1 ? ")),
        format!("{HEADER}.global .u32 a{}", deep("[1]")),
        format!("{HEADER}.entry k() {{ mov.b32 {}", deep("[{")),
        format!("{HEADER}.global .u64 a[4294967296][4294967296];"),
        " ".repeat(MAX_TEXT_BYTES + 1),
    ] {
        assert!(matches!(
            parse(&text).unwrap_err().kind,
            ErrorKind::Limit { .. }
        ));
    }
    let many = parse(&format!(
        "{HEADER}.entry k() {{ .reg .b32 r<4000000000>; mov.b32 r3999999999, 0; }}"
    ));
    assert_eq!(many.unwrap().functions[0].registers.len(), 1);
}

/// `FUZZ_ROUNDS` makes the search longer than the default.
#[test]
fn damaged_text_never_panics() {
    const PIECES: &[&str] = &[
        "{",
        "}",
        "(",
        ")",
        "[",
        "]",
        ";",
        ",",
        ":",
        ".",
        "\"",
        "\\",
        "/*",
        "-",
        "é",
        "\0",
        "0f",
        "99999999999999999999",
        "4294967295",
        "<",
        "\n",
    ];
    let rounds = std::env::var("FUZZ_ROUNDS").map_or(10_000, |rounds| rounds.parse().unwrap());
    let mut accepted = 0;
    for seed in 0..rounds {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut text = SAMPLE.to_owned();
        for _ in 0..random.usize(1..4) {
            let mut span = |text: &str| {
                let start = random.usize(..=text.len());
                text.floor_char_boundary(start)
                    ..text.floor_char_boundary(start + random.usize(..12))
            };
            let (damaged, borrowed) = (span(&text), &SAMPLE[span(SAMPLE)]);
            text.replace_range(
                damaged,
                ["", borrowed, PIECES[random.usize(..PIECES.len())]][random.usize(..3)],
            );
        }
        let outcomes = std::panic::catch_unwind(|| (parse(&text), signatures(&text)));
        match outcomes.unwrap_or_else(|_| panic!("seed {seed}:\n{text}")) {
            (Ok(module), kernels) => {
                let defined = module
                    .functions
                    .iter()
                    .filter(|f| f.is_kernel && f.body.is_some());
                assert_eq!(kernels.unwrap().len(), defined.count(), "seed {seed}");
                accepted += 1;
            }
            (Err(error), _) => assert!(
                (1..=text.split('\n').count()).contains(&(error.line as usize)),
                "seed {seed}"
            ),
        }
    }
    assert!(
        accepted > rounds / 50 && accepted < rounds / 2,
        "{accepted}"
    );
}
