//! Source code of every language as one kind of tree, without its layout, comments and types.

mod declarations;
mod expr;
mod file;
mod imports;
mod literals;
mod lower;
mod macros;
mod standard;
mod statements;

pub(crate) use expr::{Expr, Kind, Source};
pub(crate) use file::Code;
pub(crate) use omh_syntax::Language as Grammar;
pub(crate) use standard::is_standard;

/// The grammar of a file, going by its extension or its first line.
pub(crate) fn grammar(path: &str, text: &str) -> Option<Grammar> {
    Grammar::of(path).or_else(|| {
        let shebang = text.lines().next()?.strip_prefix("#!")?;
        let programs =
            [("python", Grammar::Python), ("node", Grammar::JavaScript), ("sh", Grammar::Shell)];
        programs.into_iter().find(|it| shebang.contains(it.0)).map(|it| it.1)
    })
}

pub(crate) fn is_script(grammar: Grammar) -> bool {
    matches!(grammar, Grammar::JavaScript | Grammar::TypeScript | Grammar::Tsx)
}

/// Whether a condition must be a boolean, so that `x == true` asks no more than `x`.
pub(crate) fn is_typed(grammar: Grammar) -> bool {
    !is_script(grammar) && !matches!(grammar, Grammar::Python | Grammar::Ruby | Grammar::Shell)
}

/// Whether `word` is in the space-separated `list`.
pub(crate) fn listed(list: &str, word: &str) -> bool {
    !word.is_empty() && list.contains(word) && list.split(' ').any(|it| it == word)
}

/// `assertNotEqual`, `ASSERT_NOT_EQUAL` and `assert_not_equal?` as `assert`, `not`, `equal`.
pub(crate) fn words(name: &str) -> Vec<String> {
    let (mut words, mut last) = (Vec::<String>::new(), ' ');
    for letter in name.chars() {
        let starts = !last.is_alphanumeric() || (letter.is_uppercase() && !last.is_uppercase());
        match words.last_mut() {
            _ if !letter.is_alphanumeric() => {}
            Some(word) if !starts => word.extend(letter.to_lowercase()),
            _ => words.push(letter.to_lowercase().collect()),
        }
        last = letter;
    }
    words
}
