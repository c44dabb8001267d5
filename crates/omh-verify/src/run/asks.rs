//! Asks runners to name every test, and to go on past a failure. Neither changes a verdict.

use std::ops::Range;

use omh_syntax::Node;

use crate::bar::{Checker, Command, Reach, Runner};
use crate::pattern::re;

/// The variable that holds the folder for Go's profile.
pub(super) const GO_COVERAGE: &str = "OMH_COVERAGE";

/// The variable that holds the folder for reports of tests.
pub(super) const REPORTS: &str = "OMH_REPORTS";

/// Shell commands that ask through variables, and so reach a runner that a script starts.
pub(super) fn variables(check: &Reach) -> String {
    let exports = [
        (
            check.uses(&["pytest", "py.test"]),
            r#"PYTEST_ADDOPTS="-rpfE --continue-on-collection-errors --maxfail=0 ${PYTEST_ADDOPTS-}""#,
        ),
        (
            check.uses(&["go"]) && check.uses(&["test"]),
            r#"GOFLAGS="$(go env GOFLAGS 2>/dev/null) -v""#,
        ),
        (check.uses(&["make", "gmake"]), r#"MAKEFLAGS="${MAKEFLAGS-} -k""#),
        (
            check.uses(&["rspec", "rake"]),
            r#"SPEC_OPTS="${SPEC_OPTS-} -f progress -f json -o '$OMH_REPORTS/rspec.json'""#,
        ),
        // MSBuild reads these as properties. Unlike options, they upset no other test platform.
        (check.uses(&["dotnet"]), r#"VSTestLogger=trx VSTestResultsDirectory="$OMH_REPORTS""#),
        (check.uses(&["pnpm"]), "npm_config_bail=false pnpm_config_bail=false"),
    ];
    exports.iter().filter(|it| it.0).map(|(_, export)| format!("export {export}; ")).collect()
}

/// The edits to `command`, which is `node` in the text of `check`, that ask the same of it.
pub(super) fn options(
    node: Node<'_>,
    command: &Command,
    check: &Reach,
    measures_go: bool,
) -> Vec<(Range<usize>, String)> {
    let text = |word: &Node<'_>| check.command.get(word.byte_range()).unwrap_or_default();
    let words: Vec<_> = node.children_by_field_name("argument", &mut node.walk()).collect();
    let own = words.split(|it| text(it) == "--").next().unwrap_or_default();
    let end = own.last().map_or(node.end_byte(), Node::end_byte);
    let (unwanted, wanted) = match command.checker() {
        _ if node.kind() != "command" => return Vec::new(),
        Some(Checker::Runner(runner)) => {
            let line = command.line();
            (stopping(runner), reporting(runner, &line, end).unwrap_or(going_on(runner, &line)))
        }
        _ => (None, handed_on(command, check).unwrap_or_default()),
    };
    let dropped = own.iter().filter(|it| unwanted.is_some_and(|option| option.is_match(text(it))));
    let mut edits: Vec<_> = dropped.map(|it| (it.byte_range(), String::new())).collect();
    edits.extend((!wanted.is_empty()).then(|| (end..end, format!(" {wanted} "))));
    if let Some(test) = own.iter().find(|it| measures_go && text(it) == "test")
        && command.checker() == Some(Checker::Runner(Runner::Go))
    {
        // In `GOFLAGS` this would also reach what the tests themselves build.
        let options = format!(r#" -coverpkg=./... -coverprofile="${GO_COVERAGE}/go.out""#);
        edits.push((test.end_byte()..test.end_byte(), options));
    }
    edits
}

/// The options that hide names or stop at a failure, and that no later one overrides.
fn stopping(runner: Runner) -> Option<&'static regex::Regex> {
    match runner {
        Runner::Cargo => Some(re!(r"^(-q|--quiet|--(no-)?fail-fast|--n?ff|--max-fail=\S+)$")),
        Runner::Go => Some(re!(r"^--?failfast(=true)?$")),
        Runner::Jest | Runner::Mocha => Some(re!(r"^(-b|--bail(=\S+)?)$")),
        Runner::Unittest => Some(re!(r"^(-f|--failfast)$")),
        Runner::Vitest => Some(re!(r"^--bail=\S+$")),
        Runner::CTest | Runner::PhpUnit => Some(re!(r"^--stop-on-(failure|error|defect)$")),
        Runner::Node | Runner::Pytest => None,
    }
}

/// The option that has a runner write its report, to a file that `number` sets apart.
fn reporting(runner: Runner, line: &str, number: usize) -> Option<String> {
    let option = match runner {
        Runner::CTest => "--output-junit",
        Runner::PhpUnit => "--log-junit",
        _ => return None,
    };
    (!line.contains(option)).then(|| format!(r#"{option} "${REPORTS}/{number}.xml""#))
}

fn going_on(runner: Runner, line: &str) -> String {
    let option = match runner {
        Runner::Cargo if !re!(r"--no-run|--max-fail ").is_match(line) => "--no-fail-fast",
        Runner::Pytest => "-rpfE --maxfail=0",
        Runner::Unittest => "-v",
        Runner::Jest => "--bail=0",
        Runner::Mocha => "--no-bail",
        Runner::Vitest if !line.contains("--bail ") => "--bail=0",
        _ => "",
    };
    format!("{option} {}", naming(runner, line).unwrap_or_default()).trim().to_owned()
}

fn naming(runner: Runner, line: &str) -> Option<&'static str> {
    match runner {
        _ if re!(r" --(verbose|reporter|json)").is_match(line) => None,
        Runner::Jest => Some("--verbose"),
        Runner::Vitest => Some("--reporter=verbose"),
        _ => None,
    }
}

/// What a package manager can hand on to a script that is nothing but a runner.
fn handed_on(command: &Command, check: &Reach) -> Option<String> {
    let [_, (_, started)] = check.commands.as_slice() else { return None };
    let Checker::Runner(runner) = started.checker()? else { return None };
    let line = command.line();
    let manager = re!(r"^(npm|pnpm|yarn) (run )?\w[\w:-]*( --silent| -s)?$").captures(&line)?;
    let separator = if &manager[1] == "npm" { "-- " } else { "" };
    Some(format!("{separator}{}", naming(runner, &started.line())?))
}
