//! A three-way merge of a list, item by item.
//!
//! A merge by lines cannot tell neighbouring items apart. It would bring back a task that one side
//! deleted, if the other ticked the next.

use std::collections::HashMap;

use omh_store::normalized;

use super::boxes::split_box;
use super::lines::after_bullet;
use super::value::split_id;
use crate::text::line_ending;

/// Lines that are nested deeper count as siblings.
const DEEPEST: usize = 32;

/// What a line is known by, and how many of its siblings before it are known by the same.
type Key = (String, usize);

/// A line, with those that are indented under it.
#[derive(Clone)]
struct Item {
    key: Key,
    /// The empty lines before it.
    gap: usize,
    /// Its indentation, bullet and box.
    mark: String,
    text: String,
    children: Vec<Item>,
}

impl PartialEq for Item {
    fn eq(&self, other: &Self) -> bool {
        (&self.mark, &self.text, &self.children) == (&other.mark, &other.text, &other.children)
    }
}

/// The list with the changes of both sides. An edit wins over a removal, and ours over theirs.
pub fn merge_lists(base: &str, [ours, theirs]: [&str; 2]) -> String {
    let mut text = String::from(if ours.starts_with('\u{feff}') { "\u{feff}" } else { "" });
    write(&merge(&read(base), &read(ours), &read(theirs)), line_ending(ours), &mut text);
    text
}

fn read(text: &str) -> Vec<Item> {
    let (text, mut lines, mut gap) = (normalized(text), Vec::new(), 0);
    for line in text.lines() {
        match line.trim().is_empty() {
            true => gap += 1,
            false => lines.push((std::mem::take(&mut gap), line)),
        }
    }
    items(&lines, 0)
}

fn items(lines: &[(usize, &str)], depth: usize) -> Vec<Item> {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let (mut all, mut seen, mut rest) = (Vec::new(), HashMap::new(), lines);
    while let [(gap, line), below @ ..] = rest {
        let nested = below.iter().take_while(|it| depth < DEEPEST && indent(it.1) > indent(line));
        let children;
        (children, rest) = below.split_at(nested.count());
        let text = after_bullet(line.trim_start()).unwrap_or(line.trim_start());
        let text = split_box(text).ok().flatten().map_or(text, |it| it.1);
        let title = text.split("<!--").next().unwrap_or(text).trim_end();
        let name = split_id(title).1.map_or(text.trim_end().to_owned(), |id| id.to_string());
        let count = *seen.entry(name.clone()).and_modify(|it| *it += 1).or_insert(0);
        all.push(Item {
            key: (name, count),
            gap: *gap,
            mark: line[..line.len() - text.len()].into(),
            text: text.into(),
            children: items(children, depth + 1),
        });
    }
    all
}

fn merge(base: &[Item], ours: &[Item], theirs: &[Item]) -> Vec<Item> {
    let [in_base, in_ours, in_theirs] =
        [base, ours, theirs].map(|it| it.iter().map(|it| (&it.key, it)).collect::<HashMap<_, _>>());
    let is_in_all =
        |key: &&Key| [&in_base, &in_ours, &in_theirs].iter().all(|it| it.contains_key(key));
    let is_reordered = |side| !keys(side).filter(is_in_all).eq(keys(base).filter(is_in_all));
    let order = match is_reordered(theirs) && !is_reordered(ours) {
        true => interleave(theirs, ours),
        false => interleave(ours, theirs),
    };
    let merged = order.into_iter().filter_map(|key| {
        let base = in_base.get(key).copied();
        match (in_ours.get(key).copied(), in_theirs.get(key).copied()) {
            (Some(ours), Some(theirs)) => {
                let newer = |part: fn(&Item) -> &String| {
                    part(if base.map(part) == Some(part(ours)) { theirs } else { ours }).clone()
                };
                let below = base.map_or(&[][..], |it| &it.children);
                Some(Item {
                    key: key.clone(),
                    gap: ours.gap,
                    mark: newer(|it| &it.mark),
                    text: newer(|it| &it.text),
                    children: merge(below, &ours.children, &theirs.children),
                })
            }
            (ours, theirs) => ours.or(theirs).filter(|it| Some(*it) != base).cloned(),
        }
    });
    merged.collect()
}

fn keys(items: &[Item]) -> impl Iterator<Item = &Key> {
    items.iter().map(|it| &it.key)
}

/// The keys of `first`, with those that only `second` has before the next that both have.
fn interleave<'a>(first: &'a [Item], second: &'a [Item]) -> Vec<&'a Key> {
    let mut before: HashMap<_, _> = keys(first).map(|it| (it, Vec::new())).collect();
    let mut last = Vec::new();
    for key in keys(second) {
        match before.get_mut(key) {
            Some(place) => place.append(&mut last),
            None => last.push(key),
        }
    }
    let with_others = |key| before.remove(key).into_iter().flatten().chain([key]);
    keys(first).flat_map(with_others).chain(last).collect()
}

fn write(items: &[Item], ending: &str, text: &mut String) {
    for item in items {
        text.extend([&ending.repeat(item.gap), &item.mark, &item.text, ending]);
        write(&item.children, ending, text);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `|` ends a line, and `#1` and `#2` are ids.
    fn list(short: &str) -> String {
        let id = |n| format!("({})", omh_core::Id::new('T', jiff::Timestamp::UNIX_EPOCH, n));
        short.replace("#1", &id(1)).replace("#2", &id(2)).replace('|', "\n") + "\n"
    }

    #[test]
    fn each_item_takes_the_changes_of_both_sides() {
        let base = "# Q||- [ ] a #1|  - owns: x|- [ ] b #2";
        for [ours, theirs, merged] in [
            [
                "# Q||- [ ] a #1|  - owns: x",
                "# Q||- [x] a #1|  - owns: x|- [ ] b #2",
                "# Q||- [x] a #1|  - owns: x",
            ],
            [
                "# Q||- [ ] a #1|  - owns: x",
                "# Q||- [ ] a #1|  - owns: x|- [x] b #2",
                "# Q||- [ ] a #1|  - owns: x|- [x] b #2",
            ],
            [
                "# Q||- [x] a #1|  - owns: x",
                "# Q||- [ ] A #1|  - owns: y",
                "# Q||- [x] A #1|  - owns: y",
            ],
            ["# Q||- [ ] ours #2", "# Q||- [ ] theirs #2", "# Q||- [ ] ours #2"],
            [
                "# Q||- [ ] b #2|  - check: c|- [ ] c|  - owns: x",
                "# Q||- [ ] b #2|- [ ] d|  - owns: x",
                "# Q||- [ ] b #2|  - check: c|- [ ] c|  - owns: x|- [ ] d|  - owns: x",
            ],
            [
                "# Q||- [x] a #1|  - owns: x|- [ ] b #2",
                "# Q|- [ ] b #2|- [ ] a #1|  - owns: x",
                "# Q|- [ ] b #2||- [x] a #1|  - owns: x",
            ],
        ] {
            assert_eq!(merge_lists(&list(base), [&list(ours), &list(theirs)]), list(merged));
        }
    }

    #[test]
    fn line_endings_and_a_byte_order_mark_are_no_change() {
        let ours = "\u{feff}- [ ] a\r\n- [ ] b\r\n";
        let merged = merge_lists("- [ ] a\n- [ ] b\n", [ours, "- [ ] b\n* [ ] c"]);
        assert_eq!(merged, "\u{feff}- [ ] b\r\n* [ ] c\r\n");
    }
}
