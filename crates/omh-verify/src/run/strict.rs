//! Has every step of a check count, where the shell would go by the last alone.
//!
//! A step whose failure would be lost is followed by a call that prints it and keeps its status,
//! so the command runs as it did.

use std::ops::Range;

use omh_core::text::{one_line, shorten};
use omh_syntax::{Language, Node, outermost};

use super::asks;
use crate::bar::{Command, Reach};
use crate::pattern::{capture, mentions, re};

/// 141 is the death of a writer whose reader has had enough.
const REPORTER: &str = r#"omh_step() { set -- "$?" "$1"; case $1 in 0|141) ;; *) printf '[omh: %s ended with status %s]\n' "$2" "$1" >&2;; esac; return "$1"; }; "#;
/// After `head` has quit, this lets a command of any ordinary length reach its own end.
const DRAIN: &str = "head -c 100000000 >/dev/null";
/// How many loops, braces and subshells deep a check is read.
const MAX_DEPTH: usize = 8;

/// Whether `line` is the report of a step that failed.
pub(super) fn is_failed_step(line: &str) -> bool {
    line.ends_with(']') && re!(r"\[omh: .* ended with status \d+\]$").is_match(line)
}

/// A check as it is run.
pub(super) struct Strict {
    pub(super) script: String,
    pub(super) can_fail: bool,
}

impl Strict {
    pub(super) fn of(check: &Reach, measures_go: bool) -> Self {
        let text = &*check.command;
        let Some(tree) =
            Language::Shell.parse(text).filter(|it| is_understood(it.root_node(), text))
        else {
            return Self { script: text.to_owned(), can_fail: true };
        };
        let read = |allows_excuses| {
            let mut it =
                Rewrite { check, measures_go, allows_excuses, edits: Vec::new(), can_fail: false };
            it.block(tree.root_node(), 0);
            it
        };
        // `|| true` excuses one step among others. It cannot excuse them all.
        let Rewrite { mut edits, can_fail, .. } =
            Some(read(true)).filter(|it| it.can_fail).unwrap_or_else(|| read(false));
        edits.sort_by_key(|(range, _)| (range.start, range.end));
        let (mut script, mut done) = (REPORTER.to_owned(), 0);
        for (range, new) in edits {
            script.extend([text.get(done..range.start).unwrap_or_default(), &new]);
            done = range.end.max(done);
        }
        Self { script: script + &text[done..], can_fail }
    }
}

/// One command of a statement.
struct Step<'t> {
    node: Node<'t>,
    /// Its text with its redirections.
    span: Range<usize>,
    /// The `|`, `&&` or `||` after it.
    then: &'static str,
    command: Command,
    /// Its program and arguments.
    line: String,
}

impl Step<'_> {
    fn is_inert(&self) -> bool {
        re!(r"^((echo|printf|true|:|sleep|export|set|unset|trap)( |$)|exit 0$)")
            .is_match(&self.line)
    }

    /// Whether it prepares or tidies up, so that people expect its failure to be passed over.
    fn is_chore(&self) -> bool {
        let chore = re!(
            r"^$|^(cd|rm|rmdir|mkdir|p?kill|killall|wait|\.|source|exit|break|continue|return",
            r"|ulimit|deactivate)( |$)|^\S+ (compose )?(down|rm|stop|kill|clean)( |$)"
        );
        self.is_inert() || (!self.is_block() && chore.is_match(&self.line))
    }

    fn is_block(&self) -> bool {
        matches!(self.node.kind(), "subshell" | "compound_statement" | "for_statement")
    }

    fn is_condition(&self) -> bool {
        re!(r"^(test|\[\[?|[ef]?grep|which|type)( |$)").is_match(&self.line)
            || self.command.simple.typed.starts_with(&["command".into(), "-v".into()])
    }

    /// Whether it only shows what it is given.
    fn is_viewer(&self) -> bool {
        re!(r"^(tail|head|tee|cat|sed|cut|sort|uniq|tr|wc|less|more|ts|[ef]?grep -\w*v\w*)( |$)")
            .is_match(&self.line)
    }
}

struct Rewrite<'a> {
    check: &'a Reach,
    measures_go: bool,
    allows_excuses: bool,
    edits: Vec<(Range<usize>, String)>,
    can_fail: bool,
}

impl Rewrite<'_> {
    fn text(&self, range: Range<usize>) -> &str {
        self.check.command.get(range).unwrap_or_default()
    }

    fn block(&mut self, block: Node<'_>, depth: usize) {
        let statements: Vec<_> =
            block.named_children(&mut block.walk()).filter(|it| it.kind() != "comment").collect();
        for (at, statement) in statements.iter().enumerate() {
            if statement.next_sibling().is_none_or(|it| it.kind() != "&") {
                self.statement(*statement, depth == 0 && at + 1 == statements.len(), depth);
            }
        }
    }

    /// The steps of `statement`, going by its operators alone: the grammar has a redirection
    /// apply to a whole list.
    fn steps<'t>(&self, statement: Node<'t>) -> Vec<Step<'t>> {
        let (mut steps, mut open) = (Vec::<Step<'t>>::new(), vec![statement]);
        while let Some(node) = open.pop() {
            let operator = ["|", "&&", "||"].into_iter().find(|it| *it == node.kind());
            let awaits_operator = steps.last().is_some_and(|it| it.then.is_empty());
            match (node.kind(), operator.zip(steps.last_mut())) {
                (_, Some((operator, step))) => {
                    (step.then, step.span.end) = (operator, node.start_byte());
                }
                ("list" | "pipeline", _) => {
                    open.extend(Vec::from_iter(node.children(&mut node.walk())).into_iter().rev());
                }
                ("redirected_statement", _) => open.extend(node.child_by_field_name("body")),
                _ if awaits_operator => {}
                ("comment", _) => {}
                _ => {
                    let command = Command::first(self.text(node.byte_range()));
                    let span = node.start_byte()..statement.end_byte();
                    steps.push(Step { node, span, then: "", line: command.line(), command });
                }
            }
        }
        steps
    }

    fn statement(&mut self, statement: Node<'_>, is_last: bool, depth: usize) {
        let steps = self.steps(statement);
        let pipelines: Vec<_> = steps.split_inclusive(|step| step.then != "|").collect();
        let exits = |text: &str| re!(r"\b(false|exit( +[1-9$\x22]|\s*($|[;}])))").is_match(text);
        let is_a_chore = steps.first().is_some_and(|it| it.is_chore() && !it.then.is_empty());
        self.can_fail |= !is_a_chore && exits(self.text(statement.byte_range()));
        let rest = self.text(statement.end_byte()..self.check.command.len());
        // Such a check has its own use for this statement's status or output.
        let is_examined = re!(r"\$\?|PIPESTATUS").is_match(rest)
            || self.check.command.contains("set +e")
            || is_read_later(self.text(statement.byte_range()), rest);
        for (at, pipeline) in pipelines.iter().enumerate() {
            let later = &pipelines[at + 1..];
            let ends = |it: &&[Step<'_>]| it.last().is_some_and(|step| step.then == "||");
            let fallback = pipelines[at..].iter().position(ends).and_then(|gap| later.get(gap));
            let fallback = fallback.map(|it| &it[0]);
            let decider = pipeline.iter().rposition(|it| !it.is_viewer()).unwrap_or(0);
            let (step, viewers) = (&pipeline[decider], &pipeline[decider + 1..]);
            let is_excused = fallback.is_some_and(|it| {
                let is_the_point = is_last && step.command.checker().is_some();
                match exits(self.text(it.span.clone())) {
                    true => false,
                    false => !it.is_inert() || (self.allows_excuses && !is_the_point),
                }
            });
            let is_final = is_last && fallback.is_none();
            self.can_fail |= is_final && !step.is_inert();
            let only_selects = step.then == "&&"
                && later.iter().any(|it| match step.is_condition() {
                    true => !it[0].is_condition(),
                    false => re!(r"^(exit|break|continue|return|false)\b").is_match(&it[0].line),
                });
            if is_examined || pipeline[0].node.kind() == "negated_command" && pipeline.len() > 1 {
                self.can_fail = true;
                continue;
            }
            self.edits.extend(asks::options(
                step.node,
                &step.command,
                self.check,
                self.measures_go,
            ));
            if step.is_chore() || only_selects || is_excused {
                continue;
            }
            self.can_fail = true;
            if step.is_block() && depth < MAX_DEPTH {
                self.block(step.node.child_by_field_name("body").unwrap_or(step.node), depth + 1);
            } else if !(is_final && viewers.is_empty()) && is_plain(step.node) {
                self.report(step, viewers);
            }
        }
    }

    /// Has `step` say so if it fails.
    fn report(&mut self, step: &Step<'_>, viewers: &[Step<'_>]) {
        let text = self.text(step.span.clone()).to_owned();
        if viewers.iter().any(|it| it.line.starts_with("head")) {
            // Many programs fail when their reader quits, and some never end unless it does.
            let is_a_log =
                step.command.checker().is_some() || re!(r"2>&1|build|make").is_match(&text);
            if !is_a_log {
                return;
            }
            for head in viewers.iter().filter(|it| it.line.starts_with("head")) {
                self.follow(head, DRAIN);
            }
        }
        let name = shorten(&one_line(&text), 80);
        self.follow(step, &format!("omh_step {}", shlex::try_quote(&name).unwrap_or_default()));
    }

    fn follow(&mut self, step: &Step<'_>, command: &str) {
        let Range { start, end } = step.span;
        self.edits.extend([(start..start, "{ ".into()), (end..end, format!("\n{command}; }} "))]);
    }
}

/// Whether the grammar has read `text` as the shell will. It takes the braces of `! { a; }`, for
/// one, as words.
fn is_understood(root: Node<'_>, text: &str) -> bool {
    let reserved = re!(r"^([{}]|if|then|else|fi|for|while|until|do|done|case|esac)$");
    let is_word = |it: Node<'_>| reserved.is_match(text.get(it.byte_range()).unwrap_or_default());
    !root.has_error() && outermost(root, |it| it.kind() == "command_name" && is_word(it)).is_empty()
}

/// Whether the status of `node` is a verdict. That of a definition or a `while` loop is none.
fn is_plain(node: Node<'_>) -> bool {
    matches!(node.kind(), "command" | "test_command" | "negated_command" | "if_statement")
}

/// Whether `statement` keeps its output in a file that something in `rest` judges.
fn is_read_later(statement: &str, rest: &str) -> bool {
    let file = capture(re!(r"(?:>+ *|\btee (?:-a )?)([^\s&;|>]+)"), statement);
    let mut readers = rest
        .split(['\n', ';', '&'])
        .filter(|it| it.contains('|') || !re!(r"^\s*(cat|tail|head|rm|echo) ").is_match(it));
    file.is_some_and(|file| file != "/dev/null" && readers.any(|it| mentions(it, file)))
}
