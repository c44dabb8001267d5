//! Commands that run some tests and not the rest.

use crate::bar::{Language, Part, Reach, Touch};
use crate::globs::file_name;
use crate::pattern::re;

/// More names than this may not fit in a command.
const MAX_NAMES: usize = 200;

/// A command that starts the runner of `check` as the check does, for the tests `names` alone.
pub(super) fn only(check: &Reach, names: &[&str]) -> Option<String> {
    if !(1..=MAX_NAMES).contains(&names.len()) {
        return None;
    }
    let mut prelude = String::new();
    for (dir, command) in &check.commands {
        let is_keyword = |word: &&String| re!(r"^(if|then|else|do|!|\{|exec)$").is_match(word);
        let typed: Vec<_> = command.simple.typed.iter().skip_while(is_keyword).cloned().collect();
        if re!(r"^(export )?\w+=\S+$").is_match(&typed.join(" ")) {
            prelude += &format!("{}; ", typed.join(" "));
        } else if let Some(words) = narrow(check, &command.program(), typed, names) {
            return Some(prelude + &way_into(check, dir) + &words.join(" "));
        }
    }
    None
}

/// What comes before a command, so that it runs in `dir` with the programs that `check` has there.
fn way_into(check: &Reach, dir: &str) -> String {
    // A package manager puts the programs of its packages on the path.
    let is_packaged = check.uses(&["npm", "pnpm", "yarn", "bun"]);
    let path = if is_packaged { r#"PATH="$PWD/node_modules/.bin:$PATH"; "# } else { "" };
    if dir.is_empty() {
        return path.to_owned();
    }
    format!("{path}cd {} || exit; {path}", quote(&format!("./{dir}")))
}

/// The words `typed` with a filter for `names`, if `program` is a runner that has one.
fn narrow(
    check: &Reach,
    program: &[String],
    mut typed: Vec<String>,
    names: &[&str],
) -> Option<Vec<String>> {
    let line = program.iter().map(|word| file_name(word)).collect::<Vec<_>>().join(" ");
    let escape = |name: &&str| re!(r"[\\^$.|?*+()\[\]{}]").replace_all(name, r"\$0").into_owned();
    let pattern = format!("({})$", names.iter().map(escape).collect::<Vec<_>>().join("|"));
    let each = |prefix| names.iter().map(|it| quote(&format!("{prefix}{it}"))).collect::<Vec<_>>();
    let is_test_module = re!(r"^python[\d.]* test\S*\.py").is_match(&line)
        && check.text.contains("TestCase")
        && check.text.contains("unittest.main(");
    typed.retain(|word| !re!(r"^(-q|-f|--quiet|--failfast|--no-fail-fast)$").is_match(word));
    let filter = if re!(r"^(python[\d.]* (.* )?-m )?py\.?test\b").is_match(&line) {
        format!("--continue-on-collection-errors --maxfail=0 -k {}", quote(&names.join(" or ")))
    } else if is_test_module || re!(r"^(python[\d.]* (.* )?-m )?unittest\b").is_match(&line) {
        format!("-v {}", each("-k*.").join(" "))
    } else if re!(r"^cargo (\+\S+ )?(test|nextest run)\b").is_match(&line) {
        typed.truncate(typed.iter().position(|word| word == "--").unwrap_or(typed.len()));
        format!("--no-fail-fast -- {}", each("").join(" "))
    } else if line.starts_with("go test") {
        quote(&format!("-run=^{pattern}"))
    } else if re!(r"^(jest|vitest)\b").is_match(&line) {
        format!("-t {}", quote(&pattern))
    } else if line.starts_with("mocha") {
        format!("--grep {}", quote(&pattern))
    } else {
        let at = typed.iter().position(|word| word == "--test")?;
        typed.insert(at + 1, quote(&format!("--test-name-pattern={pattern}")));
        return re!(r"^(node|tsx) ").is_match(&line).then_some(typed);
    };
    typed.push(filter);
    Some(typed)
}

/// The usual way to run the files that gain tests, for a check that hides its runner.
pub(super) fn usual_runner(touches: &[Touch<'_>]) -> Option<Reach> {
    let growing = touches.iter().filter(|touch| !touch.new_tests.is_subset(&touch.old_tests));
    let first = growing.clone().next()?.file;
    let files = growing.filter(|touch| touch.file.language() == first.language());
    let files = files.map(|touch| quote(&touch.file.path)).collect::<Vec<_>>().join(" ");
    Some(Reach::bare(&match first.language() {
        Language::Python if first.after().contains("TestCase") => {
            format!("python3 -m unittest {files}")
        }
        Language::Python => format!("python3 -m pytest {files}"),
        Language::JavaScript if first.after().contains("node:test") => {
            format!("node --test {files}")
        }
        Language::Rust => "cargo test".to_owned(),
        _ => return None,
    }))
}

/// A command that runs a new test which is a program of its own.
pub(super) fn as_script(touch: &Touch<'_>) -> Option<String> {
    let (path, text) = (&touch.file.path, touch.file.after());
    let is_named_so = re!(r"(?i)(^|[_.-])(test|spec)|\.sh$").is_match(file_name(path));
    let defines_tests = !touch.new_tests.is_empty();
    let program = match touch.file.language() {
        _ if touch.part != Part::Test || touch.file.old.is_some() || !is_named_so => return None,
        Language::Shell if defines_tests => return None,
        Language::Shell if text.lines().next()?.contains("bash") => "bash",
        Language::Shell => "sh",
        Language::Python if !defines_tests => "PYTHONPATH=. python3",
        Language::JavaScript if !defines_tests && text.contains("assert") => "node",
        _ => return None,
    };
    Some(format!("{program} {}", quote(&format!("./{path}"))))
}

/// Only a NUL cannot be quoted, and no test's name holds one.
fn quote(word: &str) -> String {
    shlex::try_quote(word).unwrap_or_default().into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_narrowed_command_has_only_the_preparation_that_it_needs() {
        let path = r#"PATH="$PWD/node_modules/.bin:$PATH""#;
        for (check, narrowed) in [
            ("cargo test", "cargo test --no-fail-fast -- a"),
            (
                "export A=1; cd api && cargo test",
                "export A=1; cd ./api || exit; cargo test --no-fail-fast -- a",
            ),
            ("cd web; npm ci; jest", &format!("{path}; cd ./web || exit; {path}; jest -t '(a)$'")),
        ] {
            assert_eq!(only(&Reach::bare(check), &["a"]).unwrap(), narrowed);
        }
    }
}
