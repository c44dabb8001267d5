//! What is wrong with a check's command, as far as reading it can tell.

use std::path::{Path, PathBuf};

use omh_core::Fault;
use omh_syntax::{Language, Node, outermost};

use crate::bar::{Command, Reach};
use crate::diff::Snapshot;
use crate::pattern::{capture, quoted, re};

/// Why `command` is of no use as a check, in words for the model that wrote it: it is prose, the
/// shell cannot parse it, or it names one of `other_trees`.
///
/// `is_installed` says whether a program is on the path. One that is not may still be the work.
pub fn flaw_in_check(
    command: &str,
    other_trees: &[PathBuf],
    is_installed: impl Fn(&str) -> bool,
) -> Option<String> {
    let tree = Language::Shell.parse(command);
    let flaw = match tree.as_ref().map(|it| it.root_node()) {
        None => "is too long for a command".to_owned(),
        _ if command.contains("[redacted]") => {
            "held a secret, which omh has masked; read it from a variable".to_owned()
        }
        Some(root) if root.has_error() => "is not a command that the shell can parse".to_owned(),
        Some(root) if !outermost(root, needs_bash).is_empty() => {
            "needs bash, and checks run in `sh`; use `bash -c '…'`".to_owned()
        }
        Some(_) if is_prose(command, is_installed) => {
            "reads as prose. A check is a shell command, and words belong in `criteria`".to_owned()
        }
        Some(_) => {
            let path = other_tree(&Reach::bare(command), other_trees, &Snapshot::default())?;
            format!("names {}, where the work will not be; use relative paths", quoted(&path))
        }
    };
    Some(format!("the check {} {flaw}", quoted(command)))
}

fn needs_bash(node: Node<'_>) -> bool {
    matches!(node.kind(), "process_substitution" | "herestring_redirect" | "array")
}

fn is_prose(command: &str, is_installed: impl Fn(&str) -> bool) -> bool {
    let first = Command::first(command);
    let Some((program, arguments)) = first.simple.typed.split_first() else { return true };
    if command.trim_start().starts_with('`') {
        return true;
    } else if re!(r"^(echo|printf|[ef]?grep|rg|for|case|:)$|[/=]").is_match(program) {
        return false;
    }
    let is_word = |it: &String| re!(r"^\p{L}+[.,:]?$").is_match(it);
    let says = |pattern: &regex::Regex| arguments.iter().any(|it| pattern.is_match(it));
    let claim =
        re!(r"^(should|must|passes|succeeds|prints|returns|exits|shows|successfully)[.,:]?$");
    let filler = re!(r"^(the|that|is|are|and|still|pass|green|contains|works|sure|without)[.,:]?$");
    let is_builtin = re!(r"^(cd|test|exit|set|export|if|while|until|command|exec|source|type)$");
    let is_known = is_installed(program) || is_builtin.is_match(program);
    // A program that is given a file or an option may be given words too.
    let has_operands = is_known && says(re!(r"^-|[/.]\w"));
    let is_sentence = match arguments {
        _ if is_known || !is_word(program) => false,
        [next, ..] if program.starts_with(char::is_uppercase) => is_word(next),
        [_, _, ..] => {
            arguments.iter().all(is_word) && first.checker().is_none() && arguments[0] != "run"
        }
        _ => false,
    };
    is_sentence || says(claim) || (says(filler) && !has_operands)
}

/// A path in `check` that leads into one of `other_trees`, to its top or to something that `files`
/// have too. What git does not track there, such as a virtual environment, is only a tool.
fn other_tree(check: &Reach, other_trees: &[PathBuf], files: &Snapshot) -> Option<String> {
    let is_tracked = |rest: &Path| {
        let rest = rest.to_string_lossy();
        let below = format!("{}/", rest.trim_end_matches('/'));
        let next = files.entries.range(below.clone()..).next();
        rest.is_empty() || files.has(&rest) || next.is_some_and(|it| it.0.starts_with(&below))
    };
    let leads_into = |word: &str, tree: &Path, is_entered: bool| {
        let paths: Vec<_> = match capture(re!(r"^(?:~|\$\{?HOME\}?)/(.+)"), word) {
            Some(rest) => tree.ancestors().skip(1).map(|home| home.join(rest)).collect(),
            None if word.starts_with('/') => {
                Path::new(word).canonicalize().into_iter().chain([word.into()]).collect()
            }
            None => Vec::new(),
        };
        let mut inside = paths.iter().filter_map(|path| path.strip_prefix(tree).ok());
        inside.any(|rest| is_entered || is_tracked(rest))
    };
    // In a container or on another host, the same path is another place.
    let is_here =
        |it: &Command| !re!(r"^(echo|printf|docker|podman|ssh|kubectl)\b").is_match(&it.line());
    check.commands.iter().filter(|it| is_here(&it.1)).find_map(|(_, command)| {
        let is_entered = re!(r"^(cd|pushd) ").is_match(&command.line());
        let mut paths = command.simple.words.iter().flat_map(|word| word.split(['=', ':']));
        let found =
            paths.find(|it| other_trees.iter().any(|tree| leads_into(it, tree, is_entered)));
        found.map(str::to_owned)
    })
}

/// Fails if `check` would look at one of `other_trees`, whatever commit it is run on.
pub(crate) fn refuse_another_tree(
    check: &Reach,
    other_trees: &[PathBuf],
    files: &Snapshot,
) -> Result<(), Fault> {
    let Some(path) = other_tree(check, other_trees, files) else { return Ok(()) };
    Err(Fault::new(
        format!(
            "The check {} looks at {}, which is another tree than the one that holds the work.",
            quoted(&check.command),
            quoted(&path)
        ),
        "Checks start at the top of a fresh clone. Write the path relative to that, in the command \
         and in the scripts that it runs.",
    ))
}
