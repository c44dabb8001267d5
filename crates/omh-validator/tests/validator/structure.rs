use omh_validator::{BrokenLinks, ConflictMarkers, Placeholders, Validator};

use crate::places;

#[test]
fn links_must_lead_to_a_file() {
    let root = tempfile::tempdir().unwrap();
    std::fs::create_dir(root.path().join("docs")).unwrap();
    std::fs::write(root.path().join("docs/my page.md"), "").unwrap();
    let validator = Validator::empty().with_rule(BrokenLinks::new(root.path().into()));
    let good = "[a](my%20page.md#top) [b](<../docs/my page.md>) [c](/docs/) [d](#top) \
        [e](https://example.org/x) <me@example.org> [f](mailto:me) `[g](gone.md)` - [x] done";
    let bad = "[a](gone.md)\n![b](/my%20page.md)\n[c][ref]\n\n[ref]: docs\n";
    for path in ["docs/a.md", root.path().join("docs/a.md").to_str().unwrap()] {
        assert_eq!(validator.check_text(path, good), []);
        assert_eq!(places(&validator.check_text(path, bad)), [(1, 1), (2, 1), (3, 1)]);
    }
    assert_eq!(validator.check_text("a.rs", bad), []);
}

#[test]
fn placeholders_count_outside_code() {
    let validator = Validator::empty().with_rule(Placeholders);
    assert_eq!(
        places(&validator.check_text("a.md", "# {{NAME}}\n{{ CORE_GOAL_1 }}")),
        [(1, 3), (2, 1)]
    );
    assert_eq!(places(&validator.check_text("a.yaml", "a:\n\n    b: {{NAME}}")), [(3, 8)]);
    assert_eq!(
        validator.check_text("a.md", "`{{NAME}}` ${{ CI }} {{ user }} {{}}\n```\n{{NAME}}\n```"),
        []
    );
}

#[test]
fn a_conflict_is_reported_once() {
    let validator = Validator::empty().with_rule(ConflictMarkers);
    let conflict = "a\r\n<<<<<<< HEAD\r\nb\r\n=======\r\nc\r\n>>>>>>> other\r\n>>>>>>> stray\r\n";
    assert_eq!(places(&validator.check_text("a.md", conflict)), [(2, 1), (7, 1)]);
    assert_eq!(validator.check_text("a.md", "Heading\n=======\nsee <<<<<<< here\n"), []);
}
