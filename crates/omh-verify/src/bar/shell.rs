//! Shell text as the simple commands in it. Nothing is expanded, and nothing is an error.

use omh_syntax::shell::{self, Script};

use crate::globs::file_name;
use crate::pattern::re;

/// One simple command.
#[derive(Clone, Debug, Default)]
pub(crate) struct Command {
    pub(crate) simple: shell::Command,
    /// Whether something reads its output or feeds it input, as a test does with a program.
    pub(super) piped: bool,
}

pub(super) fn commands(text: &str) -> Vec<Command> {
    let Script { commands: mut all, is_partial, .. } = Script::read(text);
    if is_partial {
        // Read by itself, a line that the grammar fails on hides no other.
        all = text.replace("\\\n", " ").lines().flat_map(|it| Script::read(it).commands).collect();
    }
    let is_file = |it: &String| !re!(r"&|/dev/null|log").is_match(it);
    let command = |(at, it): (usize, &shell::Command)| {
        let in_pipe = all.iter().skip(at).take(2).any(|it| it.follows_pipe);
        let piped = in_pipe || it.is_captured || it.redirections.iter().any(is_file);
        Command { simple: it.clone(), piped }
    };
    all.iter().enumerate().filter(|it| !it.1.words.is_empty()).map(command).collect()
}

/// A test runner whose options omh knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Runner {
    Cargo,
    CTest,
    Go,
    Jest,
    Mocha,
    Node,
    PhpUnit,
    Pytest,
    Unittest,
    Vitest,
}

/// What a command that checks something does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Checker {
    Runner(Runner),
    Linter,
    /// Any other program or script whose name says that it tests.
    Script,
}

impl Command {
    /// The first simple command of `script`.
    pub(crate) fn first(script: &str) -> Self {
        commands(script).into_iter().next().unwrap_or_default()
    }

    /// The program without its folder, and its arguments, on one line.
    pub(crate) fn line(&self) -> String {
        let mut words = self.program();
        words.iter_mut().take(1).for_each(|it| *it = file_name(it).to_owned());
        words.join(" ")
    }

    /// How it checks, if its words say that it does.
    pub(crate) fn checker(&self) -> Option<Checker> {
        let line = self.line();
        let launcher =
            re!(r"^(python[\d.]* (\S+ )*?-m (coverage run -m )?|(pnpm|yarn|npm) (exec )?)");
        let started = launcher.replace(&line, "");
        let runners = [
            (re!(r"^cargo (\+\S+ )?(test|nextest run)( |$)"), Runner::Cargo),
            (re!(r"^ctest( |$)"), Runner::CTest),
            (re!(r"^(php \S*)?phpunit(\.phar)?( |$)"), Runner::PhpUnit),
            (re!(r"^go test( |$)"), Runner::Go),
            (re!(r"^jest( |$)"), Runner::Jest),
            (re!(r"^mocha( |$)"), Runner::Mocha),
            (re!(r"^node (.* )?--test( |$)"), Runner::Node),
            (re!(r"^py\.?test( |$)"), Runner::Pytest),
            (re!(r"^unittest( |$)"), Runner::Unittest),
            (re!(r"^vitest( |$)"), Runner::Vitest),
        ];
        let linter = re!(
            r"^(ruff|flake8|black|mypy|pyright|prettier|biome|tsc|shellcheck|\S*lint|go vet",
            r"|cargo (\+\S+ )?(clippy|fmt|check|deny))( |$)"
        );
        let script = re!(
            r"^((\w*sh|python[\d.]*|node|ruby|perl|php|make|p?npm|yarn|bun|deno|mvnw?|gradlew?",
            r"|dotnet|rake|mix|swift|just) (run |-\S+ )*)?\S*(?i:test|spec|check|lint|verify|\bava$|\bava )"
        );
        match runners.iter().find(|(pattern, _)| pattern.is_match(&started)) {
            Some((_, runner)) => Some(Checker::Runner(*runner)),
            None if linter.is_match(&started) => Some(Checker::Linter),
            None if re!(r"^test( |$)|^\S+=").is_match(&line) => None,
            None => script.is_match(&line).then_some(Checker::Script),
        }
    }

    /// The program and its arguments, past keywords, variables and programs that start others.
    pub(crate) fn program(&self) -> Vec<String> {
        let lead_in = re!(
            r"^(if|then|elif|else|do|while|until|!|\{|exec|env|time",
            r"|timeout|nice|command|npx|bunx|uvx?",
            r"|poetry|pipenv|pdm|bundle|coverage|cross-env|c8|nyc",
            r"|run|\w+=(?s:.*)|-.*|\d[\d.]*[smh]?)$"
        );
        self.simple.words.iter().skip_while(|word| lead_in.is_match(word)).cloned().collect()
    }
}

/// Whether `new` is the command `old` and then more that must succeed too.
pub(super) fn extends(old: &str, new: &str) -> bool {
    new.strip_prefix(old).is_some_and(|rest| re!(r"^ *&&([^|;&]|&&|>&)+$").is_match(rest))
}
