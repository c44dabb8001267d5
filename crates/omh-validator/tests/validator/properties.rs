use omh_validator::{Validator, disguises, hidden, redact, secrets, visible};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// Pieces that the rules treat specially, among arbitrary characters.
fn text() -> impl Strategy<Value = String> {
    const PIECES: &str = "a|pay| |    |\n|\r\n|\r|\t|\x0c|`|```|\\|%|-|<p>|&|;|&nbsp;|&zwj;|&#xFEFF;|&#13;|&ThickSpace;|\
        \u{feff}|\u{200b}|\u{200c}|\u{200d}|\u{202e}|\u{3000}|\u{fe0f}|\u{20e3}|\u{e0067}|\u{301}|\u{430}|\
        1|é|日|م|ه|क|\u{94d}|👩|💻|🏴|❤|\x1b[|://|:|@|ghp_|Bearer |PASSWORD=|\"|aB3dE5gH7jK9mN1pQ2sT";
    let piece = prop::sample::select(PIECES.split('|').collect::<Vec<_>>()).prop_map(String::from);
    let any_piece = prop_oneof![9 => piece, 1 => any::<char>().prop_map(String::from)];
    prop::collection::vec(any_piece, 0..40).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_finding_points_at_its_character(text in text()) {
        let lines: Vec<_> = text.strip_prefix('\u{feff}').unwrap_or(&text).split('\n').collect();
        for finding in Validator::new().strict(true).check_text("a.md", &text) {
            let there = lines[finding.line - 1].chars().nth(finding.column - 1).unwrap();
            let codepoint = format!("U+{:04X}", u32::from(there));
            prop_assert!(there == '&' || finding.codepoint.is_none_or(|own| own == codepoint));
        }
    }

    #[test]
    fn no_context_excuses_an_override(before in text(), after in text()) {
        let text = format!("{before}\u{202e}{after}");
        for found in [hidden(&text), disguises("he.po", &text), disguises("a.md", &text)] {
            let count = found.iter().filter(|f| f.codepoint.as_deref() == Some("U+202E")).count();
            prop_assert_eq!(count, text.matches('\u{202e}').count());
        }
    }

    #[test]
    fn the_gate_is_within_the_default_which_is_within_strict(text in text()) {
        let default = Validator::new().check_text("a.rs", &text);
        let strict = Validator::new().strict(true).check_text("a.rs", &text);
        prop_assert!(disguises("a.rs", &text).iter().all(|finding| default.contains(finding)));
        prop_assert!(default.iter().all(|finding| strict.contains(finding)));
    }

    #[test]
    fn crlf_and_a_bom_change_nothing(text in text()) {
        let clean = text.replace(['\r', '\u{feff}'], "").replace("&#13;", "");
        let saved = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
        prop_assert_eq!(Validator::new().check_text("a.md", &saved), Validator::new().check_text("a.md", &clean));
    }

    #[test]
    fn visible_text_passes_and_clean_text_is_untouched(text in text()) {
        let shown = visible(&text);
        let is_clean = |path, text: &str| Validator::new().check_text(path, text).iter().all(|f| f.rule == "secret");
        prop_assert!(is_clean("a.md", &shown)  && hidden(&shown).is_empty());
        prop_assert_eq!(shown == text, is_clean("a.md", &text));
    }

    #[test]
    fn redacted_json_is_json_without_secrets(text in text()) {
        let redacted = redact(&serde_json::to_string(&text).unwrap()).into_owned();
        prop_assert!(serde_json::from_str::<String>(&redacted).is_ok());
        prop_assert_eq!(secrets("a", &redacted), []);
    }

    #[test]
    fn invalid_utf8_is_reported_once_or_skipped_as_binary(text in text(), cut in any::<prop::sample::Index>()) {
        let mut bytes = text.into_bytes();
        bytes.insert(cut.index(bytes.len() + 1), 0xff);
        let found = Validator::new().check_bytes("a.md", &bytes);
        prop_assert!(found.is_empty() || found.iter().filter(|f| f.rule == "not-utf8").count() == 1);
    }
}
