//! Paths, and globs as people type them.

use globset::{GlobBuilder, GlobMatcher};

/// A set of files. `src`, `src/` and `./src/**` are one folder, and `*.md` matches at any depth.
pub(crate) struct Globs(Vec<(String, Option<GlobMatcher>)>);

impl Globs {
    pub(crate) fn new(globs: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let compile = |typed: &str| {
            let literal = join("", &typed.trim().trim_matches('`').replace('\\', "/"));
            let anywhere = !literal.contains('/') && literal.contains('*');
            let glob = if anywhere { format!("**/{literal}") } else { literal.clone() };
            let glob = GlobBuilder::new(&glob).literal_separator(true).build();
            (literal, glob.ok().map(|glob| glob.compile_matcher()))
        };
        let typed = globs.into_iter().filter(|glob| !glob.as_ref().trim().is_empty());
        Self(typed.map(|glob| compile(glob.as_ref())).collect())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether the set holds `path` or a folder above it. A name such as `[id].tsx` is itself too.
    pub(crate) fn covers(&self, path: &str) -> bool {
        let folders = path.match_indices('/').map(|(end, _)| &path[..end]);
        folders.chain([path]).any(|part| {
            self.0.iter().any(|(literal, glob)| {
                literal.is_empty()
                    || literal == part
                    || glob.as_ref().is_some_and(|glob| glob.is_match(part))
            })
        })
    }
}

/// `path` as seen from the folder `dir`, without `.` and `..`.
pub(crate) fn join(dir: &str, path: &str) -> String {
    let mut parts = Vec::new();
    for part in dir.split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

pub(crate) fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub(crate) fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub(crate) fn extension(path: &str) -> &str {
    file_name(path).rsplit_once('.').map_or("", |(_, extension)| extension)
}

/// The name by which code refers to the file at `path`.
pub(crate) fn module_name(path: &str) -> &str {
    let name = file_name(path);
    match name.rsplit_once('.').map_or(name, |(stem, _)| stem) {
        "__init__" | "mod" | "index" if path.contains('/') => file_name(folder(path)),
        "" => name,
        stem => stem,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn globs_read_as_people_type_them() {
        for (glob, inside, outside) in [
            ("src", "src/a/b.rs", "srcs/a.rs"),
            ("src/", "src/a.rs", "lib/src/a.rs"),
            (" ./src/** ", "src/a/b.rs", "a.rs"),
            ("/src/*", "src/a/b.rs", "a.rs"),
            ("src\\a", "src/a/b.rs", "src/b.rs"),
            ("*.md", "docs/a.md", "a.mdx"),
            ("src/*.rs", "src/a.rs", "src/a/b.rs"),
            ("README.md", "README.md", "docs/README.md"),
            ("{a,b}.py", "b.py", "c.py"),
            ("app/[id].tsx", "app/[id].tsx", "app/x.tsx"),
            ("odd[", "odd[/a", "odd"),
        ] {
            let globs = Globs::new([glob]);
            assert!(globs.covers(inside) && !globs.covers(outside), "{glob}");
        }
        assert!([".", "./", "*", "**"].iter().all(|all| Globs::new([all]).covers(".a/b")));
        assert!(!Globs::new([" "]).covers("a"));
    }
}
