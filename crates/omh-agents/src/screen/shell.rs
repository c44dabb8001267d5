//! Enough of the shell's grammar to tell the commands that a script runs from the text it quotes.

use std::mem::take;

/// How deep substitutions and wrappers may nest.
pub(super) const MAX_DEPTH: usize = 32;

/// A script that nests deeper than [`MAX_DEPTH`].
pub(super) struct TooDeep;

/// One simple command.
#[derive(Default)]
pub(super) struct Simple {
    /// Its words, unquoted and unexpanded, without redirections.
    pub(super) words: Vec<String>,
    /// The text that the script itself feeds it: a here-document, or an `echo` piped in.
    pub(super) input: String,
}

/// Every simple command in `script`, those in substitutions included.
pub(super) fn commands(script: &str, depth: usize) -> Result<Vec<Simple>, TooDeep> {
    let mut parser = Parser { rest: script, ..Parser::default() };
    parser.list(None, depth)?;
    Ok(parser.found)
}

#[derive(Default)]
struct Parser<'a> {
    rest: &'a str,
    found: Vec<Simple>,
    /// Here-documents whose bodies start on the next line.
    documents: Vec<Document>,
}

struct Document {
    delimiter: String,
    expands: bool,
    /// The indices in `found` of the commands that read it.
    readers: Vec<usize>,
}

impl Parser<'_> {
    fn next(&mut self) -> Option<char> {
        let mut chars = self.rest.chars();
        let next = chars.next();
        self.rest = chars.as_str();
        next
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn until(&mut self, end: char) -> &str {
        let (taken, rest) = self.rest.split_once(end).unwrap_or((self.rest, ""));
        self.rest = rest;
        taken
    }

    /// Reads what follows an opening parenthesis.
    fn group(&mut self, depth: usize) -> Result<(), TooDeep> {
        let (arithmetic, documents) = (self.rest.starts_with('('), self.documents.len());
        self.list(Some(')'), depth + 1)?;
        if arithmetic {
            // Here `<<` is a shift, and opens no here-document.
            self.documents.truncate(documents);
        }
        Ok(())
    }

    /// Reads commands up to `closer`, or to the end.
    fn list(&mut self, closer: Option<char>, depth: usize) -> Result<(), TooDeep> {
        if depth > MAX_DEPTH {
            return Err(TooDeep);
        }
        let mut command = Simple::default();
        let mut reads = None;
        loop {
            self.rest = self.rest.trim_start_matches([' ', '\t', '\r']);
            let undescribed = self.rest.strip_prefix(|c: char| c.is_ascii_digit() || c == '&');
            self.rest = undescribed.filter(|it| it.starts_with(['<', '>'])).unwrap_or(self.rest);
            let next = self.rest.chars().next();
            match next {
                Some('\\') if self.eat("\\\n") => {}
                Some('#') => self.rest = self.rest.trim_start_matches(|c| c != '\n'),
                Some('<' | '>') => {
                    reads = self.redirection(&mut command, closer, depth)?.or(reads);
                }
                Some(c) if next != closer && !";&|()\n".contains(c) => {
                    command.words.push(self.word(closer, depth)?);
                }
                _ => {
                    self.next();
                    let piped = next == Some('|') && !self.eat("|");
                    command = self.end(command, reads, piped);
                    reads = reads.filter(|_| piped);
                    match next {
                        None => return Ok(()),
                        _ if next == closer => return Ok(()),
                        Some('(') => self.group(depth)?,
                        Some('\n') => self.bodies(depth)?,
                        _ => {}
                    }
                }
            }
        }
    }

    /// Records `command`, and returns the start of the next one.
    fn end(&mut self, command: Simple, reads: Option<usize>, piped: bool) -> Simple {
        let input = match command.words.split_first() {
            Some((name, text)) if piped && (name == "echo" || name == "printf") => {
                let text = text.iter().map(String::as_str).skip_while(|it| it.starts_with('-'));
                text.collect::<Vec<_>>().join(" ").replace("\\n", "\n")
            }
            _ => String::new(),
        };
        if !command.words.is_empty() {
            // The first reader and the last are enough for `sh <<END` and `cat <<END | sh`.
            if let Some(document) = reads.and_then(|index| self.documents.get_mut(index)) {
                document.readers.truncate(1);
                document.readers.push(self.found.len());
            }
            self.found.push(command);
        }
        Simple { words: Vec::new(), input }
    }

    /// Reads one redirection, and returns the index of the here-document that it opens, if any.
    fn redirection(
        &mut self,
        command: &mut Simple,
        closer: Option<char>,
        depth: usize,
    ) -> Result<Option<usize>, TooDeep> {
        let operators = ["<<<", "<<-", "<<", ">>", ">&", "<&", ">|", "<", ">"];
        let operator = operators.into_iter().find(|it| self.eat(it));
        if self.eat("(") {
            return self.group(depth).map(|()| None);
        }
        self.rest = self.rest.trim_start_matches([' ', '\t']);
        let expands = !self.rest.starts_with(['\'', '"', '\\']);
        let target = self.word(closer, depth)?;
        match operator {
            Some("<<<") => command.input = target,
            Some("<<" | "<<-") => {
                self.documents.push(Document { delimiter: target, expands, readers: Vec::new() });
                return Ok(Some(self.documents.len() - 1));
            }
            _ => {}
        }
        Ok(None)
    }

    fn bodies(&mut self, depth: usize) -> Result<(), TooDeep> {
        for document in take(&mut self.documents) {
            let mut body = String::new();
            while !self.rest.is_empty() {
                let line = self.until('\n');
                if line.trim() == document.delimiter {
                    break;
                }
                body.extend([line, "\n"]);
            }
            if document.expands {
                let mut inner = Parser { rest: &body, ..Parser::default() };
                inner.quoted(None, &mut String::new(), depth)?;
                self.found.append(&mut inner.found);
            }
            for reader in document.readers {
                self.found[reader].input.clone_from(&body);
            }
        }
        Ok(())
    }

    fn word(&mut self, closer: Option<char>, depth: usize) -> Result<String, TooDeep> {
        let mut word = String::new();
        while !self.rest.starts_with(|c| " \t\r\n;&|()<>".contains(c) || Some(c) == closer) {
            match self.next() {
                None => break,
                Some('\'') => word.push_str(self.until('\'')),
                Some('"') => self.quoted(Some('"'), &mut word, depth)?,
                Some('$') if self.rest.starts_with(['\'', '"']) => {}
                Some(c) => self.expand(c, &mut word, depth)?,
            }
        }
        Ok(word)
    }

    /// Reads text in which only substitutions are live.
    fn quoted(
        &mut self,
        end: Option<char>,
        word: &mut String,
        depth: usize,
    ) -> Result<(), TooDeep> {
        while let Some(c) = self.next().filter(|c| Some(*c) != end) {
            self.expand(c, word, depth)?;
        }
        Ok(())
    }

    fn expand(&mut self, c: char, word: &mut String, depth: usize) -> Result<(), TooDeep> {
        let start = self.rest;
        match c {
            '\\' => {
                word.extend(self.next().filter(|c| *c != '\n'));
                return Ok(());
            }
            '`' => self.list(Some('`'), depth + 1)?,
            '$' if self.eat("(") => self.group(depth)?,
            _ => {}
        }
        word.push(c);
        word.push_str(&start[..start.len() - self.rest.len()]);
        Ok(())
    }
}
