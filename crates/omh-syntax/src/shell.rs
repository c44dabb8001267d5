//! A shell script as the simple commands that it runs. Nothing is expanded.

use std::mem::{replace, take};
use std::ops::Range;

use crate::{Language, Node, outermost};

/// How deep substitutions and parentheses may nest.
pub const MAX_DEPTH: usize = 32;
const BLANKS: [char; 4] = [' ', '\t', '\r', '\n'];
const OPERATORS: [char; 8] = [';', '&', '|', '(', ')', '<', '>', '`'];
const ESCAPABLE: [char; 5] = ['$', '`', '"', '\\', '\n'];

/// What was found in a script.
#[derive(Debug, Default)]
pub struct Script<'a> {
    /// Its commands, pipeline by pipeline. Those in substitutions follow the one that holds them.
    pub commands: Vec<Command>,
    /// Whether the shell may run more, since the text is too long or the grammar misreads it.
    pub is_partial: bool,
    /// Whether it nests deeper than [`MAX_DEPTH`], where reading stops.
    pub is_too_deep: bool,
    text: &'a str,
}

/// One simple command, which may be empty. Keywords such as `if` count as words.
#[derive(Clone, Debug, Default)]
pub struct Command {
    /// Its words as they were typed, without redirections.
    pub typed: Vec<String>,
    /// The same words without their quotes.
    pub words: Vec<String>,
    /// Each operator with its target, such as `>out`.
    pub redirections: Vec<String>,
    /// The text of its here-document or here-string.
    pub input: Option<String>,
    /// Whether it reads what the command before it prints.
    pub follows_pipe: bool,
    /// Whether it stands in a substitution.
    pub is_captured: bool,
    pipeline_start: usize,
}

impl<'a> Script<'a> {
    /// Reads as much of `text` as can be read.
    pub fn read(text: &'a str) -> Self {
        // The grammar fails on a program such as `wrangler@3`.
        let tree = Language::Shell.parse(&text.replace('@', "_"));
        let mut lists = Vec::from_iter(tree.as_ref().map(|it| (it.root_node(), 0)));
        let is_partial = lists.first().is_none_or(|it| it.0.has_error());
        let mut script = Self { text, is_partial, ..Self::default() };
        while let Some((list, depth)) = lists.pop().filter(|_| !script.is_too_deep) {
            script.add_list(list, depth);
            let inner = outermost(list, |it| it != list && is_substitution(it));
            lists.extend(inner.into_iter().map(|it| (it, depth + 1)));
        }
        script.commands.sort_by_key(|it| it.pipeline_start);
        script
    }

    /// Goes by tokens, since the tree misplaces words: those after a redirection become its own.
    fn add_list(&mut self, list: Node<'_>, depth: usize) {
        let (is_captured, whole) = (depth > 0, self.slice(list.byte_range()));
        // The grammar may take a closing backtick for an opening one.
        self.is_partial |= is_captured && whole.ends_with('`') && whole.matches('`').count() > 2;
        let blank = |pipeline_start| Command { pipeline_start, is_captured, ..Command::default() };
        let mut end = list.child(0).filter(|_| is_captured).map_or(0, |it| it.end_byte());
        let (mut command, mut document, mut open) = (blank(end), None, 0_usize);
        let (mut in_word, mut in_target) = (false, false);
        for node in outermost(list, |it| it != list && is_token(it)) {
            let typed = self.slice(node.byte_range()).trim_start_matches(BLANKS);
            let span = node.end_byte() - typed.len()..node.end_byte();
            if span.end <= end || typed.is_empty() && node.kind() != "heredoc_body" {
                continue;
            }
            let gap = self.slice(replace(&mut end, span.end)..span.start).replace("\\\n", "");
            self.is_partial |= !gap.trim_matches(BLANKS).is_empty();
            self.is_too_deep |= depth + open > MAX_DEPTH;
            if gap.contains('\n') && !command.words.is_empty() {
                self.commands.push(replace(&mut command, blank(span.start)));
            }
            let joins = in_word && gap.is_empty();
            in_target &= joins || !take(&mut in_word);
            match node.kind() {
                "comment" => self.is_partial |= joins,
                "file_descriptor" | "heredoc_end" => {}
                "heredoc_start" if document.is_some() => self.is_partial = true,
                "heredoc_start" => (document, in_word) = (Some((self.commands.len(), typed)), true),
                "heredoc_body" => self.add_document(node, document.take().unwrap_or_default()),
                _ if node.is_named() || !typed.contains(OPERATORS) => {
                    let piece = self.unquote(node, span);
                    match command.redirections.last_mut().filter(|_| in_target) {
                        Some(it) if it == "<<<" => *command.input.get_or_insert_default() += &piece,
                        Some(it) => *it += &piece,
                        None => {
                            append(&mut command.typed, typed, joins);
                            append(&mut command.words, &piece, joins);
                        }
                    }
                    in_word = true;
                }
                _ if typed.contains(['<', '>']) => {
                    (in_word, in_target) = (false, !typed.ends_with("&-"));
                    command.redirections.push(typed.into());
                }
                _ => {
                    open = open.saturating_sub(typed.matches(')').count());
                    open += typed.matches('(').count();
                    let follows_pipe = matches!(typed, "|" | "|&");
                    let next = blank(if follows_pipe { command.pipeline_start } else { end });
                    self.commands.push(replace(&mut command, Command { follows_pipe, ..next }));
                    (in_word, in_target) = (false, false);
                }
            }
        }
        self.commands.push(command);
    }

    /// Gives `body` to the command at `reader`, and sees that the shell ends it at the same line.
    fn add_document(&mut self, body: Node<'_>, (reader, opener): (usize, &str)) {
        let (span, delimiter) = (body.byte_range(), opener.replace(['\'', '"', '\\'], ""));
        let (text, is_end) = (self.slice(span.clone()), |line: &str| line.trim() == delimiter);
        self.is_partial |= delimiter.contains(OPERATORS)
            || text.lines().any(is_end)
            || !self.slice(0..span.end).trim_end_matches([' ', '\t']).ends_with('\n')
            || !self.slice(span.end..self.text.len()).lines().next().is_some_and(is_end);
        (delimiter == opener).then(|| self.unquote(body, span));
        self.commands.get_mut(reader).into_iter().for_each(|it| it.input = Some(text.into()));
    }

    /// A piece of a word without its quotes. Substitutions stay as they were typed.
    fn unquote(&mut self, node: Node<'_>, span: Range<usize>) -> String {
        let typed = self.slice(span.clone());
        // The shell would act on a live character, which the grammar has taken for text.
        let (quote, live) = match node.kind() {
            "raw_string" | "ansi_c_string" => {
                self.is_partial |= typed.starts_with('$') && typed.contains("\\'");
                return typed.trim_start_matches('$').trim_matches('\'').into();
            }
            "$" if self.slice(span.end..span.end + 1) == "\"" => return String::new(),
            "string" => (1, "`"),
            "heredoc_body" | "arithmetic_expansion" => (0, "`"),
            "expansion" => (0, "`;&|()<>\n"),
            _ => (0, "`;&|()<>\n\t '\""),
        };
        let (mut word, mut at, end) = (String::new(), span.start + quote, span.end - quote);
        let inner = outermost(node, |it| is_substitution(it) || it.kind() == "raw_string");
        // Shells differ on whether the quote in `"${a:-'}"` opens a string.
        self.is_partial |= quote == 1 && !inner.iter().copied().all(is_substitution);
        for kept in inner.iter().map(Node::byte_range).chain(std::iter::once(end..end)) {
            let mut chars = self.slice(replace(&mut at, kept.end)..kept.start).chars();
            while let Some(c) = chars.next() {
                let rest = chars.as_str();
                let substitutes = c == '$' && rest.starts_with('(') && !rest.starts_with("((");
                self.is_partial |= live.contains(c) || substitutes;
                let escapes = c == '\\' && (quote == 0 || rest.starts_with(ESCAPABLE));
                word.extend(if escapes { chars.next().filter(|it| *it != '\n') } else { Some(c) });
            }
            word.push_str(self.slice(kept));
        }
        word
    }

    fn slice(&self, range: Range<usize>) -> &'a str {
        self.text.get(range).unwrap_or_default()
    }
}

fn append(words: &mut Vec<String>, piece: &str, joins: bool) {
    let start = words.pop_if(|_| joins).unwrap_or_default();
    words.push(start + piece);
}

fn is_substitution(node: Node<'_>) -> bool {
    node.kind().ends_with("_substitution")
}

fn is_token(node: Node<'_>) -> bool {
    let wholes = ["string", "expansion", "arithmetic_expansion", "heredoc_body"];
    node.child_count() == 0 || is_substitution(node) || wholes.contains(&node.kind())
}
