//! Splits code and prose into the terms that are indexed and searched.

/// Longer runs are hashes or encoded data.
const LONGEST: usize = 64;

/// What a term is to the identifier that it came from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    /// A word, alone or inside an identifier.
    Word,
    /// An identifier's words joined, so that `max_size`, `maxSize` and `max-size` are one term.
    Joined,
}

/// Splits text into terms, reusing its buffers.
#[derive(Default)]
pub(super) struct Splitter {
    word: String,
    joined: String,
}

impl Splitter {
    /// Gives each identifier's words in lower case and then, if there were several, their join.
    pub(super) fn each(&mut self, text: &str, mut emit: impl FnMut(&str, Form)) {
        let bytes = text.as_bytes();
        let mut at = 0;
        while let Some(&byte) = bytes.get(at) {
            if byte.is_ascii_alphanumeric() {
                let start = at;
                while bytes.get(at).is_some_and(|b| b.is_ascii_alphanumeric() || b"_-".contains(b))
                {
                    at += 1;
                }
                // A word such as `café` goes the slow way, whole.
                if bytes.get(at).is_some_and(|b| !b.is_ascii()) && starts_letter(&text[at..]) {
                    at = start + self.foreign(&text[start..], &mut emit);
                } else {
                    self.identifier(&text[start..at], &mut emit);
                }
            } else if byte.is_ascii() {
                at += 1;
            } else {
                at += self.foreign(&text[at..], &mut emit);
            }
        }
    }

    fn identifier(&mut self, name: &str, emit: &mut impl FnMut(&str, Form)) {
        if name.len() > LONGEST {
            return;
        }
        let bytes = name.as_bytes();
        self.joined.clear();
        let (mut start, mut words) = (0, 0);
        for at in 0..=bytes.len() {
            let is_gap = bytes.get(at).is_none_or(|byte| !byte.is_ascii_alphanumeric());
            if !is_gap && (at == start || !starts_hump(bytes, at)) {
                continue;
            }
            if at > start {
                let from = self.joined.len();
                self.joined.push_str(&name[start..at]);
                self.joined[from..].make_ascii_lowercase();
                singular(&mut self.joined, from);
                let word = &self.joined[from..];
                if word.len() > 1 && !word.bytes().all(|byte| byte.is_ascii_digit()) {
                    emit(word, Form::Word);
                }
                words += 1;
            }
            start = at + usize::from(is_gap);
        }
        if words > 1 {
            emit(&self.joined, Form::Joined);
        }
    }

    /// Reads one word that is not all ASCII, or skips one character, and returns its length.
    fn foreign(&mut self, text: &str, emit: &mut impl FnMut(&str, Form)) -> usize {
        let length = |is: fn(char) -> bool| text.find(|c| !is(c)).unwrap_or(text.len());
        let run = &text[..length(is_unspaced)];
        if !run.is_empty() {
            // These scripts do not mark where a word ends, so pairs of characters stand in.
            let ends = run.char_indices().map(|(at, c)| at + c.len_utf8()).skip(1);
            let mut pairs = run.char_indices().zip(ends).peekable();
            if pairs.peek().is_none() {
                emit(run, Form::Word);
            }
            pairs.for_each(|((start, _), end)| emit(&run[start..end], Form::Word));
            return run.len();
        }
        let run = &text[..length(|c| c == '_' || (c.is_alphanumeric() && !is_unspaced(c)))];
        for word in run.split('_').filter(|word| (2..=LONGEST).contains(&word.len())) {
            self.word.clear();
            self.word.extend(word.chars().flat_map(char::to_lowercase));
            emit(&self.word, Form::Word);
        }
        run.len().max(text.chars().next().map_or(1, char::len_utf8))
    }
}

/// The one term that stands for a whole identifier.
pub(super) fn whole(identifier: &str) -> String {
    let mut last = String::new();
    Splitter::default().each(identifier, |term, _| term.clone_into(&mut last));
    last
}

/// Whether the character can be part of a name in code.
pub(super) fn in_name(character: char) -> bool {
    character == '_' || character.is_alphanumeric()
}

/// Whether the line holds this name, and not merely as part of a longer one.
pub(super) fn mentions(line: &str, name: &str) -> bool {
    line.match_indices(name).any(|(at, _)| {
        !line[..at].ends_with(in_name) && !line[at + name.len()..].starts_with(in_name)
    })
}

fn starts_letter(text: &str) -> bool {
    text.starts_with(|c: char| c.is_alphabetic() && !is_unspaced(c))
}

/// Thai, kana, Han and Hangul.
fn is_unspaced(character: char) -> bool {
    matches!(u32::from(character), 0xe01..=0xe4e | 0x3041..=0x30ff | 0x3400..=0x9fff | 0xac00..=0xd7a3)
}

/// As in `max|Size` and `HTTP|Server`, but not `URLs`.
fn starts_hump(bytes: &[u8], at: usize) -> bool {
    let is_lower = |at: usize| bytes.get(at).is_some_and(u8::is_ascii_lowercase);
    bytes[at].is_ascii_uppercase()
        && (!bytes[at - 1].is_ascii_uppercase()
            || (is_lower(at + 1) && (bytes[at + 1] != b's' || is_lower(at + 2))))
}

/// Takes the plural off the word that starts at `from`. Deeper stemming confuses names in code.
fn singular(text: &mut String, from: usize) {
    let (cut, ending) = match &text.as_bytes()[from..] {
        [_, _, .., b'i', b'e', b's'] => (3, "y"),
        [.., b's', b's', b'e', b's'] | [_, .., b'x', b'e', b's'] => (2, ""),
        [.., b't', b'c', b'h', b'e', b's'] | [.., b's', b'h', b'e', b's'] => (2, ""),
        [.., b's' | b'u' | b'i', b's'] => return,
        [_, _, _, .., b's'] => (1, ""),
        _ => return,
    };
    text.truncate(text.len() - cut);
    text.push_str(ending);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splits_identifiers_and_prose() {
        for (text, expected) in [
            ("parseHTTPHeader", "parse http header parsehttpheader"),
            ("__max_size-hint", "max size hint maxsizehint"),
            ("URLs entries classes status", "url entry class status"),
            ("utf8 42 x W0611", "utf8 w0611"),
            ("Café größe_max", "café größe max"),
            ("use検索結果 の", "use 検索 索結 結果 の"),
            ("\u{feff}a\u{200b}\u{1f600} ok", "ok"),
        ] {
            let mut terms = Vec::new();
            Splitter::default().each(text, |term, _| terms.push(term.to_owned()));
            assert_eq!(terms.join(" "), expected);
        }
    }
}
