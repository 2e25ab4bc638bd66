//! Checks that every relative link, picture and heading anchor in the README, the changelog and the manual resolves.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

/// The two ends of links that a Markdown page has.
#[derive(Default)]
struct Page {
    /// The anchor of each heading.
    anchors: HashSet<String>,
    /// The line and the destination of each link and picture.
    links: Vec<(usize, String)>,
}

impl Page {
    fn read(path: &Path) -> Self {
        let text = fs::read_to_string(path);
        Self::parse(&text.unwrap_or_else(|error| panic!("{}: {error}", path.display())))
    }

    fn parse(text: &str) -> Self {
        let (mut page, mut heading) = (Self::default(), String::new());
        for (event, range) in Parser::new_ext(text, Options::ENABLE_TABLES).into_offset_iter() {
            let mut link = |destination: &str| {
                let line = text[..range.start].matches('\n').count() + 1;
                page.links.push((line, destination.to_owned()));
            };
            match event {
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    link(&dest_url)
                }
                Event::Html(html) | Event::InlineHtml(html) => destinations(&html).for_each(link),
                Event::Start(Tag::Heading { .. }) => heading.clear(),
                Event::Text(words) | Event::Code(words) => heading += &words,
                Event::End(TagEnd::Heading(_)) => page.add_heading(&heading),
                _ => {}
            }
        }
        page
    }

    /// Adds the anchor that GitHub gives a heading: lower case, with no punctuation, with hyphens for spaces,
    /// and with a number at the end if an earlier heading has the same anchor.
    fn add_heading(&mut self, heading: &str) {
        let mut first = heading.to_lowercase().replace(' ', "-");
        first.retain(|c| c.is_alphanumeric() || matches!(c, '-' | '_'));
        let (mut anchor, mut repeats) = (first.clone(), 0);
        while !self.anchors.insert(anchor) {
            repeats += 1;
            anchor = format!("{first}-{repeats}");
        }
    }
}

/// The values of the attributes `src` and `href` in a piece of HTML.
fn destinations(html: &str) -> impl Iterator<Item = &str> {
    let values = [" src=\"", " href=\""].map(|attribute| html.split(attribute).skip(1));
    (values.into_iter().flatten()).filter_map(|rest| rest.split('"').next())
}

/// Says what is wrong with a link on the page at `from`, if anything is. Links to other sites are not followed.
fn problem(from: &Path, destination: &str) -> Option<&'static str> {
    if destination.contains("://") || destination.starts_with("mailto:") {
        return None;
    }
    let (file, anchor) = destination.split_once('#').unwrap_or((destination, ""));
    let target = match file {
        "" => from.to_owned(),
        _ => from.with_file_name("").join(file),
    };
    if !target.exists() {
        return Some("there is no such file");
    }
    let has_anchor = || is_page(&target) && Page::read(&target).anchors.contains(anchor);
    (!anchor.is_empty() && !has_anchor()).then_some("there is no such heading")
}

fn is_page(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "md")
}

/// The Markdown files at or below `path`.
fn pages(path: PathBuf) -> Vec<PathBuf> {
    if !path.is_dir() {
        return Vec::from_iter(is_page(&path).then_some(path));
    }
    let entries = fs::read_dir(path).unwrap();
    (entries.flat_map(|entry| pages(entry.unwrap().path()))).collect()
}

fn root() -> &'static Path {
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    package.ancestors().nth(2).unwrap()
}

#[test]
fn every_link_resolves() {
    let (mut checked, mut broken) = (0, Vec::new());
    let starts = ["README.md", "CHANGELOG.md", "docs"].map(|name| root().join(name));
    for path in starts.into_iter().flat_map(pages) {
        let name = path.strip_prefix(root()).unwrap().display();
        for (line, destination) in Page::read(&path).links {
            checked += 1;
            if let Some(problem) = problem(&path, &destination) {
                broken.push(format!("{name}:{line}: {destination}: {problem}"));
            }
        }
    }
    assert!(checked > 100, "only {checked} links were found");
    assert!(broken.is_empty(), "broken links:\n{}", broken.join("\n"));
}

#[test]
fn links_and_anchors_are_read_as_github_reads_them() {
    let page = Page::parse(
        "# A `Grid`'s size, in blocks\n## Cost\n## Cost\n\
         [a](a.md#b) ![c](c.png) `[code](no.md)`\n\n\
         <p>\n<img src=\"d.png\">\n</p>\n\n\
         ```text\n# no heading\n[code](no.md)\n```\n",
    );
    let anchors = ["a-grids-size-in-blocks", "cost", "cost-1"];
    assert_eq!(page.anchors, HashSet::from(anchors.map(String::from)));
    let links = [(4, "a.md#b"), (4, "c.png"), (7, "d.png")];
    assert_eq!(page.links, links.map(|(line, to)| (line, to.to_owned())));
}

#[test]
fn a_missing_file_or_heading_is_reported() {
    let check = |destination| problem(&root().join("README.md"), destination);
    assert_eq!(check("#warpsmith"), None);
    assert_eq!(check("docs/../README.md#warpsmith"), None);
    assert_eq!(check("docs/absent.md"), Some("there is no such file"));
    assert_eq!(check("#absent"), Some("there is no such heading"));
}
