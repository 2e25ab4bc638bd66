//! One kernel's PTX for one target, in a form that stays valid when the kernel's source moves.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use nanoserde::{DeBin, SerBin};
use warpsmith_abi::entry::Entries;
use warpsmith_abi::{ConstantParameter, Description, HIDDEN_PARAMETERS, Target};
use warpsmith_ptx::{ItemKind, Signature, Space};

use super::code::{Code, Piece, Role, Static};
use super::shared_names::SharedSite;
use super::{limits, short_integers};
use crate::error::{Error, Result};
use crate::sites::Sites;

#[derive(SerBin, DeBin)]
pub struct Object {
    facts: Facts,
    banner: String,
    version: (u32, u32),
    items: Vec<Item>,
}

/// What a generator knows of a kernel's PTX.
#[derive(SerBin, DeBin)]
pub struct Facts {
    /// What it was compiled for.
    pub target: Target,
    /// The lowest compute capability, times ten, for which the generator might write different code.
    pub same_below: u32,
    /// The faster entries. Until the object is resolved, the place of each check is `[0, site]`.
    pub faster: Entries,
    pub statics: Vec<Static>,
    pub constants: Vec<ConstantParameter>,
    pub shared: Vec<SharedSite>,
    pub imports: Vec<Import>,
}

/// A constant that the code declares, and that each build defines anew.
#[derive(SerBin, DeBin)]
pub struct Import {
    pub symbol: String,
    pub value: Imported,
}

#[derive(Clone, Copy, SerBin, DeBin)]
pub enum Imported {
    /// The contents of the symbol at this index in the kernel's list of symbols.
    Data(usize),
    /// The line of this site, as a `u32`.
    Line(u32),
}

#[derive(SerBin, DeBin)]
struct Item {
    name: String,
    role: Role,
    /// Without its `.loc` lines.
    text: String,
    locations: Vec<Location>,
    constant: Option<(usize, usize)>,
}

/// A `.loc` line.
#[derive(SerBin, DeBin)]
struct Location {
    /// Where in the item's text it goes.
    offset: u32,
    site: u32,
    column: u32,
}

impl Object {
    /// Splits up a PTX module that holds one kernel. The line of each `.loc` there is a site.
    pub fn new(ptx: &str, description: &Description, facts: Facts) -> Result<Self> {
        let (header, items) = warpsmith_ptx::outline(ptx).map_err(|error| {
            Error::refusal(format!(
                "the PTX of the kernel `{}` is not well formed: {error}",
                description.path
            ))
        })?;
        let faster = |item: &warpsmith_ptx::Item| {
            let mut all = facts.faster.all.iter();
            all.find(|entry| {
                matches!(item.kind, ItemKind::Entry(_)) && item.name.ends_with(&entry.kind.name(""))
            })
        };
        limits::check_kernel(
            description,
            items.iter().filter(|item| faster(item).is_none()),
        )?;
        let items = items.iter().map(|item| {
            let (text, locations) = take_locations(item.text);
            let in_constant = item
                .variables
                .iter()
                .find(|variable| variable.space == Space::Const);
            Item {
                name: item.name.clone(),
                role: match item.kind {
                    _ if faster(item).is_some() => Role::Faster,
                    _ if item.is_external => Role::Declaration,
                    ItemKind::Prototype => Role::Declaration,
                    ItemKind::Entry(_) | ItemKind::Function => Role::Code,
                    ItemKind::Variable(_) => Role::Variable,
                },
                text,
                locations,
                constant: in_constant.map(|variable| (variable.size, variable.align)),
            }
            .with_hidden_parameters(
                &item.kind,
                faster(item).map_or(0, |entry| entry.arguments.len()),
            )
        });
        Ok(Self {
            banner: ptx.split(".version").next().unwrap_or_default().to_owned(),
            version: header.version,
            items: items.collect(),
            facts,
        })
    }

    /// Whether compiling the kernel for `target` would give this code.
    pub fn serves(&self, target: Target) -> bool {
        self.facts.target == target
            || self.facts.target.is_within(target) && target.version() < self.facts.same_below
    }

    /// Fills in the source lines and the imports. `place` gives a site's file number and line, and `define` gives the
    /// PTX of an import.
    pub fn resolve(
        self,
        description: Description,
        entry: &str,
        target: Target,
        sites: &Sites,
        place: impl Fn(u32) -> Option<(u32, u32)>,
        define: impl Fn(&str, Imported) -> Vec<Piece>,
    ) -> Code {
        let imports: BTreeMap<_, _> = (self.facts.imports.iter())
            .map(|import| (&*import.symbol, import.value))
            .collect();
        let (mut pieces, mut files) = (Vec::new(), BTreeSet::new());
        for item in self.items {
            match imports.get(&*item.name) {
                Some(&value) => pieces.extend(define(&item.name, value)),
                None => pieces.push(item.resolve(&place, &mut files)),
            }
        }
        let mut faster = self.facts.faster;
        for check in faster.all.iter_mut().flat_map(|entry| &mut entry.checks) {
            check.place = place(check.place[1]).map_or([0; 2], Into::into);
            files.extend((check.place[1] != 0).then_some(check.place[0]));
        }
        Code {
            target,
            description,
            entry: entry.to_owned(),
            faster,
            banner: self.banner,
            version: self.version,
            pieces,
            files,
            statics: self.facts.statics,
            constants: self.facts.constants,
            shared: Vec::from_iter(self.facts.shared.iter().filter_map(|it| it.resolve(sites))),
        }
    }
}

impl Item {
    /// Renames the two hidden parameters, which come just before the entry's last `arguments` parameters. LLVM numbers
    /// a kernel's parameters and cannot name one, so the inline PTX that reads them uses names that are bound only
    /// here.
    fn with_hidden_parameters(mut self, kind: &ItemKind, arguments: usize) -> Self {
        let ItemKind::Entry(Signature { parameters, .. }) = kind else {
            return self;
        };
        for (parameter, name) in parameters
            .iter()
            .rev()
            .skip(arguments)
            .zip(HIDDEN_PARAMETERS.iter().rev())
        {
            let declared =
                warpsmith_ptx::names(&self.text).find(|(_, word)| *word == parameter.name);
            if let Some(start) = declared.map(|(start, _)| start) {
                self.text
                    .replace_range(start..start + parameter.name.len(), name);
                for location in &mut self.locations {
                    location.offset =
                        location.offset + name.len() as u32 - parameter.name.len() as u32;
                }
            }
        }
        self
    }

    fn resolve(
        self,
        place: impl Fn(u32) -> Option<(u32, u32)>,
        files: &mut BTreeSet<u32>,
    ) -> Piece {
        let (mut text, mut copied, mut file) = (String::new(), 0, None);
        for &Location {
            offset,
            site,
            column,
        } in &self.locations
        {
            text.push_str(&self.text[copied..offset as usize]);
            copied = offset as usize;
            // Code with no line gets line 0 of the current file. At the start of a function it needs no `.loc`.
            let Some((number, line)) = place(site).or(file.map(|file| (file, 0))) else {
                continue;
            };
            if file.replace(number) != Some(number) {
                files.insert(number);
            }
            let _ = writeln!(text, "\t.loc\t{number} {line} {column}");
        }
        text.push_str(&self.text[copied..]);
        Piece {
            name: self.name,
            role: self.role,
            text: text.into(),
            constant: self.constant,
        }
    }
}

/// The file, the line and the column of a `.loc` line.
pub fn location(line: &str) -> Option<[u32; 3]> {
    let mut words = line.strip_prefix("\t.loc\t")?.split(' ').map(str::parse);
    Some([
        words.next()?.ok()?,
        words.next()?.ok()?,
        words.next()?.ok()?,
    ])
}

/// Separates an item's text from its `.loc` lines.
fn take_locations(item: &str) -> (String, Vec<Location>) {
    let (mut text, mut locations) = (String::with_capacity(item.len()), Vec::new());
    for line in item.lines() {
        if let Some([_file, site, column]) = location(line) {
            let offset = text.len() as u32;
            locations.push(Location {
                offset,
                site,
                column,
            });
        } else if let Some(widened) = short_integers::widen(line) {
            text += &widened;
        } else if line.is_ascii() {
            text.push_str(line);
            text.push('\n');
        } else {
            // The driver takes ASCII only. Other characters can be only in comments.
            text += &(line.replace(|c: char| !c.is_ascii(), "?") + "\n");
        }
    }
    (text, locations)
}
