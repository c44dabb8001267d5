//! Shell text as the simple commands in it. Nothing is expanded, and nothing is an error.

use super::Language;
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
    let code = Language::Shell.mask(script).code.replace("\\\n", " ");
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

impl Command {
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
