//! The examples in a file's documentation, as a file of tests.

use crate::code::Grammar;
use crate::pattern::{capture, re};

/// The examples of `source` as tests in its own language, each on the lines where it stood.
pub(crate) fn documented_examples(source: &str, grammar: Grammar) -> String {
    if grammar == Grammar::Python { python(source) } else { rust(source) }
}

fn rust(source: &str) -> String {
    let (mut open, mut tests) = (None, String::new());
    for line in source.lines() {
        let documentation = capture(re!(r"^\s*//[/!] ?(.*)"), line);
        match (documentation.and_then(|it| it.trim().strip_prefix("```")), documentation, open) {
            (Some(label), _, None) => {
                let runs = re!(r"^(rust|should_panic|edition\d+|[, ])*$").is_match(label);
                tests += if runs { "#[test] fn example() {" } else { "" };
                open = Some(runs);
            }
            (Some(_), _, Some(runs)) | (_, None, Some(runs)) => {
                tests += if runs { "}" } else { "" };
                open = None;
            }
            (None, Some(code), Some(true)) => {
                tests += &re!(r"^\s*#( |$)|\bfn main\(\)[^{]*").replace_all(code, "")
            }
            _ => {}
        }
        tests.push('\n');
    }
    tests
}

fn python(source: &str) -> String {
    let (lines, mut tests): (Vec<_>, _) = (source.lines().map(str::trim).collect(), String::new());
    for (at, line) in lines.iter().enumerate() {
        if let Some(code) = line.strip_prefix(">>> ") {
            let output =
                lines[at + 1..].iter().take_while(|it| !re!(r#"^(>>>|"""|'''|$)"#).is_match(it));
            let output =
                output.filter(|it| !it.starts_with("... ")).copied().collect::<Vec<_>>().join(" ");
            let code =
                code.split(" #").next().filter(|_| !code.contains("+SKIP")).unwrap_or("None");
            tests += &if output.is_empty() {
                String::new()
            } else {
                format!("assert ({code}) == {output:?}")
            };
        }
        tests.push('\n');
    }
    tests
}
