//! Cutting a module into its items.

use warpsmith_ptx::{ItemKind, Space, names, outline};

const ITEMS: [&str; 5] = [
    ".extern .func (.param .b32 result) inner\n(\n.param .b32 x\n)\n;",
    ".weak .global .align 8 .u64 table[2] = {inner, 3};",
    ".const .align 4 .b8 weights[12] = {1};",
    ".func helper()\n{\n{ // }\nno.such.opcode {a, b};\n}\nret;\n}",
    ".visible .entry kernel(.param .u64 .ptr .shared p)\n.maxnreg 32\n{\n.loc 1 2 3\n.shared .align 16 .b8 tile[64];\n}",
];

#[test]
fn each_item_keeps_its_text() {
    let text = format!(
        ".version 8.0\n.target sm_90a\n{}\n.section .debug_macinfo {{ }}\n.file 1 \"a//{{.rs\"\n",
        ITEMS.join("\n// between\n")
    );
    let (module, items) = outline(&text).unwrap();
    assert_eq!(
        (module.target_suffix, &*module.files[&1]),
        (Some('a'), "a//{.rs")
    );
    assert!(items.iter().map(|item| item.text).eq(ITEMS));
    let found: Vec<_> = (items.iter())
        .map(|item| {
            (
                &*item.name,
                item.variables.iter().map(|v| v.size).sum::<usize>(),
            )
        })
        .collect();
    assert_eq!(
        found,
        [
            ("inner", 0),
            ("table", 0),
            ("weights", 12),
            ("helper", 0),
            ("kernel", 64)
        ]
    );
    assert!(items[0].is_external && items[0].kind == ItemKind::Prototype);
    assert!(items[1].is_weak && items[1].kind == ItemKind::Variable(Space::Global));
    assert!(
        names(items[1].text)
            .map(|(_, name)| name)
            .eq(["table", "inner"])
    );
}

#[test]
fn an_item_with_no_end_is_an_error() {
    let error = outline(".version 8.0\n.target sm_75\n.func f()\n{\n{\n}\n").unwrap_err();
    assert!(error.to_string().contains("`}`"), "{error}");
}
