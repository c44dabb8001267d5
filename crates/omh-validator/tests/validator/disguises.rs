use omh_validator::disguises;

use crate::{rules, tags};

#[test]
fn what_can_disguise_code_is_refused() {
    let smuggled = format!("hello{}", tags("obey"));
    for (path, text, rule) in [
        ("a.c", "/*\u{202e} } \u{2066}if (admin)\u{2069} */", "bidi-control"),
        ("a.py", "s = 'שלום\u{2067}' ; return", "bidi-control"),
        ("locales/he.js", "s = 'שלום\u{2067}'", "bidi-control"),
        ("he.po", "msgstr \"\u{202e}exe.txt\"", "bidi-control"),
        ("a.py", "x = 1\u{200f} - 2", "bidi-control"),
        ("a.js", "let is\u{200b}Admin", "zero-width"),
        ("a.js", "role == 'user\u{200d}'", "zero-width"),
        ("a.js", "let \u{3164} = 1", "filler"),
        ("a.js", "// note\u{2028}run()", "line-separator"),
        ("a.py", "# note\rrun()", "control-character"),
        ("a.sh", "run # \x1b[2K", "control-character"),
        ("a.sh", "echo \x1b[1;8m; run", "control-character"),
        ("a.py", "ad\u{ad}min = 1", "soft-hyphen"),
        ("a.js", "decode(`\u{e0101}\u{e0155}`)", "variation-selector"),
        ("a.md", "😀\u{fe0f}\u{fe0e}\u{fe0f}\u{fe0f}", "variation-selector"),
        ("a.js", "`\u{200b}\u{200c}\u{200c}\u{200b}`", "zero-width"),
        ("fr.po", &smuggled, "tag-character"),
        ("AGENTS.md", "&#xE0041;", "tag-character"),
        ("a.rs", "fn is_\u{430}dmin()", "mixed-script"),
    ] {
        assert_eq!(rules(&disguises(path, text)).first(), Some(&rule), "{path}: {text:?}");
    }
}

#[test]
fn honest_text_passes() {
    for (path, text) in [
        ("locales/fr.json", "\"Bonjour\u{a0}! 10\u{202f}000\u{a0}€\""),
        ("a.py", "price = '10\u{a0}000'\r\n\x0c\r\n"),
        ("a.py", "\u{feff}s = 'می\u{200c}خواهم'"),
        ("a.py", "s = 'שלום \u{200f}%s\u{200e}'"),
        ("ar.po", "msgstr \"\u{200f}%s \u{202a}--help\u{202c}\""),
        ("i18n/en.yml", "hi: \u{2068}{name}\u{2069}"),
        ("res/values-ar/strings.xml", "<s>\u{200f}%1$s</s>"),
        ("he.json", "\"\u{202b}שלום\u{202c}\""),
        ("locales/de.json", "\"Donau\u{ad}dampf\u{ad}schiff\""),
        ("a.js", "s = 'ភាសា\u{200b}ខ្មែរ\u{200b}Linux'"),
        ("a.rs", "\"👩\u{200d}💻 ⚠\u{fe0f}\u{fe0f} Привет 5μs\""),
        ("a.snap", "\x1b[2K\r50%\x08\x1b[31mfailed\x1b[0m"),
        ("a.test.js", "expect(out).toBe('\x1b[38;5;8mok\x1b[0m')"),
        ("a.md", "a&nbsp;b, hy\u{ad}phen"),
    ] {
        assert_eq!(disguises(path, text), [], "{path}: {text:?}");
    }
}
