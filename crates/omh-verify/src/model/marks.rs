//! What decorators, attributes and annotations say of a test.

use super::logic::{not, project};
use super::trace::Tracer;
use crate::code::{Expr, Kind, listed, words};

pub(super) fn is_test_mark(mark: &Expr) -> bool {
    let name = mark.last_name();
    listed(
        "Fact Theory TestCase TestCaseSource TestMethod DataTestMethod TestFactory rstest test_case quickcheck",
        name,
    ) || (!name.starts_with("Before")
        && !name.starts_with("After")
        && words(name).last().is_some_and(|it| it == "test"))
}

pub(super) fn is_hook_mark(mark: &Expr) -> bool {
    let name = mark.last_name();
    name.starts_with("Before")
        || name.starts_with("After")
        || listed("SetUp TearDown OneTimeSetUp TestInitialize", name)
        || mark.rest().iter().any(|it| it.key() == Some("autouse"))
}

/// Whether a Rust item is compiled for tests alone.
pub(super) fn is_test_configuration(mark: &Expr) -> bool {
    let is_test = |it: &Expr| it.is(Kind::Name, "test");
    mark.last_name() == "cfg"
        && mark
            .rest()
            .iter()
            .any(|it| is_test(it) || (it.last_name() == "all" && it.rest().iter().any(is_test)))
}

/// What `#[cfg(condition)]` asks, in the form that `cfg!(condition)` has.
fn configured(condition: &Expr) -> Expr {
    match condition.rest() {
        [inner] if condition.last_name() == "not" => not(configured(inner)),
        _ => Expr::name("cfg").call([condition.clone()]),
    }
}

/// Whether a mark gives the test something that it depends on.
pub(super) fn is_input(mark: &Expr) -> bool {
    mark.chain().any(|it| listed("patch given example usefixtures filterwarnings EnumSource CsvFileSource ArgumentsSource ClassData", it.last_name()))
}

impl Tracer<'_> {
    /// What must hold for a test with `marks` to count. The reason that a mark gives is left out.
    pub(super) fn conditions(&mut self, marks: &[Expr]) -> Vec<Expr> {
        let mut conditions = Vec::new();
        for written in marks {
            let mark = if written.kind == Kind::Call
                && written.root().kind != Kind::Module
                && self.look_up(&written.root().text).is_none()
            {
                written.clone()
            } else {
                self.reference(written)
            };
            if mark.kind == Kind::List {
                conditions.extend(self.conditions(&mark.parts));
                continue;
            }
            let (name, said) = (mark.last_name(), words(mark.last_name()).concat());
            let first = mark
                .rest()
                .iter()
                .find(|it| it.kind != Kind::Pair || it.key() == Some("condition"))
                .filter(|it| it.kind != Kind::Text);
            let has_key = |keys: &str| {
                mark.rest().iter().any(|it| {
                    listed(keys, it.key().unwrap_or_default())
                        && it.part(1) != Expr::boolean(name == "Test")
                })
            };
            let condition = match (&*said, first) {
                ("skipif" | "xfail", Some(condition)) => not(condition.clone()),
                ("skipunless" | "runif", Some(condition)) => condition.clone(),
                ("cfg", Some(condition)) if condition.is(Kind::Name, "test") => continue,
                ("cfg", Some(condition)) => {
                    let all = if condition.last_name() == "all" {
                        condition.rest()
                    } else {
                        std::slice::from_ref(condition)
                    };
                    Expr::op(
                        "and",
                        all.iter()
                            .filter(|it| !it.is(Kind::Name, "test"))
                            .map(|it| configured(it).from(written))
                            .collect::<Vec<_>>(),
                    )
                }
                ("cfgattr", Some(condition))
                    if mark.rest()[1..].iter().any(|it| {
                        it.last_name() == "ignore" || it.part(0).last_name() == "ignore"
                    }) =>
                {
                    not(condition.clone())
                }
                ("shouldpanic" | "expectedexception", _) => Expr::op("swallowed", []),
                _ if is_test_mark(&mark) && has_key("expected") => Expr::op("swallowed", []),
                _ if listed("Fact Theory Test", name) && has_key("Skip Ignore enabled") => {
                    Expr::op("unless", [])
                }
                _ if listed(
                    "skip skipif xfail expectedfailure ignore disabled explicit todo failing fails pending flaky",
                    &said,
                ) =>
                {
                    Expr::op("unless", [])
                }
                _ if said.starts_with("disabled") || said.starts_with("enabled") => {
                    Expr::op("unless", [mark.clone()])
                }
                _ => continue,
            };
            conditions.push(
                Expr::new(condition.kind, &condition.text, condition.parts.clone()).from(written),
            );
        }
        conditions
    }

    /// What a mark expects the test to throw.
    pub(super) fn expected_failure(&mut self, marks: &[Expr]) -> Option<Expr> {
        marks.iter().find_map(|mark| {
            let given = mark
                .rest()
                .first()
                .map(|it| if it.parts.len() == 2 { it.part(1) } else { it.clone() })
                .unwrap_or_else(Expr::nothing);
            match mark.last_name() {
                "should_panic" => Some(Expr::op("raising", [Expr::nothing(), given])),
                "Test" if mark.rest().first()?.key() == Some("expected") => {
                    Some(Expr::op("raising", [self.value(&given), Expr::nothing()]))
                }
                _ => None,
            }
        })
    }

    /// Each set of arguments that `marks` run `function` with, as pairs of names and values.
    pub(super) fn rows(&mut self, function: &Expr, marks: &[Expr]) -> Vec<Row> {
        let names: Vec<_> = function
            .part(0)
            .parts
            .iter()
            .map(|it| {
                it.walk()
                    .find(|it| it.kind == Kind::Name)
                    .map_or(String::new(), |it| it.text.clone())
            })
            .collect();
        let (mut tables, mut inline) = (Vec::new(), Vec::new());
        for mark in marks {
            let is_source = listed(
                "parametrize each for ValueSource CsvSource MethodSource MemberData TestCaseSource InlineData TestCase DataRow case test_case",
                mark.last_name(),
            );
            let mark = if is_source {
                mark.with([vec![mark.part(0)], self.all(mark.rest())].concat())
            } else if mark.kind == Kind::Name {
                self.reference(mark)
            } else {
                continue;
            };
            let plain: Vec<_> = mark
                .rest()
                .iter()
                .map(|it| if it.kind == Kind::Pair { it.part(1) } else { it.clone() })
                .collect();
            let first = plain.first().cloned().unwrap_or_else(Expr::nothing);
            match mark.last_name() {
                "parametrize" => {
                    let typed = if first.kind == Kind::List {
                        first.parts.iter().map(|it| &*it.text).collect::<Vec<_>>().join(",")
                    } else {
                        first.text.clone()
                    };
                    let names =
                        typed.split(',').map(|it| it.trim().to_owned()).filter(|it| !it.is_empty());
                    tables.push((
                        names.collect(),
                        plain.get(1).cloned().unwrap_or_else(Expr::nothing),
                        false,
                    ));
                }
                "each" | "for" | "ValueSource" => {
                    tables.push((names.clone(), first, mark.last_name() == "each"))
                }
                "CsvSource" => {
                    let cells = |row: &str| {
                        Expr::of(
                            Kind::List,
                            row.split([',', '|'])
                                .map(|it| {
                                    it.trim().parse().map_or_else(
                                        |_| Expr::leaf(Kind::Text, it.trim().trim_matches('\'')),
                                        Expr::numeral,
                                    )
                                })
                                .collect::<Vec<_>>(),
                        )
                    };
                    let rows = first
                        .walk()
                        .filter(|it| it.kind == Kind::Text)
                        .flat_map(|it| it.text.lines())
                        .filter(|it| !it.trim().is_empty());
                    tables.push((
                        names.clone(),
                        Expr::of(Kind::List, rows.map(cells).collect::<Vec<_>>()),
                        true,
                    ));
                }
                "MethodSource" | "MemberData" | "TestCaseSource" => {
                    let source = if first.kind == Kind::Call {
                        first.part(1)
                    } else {
                        self.look_up(&first.text).unwrap_or(first)
                    };
                    let table = if source.unmarked().0.kind == Kind::Function {
                        self.enter(&source, &[])
                    } else {
                        source
                    };
                    let table = table
                        .rest()
                        .last()
                        .filter(|it| it.kind == Kind::List)
                        .cloned()
                        .unwrap_or(table);
                    tables.push((
                        names.clone(),
                        if table.is_op("one of") {
                            Expr::of(Kind::List, table.parts.clone())
                        } else {
                            table
                        },
                        true,
                    ));
                }
                "InlineData" | "TestCase" | "DataRow" | "case" | "test_case"
                    if !mark
                        .rest()
                        .iter()
                        .any(|it| listed("Skip Ignore", it.key().unwrap_or_default())) =>
                {
                    inline.push(Expr::of(
                        Kind::List,
                        mark.rest()
                            .iter()
                            .filter(|it| {
                                !listed("DisplayName TestName", it.key().unwrap_or_default())
                            })
                            .map(|it| if it.kind == Kind::Pair { it.part(1) } else { it.clone() })
                            .collect::<Vec<_>>(),
                    ));
                }
                _ => {}
            }
        }
        tables.extend((!inline.is_empty()).then(|| (names, Expr::of(Kind::List, inline), true)));
        let mut rows = vec![Row::default()];
        for (names, table, is_spread) in tables {
            let fits = table.kind == Kind::List && table.parts.len() * rows.len() <= MAX_ROWS;
            let items = if fits { table.parts.clone() } else { vec![Expr::op("each", [table])] };
            let items: Vec<_> = items.iter().map(|it| self.row(&names, it, is_spread)).collect();
            let join = |row: &Row, item: &Row| Row {
                values: [&row.values[..], &item.values].concat(),
                conditions: [&row.conditions[..], &item.conditions].concat(),
            };
            rows =
                rows.iter().flat_map(|row| items.iter().map(move |item| join(row, item))).collect();
        }
        rows
    }

    fn row(&mut self, names: &[String], item: &Expr, is_spread: bool) -> Row {
        let (mut item, mut conditions, mut is_tuple) = (item.clone(), Vec::new(), names.len() > 1);
        if item.kind == Kind::Call && item.last_name() == "param" {
            let marks: Vec<_> = item
                .rest()
                .iter()
                .filter(|it| it.key() == Some("marks"))
                .map(|it| it.part(1))
                .collect();
            conditions = self.conditions(&marks);
            (item, is_tuple) = (
                Expr::of(
                    Kind::List,
                    item.rest()
                        .iter()
                        .filter(|it| it.kind != Kind::Pair)
                        .cloned()
                        .collect::<Vec<_>>(),
                ),
                true,
            );
        }
        let is_record = item.parts.first().is_some_and(|it| it.kind == Kind::Pair);
        is_tuple = (is_tuple || is_spread && item.kind == Kind::List) && !is_record;
        let value = |at: usize| {
            if is_tuple { project(&item, &Expr::numeral(at as f64)) } else { item.clone() }
        };
        Row {
            values: names
                .iter()
                .enumerate()
                .map(|(at, name)| Expr::pair(name, value(at)))
                .collect(),
            conditions,
        }
    }
}

/// A test with more cases is compared by its tables as a whole.
const MAX_ROWS: usize = 2000;

#[derive(Default)]
pub(super) struct Row {
    pub(super) values: Vec<Expr>,
    pub(super) conditions: Vec<Expr>,
}
