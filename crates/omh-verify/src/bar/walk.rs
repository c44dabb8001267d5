//! Follows a command through scripts, makefiles and packages, without running it.

use std::collections::BTreeSet;

use omh_core::Fault;

use super::make::{self, Makefile};
use super::paths::{is_test_path, may_be_a_check, sounds_like_a_check, sounds_like_an_answer};
use super::shell::{Command, commands};
use super::{Language, Reach};
use crate::Trees;
use crate::diff::Snapshot;
use crate::globs::{Globs, file_name, folder, join};
use crate::pattern::{capture, re};

/// How many scripts deep a check is followed.
const MAX_DEPTH: usize = 8;

impl Reach {
    /// A command that is not followed any further.
    pub(crate) fn bare(command: &str) -> Self {
        Walk::over(command, &Snapshot::default(), &[]).reach
    }

    /// Follows `command` through `files`. A file that `owned` names is likely the work itself.
    pub(crate) async fn follow(
        command: &str,
        trees: &dyn Trees,
        files: &mut Snapshot,
        owned: &[String],
    ) -> Result<Self, Fault> {
        loop {
            let Walk { reach, unread, .. } = Walk::over(command, files, owned);
            if unread.is_empty() {
                return Ok(reach);
            }
            files.load(trees, &unread).await?;
        }
    }
}

struct Walk<'a> {
    reach: Reach,
    /// Files whose text would take the walk further.
    unread: Vec<String>,
    files: &'a Snapshot,
    owned: &'a [String],
    depth: usize,
}

/// Where a script runs, and where it is kept.
#[derive(Clone, Default)]
struct Folders {
    dir: String,
    home: String,
}

impl Folders {
    fn at(dir: &str) -> Self {
        Self { dir: dir.to_owned(), home: dir.to_owned() }
    }

    /// Where `word` leads. A leading variable is taken for the script's own folder.
    fn locate(&self, word: &str) -> String {
        match capture(re!(r"^\$[^/]*/?(.*)"), word) {
            Some(rest) => join(&self.home, rest),
            None => join(&self.dir, word),
        }
    }
}

fn option<'a>(arguments: &'a [String], names: &[&str]) -> Option<&'a str> {
    let at = arguments.iter().position(|it| names.contains(&it.as_str()))?;
    arguments.get(at + 1).map(String::as_str)
}

fn operands(arguments: &[String]) -> impl Iterator<Item = &str> {
    arguments.iter().map(String::as_str).filter(|it| !it.starts_with('-'))
}

impl<'a> Walk<'a> {
    fn over(command: &str, files: &'a Snapshot, owned: &'a [String]) -> Self {
        let reach = Reach { command: command.to_owned(), ..Reach::default() };
        let mut walk = Self { reach, files, owned, unread: Vec::new(), depth: 0 };
        walk.script(command, Folders::default());
        walk
    }

    fn script(&mut self, text: &str, mut outer: Folders) {
        if self.depth == MAX_DEPTH {
            return;
        }
        self.depth += 1;
        self.reach.text.extend([text, "\n"]);
        let mut inner = None;
        for command in commands(text) {
            // A `cd` in a substitution ends with it.
            inner = command.simple.is_captured.then(|| inner.unwrap_or_else(|| outer.clone()));
            let folders = inner.as_mut().unwrap_or(&mut outer);
            let words = &command.simple.words;
            let names = words.iter().map(|it| file_name(it.split('=').next().unwrap_or(it)));
            self.reach.words.extend(names.map(str::to_owned));
            self.reach.commands.push((folders.dir.clone(), command.clone()));
            let known = self.reach.stages.len();
            self.command(&command, folders);
            // A script is a stage only if it starts none.
            if let Some(checker) = command.checker().filter(|_| self.reach.stages.len() == known) {
                self.reach.stages.push((checker, self.alone(&command, folders)));
            }
        }
        self.depth -= 1;
    }

    /// What starts `command` as the check does, unless that rests on a script's own variables.
    fn alone(&self, command: &Command, folders: &Folders) -> Option<String> {
        let typed = command.simple.typed.join(" ");
        let typed = re!(r"^((if|then|else|do|\{|exec) )+").replace(&typed, "");
        if typed.contains('$') || typed.starts_with('!') {
            return None;
        }
        let earlier = self.reach.commands.iter().map(|(_, it)| it.simple.typed.join(" "));
        let mut steps: Vec<_> =
            earlier.filter(|it| re!(r"^export \w+=[^$]+$").is_match(it)).collect();
        let is_packaged = self.reach.uses(&["npm", "pnpm", "yarn", "bun"]);
        let path = is_packaged.then(|| r#"PATH="$PWD/node_modules/.bin:$PATH""#.to_owned());
        steps.extend(path.clone());
        if !folders.dir.is_empty() {
            steps.push(format!("cd {}", shlex::try_quote(&format!("./{}", folders.dir)).ok()?));
            steps.extend(path);
        }
        steps.push(typed.into_owned());
        Some(steps.join(" && "))
    }

    fn command(&mut self, command: &Command, folders: &mut Folders) {
        let program = command.program();
        let Some((name, arguments)) = program.split_first() else { return };
        if !re!(r"^(test|\[|[ef]?grep|ls)$").is_match(name) {
            let named = arguments.iter().flat_map(|word| self.resolve(word, folders));
            let answers: Vec<_> = named.filter(|path| sounds_like_an_answer(path)).collect();
            self.reach.files.extend(answers);
        }
        let interpreter = re!(r"^((ba|da|z)?sh|python[\d.]*|node|tsx|ts-node|ruby|perl|php|bats)$");
        let first = operands(arguments).next().unwrap_or_default();
        let input = command.simple.input.as_deref().filter(|_| first.is_empty());
        match (file_name(name), option(arguments, &["-c", "-ec"]).or(input)) {
            ("cd", _) => folders.dir = folders.locate(first),
            ("make" | "gmake", _) => self.make(arguments, folders),
            ("npm" | "pnpm" | "yarn" | "bun", _) => self.package_manager(arguments, folders),
            ("." | "source", _) => {
                self.reach.sources_files = true;
                for path in self.resolve(first, folders).iter().filter(|it| sounds_like_a_check(it))
                {
                    self.enter(path, folders);
                }
            }
            ("sh" | "bash" | "dash" | "zsh", Some(script)) => self.script(script, folders.clone()),
            (name, _) if interpreter.is_match(name) => {
                let module = option(arguments, &["-m"]).map(|it| it.replace('.', "/") + ".py");
                let rest = arguments.iter().position(|it| it == first).map_or(0, |at| at + 1);
                let file = module.as_deref().unwrap_or(first);
                self.execute(file, &arguments[rest..], command.piped, folders);
            }
            _ if name.contains('/') => self.execute(name, arguments, command.piped, folders),
            _ => {}
        }
    }

    /// Decides whether a file that a command runs does the checking or is being checked.
    fn execute(&mut self, word: &str, arguments: &[String], piped: bool, folders: &Folders) {
        let starts_tests = re!(r"\b(pytest|unittest|jest|vitest|(cargo|go|npm|make) test)\b");
        let compares = re!(r"\b(grep|diff|cmp|assert|FAIL)|(^|[\s;(])(test|\[\[?) |test\w*[./]");
        let tests_itself = arguments.iter().any(|it| re!(r"^-*self-?(test|check)$").is_match(it));
        for path in self.resolve(word, folders) {
            let Some(text) = self.read(&path) else { continue };
            let judges = match Language::of(&path, text) {
                Language::Shell | Language::Data if starts_tests.is_match(text) => true,
                _ if operands(arguments).next().is_some() => false,
                _ if may_be_a_check(&path) => true,
                _ if !arguments.is_empty() => false,
                Language::Shell | Language::Data => compares.is_match(text),
                _ => re!(r"\bassert\b").is_match(text),
            };
            let is_the_work = piped || self.owned.iter().any(|glob| join("", glob) == path);
            let is_check = sounds_like_a_check(&path) || (judges && !is_the_work);
            if is_test_path(&path) || (is_check && !tests_itself) {
                self.enter(&path, folders);
            }
        }
    }

    fn enter(&mut self, path: &str, from: &Folders) {
        let Some(text) = self.read(path) else { return };
        if !self.reach.files.insert(path.to_owned()) {
            return;
        }
        let folders = Folders { dir: from.dir.clone(), home: folder(path).to_owned() };
        if matches!(Language::of(path, text), Language::Shell | Language::Data) {
            return self.script(text, folders);
        }
        self.reach.text.extend([text, "\n"]);
        let reference = re!(r#"["']([\w./-]+)["']|(?:import|from) (\w+)"#);
        for (_, [name]) in reference.captures_iter(text).map(|it| it.extract()) {
            for suffix in ["", ".py", ".js"] {
                let mut named = self.resolve(&format!("{name}{suffix}"), &folders);
                named.retain(|it| is_test_path(it) || sounds_like_an_answer(it));
                self.reach.files.extend(named);
            }
        }
    }

    fn make(&mut self, arguments: &[String], folders: &Folders) {
        let (inner, file) = (option(arguments, &["-C"]), option(arguments, &["-f"]));
        let dir = folders.locate(inner.unwrap_or_default());
        let names = file.map_or(make::NAMES.to_vec(), |file| vec![file]);
        let path = names.iter().map(|name| join(&dir, name)).find(|it| self.files.has(it));
        let Some((text, path)) = path.and_then(|path| Some((self.read(&path)?, path))) else {
            return;
        };
        let is_goal =
            |it: &&str| ![inner, file].contains(&Some(it)) && !re!(r"=|^\d+$").is_match(it);
        let mut goals: BTreeSet<_> = operands(arguments).filter(is_goal).map(Into::into).collect();
        if goals.is_empty() {
            goals.insert(String::new());
        }
        let known = self.reach.entry_points.entry(path).or_default();
        goals.retain(|goal| known.insert(goal.clone()));
        self.script(&Makefile::parse(text).script(&goals), Folders::at(&dir));
    }

    fn package_manager(&mut self, arguments: &[String], folders: &Folders) {
        let inner = option(arguments, &["--prefix", "-C", "--dir", "--cwd"]).unwrap_or_default();
        let recursive = re!(r"^(-r|-ws?|--recursive|--filter|-*workspaces?)(=|$)");
        let mut manifests = vec![join(&folders.locate(inner), "package.json")];
        if arguments.iter().any(|it| recursive.is_match(it)) {
            let members = self.files.entries.keys().filter(|it| it.ends_with("/package.json"));
            manifests.extend(members.cloned());
        }
        for manifest in &manifests {
            for name in operands(arguments) {
                self.package_script(manifest, if name == "t" { "test" } else { name });
            }
        }
    }

    fn package_script(&mut self, manifest: &str, name: &str) {
        let Some(text) = self.read(manifest) else { return };
        let package: serde_json::Value = serde_json::from_str(text).unwrap_or_default();
        if !package["scripts"][name].is_string() {
            return;
        }
        for name in ["pre", "", "post"].map(|stage| format!("{stage}{name}")) {
            let script = package["scripts"][&name].as_str().unwrap_or_default();
            if self.reach.entry_points.entry(manifest.to_owned()).or_default().insert(name) {
                self.script(script, Folders::at(folder(manifest)));
            }
        }
    }

    fn read(&mut self, path: &str) -> Option<&'a str> {
        let text = self.files.texts.get(path);
        if text.is_none() && self.files.has(path) {
            self.unread.push(path.to_owned());
        }
        text.map(String::as_str)
    }

    /// The files that `word` may name.
    fn resolve(&self, word: &str, folders: &Folders) -> Vec<String> {
        let word = word.rsplit('=').next().unwrap_or(word);
        if re!(r"^[\w./-]+\*\S*$|^\*\.\w+$").is_match(word) {
            let glob = Globs::new([folders.locate(word)]);
            return self.files.entries.keys().filter(|path| glob.covers(path)).cloned().collect();
        }
        let paths =
            [folders, &Folders::at(&folders.home), &Folders::default()].map(|it| it.locate(word));
        Vec::from_iter(paths.into_iter().find(|path| self.files.has(path)))
    }
}
