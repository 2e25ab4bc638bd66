//! Writes random closures for `tests/inferred/captures.rs`. `WARPSMITH_SEEDS`, as in `0..500`, chooses which.

use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

use fastrand::Rng;

const SEEDS: &str = "0..40";
const NUMBERS: [&str; 12] = [
    "u8", "i8", "u16", "i16", "u32", "i32", "u64", "i64", "u128", "usize", "f32", "f64",
];

/// A value to capture.
struct Value {
    ty: String,
    literal: String,
    /// Expressions of type `u64` that between them cover the whole value, with `@` standing for the value.
    parts: Vec<String>,
}

impl Value {
    fn new(ty: &str, literal: String, part: &str) -> Self {
        let (ty, parts) = (ty.to_owned(), vec![part.to_owned()]);
        Self { ty, literal, parts }
    }

    fn parts_at(&self, place: &str) -> impl Iterator<Item = String> {
        self.parts.iter().map(move |part| part.replace('@', place))
    }

    /// One expression for all its parts.
    fn hash_at(&self, place: &str) -> String {
        format!(
            "hash([{}])",
            Vec::from_iter(self.parts_at(place)).join(", ")
        )
    }
}

/// A random value. Any types that it needs are declared in `items`.
fn value(random: &mut Rng, depth: u32, items: &mut String) -> Value {
    let number = random.u8(1..100);
    let inner = |random: &mut Rng, items: &mut String| value(random, depth - 1, items);
    match random.u8(..if depth == 0 { 12 } else { 22 }) {
        0 => Value::new("bool", random.bool().to_string(), "(@ as u64)"),
        1 => Value::new("char", format!("{:?}", random.char('a'..'я')), "(@ as u64)"),
        2 => Value::new("()", "()".to_owned(), "{ let () = @; 0 }"),
        3 => Value::new(
            "NonZero<u16>",
            format!("NonZero::new({number}u16).unwrap()"),
            "(@.get() as u64)",
        ),
        4 => Value::new(
            "Vec3A",
            format!("Vec3A::new(1.0, 2.0, {number}.0)"),
            "(@.dot(Vec3A::new(1.0, 3.0, 9.0)) as u64)",
        ),
        5 => Value::new(
            "f16",
            format!("f16::from_f32({number}.0)"),
            "(@.to_bits() as u64)",
        ),
        6..12 => {
            let ty = NUMBERS[random.usize(..NUMBERS.len())];
            Value::new(ty, format!("{number}{ty}"), "(@ as u64)")
        }
        12 | 13 => {
            let some = inner(random, items);
            let literal = format!("{}.then_some({})", random.u8(..4) > 0, some.literal);
            let part = format!("@.map_or(7, |some| {})", some.hash_at("some"));
            Value::new(&format!("Option<{}>", some.ty), literal, &part)
        }
        14 => {
            let (each, len) = (inner(random, items), random.usize(1..4));
            Value {
                ty: format!("[{}; {len}]", each.ty),
                literal: format!("[{}; {len}]", each.literal),
                parts: each.parts_at(&format!("@[{}]", len - 1)).collect(),
            }
        }
        15 | 16 => {
            let [a, b] = [(); 2].map(|()| inner(random, items));
            let name = format!("Choice{}", items.len());
            let _ = write!(
                items,
                "#[derive(Clone, Copy)] enum {name} {{ A({}), B({}), C }}",
                a.ty, b.ty
            );
            let variants = [
                format!("A({})", a.literal),
                format!("B({})", b.literal),
                "C".into(),
            ];
            let (a, b) = (a.hash_at("a"), b.hash_at("b"));
            let part = format!(
                "(match @ {{ {name}::A(a) => {a}, {name}::B(b) => !{b}, {name}::C => 9 }})"
            );
            Value::new(
                &name,
                format!("{name}::{}", variants[random.usize(..3)]),
                &part,
            )
        }
        kind => {
            let fields = Vec::from_iter((0..random.usize(1..5)).map(|_| inner(random, items)));
            let list = |of: fn(&Value) -> &str| {
                String::from_iter(fields.iter().flat_map(|each| [of(each), ","]))
            };
            let (types, literals) = (list(|each| &each.ty), list(|each| &each.literal));
            let parts = fields.iter().enumerate();
            let parts =
                parts.flat_map(|(i, each)| Vec::from_iter(each.parts_at(&format!("(@).{i}"))));
            let name = if kind < 19 {
                String::new()
            } else {
                format!("Record{}", items.len())
            };
            if let Some(layout) = ["Rust", "C", "align(32)"].get(usize::from(kind).wrapping_sub(19))
            {
                let _ = write!(
                    items,
                    "#[derive(Clone, Copy)] #[repr({layout})] struct {name}({types});"
                );
            }
            Value {
                ty: if name.is_empty() {
                    format!("({types})")
                } else {
                    name.clone()
                },
                literal: format!("{name}({literals})"),
                parts: parts.collect(),
            }
        }
    }
}

/// A block that checks one closure. It uses only some parts of each value, since Rust then captures only those.
fn case(seed: u64) -> String {
    let (random, mut items) = (&mut Rng::with_seed(seed), String::new());
    let (mut lets, mut parts) = (String::new(), vec!["x".to_owned()]);
    for i in 0..random.usize(..7) {
        let value = value(random, 2, &mut items);
        let _ = write!(
            lets,
            "let v{i}: {} = black_box({});",
            value.ty, value.literal
        );
        parts.extend(
            value
                .parts_at(&format!("v{i}"))
                .filter(|_| random.u8(..5) > 0),
        );
    }
    random.shuffle(&mut parts);
    format!(
        "{{ {items} {lets} check({seed}, move |x| hash([{}]))?; }}\n",
        parts.join(", ")
    )
}

fn main() {
    println!("cargo::rerun-if-env-changed=WARPSMITH_SEEDS");
    let seeds = env::var("WARPSMITH_SEEDS").unwrap_or(SEEDS.to_owned());
    let ends = seeds
        .split_once("..")
        .and_then(|(a, b)| a.parse().ok().zip(b.parse().ok()));
    let (first, end) = ends.expect("WARPSMITH_SEEDS is a range such as 0..500");
    let file = Path::new(&env::var_os("OUT_DIR").expect("Cargo sets it")).join("captures.rs");
    let cases = String::from_iter((first..end).map(case));
    fs::write(file, format!("{{ {cases} }}")).expect("OUT_DIR can be written");
    warpsmith_build::kernels();
}
