//! What a check's command runs: the scripts that it names, and those that they name.

use std::collections::{BTreeMap, BTreeSet};

use omh_core::{Fault, Task};

use super::Language;
use super::make::{self, Makefile};
use super::paths::{is_test_path, sounds_like_a_check, sounds_like_an_answer};
use super::shell::{Command, commands};
use crate::Trees;
use crate::diff::Snapshot;
use crate::globs::{Globs, file_name, folder, join};
use crate::pattern::{capture, re};

/// How many scripts deep a check is followed.
const MAX_DEPTH: usize = 8;

/// A check, with all that its command leads to in one commit.
#[derive(Clone, Debug, Default)]
pub(crate) struct Reach {
    pub(crate) command: String,
    /// Every simple command on the way, with the folder that it runs in.
    pub(crate) commands: Vec<(String, Command)>,
    /// The text of the command and of its scripts.
    pub(crate) text: String,
    /// Whether a script takes functions from another file.
    pub(crate) sources_files: bool,
    /// The scripts and expected answers that make up the check, not the program that it checks.
    pub(super) files: BTreeSet<String>,
    /// The scripts of each package.json, and the targets of each makefile, that it runs.
    pub(super) entry_points: BTreeMap<String, BTreeSet<String>>,
    words: BTreeSet<String>,
}

impl Reach {
    /// A command that is not followed any further.
    pub(crate) fn bare(command: &str) -> Self {
        Walk::over(command, &Snapshot::default(), &[]).reach
    }

    pub(crate) async fn follow(
        command: &str,
        trees: &dyn Trees,
        files: &mut Snapshot,
        task: Option<&Task>,
    ) -> Result<Self, Fault> {
        loop {
            let Walk { reach, unread, .. } =
                Walk::over(command, files, task.map_or(&[], |it| &it.owns));
            if unread.is_empty() {
                return Ok(reach);
            }
            files.load(trees, &unread).await?;
        }
    }

    /// Whether any of `words` stands in one of its commands.
    pub(crate) fn uses(&self, words: &[&str]) -> bool {
        words.iter().any(|word| self.words.contains(*word))
    }

    /// Whether it does more than lint, build or look at files.
    pub(crate) fn may_run_tests(&self) -> bool {
        let inert = re!(
            r"^(echo|printf|cd|true|false|exit|set|export|test|\[|[ef]?grep|rg|cat|ls|wc|head|tail|fi|done",
            r"|ruff|flake8|pylint|black|mypy|pyright|eslint|prettier|biome|tsc|gofmt|golangci-lint|shellcheck",
            r"|cargo (clippy|fmt|check|build|doc|deny)|go (vet|build)|(npm|pnpm|yarn|bun) (run )?(lint|typecheck)",
            r"|python3? -m (ruff|flake8|mypy|compileall|py_compile))( |$)|^$"
        );
        !self.files.is_empty()
            || self.commands.iter().any(|(_, it)| !inert.is_match(&it.program().join(" ")))
    }
}

struct Walk<'a> {
    reach: Reach,
    files: &'a Snapshot,
    owned: &'a [String],
    /// Files whose text would take the walk further.
    unread: Vec<String>,
}

impl<'a> Walk<'a> {
    fn over(command: &str, files: &'a Snapshot, owned: &'a [String]) -> Self {
        let reach = Reach { command: command.to_owned(), ..Reach::default() };
        let mut walk = Self { reach, files, owned, unread: Vec::new() };
        walk.script(command, "", "", 0);
        walk
    }

    fn read(&mut self, path: &str) -> Option<&'a str> {
        let text = self.files.texts.get(path);
        if text.is_none() && self.files.has(path) {
            self.unread.push(path.to_owned());
        }
        text.map(String::as_str)
    }

    /// Follows shell `text` that runs in `dir` and is kept in `home`.
    fn script(&mut self, text: &str, dir: &str, home: &str, depth: usize) {
        if depth > MAX_DEPTH {
            return;
        }
        self.reach.text.extend([text, "\n"]);
        let mut dir = dir.to_owned();
        for command in commands(text) {
            let (words, program) = (command.words(), command.program());
            self.reach.words.extend(
                words.iter().map(|it| file_name(it.split('=').next().unwrap_or(it)).to_owned()),
            );
            self.reach.commands.push((dir.clone(), command.clone()));
            let answers = words.iter().flat_map(|word| self.resolve(word, &dir, home));
            let answers: Vec<_> = answers.filter(|path| sounds_like_an_answer(path)).collect();
            if program.first().is_some_and(|name| !re!(r"^(test|\[|[ef]?grep|ls)$").is_match(name))
            {
                self.reach.files.extend(answers);
            }
            let Some((name, arguments)) = program.split_first() else { continue };
            let operands: Vec<_> = arguments.iter().filter(|it| !it.starts_with('-')).collect();
            let option = |names: &[&str]| {
                let at = arguments.iter().position(|it| names.contains(&it.as_str()))?;
                arguments.get(at + 1).map(String::as_str)
            };
            let interpreter =
                re!(r"^((ba|da|z)?sh|python[\d.]*|node|tsx|ts-node|ruby|perl|php|bats)$");
            match file_name(name) {
                "cd" => dir = operands.first().map_or(dir.clone(), |to| locate(to, &dir, home)),
                "make" | "gmake" => {
                    let (inner, file) = (option(&["-C"]), option(&["-f"]));
                    let is_goal =
                        |it: &&&String| ![inner, file].contains(&Some(it)) && !it.contains('=');
                    let goals = operands.iter().filter(is_goal).map(|it| (*it).clone()).collect();
                    self.make(&join(&dir, inner.unwrap_or("")), file, goals, depth);
                }
                "npm" | "pnpm" | "yarn" | "bun" => {
                    let inner = option(&["--prefix", "-C", "--dir", "--cwd"]);
                    let everywhere = arguments.iter().any(|it| {
                        re!(r"^(-r|-ws?|--recursive|--filter|-*workspaces?)(=|$)").is_match(it)
                    });
                    let manifests: Vec<_> = if everywhere {
                        self.files
                            .entries
                            .keys()
                            .filter(|it| it.ends_with("/package.json"))
                            .cloned()
                            .collect()
                    } else {
                        vec![join(&join(&dir, inner.unwrap_or("")), "package.json")]
                    };
                    for (manifest, script) in
                        manifests.iter().flat_map(|it| operands.iter().map(move |name| (it, name)))
                    {
                        self.package_script(
                            manifest,
                            if *script == "t" { "test" } else { script },
                            depth,
                        );
                    }
                }
                "." | "source" => {
                    self.reach.sources_files = true;
                    let paths = operands.iter().take(1).flat_map(|it| self.resolve(it, &dir, home));
                    for path in paths.filter(|path| sounds_like_a_check(path)).collect::<Vec<_>>() {
                        self.enter(&path, &dir, depth);
                    }
                }
                name if name.ends_with("sh") && option(&["-c", "-ec"]).is_some() => {
                    self.script(option(&["-c", "-ec"]).unwrap_or(""), &dir, home, depth + 1);
                }
                name if interpreter.is_match(name) => {
                    let module =
                        option(&["-m"]).map(|module| format!("{}.py", module.replace('.', "/")));
                    if let Some(target) = module.as_ref().or(operands.first().copied()) {
                        let rest = arguments.iter().skip_while(|it| it.starts_with('-')).skip(1);
                        self.execute(
                            target,
                            &rest.collect::<Vec<_>>(),
                            &command,
                            (&dir, home),
                            depth,
                        );
                    }
                }
                _ if name.contains('/') => {
                    self.execute(
                        name,
                        &arguments.iter().collect::<Vec<_>>(),
                        &command,
                        (&dir, home),
                        depth,
                    );
                }
                _ => {}
            }
        }
    }

    /// Decides whether a file that a command runs does the checking or is being checked.
    fn execute(
        &mut self,
        word: &str,
        arguments: &[&String],
        command: &Command,
        (dir, home): (&str, &str),
        depth: usize,
    ) {
        for path in self.resolve(word, dir, home) {
            let Some(text) = self.read(&path) else { continue };
            let tests_itself =
                arguments.iter().any(|it| re!(r"^-*self-?(test|check)$").is_match(it));
            let is_the_work = self.owned.iter().any(|glob| join("", glob) == path);
            let starts_tests =
                re!(r"\b(pytest|unittest|jest|vitest|(cargo|go|npm|make) test|--test)\b");
            let is_shell = matches!(Language::of(&path, text), Language::Shell | Language::Data);
            let judges = if is_shell {
                let compares =
                    re!(r"(?m)\b(grep|diff|cmp|assert|FAIL)|(^|[\s;(])(test|\[\[?) |test\w*[./]");
                starts_tests.is_match(text) || (arguments.is_empty() && compares.is_match(text))
            } else {
                arguments.is_empty() && re!(r"\bassert\b").is_match(text)
            };
            let is_check = sounds_like_a_check(&path) || (judges && !command.piped && !is_the_work);
            if is_test_path(&path) || (is_check && !tests_itself) {
                self.enter(&path, dir, depth);
            }
        }
    }

    fn enter(&mut self, path: &str, dir: &str, depth: usize) {
        let Some(text) = self.read(path) else { return };
        if !self.reach.files.insert(path.to_owned()) {
            return;
        }
        if matches!(Language::of(path, text), Language::Shell | Language::Data) {
            return self.script(text, dir, folder(path), depth + 1);
        }
        self.reach.text.extend([text, "\n"]);
        for name in re!(r#"["']([\w./-]+)["']|import (\w+)|from (\w+) import"#).find_iter(text) {
            let name = capture(
                re!(r#"([\w./-]+)(?:["']| import)?$"#),
                name.as_str().trim_end_matches(" import"),
            )
            .unwrap_or("");
            let spellings = ["", ".py", ".js"].map(|suffix| format!("{name}{suffix}"));
            let paths = spellings.iter().flat_map(|it| self.resolve(it, dir, folder(path)));
            let named: Vec<_> =
                paths.filter(|it| is_test_path(it) || sounds_like_an_answer(it)).collect();
            self.reach.files.extend(named);
        }
    }

    fn make(&mut self, dir: &str, file: Option<&str>, mut goals: BTreeSet<String>, depth: usize) {
        let names = file.map_or(make::NAMES.to_vec(), |file| vec![file]);
        let Some(path) = names.iter().map(|it| join(dir, it)).find(|it| self.files.has(it)) else {
            return;
        };
        let Some(text) = self.read(&path) else { return };
        if goals.is_empty() {
            goals.insert(String::new());
        }
        let known = self.reach.entry_points.entry(path).or_default();
        goals.retain(|goal| known.insert(goal.clone()));
        self.script(&Makefile::parse(text).script(&goals), dir, dir, depth + 1);
    }

    fn package_script(&mut self, manifest: &str, name: &str, depth: usize) {
        let Some(text) = self.read(manifest) else { return };
        let package: serde_json::Value = serde_json::from_str(text).unwrap_or_default();
        if !package["scripts"][name].is_string() {
            return;
        }
        for name in ["pre", "", "post"].map(|stage| format!("{stage}{name}")) {
            let script = package["scripts"][&name].as_str().unwrap_or_default();
            if self.reach.entry_points.entry(manifest.to_owned()).or_default().insert(name) {
                self.script(script, folder(manifest), folder(manifest), depth + 1);
            }
        }
    }

    /// The files that `word` may name.
    fn resolve(&self, word: &str, dir: &str, home: &str) -> Vec<String> {
        let word = word.rsplit('=').next().unwrap_or(word);
        let places = [locate(word, dir, home), locate(word, home, dir), locate(word, "", "")];
        if word.contains('*') && word.len() > 1 && !word.contains(char::is_whitespace) {
            let glob = Globs::new([&places[0]]);
            return self.files.entries.keys().filter(|path| glob.covers(path)).cloned().collect();
        }
        places.into_iter().find(|path| self.files.has(path)).into_iter().collect()
    }
}

/// Where `word` leads from `dir`. A leading variable is taken for the script's own folder.
fn locate(word: &str, dir: &str, home: &str) -> String {
    match capture(re!(r"^\$[^/]*/?(.*)"), word) {
        Some(rest) => join(home, rest),
        None => join(dir, word),
    }
}
