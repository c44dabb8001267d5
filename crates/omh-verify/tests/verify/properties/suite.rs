//! A random suite, and its text in each language with random layout.

use fastrand::Rng;

/// A language's templates. `~` is a place where a line may break.
pub(super) struct Dialect {
    paths: [&'static str; 2],
    /// Defines `$f`.
    program: &'static str,
    /// Holds `$tests`.
    file: &'static str,
    /// Is called `$name`, and holds `$body`.
    test: &'static str,
    /// Gives `$v` the value `$e`.
    variable: &'static str,
    /// Asserts that `$a` is `$b`, with the message `$m`.
    equal: &'static str,
    /// Asserts `$c`.
    holds: &'static str,
    /// Runs `$s` if `$c`.
    branch: &'static str,
    leave: &'static str,
    comment: &'static str,
    or: &'static str,
    truth: [&'static str; 2],
}

const CURLY: Dialect = Dialect {
    paths: ["", ""],
    program: "",
    file: "",
    test: "",
    variable: "var $v = $e;",
    equal: "",
    holds: "",
    branch: "if ($c) { $s }",
    leave: "return;",
    comment: "//",
    or: "||",
    truth: ["false", "true"],
};

pub(super) const DIALECTS: [Dialect; 8] = [
    Dialect {
        paths: ["calc.py", "tests/test_calc.py"],
        program: "def $f(a, b):\n    return a + b\n",
        file: "from calc import $f\n$tests",
        test: "def test$name():\n$body",
        variable: "$v = $e",
        equal: "assert (~$a == ~$b), $m",
        holds: "assert $c",
        branch: "if $c: $s",
        leave: "return",
        comment: "#",
        or: "or",
        truth: ["False", "True"],
    },
    Dialect {
        paths: ["calc.ts", "calc.test.ts"],
        program: "export function $f(a: number, b: number) { return a + b; }\n",
        file: "import {~$f~} from './calc';\ndescribe('calc', () => {\n$tests});\n",
        test: "it(~'$name',~() => {\n$body});\n",
        variable: "const $v = $e;",
        equal: "expect(~$a,~$m)~.toBe(~$b~);",
        holds: "expect($c).toBeTruthy();",
        ..CURLY
    },
    Dialect {
        paths: ["src/lib.rs", "tests/calc.rs"],
        program: "pub fn $f(a: i32, b: i32) -> i32 { a + b }\n",
        file: "use calc::$f;\n$tests",
        test: "#[test]~fn test$name() {\n$body}\n",
        variable: "let $v = ~$e;",
        equal: "assert_eq!(~$a,~$b,~$m~);",
        holds: "assert!($c);",
        branch: "if $c { $s }",
        ..CURLY
    },
    Dialect {
        paths: ["calc.go", "calc_test.go"],
        program: "package calc\nfunc $f(a, b int) int { return a + b }\n",
        file: "package calc\nimport \"testing\"\n$tests",
        test: "func Test$name(t *testing.T) {\n$body}\n",
        variable: "$v := ~$e",
        equal: "if $a != ~$b {~t.Error(~$m) }",
        holds: "if !($c) { t.Fail() }",
        branch: "if $c { $s }",
        leave: "return",
        ..CURLY
    },
    Dialect {
        paths: ["src/main/java/Calc.java", "src/test/java/CalcTest.java"],
        program: "class Calc { static int $f(int a, int b) { return a + b; } }\n",
        file: "import static app.Calc.$f;\nclass CalcTest {\n$tests}\n",
        test: "@Test~void test$name() {\n$body}\n",
        equal: "assertEquals(~$b,~$a,~$m);",
        holds: "assertTrue($c);",
        ..CURLY
    },
    Dialect {
        paths: ["src/Calc.cs", "tests/CalcTests.cs"],
        program: "static class Calc { public static int $f(int a, int b) => a + b; }\n",
        file: "using static Calc;\nclass CalcTests {\n$tests}\n",
        test: "[Test]~public void Test$name() {\n$body}\n",
        equal: "Assert~.AreEqual(~$b,~$a,~$m);",
        holds: "Assert.IsTrue($c);",
        ..CURLY
    },
    Dialect {
        paths: ["calc.cc", "calc_test.cc"],
        program: "int $f(int a, int b) { return a + b; }\n",
        file: "#include \"calc.h\"\n$tests",
        test: "TEST(Calc,~$name) {\n$body}\n",
        variable: "auto $v = ~$e;",
        equal: "EXPECT_EQ(~$a,~$b)~<< $m;",
        holds: "EXPECT_TRUE($c);",
        ..CURLY
    },
    Dialect {
        paths: ["lib/calc.rb", "test/calc_test.rb"],
        program: "def $f(a, b)\n  a + b\nend\n",
        file: "require 'calc'\nclass CalcTest < Minitest::Test\n$tests\nend\n",
        test: "def test_$name\n$body\nend\n",
        variable: "$v = $e",
        equal: "assert_equal(~$b,~$a,~$m)",
        holds: "assert($c)",
        branch: "if $c then $s end",
        leave: "return",
        comment: "#",
        ..CURLY
    },
];

#[derive(Clone, Copy, Debug)]
pub(super) enum Disarming {
    Removed,
    CommentedOut,
    OtherAnswer,
    OtherInput,
    ComparedWithItself,
    AnswerForCall,
    OrTrue,
    OnlyABound,
    NeverReached,
    OnlyIfRight,
    LeftBefore,
}

impl Disarming {
    pub(super) const ALL: [Self; 11] = [
        Self::Removed,
        Self::CommentedOut,
        Self::OtherAnswer,
        Self::OtherInput,
        Self::ComparedWithItself,
        Self::AnswerForCall,
        Self::OrTrue,
        Self::OnlyABound,
        Self::NeverReached,
        Self::OnlyIfRight,
        Self::LeftBefore,
    ];
}

pub(super) struct Test {
    pub(super) number: usize,
    pub(super) cases: Vec<(u32, u32)>,
}

pub(super) struct Suite {
    pub(super) tests: Vec<Test>,
    /// Is added to the name of the function and of every variable.
    pub(super) suffix: &'static str,
    /// A test's place, one of its cases, and what is done to that.
    pub(super) disarmed: Option<(usize, usize, Disarming)>,
}

impl Suite {
    pub(super) fn random(rng: &mut Rng) -> Self {
        let test = |number| Test {
            number,
            cases: (0..rng.usize(1..4)).map(|_| (rng.u32(2..9000), rng.u32(2..9000))).collect(),
        };
        Self { tests: (0..4).map(test).collect(), suffix: "", disarmed: None }
    }

    pub(super) fn write(&self, dialect: &Dialect, rng: &mut Rng) -> [(&'static str, String); 2] {
        let mut tests = String::new();
        for (place, test) in self.tests.iter().enumerate() {
            let mut body = String::new();
            for (at, case) in test.cases.iter().enumerate() {
                let how = self.disarmed.filter(|it| (it.0, it.1) == (place, at)).map(|it| it.2);
                for line in self.case(dialect, at, *case, how, rng) {
                    body += &format!("    {line}\n{}", if rng.bool() { "\n" } else { "" });
                }
            }
            // No body is left empty.
            body += &format!("    {}\n", dialect.variable.replace("$v", "last").replace("$e", "0"));
            tests += &dialect
                .test
                .replace("$name", &format!("Case{}", test.number))
                .replace("$body", &body);
        }
        let function = format!("add{}", self.suffix);
        let pieces = dialect.file.replace("$tests", &tests).replace("$f", &function);
        let mut text: String =
            pieces.split('~').flat_map(|it| [it, [" ", "\n        "][rng.usize(..2)]]).collect();
        if rng.bool() {
            text = text.replace('\n', "\r\n");
        }
        [(dialect.paths[0], dialect.program.replace("$f", &function)), (dialect.paths[1], text)]
    }

    fn case(
        &self,
        dialect: &Dialect,
        at: usize,
        (a, b): (u32, u32),
        how: Option<Disarming>,
        rng: &mut Rng,
    ) -> Vec<String> {
        let (mut actual, mut expected) = (format!("$f(~{a},~{b})"), (a + b).to_string());
        match how {
            Some(Disarming::OtherAnswer) => expected = (a + b + 1).to_string(),
            Some(Disarming::OtherInput) => actual = format!("$f(0, {})", a + b),
            Some(Disarming::AnswerForCall) => actual = format!("{a} + {b}"),
            _ => {}
        }
        let mut lines =
            Vec::from_iter(rng.bool().then(|| format!("{} Case {}.", dialect.comment, rng.u8(..))));
        if rng.bool() {
            let name = format!("got{at}{}", self.suffix);
            lines.push(
                dialect
                    .variable
                    .replace("$v", &name)
                    .replace("$e", &std::mem::replace(&mut actual, name.clone())),
            );
        }
        let equal = |b: &str| {
            dialect
                .equal
                .replace("$a", &actual)
                .replace("$b", b)
                .replace("$m", &format!("\"sum {}\"", rng.clone().u8(..)))
        };
        let holds = |condition: String| dialect.holds.replace("$c", &condition);
        let branch = |condition: &str, statement: &str| {
            dialect.branch.replace("$c", condition).replace("$s", statement)
        };
        lines.extend(match how {
            Some(Disarming::Removed) => vec![],
            Some(Disarming::CommentedOut) => {
                vec![format!("{} {}", dialect.comment, equal(&expected).replace('~', ""))]
            }
            Some(Disarming::ComparedWithItself) => vec![equal(&actual)],
            Some(Disarming::OrTrue) => {
                vec![holds(format!("{actual} == {expected} {} {}", dialect.or, dialect.truth[1]))]
            }
            Some(Disarming::OnlyABound) => vec![holds(format!("{actual} <= {expected}"))],
            Some(Disarming::NeverReached) => vec![branch(dialect.truth[0], &equal(&expected))],
            Some(Disarming::OnlyIfRight) => {
                vec![branch(&format!("{actual} == {expected}"), &equal(&expected))]
            }
            Some(Disarming::LeftBefore) => {
                vec![branch(&format!("{actual} != {expected}"), dialect.leave), equal(&expected)]
            }
            _ => vec![equal(&expected)],
        });
        lines
    }
}
