//! Shell text as the simple commands in it. Nothing is expanded, and nothing is an error.

use crate::globs::file_name;
use crate::pattern::re;

/// One simple command.
#[derive(Clone, Debug, Default)]
pub(crate) struct Command {
    /// Its words as they were typed, without redirections.
    pub(crate) typed: Vec<String>,
    /// Whether something reads its output or feeds it input, as a test does with a program.
    pub(super) piped: bool,
}

pub(super) fn commands(script: &str) -> Vec<Command> {
    let token = re!(
        r#"(?s)\d*[<>]+&?[ \t]*(?:"[^"]*"|'[^']*'|[^\s;&|()])*|&&|\|\||\$\(|[;&|()`\n]"#,
        r#"|(?:\\.|"(?:\\.|[^"\\])*"|'[^']*'|\$[^(\s;&|)]|[^\s;&|()`<>"'$])+"#
    );
    let quoted_or_comment = re!(r#"(?m)(\\.|"(?:\\.|[^"\\\n])*"|'[^'\n]*')|(?:^|[ \t])#[^\n]*"#);
    let code = quoted_or_comment.replace_all(script, "$1").replace("\\\n", " ");
    // The usual way for a script to find its own folder holds a command of its own.
    let code =
        re!(r#"\$\(dirname (-- )?"?\$\{?(0|BASH_SOURCE)[^)]*\)"#).replace_all(&code, "$$HERE");
    let (mut all, mut current) = (Vec::new(), Command::default());
    for token in token.find_iter(&code).map(|token| token.as_str()) {
        if matches!(token, "&&" | "||" | ";" | "&" | "|" | "(" | ")" | "\n" | "$(" | "`") {
            current.piped |= token == "|";
            let next = Command { piped: matches!(token, "|" | "$(" | "`"), ..Command::default() };
            all.push(std::mem::replace(&mut current, next));
        } else if re!(r"^\d*[<>]").is_match(token) {
            current.piped |= !re!(r"&|/dev/null|log").is_match(token);
        } else {
            current.typed.push(token.to_owned());
        }
    }
    all.push(current);
    all.retain(|command| !command.typed.is_empty());
    all
}

/// A test runner whose options omh knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Runner {
    Cargo,
    Go,
    Jest,
    Mocha,
    Node,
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
            r"|dotnet|rake|mix|swift|just) (run |-\S+ )*)?\S*(?i:test|spec|check|lint|verify)"
        );
        match runners.iter().find(|(pattern, _)| pattern.is_match(&started)) {
            Some((_, runner)) => Some(Checker::Runner(*runner)),
            None if linter.is_match(&started) => Some(Checker::Linter),
            None if re!(r"^test( |$)|^\S+=").is_match(&line) => None,
            None => script.is_match(&line).then_some(Checker::Script),
        }
    }

    /// The words without their quotes.
    pub(crate) fn words(&self) -> Vec<String> {
        let unquoted = |typed: &String| shlex::split(typed)?.pop();
        self.typed.iter().map(|typed| unquoted(typed).unwrap_or_else(|| typed.clone())).collect()
    }

    /// The program and its arguments, past keywords, variables and programs that start others.
    pub(crate) fn program(&self) -> Vec<String> {
        let lead_in = re!(
            r"^(if|then|elif|else|do|while|until|!|\{|exec|env|time",
            r"|timeout|nice|command|npx|bunx|uvx?",
            r"|poetry|pipenv|pdm|bundle|coverage|cross-env|c8|nyc",
            r"|run|\w+=(?s:.*)|-.*|\d[\d.]*[smh]?)$"
        );
        self.words().into_iter().skip_while(|word| lead_in.is_match(word)).collect()
    }
}

/// Whether `new` is the command `old` and then more that must succeed too.
pub(super) fn extends(old: &str, new: &str) -> bool {
    new.strip_prefix(old).is_some_and(|rest| re!(r"^ *&&([^|;&]|&&|>&)+$").is_match(rest))
}
