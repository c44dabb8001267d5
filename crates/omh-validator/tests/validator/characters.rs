use omh_validator::{Finding, Validator, hidden, visible};

use crate::{places, rules, tags};

fn check(text: &str) -> Vec<Finding> {
    Validator::new().check_text("a.md", text)
}

#[test]
fn each_kind_is_reported_with_its_place_code_point_and_name() {
    for (character, rule, name) in [
        ('\u{200b}', "zero-width", "ZERO WIDTH SPACE"),
        ('\u{200c}', "zero-width", "ZERO WIDTH NON-JOINER"),
        ('\u{200d}', "zero-width", "ZERO WIDTH JOINER"),
        ('\u{2060}', "zero-width", "WORD JOINER"),
        ('\u{feff}', "zero-width", "ZERO WIDTH NO-BREAK SPACE"),
        ('\u{202e}', "bidi-control", "RIGHT-TO-LEFT OVERRIDE"),
        ('\u{2066}', "bidi-control", "LEFT-TO-RIGHT ISOLATE"),
        ('\u{200f}', "bidi-control", "RIGHT-TO-LEFT MARK"),
        ('\u{a0}', "look-alike-space", "NO-BREAK SPACE"),
        ('\u{2009}', "look-alike-space", "THIN SPACE"),
        ('\u{3000}', "look-alike-space", "IDEOGRAPHIC SPACE"),
        ('\u{2800}', "look-alike-space", "BRAILLE PATTERN BLANK"),
        ('\u{ad}', "soft-hyphen", "SOFT HYPHEN"),
        ('\0', "control-character", "NULL"),
        ('\r', "control-character", "CARRIAGE RETURN"),
        ('\x1b', "control-character", "ESCAPE"),
        ('\u{85}', "control-character", "NEXT LINE"),
        ('\u{2028}', "line-separator", "LINE SEPARATOR"),
        ('\u{2029}', "line-separator", "PARAGRAPH SEPARATOR"),
        ('\u{2062}', "format-character", "INVISIBLE TIMES"),
        ('\u{fff9}', "format-character", "INTERLINEAR ANNOTATION ANCHOR"),
        ('\u{e0041}', "tag-character", "TAG LATIN CAPITAL LETTER A"),
        ('\u{fe0f}', "variation-selector", "VARIATION SELECTOR-16"),
        ('\u{e0100}', "variation-selector", "VARIATION SELECTOR-17"),
        ('\u{3164}', "filler", "HANGUL FILLER"),
        ('\u{34f}', "default-ignorable", "COMBINING GRAPHEME JOINER"),
        ('\u{e0fff}', "default-ignorable", "RESERVED"),
    ] {
        let found = check(&format!("\u{feff}one\r\né😀a{character}b\n"));
        assert_eq!((rules(&found), places(&found)), (vec![rule], vec![(2, 4)]), "{name}");
        assert_eq!(found[0].codepoint, Some(format!("U+{:04X}", u32::from(character))));
        assert!(found[0].message.contains(name), "{}", found[0]);
    }
}

#[test]
fn the_reported_set_is_the_one_that_unicode_defines() {
    let text: String = ('\0'..=char::MAX).flat_map(|c| [c, 'x', '\n']).collect();
    let class = r"[\p{Cc}\p{Cf}\p{Z}\p{Default_Ignorable_Code_Point}\x{2800}--[\t\n ]]";
    let expected = regex::Regex::new(class)
        .unwrap()
        .find_iter(&text)
        .map(|found| found.as_str())
        .collect::<String>();
    let reported: String = hidden(&text)
        .iter()
        .map(|finding| u32::from_str_radix(&finding.codepoint.as_ref().unwrap()[2..], 16).unwrap())
        .filter_map(char::from_u32)
        .collect();
    let unknown_to_regex = regex::Regex::new(r"\p{Unassigned}").unwrap();
    assert!(expected.chars().all(|c| reported.contains(c)));
    assert!(
        reported.chars().all(|c| expected.contains(c) || unknown_to_regex.is_match(&c.to_string()))
    );
}

#[test]
fn plain_writing_passes_even_when_strict() {
    for text in [
        "\u{feff}# Title\r\n\tindented\r\n",
        "café, cafe\u{301}, Straße, İstanbul, Tiếng Việt, ‘quotes’ — and … dashes",
        "5 μs, 10 kΩ, ΔT, TNFα, IFNγ, ρgh, sinα, 2πr, λx, νmax, Hα, α-helix",
        "Привет, мир! Это API-ключ для Dockerом и PRы. Καλημέρα κόσμε",
        "printf(\"\\nсор %sс\"); [a-zа-я] [A-Za-zА-Яа-я]",
        "使用Rust编写，日本語のREADMEです。한국어API와 وLinux וLinux",
        "😀 👍🏽 🇯🇵 &amp; &lt; &eacute; &#65; &nonsense; AT&T &#99999999999;",
    ] {
        assert_eq!(Validator::new().strict(true).check_text("a.md", text), [], "{text}");
    }
}

#[test]
fn needed_joiners_and_spaces_pass_unless_strict() {
    let scotland = format!("🏴{}\u{e007f}", tags("gbsct"));
    for text in [
        "\u{3000}\u{3000}这是第一段",
        "OpenAI\u{3000}API\u{3000}を使う",
        "می\u{200c}خواهم کتاب\u{200c}ها",
        "PDF\u{200c}ها",
        "١٤٤٥ ه\u{200d}.",
        "क्\u{200d}ष और क्\u{200c}ष",
        "അവന്\u{200d} ల్\u{200d}\u{200c}బ",
        "ශ්\u{200d}රී",
        "র\u{200d}্যাব",
        "ᠮᠣᠩ\u{180b}ᠭ\u{180e}ᠠ\u{202f}ᠤ",
        "葛\u{e0100}飾",
        "\u{6dd}١٢",
        "⠓⠊\u{2800}⠽",
        "👨\u{200d}👩\u{200d}👧\u{200d}👦👩🏽\u{200d}💻",
        "🏳\u{fe0f}\u{200d}🌈 ❤\u{fe0f}\u{200d}🔥 🏃\u{200d}♂",
        "⚠\u{fe0f} ©\u{fe0f} ↩\u{fe0e} 1\u{fe0f}\u{20e3}",
        "👩&zwj;💻 می&zwnj;خواهم",
        &scotland,
    ] {
        assert_eq!(check(text), [], "{text}");
        assert_eq!(visible(text), text);
        assert_ne!(Validator::new().strict(true).check_text("a.md", text), [], "{text}");
    }
}

#[test]
fn every_listed_emoji_passes() {
    let with_tones =
        |emoji: &'static emojis::Emoji| emoji.skin_tones().into_iter().flatten().chain([emoji]);
    let all: String = emojis::iter().flat_map(with_tones).map(emojis::Emoji::as_str).collect();
    assert_eq!(check(&all), []);
}

#[test]
fn ordinary_writing_is_no_cover() {
    for (text, count) in [
        (format!("🏴{}\u{e007f}", tags("obey")), 5),
        (format!("🏴{}\u{e007f}{}", tags("gbsct"), tags("go")), 2),
        ("🍕\u{200d}🚗".into(), 1),
        ("😀\u{200d}".into(), 1),
        ("❤\u{fe0f}\u{fe0f}\u{fe01}".into(), 2),
        ("1\u{fe0f}2".into(), 1),
        ("葛\u{e0100}\u{e0101}".into(), 1),
        ("می\u{200c}\u{200c}\u{200c}خواهم".into(), 3),
        ("می\u{200b}خواهم".into(), 1),
        ("سلام ad\u{200c}min".into(), 1),
        ("при\u{200d}вет".into(), 1),
        ("日本語\nlet\u{3000}x".into(), 1),
        ("\u{feff}\u{feff}".into(), 1),
    ] {
        assert_eq!(check(&text).len(), count, "{text:?}");
    }
}

#[test]
fn entities_count_where_markdown_renders_them() {
    for entity in
        ["&#8203;", "&#x200B;", "&#X000000200b;", "&ZeroWidthSpace;", "&nbsp;", "&shy;", "&#xFEFF;"]
    {
        let found = check(&format!("{entity}&eacute; {entity}\u{200b}\n\n<p>{entity}</p>"));
        assert_eq!(
            places(&found),
            [(1, 1), (1, entity.len() + 10), (1, 2 * entity.len() + 10), (3, 4)]
        );
        assert!(found[0].message.contains("entity"));
        assert_eq!(check(&format!("`{entity}` \\{entity}\n\n```\n{entity}\n```\n")), []);
        assert_eq!(Validator::new().check_text("a.html", entity), []);
    }
    assert_eq!(rules(&check("`a\u{200b}b`")), ["zero-width"]);
    assert_eq!(rules(&Validator::new().check_text("README.MD", "&lrm;")), ["bidi-control"]);
}

#[test]
fn words_that_pass_for_latin_are_reported() {
    for (text, column, codepoint) in [
        ("p\u{430}yp\u{430}l", 2, "U+0430"),
        ("is_\u{430}dmin", 4, "U+0430"),
        ("googl\u{435}", 6, "U+0435"),
        ("\u{440}\u{430}\u{443}pal", 1, "U+0440"),
        ("g\u{3bf}\u{3bf}gle", 2, "U+03BF"),
        ("p\u{3b1}ss", 2, "U+03B1"),
        ("\u{391}PI", 1, "U+0391"),
        ("to\u{43a}en", 3, "U+043A"),
        ("l\u{585}gin", 2, "U+0585"),
        ("日本\u{430}dminです", 3, "U+0430"),
        ("p&#1072;ypal", 2, "U+0430"),
    ] {
        let found = check(text);
        assert_eq!(
            (rules(&found), places(&found)),
            (vec!["mixed-script"], vec![(1, column)]),
            "{text}"
        );
        assert_eq!(found[0].codepoint.as_deref(), Some(codepoint));
    }
}

#[test]
fn visible_spells_out_what_would_be_reported() {
    for (text, shown) in [
        ("a\u{200b}b\tc\r\n", "a<U+200B>b\tc\r\n"),
        ("\x1b[2Jgone\rover", "<U+001B>[2Jgone<U+000D>over"),
        ("\u{feff}a&nbsp;b `&nbsp;`", "\u{feff}a<U+00A0>b `&nbsp;`"),
        ("&ThickSpace;", "<U+205F><U+200A>"),
        ("p\u{430}yp\u{430}l\u{ad} да", "p<U+0430>yp<U+0430>l<U+00AD> да"),
    ] {
        assert_eq!(visible(text), shown);
    }
    assert_eq!(hidden(&visible(&format!("日{}\u{3000}", "\u{200b}".repeat(100)))), []);
}

#[test]
fn a_huge_line_of_findings_is_reported_whole() {
    let found = check(&"é\u{200b}&shy;p\u{430}y ".repeat(30_000));
    assert_eq!((found.len(), found.last().unwrap().column), (90_000, 329_998));
}
