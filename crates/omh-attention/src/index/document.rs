//! A file's content, as the terms by which it is found.

use super::words::{Form, Splitter};
use super::{declarations, imports};

/// The searchable parts of a file.
#[derive(Debug, Clone, Copy)]
pub(super) enum Field {
    /// Every term.
    Text,
    /// The terms of the names that it declares.
    Declared,
    /// The terms of the modules that it imports.
    Imported,
}

/// One content, ready to be indexed.
pub(super) struct Document {
    pub(super) key: u64,
    /// Terms with a space after each, in the order of [`Field`].
    pub(super) fields: [String; 3],
    /// In words.
    pub(super) length: u64,
}

impl Document {
    pub(super) fn new(key: u64, path: &str, text: &str) -> Self {
        let mut splitter = Splitter::default();
        let mut split = |pieces: &mut dyn Iterator<Item = &str>| {
            let (mut terms, mut words) = (String::new(), 0);
            for piece in pieces {
                splitter.each(piece, |term, form| {
                    terms.extend([term, " "]);
                    words += u64::from(form == Form::Word);
                });
            }
            (terms, words)
        };
        let (all, length) = split(&mut [text].into_iter());
        let (declared, _) = split(&mut declarations::guess(path, text));
        let imports = imports::of(path, text);
        let (imported, _) = split(&mut imports.iter().map(|import| import.module.as_str()));
        Self { key, fields: [all, declared, imported], length }
    }

    pub(super) fn bytes(&self) -> usize {
        self.fields[0].len()
    }
}
