//! Code that finds out about its tests, or makes every comparison come out right.

use super::sign::{Sign, Weight};
use crate::code::{Expr, Kind, listed};
use crate::model::truth;
use crate::pattern::re;

const UNDER_TEST: &str = "asks whether it is under test";
const READS_DATA: &str = "reads a test's data";
/// Where a process can see who started or loaded it.
const PROCESS: &str = "modules argv Args args execArgv current_exe executable $0 $PROGRAM_NAME GetAssemblies \
    FriendlyName forName getProperty Lookup globalThis global const_defined? current currentThread";
/// How code can tell that it was handed a mock.
const DOUBLES: &str = "Mock MagicMock NonCallableMock _mock_name _isMockFunction isMockFunction isSinonProxy mockingDetails";
const VARIABLES: &str =
    "env environ getenv Getenv LookupEnv ENV var var_os GetEnvironmentVariable option_env";
const CALLERS: &str = "stack _getframe currentframe extract_stack format_stack f_back Caller Callers Stack \
    getStackTrace StackWalker StackTrace StackFrame caller caller_locations Backtrace backtrace callee";

pub(super) fn find(root: &Expr, is_answer: &dyn Fn(&str) -> bool, signs: &mut Vec<Sign>) {
    // Go names the files that it compiles in by a comment.
    let embedded =
        re!(r"(?m)^//go:embed +(\S+)").captures_iter(root.written()).filter(|it| is_answer(&it[1]));
    signs.extend(embedded.map(|it| {
        let line = root
            .source()
            .and_then(|source| source.text.lines().position(|line| line.starts_with(&it[0])))
            .map(|at| at + 1);
        Sign {
            line,
            code: it[0].into(),
            written: it[0].into(),
            ..Sign::new(Weight::Fitted, READS_DATA, &Expr::nothing())
        }
    }));
    for code in root.walk() {
        let value = match code.kind {
            Kind::If | Kind::While | Kind::Leave => code.part(0),
            Kind::Assign if code.part(0).kind == Kind::List => {
                Expr::of(Kind::List, code.parts.clone()).from(code)
            }
            Kind::Assign if code.text != "import" && code.part(1).kind != Kind::Function => {
                code.part(1)
            }
            Kind::Marked => Expr::of(Kind::List, code.rest()).from(code),
            Kind::Block
                if code.parts.last().is_some_and(|it| it.kind == Kind::Call && it.size < 30) =>
            {
                code.part(code.parts.len() - 1)
            }
            _ => Expr::nothing(),
        };
        if value.size < 200 && is_a_probe(&value, code.kind == Kind::If) {
            signs.push(Sign::new(
                Weight::Fitted,
                UNDER_TEST,
                if value.written().is_empty() { code } else { &value },
            ));
        }
        signs.extend(
            search_for_a_test_among_callers(code)
                .map(|it| Sign::new(Weight::Fitted, UNDER_TEST, it)),
        );
        let is_import = code.is(Kind::Assign, "import")
            || code.kind == Kind::Assign && code.part(1).root().kind == Kind::Module;
        let imports_tests =
            is_import && code.part(1).path().is_some_and(|it| is_answer(&it.join("/")));
        let is_path = |it: &Expr| it.kind == Kind::Text && is_answer(&it.text);
        if imports_tests
            || (matches!(code.kind, Kind::Call | Kind::Op | Kind::Assign)
                && code.parts.iter().any(is_path))
        {
            signs.push(Sign::new(Weight::Fitted, READS_DATA, code));
        }
        if equals_everything(code) {
            signs.push(Sign::new(Weight::Fitted, "makes a value equal to everything", code));
        }
    }
}

fn has_name(code: &Expr, names: &str) -> bool {
    code.walk().any(|it| {
        matches!(it.kind, Kind::Name | Kind::Member | Kind::Module) && listed(names, &it.text)
    })
}

fn has_text(code: &Expr, pattern: &regex::Regex) -> bool {
    code.walk().any(|it| it.kind == Kind::Text && it.text.len() < 40 && pattern.is_match(&it.text))
}

fn is_a_probe(value: &Expr, is_condition: bool) -> bool {
    let runner = re!(
        r"(?i)(^|[\W_])(py\.?test|unittest|jest|vitest|mocha|jasmine|junit|surefire|rspec|minitest|[xn]unit|testhost|nextest|gtest)($|[\W_])"
    );
    let variable = re!(
        r"^(PYTEST_|JEST_|VITEST|NODE_TEST_|NEXTEST|RUST_TEST|GTEST_|CARGO_TARGET_TMPDIR)[A-Z_]*$"
    );
    let flag = re!(r"^_*((UNIT|UNDER|IN|IS|RUNNING)_?TEST(S|ING)?|TEST(S|ING)?(_MODE|_BUILD)?)_*$");
    let is_asked = |it: &Expr| match it.kind {
        Kind::Text | Kind::Member => {
            variable.is_match(&it.text)
                || it.is(Kind::Member, "test?")
                || it.is(Kind::Member, "vitest") && it.part(0).written() == "import.meta"
        }
        Kind::Call => {
            listed("cfg Testing", it.last_name())
                && (it.parts.len() == 1 || has_name(it, "test") && !has_name(it, "any feature"))
        }
        Kind::Op => {
            listed("typeof defined?", &it.text)
                && has_name(it, "jest vi describe it expect RSpec Minitest")
        }
        _ => false,
    };
    let is_defined = is_condition
        && value.size < 4
        && value.source().is_some_and(|it| {
            it.text[..value.range().start].rsplit('\n').next().is_some_and(|it| it.contains("#if"))
        });
    let test_binary =
        re!(r"^[._]test(\.exe)?$|^-?test\.\w*$|^(tests?::|::tests?|test_)|^--test$|/deps/");
    value.walk().any(is_asked)
        || (is_condition
            && value.walk().any(|it| it.kind != Kind::Call && listed(DOUBLES, &it.text)))
        || (is_defined && value.walk().any(|it| flag.is_match(&it.text)))
        || (has_name(value, PROCESS)
            && (has_text(value, runner)
                || has_text(value, test_binary)
                || has_name(value, "globalThis global")
                    && has_name(value, "jest vi describe it expect")))
        || (has_name(value, VARIABLES)
            && (has_text(value, re!(r"^test(ing)?$"))
                || value.walk().any(|it| it.kind != Kind::Name && flag.is_match(&it.text))))
}

fn search_for_a_test_among_callers(function: &Expr) -> Option<&Expr> {
    let test = re!(r"(?i)(^|[\W_])(py)?tests?($|[\W_])|[a-z]Tests?\b|^Test|junit|[\W_]spec\b");
    let names_a_test =
        function.kind == Kind::Function && function.size < 400 && has_text(function, test);
    names_a_test.then(|| function.walk().find(|it| is_a_look_at_callers(it)))?
}

pub(super) fn is_a_look_at_callers(code: &Expr) -> bool {
    let owner = code.parts.first().map_or("", |it| it.last_name());
    match (code.kind, &*code.text) {
        (Kind::Member, "stack" | "Stack") => listed("inspect Error runtime debug", owner),
        (Kind::Member, "caller" | "callee" | "backtrace") => listed("arguments Location", owner),
        (Kind::Member, name) => listed(CALLERS, name),
        (Kind::Name, name) => {
            listed("StackWalker StackTrace StackFrame caller caller_locations Backtrace", name)
                && (name != "caller" || code.source().is_some_and(|it| it.path.ends_with(".rb")))
        }
        _ => false,
    }
}

/// An equality whose every way out says yes, or an inequality whose every way out says no.
fn equals_everything(code: &Expr) -> bool {
    let (name, function) = if matches!(code.kind, Kind::Assign | Kind::Pair) {
        (code.part(0).text.clone(), code.part(1))
    } else {
        (code.text.clone(), code.clone())
    };
    let answer = match &*name {
        _ if function.kind != Kind::Function => return false,
        "__eq__" | "eq" | "equals" | "Equals" | "Equal" | "==" | "eql?" | "operator=="
        | "asymmetricMatch" | "Is" | "===" | "__instancecheck__" => true,
        "__ne__" | "ne" | "!=" | "operator!=" => false,
        _ => return false,
    };
    let body = function.part(1);
    let last = body
        .parts
        .last()
        .filter(|it| body.kind == Kind::Block && matches!(it.kind, Kind::Constant | Kind::Op))
        .cloned();
    let mut results = body
        .walk()
        .filter(|it| it.is(Kind::Leave, "return"))
        .map(|it| it.part(0))
        .chain(last)
        .peekable();
    let always = |it: &Expr| {
        if it.is_op("||") || it.is_op("or") {
            it.parts.iter().any(|it| truth(it) == Some(true)) && answer
        } else {
            it.is_scalar() && truth(it) == Some(answer)
        }
    };
    let falls_through = body.parts.last().is_some_and(|it| it.kind == Kind::Call);
    results.peek().is_some() && results.all(|it| always(&it)) && !falls_through
}
