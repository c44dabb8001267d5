//! Strings and numbers by their value, however they are spelt.

use omh_syntax::Node;

use super::lower::{Lowering, children};
use super::{Expr, Grammar, Kind};
use crate::pattern::re;

impl Lowering<'_> {
    pub(super) fn literal(&mut self, node: Node<'_>) -> Option<Expr> {
        let text = self.spelling(node);
        Some(match node.kind() {
            "true" | "false" | "boolean_literal" => {
                Expr::boolean(text.eq_ignore_ascii_case("true"))
            }
            "undefined" => Expr::leaf(Kind::Constant, text),
            "none" | "null" | "nil" | "null_literal" | "nullptr" => Expr::null(),
            "integer"
            | "float"
            | "number"
            | "integer_literal"
            | "float_literal"
            | "int_literal"
            | "number_literal"
            | "real_literal"
            | "decimal_integer_literal"
            | "hex_integer_literal"
            | "decimal_floating_point_literal" => number(text),
            "simple_symbol" | "hash_key_symbol" => {
                Expr::leaf(Kind::Text, text.trim_start_matches(':'))
            }
            "word" | "test_operator" => Expr::leaf(Kind::Text, text),
            "regex" if self.grammar != Grammar::Ruby => {
                Expr::op("regex", [Expr::leaf(Kind::Text, text.trim_matches('/'))])
            }
            "regex" => Expr::op("regex", [self.string(node)]),
            "concatenated_string" | "chained_string" | "concatenation" => {
                Expr::op("concat", self.all(node))
            }
            "heredoc_beginning" => {
                let later = |it: Node<'_>| {
                    std::iter::successors(it.next_sibling(), Node::next_sibling)
                        .find(|it| it.kind() == "heredoc_body")
                        .map(|it| it.byte_range())
                };
                let body = std::iter::successors(Some(node), Node::parent).find_map(later)?;
                Expr::leaf(Kind::Text, self.text.get(body)?.rsplit_once('\n')?.0)
            }
            "string"
            | "string_literal"
            | "raw_string_literal"
            | "interpreted_string_literal"
            | "template_string"
            | "verbatim_string_literal"
            | "interpolated_string_expression"
            | "char_literal"
            | "character_literal"
            | "rune_literal"
            | "raw_string"
            | "bare_string"
            | "bare_symbol" => self.string(node),
            _ => return None,
        })
    }

    fn string(&mut self, node: Node<'_>) -> Expr {
        let text = self.spelling(node);
        let prefix = text[..text.find(['"', '\'', '`']).unwrap_or(0).min(3)]
            .chars()
            .filter(|_| self.grammar != Grammar::Ruby);
        let prefix: String = prefix.flat_map(char::to_lowercase).collect();
        let is_raw =
            prefix.contains(['r', '@']) || node.kind().starts_with("raw") || node.kind() == "regex";
        let value = |text: &str| {
            Expr::leaf(Kind::Text, if is_raw { text.to_owned() } else { unescaped(text) })
        };
        let mut pieces = Vec::new();
        for child in children(node) {
            let kind = child.kind();
            if kind.ends_with("content")
                || kind.ends_with("fragment")
                || kind == "escape_sequence"
                || kind == "character"
            {
                pieces.push(value(self.spelling(child)));
            } else if !kind.ends_with("start")
                && !kind.ends_with("end")
                && !kind.contains("delimiter")
            {
                pieces.push(self.lower(child));
            }
        }
        if node.named_child_count() == 0 {
            pieces.push(value(
                text.get(prefix.len() + 1..text.len().saturating_sub(1)).unwrap_or_default(),
            ));
        }
        let string = if pieces.iter().all(|it| it.kind == Kind::Text) {
            Expr::leaf(Kind::Text, pieces.iter().map(|it| &*it.text).collect::<String>())
        } else {
            Expr::op("concat", pieces)
        };
        if self.grammar == Grammar::Python && prefix.contains('b') {
            Expr::op("bytes", [string])
        } else {
            string
        }
    }
}

fn unescaped(text: &str) -> String {
    if !text.contains('\\') {
        return text.to_owned();
    }
    let escape = re!(r"(?s)\\(?:\n\s*|[xuU]\{?([0-9a-fA-F]{2,8})\}?|(.))");
    let value =
        |found: &regex::Captures<'_>| match (found.get(1), found.get(2).map(|it| it.as_str())) {
            (Some(code), _) => u32::from_str_radix(code.as_str(), 16)
                .ok()
                .and_then(char::from_u32)
                .map_or(code.as_str().to_lowercase(), String::from),
            (_, Some("n")) => "\n".into(),
            (_, Some("t")) => "\t".into(),
            (_, Some("r")) => "\r".into(),
            (_, Some(same @ ("\\" | "'" | "\"" | "`" | "$"))) => same.into(),
            (_, Some(_)) => found[0].to_owned(),
            (_, None) => String::new(),
        };
    escape.replace_all(text, value).into_owned()
}

fn number(text: &str) -> Expr {
    let digits = text.replace(['_', '\''], "").to_lowercase();
    let digits = re!(r"([iu](8|16|32|64|128|size)|[uln]+)$").replace(&digits, "");
    let radix = [("0x", 16), ("0o", 8), ("0b", 2)]
        .into_iter()
        .find_map(|(prefix, radix)| u128::from_str_radix(digits.strip_prefix(prefix)?, radix).ok());
    match radix.or_else(|| digits.parse().ok()) {
        Some(whole) => Expr::leaf(Kind::Number, whole.to_string()),
        None => re!(r"(f32|f64|[fdm])$")
            .replace(&digits, "")
            .parse()
            .map_or_else(|_| Expr::name(text), Expr::numeral),
    }
}
