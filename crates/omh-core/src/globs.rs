//! Sets of files and tests, as people type them.

use globset::{GlobBuilder, GlobMatcher};

/// The files that make their folder a package of its own.
pub const PACKAGE_MANIFESTS: &[&str] = &[
    "Cargo.toml",
    "Gemfile",
    "build.gradle",
    "build.gradle.kts",
    "composer.json",
    "go.mod",
    "mix.exs",
    "package.json",
    "pom.xml",
    "pyproject.toml",
    "setup.py",
];

/// A set of files. `src`, `src/` and `./src/**` are one folder, and `*.md` matches at any depth.
pub struct Globs(Vec<(String, Vec<GlobMatcher>)>);

impl Globs {
    /// The files that any of `globs` matches.
    pub fn new(globs: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let compile = |typed: &str| {
            let literal = join("", &typed.trim().trim_matches('`').replace('\\', "/"));
            let anywhere = !literal.contains('/') && literal.contains('*');
            let glob = if anywhere { format!("**/{literal}") } else { literal.clone() };
            let compile = |glob: &str| GlobBuilder::new(glob).literal_separator(true).build().ok();
            // `[id]` is a folder's name, and `[id].js` as often as it is a choice of letters.
            let has_folder = glob.split('/').any(|it| it.starts_with('[') && it.ends_with(']'));
            let named = glob.contains('[').then(|| glob.replace('[', "[[]"));
            let readings = (!has_folder)
                .then_some(glob)
                .into_iter()
                .chain(named)
                .filter_map(|it| compile(&it));
            (literal, readings.map(|it| it.compile_matcher()).collect())
        };
        let typed = globs.into_iter().filter(|glob| !glob.as_ref().trim().is_empty());
        Self(typed.map(|glob| compile(glob.as_ref())).collect())
    }

    /// Whether there is no glob at all.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether the set holds `path` or a folder above it. A name such as `[id].tsx` is itself too.
    pub fn covers(&self, path: &str) -> bool {
        let folders = path.match_indices('/').map(|(end, _)| &path[..end]);
        folders.chain([path]).any(|part| {
            self.0.iter().any(|(literal, globs)| {
                literal.is_empty() || literal == part || globs.iter().any(|it| it.is_match(part))
            })
        })
    }
}

/// What a task's `changes_tests` allows: whole files, and single tests as `path::name`.
pub struct Declared(Vec<(Globs, String)>);

impl Declared {
    /// Reads `entries`. A case in brackets stands for its whole test.
    pub fn new(entries: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let read = |entry: &str| {
            let (path, name) =
                entry.trim().trim_matches('`').split_once("::").unwrap_or((entry, ""));
            (Globs::new([path]), name.trim().replace(" > ", "::"))
        };
        Self(entries.into_iter().map(|it| read(it.as_ref())).collect())
    }

    /// Whether anything in the file at `path` is declared.
    pub fn touches(&self, path: &str) -> bool {
        self.0.iter().any(|(files, _)| files.covers(path))
    }

    /// Whether `subject`, a path or `path::group::test`, is declared itself or as a part of more.
    pub fn covers(&self, subject: &str) -> bool {
        let (path, test) = subject.split_once("::").unwrap_or((subject, ""));
        let holds = |name: &str| format!("::{test}::").contains(&format!("::{name}::"));
        self.0.iter().any(|(files, name)| {
            let whole = name.split_once('[').map_or(&**name, |it| it.0);
            let is_named = !test.is_empty() && (holds(name) || holds(whole));
            let is_its_bare_name = name.is_empty()
                && files
                    .0
                    .iter()
                    .any(|it| !test.is_empty() && test.rsplit("::").next() == Some(&it.0));
            (files.covers(path) && (name.is_empty() || is_named)) || is_its_bare_name
        })
    }
}

/// `path` as seen from the folder `dir`, without `.` and `..`.
pub fn join(dir: &str, path: &str) -> String {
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
            ("app/[id]/**", "app/[id]/page.js", "app/i/page.js"),
            ("app/[user-id]/[[...all]]/*.js", "app/[user-id]/[[...all]]/a.js", "app/a/b/a.js"),
            ("v[12]/*.js", "v2/a.js", "v3/a.js"),
            ("odd[", "odd[/a", "odd"),
        ] {
            let globs = Globs::new([glob]);
            assert!(globs.covers(inside) && !globs.covers(outside), "{glob}");
        }
        assert!([".", "./", "*", "**"].iter().all(|all| Globs::new([all]).covers(".a/b")));
        assert!(!Globs::new([" "]).covers("a"));
    }

    #[test]
    fn a_declared_test_leaves_its_neighbours_guarded() {
        let subject = "tests/a.py::Calc::test_add";
        for entry in [
            "tests/",
            "tests/a.py::test_add",
            "tests/*.py::Calc",
            "`tests/a.py::Calc::test_add[1]`",
            "test_add",
            subject,
        ] {
            assert!(Declared::new([entry]).covers(subject), "{entry}");
        }
        for entry in ["tests/b.py::test_add", "tests/a.py::test_ad", "tests/a.py::Other::test_add"]
        {
            assert!(!Declared::new([entry]).covers(subject), "{entry}");
        }
        let one = Declared::new([subject]);
        assert!(one.touches("tests/a.py") && !one.covers("tests/a.py"));
    }
}
