//! The tools that a command ends up running, through launchers, package scripts and make.

use std::path::Path;

use omh_core::globs::join;
use omh_core::re;
use omh_syntax::shell::Script;

use super::{makefile, node_workspace};
use crate::files;

const DEEPEST: usize = 4;
const MOST_STEPS: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    Test,
    Types,
    Lint,
    Format,
    /// A program that omh does not know.
    Other,
}

const TOOLS: [(Kind, &str); 4] = [
    (
        Kind::Test,
        "pytest,py.test,unittest,manage.py test,jest,vitest,mocha,ava,tap,borp,node --test,bun test,\
         deno test,cargo test,cargo nextest,go test,ctest,rspec,phpunit,dotnet test",
    ),
    (Kind::Types, "mypy,pyright,basedpyright,pyrefly,ty,tsc,vue-tsc,tsd,tstyche"),
    (Kind::Format, "ruff format,black,isort,prettier,cargo fmt"),
    (
        Kind::Lint,
        "ruff,flake8,pylint,eslint,xo,standard,biome,oxlint,stylelint,cargo clippy,cargo doc,go vet,\
         golangci-lint,staticcheck,rubocop,shellcheck",
    ),
];

/// One command that is followed no further.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Tool {
    pub(super) kind: Kind,
    /// Such as `cargo test`. For a program that omh does not know, its whole line.
    pub(super) name: String,
    /// Its program and arguments, without what launched it.
    pub(super) words: Vec<String>,
    /// Where it runs, from the top of the tree.
    pub(super) dir: String,
}

impl Tool {
    pub(super) fn program(&self) -> &str {
        self.words.first().map_or("", |it| file_name(it))
    }

    /// Its arguments, without those that only say how to report or how fast to run.
    pub(super) fn deciding(&self) -> Vec<&str> {
        let with_value = re!(
            r"^(--(cov(-\w+)?|reporter|tb|color|durations|basetemp|junit-?xml|file|jobs)|-[nj])$"
        );
        let reporting = re!(
            r"^-+(cov|junit|report|verbose|quiet|silent|colou?r|tb|durations|basetemp|locked|frozen|file\b",
            r"|jobs|batch-mode|no-transfer|no-daemon|no-fail-fast|keep-going|ci$|(v+|q|B|X|ntp|r[a-zA-Z]+|[nj]\d*)$)"
        );
        let is_value = |at: usize| {
            with_value.is_match(&self.words[at - 1]) && !self.words[at].starts_with('-')
        };
        let kept = (1..self.words.len())
            .filter(|at| !reporting.is_match(&self.words[*at]) && !is_value(*at));
        kept.filter(|_| self.name != "ctest").map(|at| self.words[at].as_str()).collect()
    }

    /// Whether it changes the files that it should judge.
    pub(super) fn rewrites(&self) -> bool {
        let has = |options: &[&str]| self.words.iter().any(|it| options.contains(&it.as_str()));
        has(&["--fix", "--write", "--apply"])
            || self.kind == Kind::Format && !has(&["--check", "--check-only", "-c", "-l"])
    }

    /// Whether it does all that `other` does.
    pub(super) fn covers(&self, other: &Self) -> bool {
        let own = self.deciding();
        self.is_like(other) && other.deciding().iter().all(|it| own.contains(it))
    }

    pub(super) fn is_like(&self, other: &Self) -> bool {
        self.name == other.name && self.dir == other.dir
    }
}

/// The simple commands of `script` that do more than install or arrange something, each with the
/// folder that it runs in.
pub(super) fn steps(script: &str, dir: &str) -> Vec<(String, Vec<String>)> {
    let (mut found, mut dir) = (Vec::new(), join("", dir));
    let commands: Vec<_> =
        Script::read(script).commands.into_iter().filter(|it| !it.is_captured).collect();
    for (at, command) in commands.iter().cloned().enumerate() {
        // What is piped into a program other than `tee` is a report, and decides nothing.
        let reader =
            commands.get(at + 1).filter(|it| it.follows_pipe).and_then(|it| it.words.first());
        let is_piped = command.follows_pipe || reader.is_some_and(|it| it != "tee");
        let is_keyword = |it: &String| re!(r"^(if|then|elif|else|do|!|\{|exec|time)$").is_match(it);
        let words: Vec<_> = command.words.into_iter().skip_while(is_keyword).collect();
        match words.as_slice() {
            [cd, to] if cd == "cd" => dir = join(&dir, to),
            _ if is_piped || is_chore(&words) => {}
            _ => found.push((dir.clone(), words)),
        }
    }
    found
}

fn is_chore(words: &[String]) -> bool {
    let chore = re!(
        r"^(\w+=\S* )*($|(\w+=.*|case|cat|cd|chmod|cmake|command|cp|curl|done|echo|env|esac|exit|export",
        r"|false|fi|for|git|ln|ls|mkdir|mv|printf|rm|rustup|set|sleep|source|sudo|tar|test|touch|true",
        r"|type|unset|until|wget|which|while|[.:}]|\S*\*\S*|\[+)( [^ ]*)*$)"
    );
    let install = re!(r"^(\S+ ){1,3}(install|sync|add|ci|get|fetch|download|restore|config)( |$)");
    let line =
        Vec::from_iter(without_variables(words).iter().map(|it| it.replace(' ', "_"))).join(" ");
    let is_a_target = re!(r"^(g?make|mvnw?|\./|biome|\S+ run ci)").is_match(&line);
    chore.is_match(&line) && !line.starts_with("git diff --")
        || install.is_match(&line) && !is_a_target
        || line.ends_with(" --version")
}

fn without_variables(words: &[String]) -> &[String] {
    let is_variable = |it: &&String| re!(r"^(\w+=|env$|cross-env$)").is_match(it);
    &words[words.iter().take_while(is_variable).count()..]
}

/// What `script` runs in the end, when it is started in `dir` of `tree`.
pub(super) fn of_script(tree: &Path, dir: &str, script: &str) -> Vec<Tool> {
    let mut walk = Walk { tree, found: Vec::new(), left: MOST_STEPS };
    walk.script(dir, script, 0);
    walk.found
}

/// The same for one of [`steps`].
pub(super) fn of_step(tree: &Path, dir: &str, words: &[String]) -> Vec<Tool> {
    let mut walk = Walk { tree, found: Vec::new(), left: MOST_STEPS };
    walk.step(dir, words, 0);
    walk.found
}

struct Walk<'a> {
    tree: &'a Path,
    found: Vec<Tool>,
    left: usize,
}

impl Walk<'_> {
    fn script(&mut self, dir: &str, script: &str, depth: usize) {
        steps(script, dir).iter().for_each(|(dir, words)| self.step(dir, words, depth));
    }

    fn step(&mut self, dir: &str, words: &[String], depth: usize) {
        let Some(left) = self.left.checked_sub(1) else { return };
        let words = without_variables(words);
        self.left = left;
        // A folder that the tree lacks is where CMake builds, and has made a target for CTest.
        let line = words.join(" ");
        if !self.tree.join(dir).exists()
            && re!(r"^((make|ninja) (\S+ )*test|ctest)\b").is_match(&line)
        {
            return self.found.push(recognise("", &["ctest".into()]));
        }
        let scripts = if depth < DEEPEST { self.scripts(dir, words) } else { Vec::new() };
        let known = self.found.len();
        scripts.iter().for_each(|(dir, script)| self.script(dir, script, depth + 1));
        if self.found.len() == known {
            self.found.push(recognise(dir, words));
        }
    }

    /// The project's own scripts that a command starts, each with its folder.
    fn scripts(&self, dir: &str, words: &[String]) -> Vec<(String, String)> {
        let is_measured = words.first().is_some_and(|it| it == "nyc" || it == "c8");
        let start = words.iter().position(|it| is_measured && re!(r"^(p?npm|yarn)$").is_match(it));
        let Some((program, arguments)) = words[start.unwrap_or(0)..].split_first() else {
            return Vec::new();
        };
        let mut operands = arguments.iter().filter(|it| !it.starts_with('-') && !it.contains('='));
        match program.as_str() {
            "make" | "gmake" => {
                let rules = makefile::Rules::read(&self.tree.join(dir));
                let targets = operands.filter(|it| rules.has(it));
                targets.map(|it| (dir.to_owned(), rules.recipe(it))).collect()
            }
            "bun" if arguments.first().is_some_and(|it| it == "test") => Vec::new(),
            "npm" | "pnpm" | "yarn" | "bun" => {
                let verbs = ["run", "run-script", "workspaces", "foreach"];
                let name = operands.find(|it| !verbs.contains(&it.as_str()));
                let dirs = match arguments.iter().any(|it| node_workspace::is_recursive(it)) {
                    true => node_workspace::members(&self.tree.join(dir))
                        .iter()
                        .map(|it| join(dir, it))
                        .collect(),
                    false => vec![dir.to_owned()],
                };
                let script = |dir: String| {
                    let package = files::json(&self.tree.join(&dir).join("package.json"));
                    let body = |stage| package["scripts"][format!("{stage}{}", name?)].as_str();
                    let stages = [body("pre"), Some(body("")?), body("post")];
                    Some((dir, Vec::from_iter(stages.into_iter().flatten()).join("\n")))
                };
                dirs.into_iter().filter_map(script).collect()
            }
            _ => Vec::new(),
        }
    }
}

fn recognise(dir: &str, words: &[String]) -> Tool {
    let launcher = re!(
        r"^(uvx?|poetry|pipenv|pdm|hatch|pipx|npx|bunx|pnpm|yarn|bun|bundle|python[\d.]*|coverage",
        r"|nyc|c8|xvfb-run|\$.*)$"
    );
    let is_launched = words.first().is_some_and(|it| launcher.is_match(file_name(it)));
    let is_a_value =
        |at: usize| at > 0 && re!(r"^--(with|from|.*group|extra)$").is_match(&words[at - 1]);
    let starts = (0..words.len()).take(if is_launched { words.len() } else { 1 });
    let known =
        starts.filter(|at| !is_a_value(*at)).find_map(|at| Some((at, named(&words[at..])?)));
    let (at, (kind, name)) = known.unwrap_or_else(|| (0, (Kind::Other, words.join(" "))));
    Tool { kind, name, words: words[at..].to_vec(), dir: dir.into() }
}

fn named(words: &[String]) -> Option<(Kind, String)> {
    let (program, arguments) = (file_name(words.first()?), &words[1..]);
    let has = |wanted: &[&str]| arguments.iter().any(|it| wanted.contains(&it.as_str()));
    if let Some(build) = re!(r"^(mvn|gradle)w?$").captures(program) {
        let skips = arguments.iter().any(|it| re!(r"(?i:skip)|^-x$").is_match(it));
        let tests = has(&["test", "verify", "install", "package", "check", "build"]) && !skips;
        return tests.then(|| (Kind::Test, build[1].to_owned()));
    }
    let verb = arguments.iter().find(|it| !it.starts_with('+')).map_or("", String::as_str);
    let line = format!("{program} {}", if has(&["--test"]) { "--test" } else { verb });
    let tools = TOOLS.iter().flat_map(|(kind, names)| names.split(',').map(|it| (*kind, it)));
    let mut tools = tools.filter(|_| !has(&["--no-run"]));
    let (kind, name) = tools.find(|it| it.1 == line || it.1 == program)?;
    Some((kind, name.replace("py.test", "pytest").replace("nextest", "test")))
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
