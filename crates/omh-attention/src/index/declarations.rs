//! A quick guess at the names that a file declares, in any language.
//!
//! Parsing every file would make indexing several times slower. The guess ranks files, and
//! [`syntax`](super::syntax) parses the few that come out on top.

use super::paths::{self, Kind};
use super::words::in_name;

/// The names, in order.
pub(super) fn guess<'a>(path: &str, text: &'a str) -> impl Iterator<Item = &'a str> {
    let is_code =
        !matches!(Kind::of_name(&format!("a.{}", paths::extension(path))), Kind::Doc | Kind::Data);
    let text = if is_code { text } else { "" };
    text.lines().filter_map(on_line)
}

/// The name that the line seems to declare.
pub(super) fn on_line(line: &str) -> Option<&str> {
    let code = line.trim_ascii();
    let is_outermost = !line.starts_with([' ', '\t']);
    let mut rest = code.strip_prefix('#').filter(|r| r.starts_with("define ")).unwrap_or(code);
    let (mut words, mut is_announced) = (0, false);
    loop {
        let (word, after) = rest.split_at(rest.find(|c| !in_name(c)).unwrap_or(rest.len()));
        match word {
            "" => return None,
            "fn" | "def" | "class" | "struct" | "enum" | "trait" | "interface" | "function"
            | "func" | "fun" | "type" | "union" | "module" | "record" | "object" | "protocol"
            | "macro_rules" | "define" | "defp" | "defmodule"
                if after.starts_with([' ', '!', '*']) =>
            {
                is_announced = true;
            }
            "const" | "static" | "var" | "let" | "val" if is_outermost => {}
            "pub" | "mut" | "self" if is_announced || word == "pub" => {}
            _ if is_announced => return Some(word),
            "if" | "else" | "elif" | "for" | "while" | "switch" | "match" | "case" | "catch"
            | "return" | "throw" | "raise" | "new" | "await" | "yield" | "assert" | "with"
            | "import" | "from" | "use" | "let" | "go" | "defer" | "impl" | "function" => {
                return None;
            }
            _ => {
                let after = after.trim_ascii_start();
                if after.starts_with('(') {
                    let is_header =
                        code.ends_with('{') && !code.contains("=>") && !code.contains("function");
                    let is_typed = (words > 0 || is_outermost) && code.ends_with([')', ',', '(']);
                    return (is_header || (is_typed && words > 0)).then_some(word);
                }
                if after.starts_with('=') || (after.starts_with(':') && !after.starts_with("::")) {
                    let is_import = after.contains("require(");
                    return (is_outermost && !is_import).then_some(word);
                }
            }
        }
        // Steps over `pub(crate)`, a Go receiver and type arguments.
        rest = after.trim_start_matches([' ', '\t', '!']);
        if let Some(close) =
            [('(', ')'), ('<', '>'), ('[', ']')].iter().find(|(open, _)| rest.starts_with(*open))
        {
            rest = rest.split_once(close.1)?.1;
        }
        rest = rest.trim_start_matches([' ', '*', '&', ':', '>', '~']);
        if word == "self" {
            rest = rest.trim_start_matches('.');
        }
        words += 1;
        if words > 7 {
            return None;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::on_line;

    #[test]
    fn tells_declarations_from_uses() {
        for (line, expected) in [
            ("    pub(crate) async fn load<T>(x: T) {", Some("load")),
            ("pub const LIMIT: usize = 3;", Some("LIMIT")),
            ("func (s *Server) Serve(l Listener) error {", Some("Serve")),
            ("  public static List<String> names(int a) {", Some("names")),
            ("static char *Parser::next(void)", Some("next")),
            ("  def self.build(x)", Some("build")),
            ("  async render(props) {", Some("render")),
            ("export const route = () => {", Some("route")),
            ("#define MAX 3", Some("MAX")),
            ("data class User(val id: Int)", Some("User")),
            ("const fs = require('fs');", None),
            ("    if (ready) {", None),
            ("    let total = sum(a);", None),
            ("    return load(x)", None),
            ("    load(x);", None),
            ("// fn old() {", None),
        ] {
            assert_eq!(on_line(line), expected, "{line}");
        }
    }
}
