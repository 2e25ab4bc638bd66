//! A digest of each function and global, and which of them uses which.
//!
//! A digest that missed one flag or attribute would let the cache give stale code. So it is not made by asking LLVM
//! about each property, but from the text that LLVM prints, which holds all of them, in every version. Nothing of
//! that text is interpreted but its references, whose numbers depend on the rest of the module:
//!
//! | reference | counts as |
//! |---|---|
//! | `@name`, to a symbol | a blank; [`Graph::reach`] hashes which symbol fills it |
//! | `#7`, to a group of attributes | the group's text |
//! | `!7`, to metadata | its place among the symbol's metadata, whose text follows the symbol's |
//!
//! Any line that is of no symbol, such as the definition of a type, goes into every key. Two kinds of metadata are
//! left out, which change with other code and never reach the PTX: `!srcloc`, the place of inline PTX in its file,
//! and `!guid`, which from LLVM 23 on is a hash of a symbol's name.

use std::collections::BTreeMap;

use crate::llvm::{Digest, Hasher};

pub struct Graph {
    /// The globals, the functions and any aliases, each in the module's order.
    nodes: Vec<Node>,
    /// The digest of the lines that belong to no symbol.
    rest: Digest,
}

struct Node {
    digest: Digest,
    /// The symbol that each `@name` in its text refers to.
    uses: Vec<usize>,
}

/// The printed module, cut up.
#[derive(Default)]
struct Sections<'a> {
    symbols: Vec<&'a [u8]>,
    /// The place of each name in `symbols`.
    names: BTreeMap<&'a [u8], usize>,
    attributes: Vec<&'a [u8]>,
    metadata: Vec<&'a [u8]>,
    rest: Vec<u8>,
}

impl Graph {
    /// Builds the graph from a printed module. `add` hashes whatever else matters about a node. A node's name is not
    /// hashed here.
    pub fn of(module: &str, add: impl Fn(usize, &mut Hasher)) -> Self {
        let sections = Sections::of(module);
        let node = |i| {
            let (text, uses) = sections.normalise(i);
            let mut hasher = Hasher::new();
            add(i, hasher.add(&text));
            Node {
                digest: hasher.finish(),
                uses,
            }
        };
        Self {
            nodes: (0..sections.symbols.len()).map(node).collect(),
            rest: Hasher::new().add(&sections.rest).finish(),
        }
    }

    /// The nodes that `roots` reach, in breadth-first order. Their digests and the edges between them are added to
    /// `key`, so two searches with the same hash give matching nodes in the same order.
    pub fn reach(&self, roots: &[usize], key: &mut Hasher) -> Vec<usize> {
        // Each is one more than the node's place in `found`, or zero.
        let mut places = vec![0u32; self.nodes.len()];
        let (mut found, mut digests, mut edges) = (Vec::new(), vec![self.rest], Vec::new());
        let mut uses = roots;
        loop {
            for &used in uses {
                if places[used] == 0 {
                    found.push(used);
                    places[used] = found.len() as u32;
                }
                edges.push(places[used]);
            }
            let Some(&next) = found.get(digests.len() - 1) else {
                key.add(&digests).add(&edges);
                return found;
            };
            digests.push(self.nodes[next].digest);
            uses = &self.nodes[next].uses;
        }
    }
}

impl<'a> Sections<'a> {
    fn of(module: &'a str) -> Self {
        let (mut sections, mut aliases) = (Self::default(), Vec::new());
        // `function` is the offset at which the current function starts, while the loop is inside one.
        let (mut function, mut end) = (None, 0);
        for line in module.split_inclusive('\n') {
            let start = end;
            end += line.len();
            let numbered = |list: &mut Vec<_>, sigil_at: usize| {
                let (number, after) = number(line.as_bytes(), sigil_at + 1);
                list.resize(list.len().max(number + 1), &[][..]);
                list[number] = &line.as_bytes()[after..];
            };
            match (function, line.as_bytes()) {
                (Some(first), [b'}', ..]) => {
                    sections.symbols.push(&module.as_bytes()[first..end]);
                    function = None;
                }
                (Some(_), _) | (None, [b'\n' | b';', ..]) => {}
                (None, [b'!', b'0'..=b'9', ..]) => numbered(&mut sections.metadata, 0),
                // The module's flags and the compilers' names.
                (None, [b'!', ..]) => {}
                _ if line.starts_with("attributes #") => {
                    numbered(&mut sections.attributes, "attributes ".len())
                }
                _ if line.starts_with("define ") => function = Some(start),
                (None, bytes @ [b'@', ..]) if is_alias(bytes) => aliases.push(bytes),
                (None, bytes) if bytes[0] == b'@' || line.starts_with("declare ") => {
                    sections.symbols.push(bytes)
                }
                (None, bytes) => sections.rest.extend_from_slice(bytes),
            }
        }
        sections.symbols.append(&mut aliases);
        for (i, text) in sections.symbols.iter().enumerate() {
            let mut at = 0;
            while text[at] != b'@' {
                at = if text[at] == b'"' {
                    after_string(text, at)
                } else {
                    at + 1
                };
            }
            sections.names.insert(&text[at..after_name(text, at)], i);
        }
        sections
    }

    /// A symbol's text with its references normalised as the table at the top of this file describes, and the symbols
    /// that it uses. The first of those is the symbol itself.
    fn normalise(&self, symbol: usize) -> (Vec<u8>, Vec<usize>) {
        let mut text = self.symbols[symbol];
        let (mut normal, mut uses) = (Vec::with_capacity(text.len()), Vec::new());
        let (mut metadata, mut done) = (Vec::new(), 0);
        loop {
            let (mut at, mut copied, len) = (0, 0, text.len());
            // This loop visits every byte of the module, and build scripts are not optimised, so it avoids iterators.
            while at < len {
                let sigil = text[at];
                if sigil > b'@' || sigil == b' ' {
                    at += 1;
                    continue;
                }
                let start = at;
                match sigil {
                    b'"' => at = after_string(text, at),
                    b'@' => {
                        at = after_name(text, at);
                        uses.push(self.names[&text[start..at]]);
                        normal.extend_from_slice(&text[copied..=start]);
                        copied = at;
                    }
                    b'#' | b'!' if text[at + 1].is_ascii_digit() => {
                        let index;
                        (index, at) = number(text, at + 1);
                        normal.extend_from_slice(&text[copied..=start]);
                        copied = at;
                        if sigil == b'#' {
                            normal.extend_from_slice(self.attributes[index]);
                        } else if !normal.ends_with(b"!srcloc !") && !normal.ends_with(b"!guid !") {
                            let known = metadata.iter().rposition(|&known| known == index);
                            normal
                                .extend_from_slice(&known.unwrap_or(metadata.len()).to_le_bytes());
                            metadata.extend(known.is_none().then_some(index));
                        }
                    }
                    _ => at += 1,
                }
            }
            normal.extend_from_slice(&text[copied..]);
            let Some(&next) = metadata.get(done) else {
                return (normal, uses);
            };
            (text, done) = (self.metadata[next], done + 1);
        }
    }
}

/// Whether a global's line defines an alias. Only words such as the linkage, which hold no quotes, come between the
/// name and the keyword.
fn is_alias(line: &[u8]) -> bool {
    let mut words = line[after_name(line, 0)..].split(|&byte| byte == b' ');
    let keyword = words.find(|word| matches!(*word, b"global" | b"constant" | b"alias" | b"ifunc"));
    matches!(keyword, Some(b"alias" | b"ifunc"))
}

/// The number that starts at `at`, and the place after it.
fn number(text: &[u8], mut at: usize) -> (usize, usize) {
    let mut number = 0;
    while let digit @ b'0'..=b'9' = text[at] {
        (number, at) = (number * 10 + (digit - b'0') as usize, at + 1);
    }
    (number, at)
}

/// LLVM writes a quote within a string as `\22`.
fn after_string(text: &[u8], mut at: usize) -> usize {
    at += 1;
    while text[at] != b'"' {
        at += 1;
    }
    at + 1
}

fn after_name(text: &[u8], mut at: usize) -> usize {
    at += 1;
    if text[at] == b'"' {
        return after_string(text, at);
    }
    while let b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'.' | b'$' | b'-' = text[at] {
        at += 1;
    }
    at
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Toolchain;
    use crate::llvm::{self, Context};

    const MODULE: &str = r#"
        @table = private constant [4 x i8] c"@a#1"
        @pointer = private constant ptr @table, !guid !{i64 100}
        define i32 @first(ptr %p) { ret i32 1 }
        define i32 @second(ptr %p) { ret i32 2 }
        define void @kernel(ptr noalias %p) nounwind {
          %a = load i32, ptr @pointer, !range !{i32 0, i32 9}
          %b = add nuw i32 %a, 1
          call void asm "exit;", ""(), !srcloc !{i64 100}
          call i32 @first(ptr %p) cold
          call i32 @second(ptr %p)
          call i32 @first(ptr null)
          ret void
        }"#;

    /// That of the last function.
    fn key(ir: &str) -> Digest {
        llvm::load(&Toolchain::current().unwrap()).unwrap();
        let graph = Graph::of(&Context::new().parse_text(ir).unwrap().to_text(), |_, _| {});
        let mut key = Hasher::new();
        graph.reach(&[graph.nodes.len() - 1], &mut key);
        key.finish()
    }

    #[test]
    fn whatever_a_kernel_reaches_is_in_its_key() {
        for (from, to) in [
            ("@a#1", "@a#2"),
            ("ret i32 2", "ret i32 3"),
            ("noalias ", ""),
            ("nounwind", "willreturn"),
            ("i32 9", "i32 8"),
            ("nuw", "nsw"),
            ("exit;", "trap;"),
            ("cold", "hot"),
            ("@first(ptr null)", "@second(ptr null)"),
        ] {
            assert_ne!(key(MODULE), key(&MODULE.replace(from, to)), "{from}");
        }
    }

    #[test]
    fn the_rest_of_the_module_is_not() {
        let other = "@0 = constant i8 0\ndefine void @other(ptr %p) noinline {\nload i8, ptr @0, !noundef !{}\nret void\n}";
        let changed = MODULE
            .replace("@table", "@\"a table\"")
            .replace("i64 100", "i64 200");
        assert_eq!(key(MODULE), key(&format!("{other}{changed}")));
    }
}
