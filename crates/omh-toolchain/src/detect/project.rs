//! One ecosystem's project in one folder, and what the detectors share.

use std::collections::{BTreeMap, BTreeSet};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use omh_core::globs::{Globs, join};
use omh_core::text::{one_line, shorten};
use omh_syntax::shell::Script;
use serde_json::Value;

use crate::files;
use crate::host::Host;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ecosystem {
    Cargo,
    Node,
    Python,
    Go,
    CMake,
    Maven,
    Gradle,
    /// What only a task runner or CI knows how to check.
    Other,
}

impl Ecosystem {
    pub(super) const ALL: [Self; 7] =
        [Self::Cargo, Self::Node, Self::Python, Self::Go, Self::CMake, Self::Maven, Self::Gradle];

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Cargo => "cargo",
            Self::Node => "node",
            Self::Python => "python",
            Self::Go => "go",
            Self::CMake => "cmake",
            Self::Maven => "maven",
            Self::Gradle => "gradle",
            Self::Other => "make",
        }
    }

    pub(super) fn manifests(self) -> &'static [&'static str] {
        match self {
            Self::Cargo => &["Cargo.toml"],
            Self::Node => &["package.json"],
            Self::Python => &["pyproject.toml", "setup.py", "setup.cfg", "requirements.txt"],
            Self::Go => &["go.mod", "go.work"],
            Self::CMake => &["CMakeLists.txt"],
            Self::Maven => &["pom.xml"],
            Self::Gradle => {
                &["build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"]
            }
            Self::Other => &[],
        }
    }

    pub(super) fn has_manifest_in(self, dir: &Path) -> bool {
        self.manifests().iter().any(|name| dir.join(name).exists())
    }

    /// The programs that check such a project, with spaces between them.
    pub(super) fn programs(self) -> &'static str {
        match self {
            Self::Cargo => "cargo",
            Self::Node => "npm pnpm yarn bun npx node jest vitest eslint tsc",
            Self::Python => "pytest unittest tox nox ruff mypy pyright flake8 black isort pylint",
            Self::Go => "go golangci",
            Self::CMake => "cmake ctest",
            Self::Maven => "mvn mvnw",
            Self::Gradle => "gradle gradlew",
            Self::Other => "",
        }
    }

    pub(super) fn is_run_by(self, script: &str) -> bool {
        self.programs().split_whitespace().any(|tool| mentions(script, tool))
    }
}

/// How a project's dependencies are installed.
pub(crate) struct Install {
    /// The package manager that `command` runs.
    pub(crate) program: &'static str,
    pub(crate) command: String,
}

pub(crate) struct Project {
    pub(crate) ecosystem: Ecosystem,
    pub(crate) dir: PathBuf,
    /// The path of `dir` in the tree; empty at the top.
    pub(crate) folder: String,
    pub(crate) install: Option<Install>,
    /// Commands to run in `dir`, by kind.
    pub(super) checks: BTreeMap<String, String>,
    /// Globs, from its folder, of the projects of its kind that it takes in.
    pub(super) members: Vec<String>,
    /// The programs that its set-up brings.
    pub(super) provided: BTreeSet<String>,
    /// What goes before a program, to run it in the project's environment.
    pub(super) runner: &'static str,
    pub(super) notes: Vec<String>,
}

impl Project {
    pub(super) fn new(ecosystem: Ecosystem, tree: &Path, folder: &str) -> Self {
        Self {
            ecosystem,
            dir: tree.join(folder),
            folder: folder.to_owned(),
            install: None,
            checks: BTreeMap::new(),
            members: Vec::new(),
            provided: BTreeSet::new(),
            runner: "",
            notes: Vec::new(),
        }
    }

    pub(super) fn has_manifest(&self) -> bool {
        self.ecosystem.has_manifest_in(&self.dir)
    }

    pub(super) fn has(&self, names: &[&str]) -> bool {
        names.iter().any(|name| self.dir.join(name).exists())
    }

    /// Whether its checks will find `program`. A Python with its own packages has no use for the user's.
    pub(super) fn provides(&self, host: &Host, program: &str) -> bool {
        let is_apart = self.ecosystem == Ecosystem::Python
            && self.install.is_some()
            && Ecosystem::Python.is_run_by(program);
        self.provided.contains(program) || !is_apart && host.has(program)
    }

    /// Whether its checks and its set-up cover `inner` too.
    pub(super) fn takes_in(&self, inner: &Self) -> bool {
        let members = Globs::new(self.members.iter().map(|it| join(&self.folder, it)));
        self.ecosystem == inner.ecosystem && members.covers(&inner.folder)
    }

    pub(super) fn text(&self, name: &str) -> String {
        files::text(self.dir.join(name))
    }

    /// A JSON or TOML manifest. One that is missing is `Null`; so is a broken one, with a note.
    pub(super) fn manifest(&mut self, name: &str) -> Value {
        let parsed = match files::read(&self.dir.join(name)) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Value::Null,
            Err(error) => Err(error.to_string()),
            Ok(text) if name.ends_with(".json") => {
                serde_json::from_str(&text).map_err(|error| error.to_string())
            }
            Ok(text) => toml::from_str(&text).map_err(|error| {
                let before = error.span().and_then(|span| text.get(..span.start));
                let line = before.unwrap_or_default().matches('\n').count() + 1;
                format!("{} at line {line}", error.message())
            }),
        };
        parsed.unwrap_or_else(|why| {
            self.note(name, &format!("cannot be read ({why}): correct it, or name the checks"));
            Value::Null
        })
    }

    /// Records something about the file `name`.
    pub(super) fn note(&mut self, name: &str, text: &str) {
        let note = one_line(&format!("{}: {text}", Path::new(&self.folder).join(name).display()));
        self.notes.push(shorten(&note.replace(char::is_control, "\u{fffd}"), 300));
    }

    pub(super) fn note_absent(&mut self, name: &str, kind: &str, tool: &str) {
        self.note(name, &format!("there is no {kind} check, because {tool} is not installed"));
    }

    /// `command` as it runs from the top of the tree.
    pub(super) fn at_the_top(&self, command: &str) -> String {
        if self.folder.is_empty() {
            return command.to_owned();
        }
        format!("cd {} && {command}", quote(&format!("./{}", self.folder)))
    }
}

/// Whether the check of this name, such as `test`, `web-test` or `test-2`, runs tests.
pub(super) fn is_suite(name: &str) -> bool {
    name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '-').ends_with("test")
}

/// `word` as one word of a shell command.
pub(super) fn quote(word: &str) -> String {
    shlex::try_quote(word).map_or_else(|_| "''".to_owned(), Into::into)
}

/// The keys of a table, if `value` is one.
pub(super) fn keys(value: &Value) -> impl Iterator<Item = &str> {
    value.as_object().into_iter().flat_map(|table| table.keys()).map(String::as_str)
}

/// The texts of a list, if `value` is one.
pub(super) fn texts(value: &Value) -> impl Iterator<Item = &str> {
    value.as_array().into_iter().flatten().filter_map(Value::as_str)
}

/// Whether `word` occurs in `text` as a whole name, in any letter case.
pub(super) fn mentions(text: &str, word: &str) -> bool {
    let mut names = text.split(|c: char| !c.is_alphanumeric() && c != '_');
    names.any(|name| name.eq_ignore_ascii_case(word))
}

/// The programs that a shell script starts by a plain name. Builtins are left out.
pub(super) fn programs(script: &str) -> Vec<String> {
    const SHELL: &str = "case cd command do done echo elif else esac exec exit export false fi \
                         for if printf set source test then true type unset until while";
    let commands = Script::read(script).commands.into_iter().filter(|it| !it.is_captured);
    let first = commands.filter_map(|it| it.words.into_iter().find(|word| !word.contains('=')));
    first
        .filter(|word| word.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)))
        .filter(|word| !SHELL.split(' ').any(|builtin| builtin == word))
        .collect()
}

/// Whether a linter's command line makes it change the files that it should judge.
pub(super) fn rewrites(script: &str) -> bool {
    script.split_whitespace().any(|word| ["--fix", "--write", "--apply"].contains(&word))
}
