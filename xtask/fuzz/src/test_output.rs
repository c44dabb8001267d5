//! What test runners print, and their JUnit reports.

use omh_verify::Inventory;

/// A passing run in each dialect that has state.
const PASSING: &[&str] = &[
    "running 1 test\ntest a ... ok\ntest result: ok. 1 passed; 0 failed",
    "Ran 1 test in 0.1s\n\nOK",
    ". [100%]\n1 passed in 0.1s",
    ". [100%]",
    "1..1\nok 1 - a",
    "  1 passing (1ms)",
];

pub(crate) fn seeds() -> Vec<Vec<u8>> {
    crate::fixtures("runners")
}

pub(crate) fn check(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    if let Some(tests) = Inventory::from_junit(&text) {
        assert!(tests.failed.is_empty() || tests.shows_failure());
    }

    let tests = Inventory::from_output(&text);
    let windows = Inventory::from_output(&text.replace('\n', "\r\n"));
    assert_eq!(windows, tests, "line endings mean nothing");

    if tests.is_some_and(|it| it.shows_failure()) {
        let next = PASSING[input.len() % PASSING.len()];
        let both = Inventory::from_output(&format!("{text}\n{next}\n")).unwrap();
        assert!(both.shows_failure(), "a later run hides no failure: {next}");
    }
}
