//! What real runners printed for one suite; see `fixtures/runners/record.sh`.

use std::collections::BTreeSet;

use omh_verify::Inventory;

fn recording(name: &str) -> String {
    let path = format!("{}/../../fixtures/runners/{name}.txt", env!("CARGO_MANIFEST_DIR"));
    std::fs::read_to_string(path).unwrap().split_once('\n').unwrap().1.replace("<ESC>", "\u{1b}")
}

fn counts(tests: &Inventory) -> (u64, u64, u64) {
    (tests.counts.passed, tests.counts.failed, tests.counts.skipped)
}

#[track_caller]
fn assert_names(found: &BTreeSet<String>, expected: &[&str], runner: &str) {
    let is_found = |(id, name): (&String, &&str)| id.to_lowercase().ends_with(name);
    let all_found = found.len() == expected.len() && found.iter().zip(expected).all(is_found);
    assert!(all_found, "{runner}: {found:?}");
}

#[test]
fn every_runner_gives_the_counts_and_what_failed() {
    let named = "unittest-verbose pytest-verbose pytest-named cargo nextest nextest-retries go-verbose go-json \
                 node-tap node-spec tap jest mocha vitest vitest-verbose junit-pytest junit-node";
    let quiet = "unittest pytest pytest-quiet pytest-silent cargo-quiet jest-quiet vitest-quiet";
    for (runners, passed) in [(named, &["adds", "doubles"][..]), (quiet, &[])] {
        for runner in runners.split_whitespace() {
            for text in [recording(runner), recording(runner).replace('\n', "\r\n")] {
                let tests = Inventory::from_junit(&text).or_else(|| Inventory::from_output(&text));
                let tests = tests.unwrap_or_else(|| panic!("{runner}"));
                assert_eq!(counts(&tests), (2, 1, 1), "{runner}");
                assert_names(&tests.failed, &["breaks"], runner);
                assert_names(&tests.passed, passed, runner);
                assert!(tests.unloaded.is_empty() && !tests.unfinished, "{runner}");
            }
        }
    }
    assert_names(&Inventory::from_output(&recording("go")).unwrap().failed, &["breaks"], "go");
}

#[test]
fn a_file_that_does_not_load_is_told_from_a_failing_test() {
    for (runner, unloaded) in [
        ("unittest", "test_extra"),
        ("pytest", "test_extra.py"),
        ("go", "calc"),
        ("node", "extra.test.js"),
        ("jest", "extra.test.js"),
        ("vitest", "extra.test.js"),
    ] {
        let tests = Inventory::from_output(&recording(&format!("{runner}-broken"))).unwrap();
        assert_names(&tests.unloaded, &[unloaded], runner);
    }
}

#[test]
fn runners_in_a_row_add_up() {
    let all = ["unittest", "cargo", "jest", "pytest", "node-tap", "cargo-quiet"].map(recording);
    assert_eq!(counts(&Inventory::from_output(&all.concat()).unwrap()), (12, 6, 6));
}

#[test]
fn the_ticks_of_a_linter_or_a_bundler_are_no_tests() {
    let others = "✓ 34 modules transformed.\n✓ built in 120ms\n✖ 1 problem (0 errors, 1 warning)\n";
    for report in ["vitest", "vitest-verbose", "jest", "mocha", "node-spec"].map(recording) {
        let with_others = Inventory::from_output(&format!("{others}{report}{others}"));
        assert_eq!(with_others, Inventory::from_output(&report));
    }
}

#[test]
fn a_pytest_run_without_totals_counts_beside_one_with_them() {
    let (silent, quiet) = (recording("pytest-silent"), ".. [100%]\n2 passed in 0.1s\n");
    for both in [format!("{silent}\n{quiet}"), format!("{quiet}{silent}")] {
        assert_eq!(counts(&Inventory::from_output(&both).unwrap()), (4, 1, 1));
    }
}

#[test]
fn a_report_that_stops_short_is_a_failure() {
    for output in ["running 2 tests\ntest a ... ok\n", "1..2\nok 1 - a\n"] {
        assert!(Inventory::from_output(output).unwrap().shows_failure(), "{output}");
    }
    assert!(!Inventory::from_output("1..1\nnot ok 1 a # TODO\n").unwrap().shows_failure());
}

#[test]
fn other_output_is_no_report() {
    let prose = "ok\nFAIL\nERROR: no disk (sda)\n✓ built in 2s\n  1) first\nAll 3 tests passed\n";
    assert_eq!(Inventory::from_output(prose), None);
    assert_eq!(Inventory::from_junit("<project><testcase/></project>"), None);
}

#[test]
fn no_cut_of_a_recording_and_no_number_makes_the_reader_panic() {
    let huge = format!("Tests: {0} passed, {0} passed, {0} failed, 1 total\n", u64::MAX);
    assert_eq!(Inventory::from_output(&huge).unwrap().counts.passed, u64::MAX);
    let text = recording("node-spec");
    let cuts = text.char_indices().step_by(7).map(|(at, _)| Inventory::from_output(&text[..at]));
    assert!(cuts.flatten().all(|tests| tests.counts.passed <= 2));
}
