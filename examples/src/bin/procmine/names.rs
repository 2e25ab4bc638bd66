//! The names of cases and activities.

use std::collections::HashMap;

/// Names with numbers that depend only on which names there are, and not on the order of the rows.
pub struct Names(Vec<String>);

impl Names {
    /// The distinct names, and the number of each of `all`.
    pub fn number<'a>(all: impl Iterator<Item = &'a str>) -> (Self, Vec<u32>) {
        let mut seen = HashMap::new();
        let mut first_seen = |name| {
            let next = seen.len() as u32;
            *seen.entry(name).or_insert(next)
        };
        let mut numbers: Vec<_> = all.map(&mut first_seen).collect();
        let mut sorted: Vec<_> = seen.into_iter().collect();
        sorted.sort_by_cached_key(|&(name, _)| rank(name));
        let mut places = vec![0; sorted.len()];
        for (place, &(_, seen)) in (0..).zip(&sorted) {
            places[seen as usize] = place;
        }
        for number in &mut numbers {
            *number = places[*number as usize];
        }
        let names = sorted.into_iter().map(|(name, _)| name.to_owned());
        (Self(names.collect()), numbers)
    }

    pub fn find(&self, name: &str) -> Option<u32> {
        let place = self.0.binary_search_by_key(&rank(name), |name| rank(name));
        Some(place.ok()? as u32)
    }

    pub fn get(&self, number: u32) -> &str {
        &self.0[number as usize]
    }
}

/// Puts 9 before 10.
fn rank(name: &str) -> (Option<u64>, &str) {
    (name.parse().ok(), name)
}

/// The text with escapes for what a terminal or a picture would obey, and not show: control codes, and
/// those that break lines or change the direction of writing.
pub fn visible(text: &str) -> String {
    let mut shown = String::new();
    for c in text.chars() {
        match c {
            '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}' => {
                shown.extend(c.escape_default());
            }
            _ if c.is_control() => shown.extend(c.escape_default()),
            _ => shown.push(c),
        }
    }
    shown
}
