//! What the functions compile to.

const MODULE: &str = include_str!(concat!(env!("WARPSMITH_KERNELS"), "/module.ptx"));

/// The text of one entry, and of the functions that it calls.
fn with_callees(name: &str) -> String {
    let items: Vec<_> = MODULE.split("\n}\n").collect();
    let body = |head: &str| {
        let defines = |item: &&str| {
            item.rsplit_once(head).is_some_and(|(_, rest)| {
                rest.split_once('{')
                    .is_some_and(|(parameters, _)| !parameters.contains(';'))
            })
        };
        items
            .iter()
            .copied()
            .find(defines)
            .map(|item| item.rsplit_once(head).unwrap().1)
    };
    let mut bodies = vec![body(&format!(".entry {name}(")).unwrap()];
    let mut done = 0;
    while let Some(&text) = bodies.get(done) {
        let symbols = text
            .split([' ', '\t', '\n', ','])
            .filter(|word| word.starts_with("_R"));
        for callee in symbols.filter_map(|symbol| body(&format!(" {symbol}("))) {
            if !bodies.contains(&callee) {
                bodies.push(callee);
            }
        }
        done += 1;
    }
    bodies.concat()
}

#[test]
fn nothing_needs_local_memory() {
    for name in [
        "single",
        "double",
        "words",
        "single_samples",
        "double_samples",
    ] {
        // The declaration, since libNVVM's atomics on the panic path name that space without having any.
        assert!(!with_callees(name).contains(".local .align"), "{name}");
    }
}

#[test]
fn single_precision_stays_single() {
    assert!(with_callees("double").contains(".f64"));
    for name in ["single", "approximate", "single_samples"] {
        assert!(!with_callees(name).contains(".f64"), "{name}");
    }
}

#[test]
fn fast_functions_are_the_hardwares_approximations() {
    let kernel = with_callees("approximate");
    for name in ["ex2", "lg2", "sin", "cos", "tanh", "sqrt", "rsqrt", "rcp"] {
        assert!(kernel.contains(&format!("\t{name}.approx")), "{name}");
    }
    assert!(
        !kernel.contains("fma.") && !kernel.contains("div."),
        "{kernel}"
    );
}
