//! Keeping the paths of this machine out of what is stored and shared.

use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// Folders of this machine, each with what is written in its place.
#[derive(Clone, Debug, Default)]
pub struct Paths(Vec<(String, String)>);

impl Paths {
    /// Has `name` stand for `folder`. With `.`, a file in it is named from there.
    pub fn add(&mut self, folder: &Path, name: &str) {
        let forms = [Some(folder.to_owned()), folder.canonicalize().ok()].into_iter().flatten();
        let forms = forms.filter(|it| it.parent().is_some()).map(|it| it.display().to_string());
        self.0.extend(forms.map(|it| (it, name.to_owned())));
        self.0.sort_by_key(|it| std::cmp::Reverse(it.0.len()));
    }

    /// `text` without them.
    pub fn hide_in_text(&self, text: &str) -> String {
        let is_in_name = |c: char| c.is_alphanumeric() || "-_".contains(c);
        self.0.iter().filter(|it| text.contains(&it.0)).fold(
            text.to_owned(),
            |text, (folder, name)| {
                let mut parts = text.split(folder);
                let first = parts.next().unwrap_or_default().to_owned();
                parts.fold(first, |done, rest| match rest.strip_prefix('/') {
                    _ if done.ends_with(is_in_name) || rest.starts_with(is_in_name) => {
                        done + folder + rest
                    }
                    Some(inside) if name == "." && !done.ends_with('/') => done + inside,
                    _ => done + name + rest,
                })
            },
        )
    }

    /// `item` without them, except under the keys `exact`, whose texts are run or compared.
    pub fn hide<T: Serialize + DeserializeOwned>(&self, item: T, exact: &[&str]) -> T {
        let mut value = serde_json::json!(item);
        self.walk(&mut value, exact);
        serde_json::from_value(value).unwrap_or(item)
    }

    fn walk(&self, value: &mut Value, exact: &[&str]) {
        match value {
            Value::String(text) => *text = self.hide_in_text(text),
            Value::Array(items) => items.iter_mut().for_each(|it| self.walk(it, exact)),
            Value::Object(fields) => {
                let free = fields.iter_mut().filter(|it| !exact.contains(&it.0.as_str()));
                free.for_each(|it| self.walk(it.1, exact));
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_folders_are_replaced_and_the_deepest_first() {
        let mut paths = Paths::default();
        paths.add("/people/pat".as_ref(), "~");
        paths.add("/people/pat/shop".as_ref(), ".");
        paths.add("/".as_ref(), "~");
        let text =
            "/people/pat/shop/a.py /people/pat/shop, /people/pat/.rc /people/patty x/people/pat";
        assert_eq!(paths.hide_in_text(text), "a.py ., ~/.rc /people/patty x/people/pat");
    }
}
