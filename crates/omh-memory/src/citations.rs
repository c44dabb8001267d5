//! The project's files, and the citations of them in a text.

use std::cell::OnceCell;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use crate::patterns::tidy;
use crate::text::pattern;

const LARGEST_FILE: u64 = 64 << 20;
const MOST_FILES: usize = 200_000;
const MOST_CITATIONS: usize = 200;

/// Without a folder, `a.b` is only taken for a file with one of these endings.
const ENDINGS: &str = "c cc cfg cjs cpp cs css csv ex exs go h hpp hs html ini java js json jsx kt \
    lua md mjs php proto py rb rs rst scala sh sql swift tex tf toml ts tsx txt vue xml yaml yml zig";

/// Folders of what is built, installed or served, which a checkout does not hold.
const GENERATED: &str = "build coverage dist node_modules out site-packages target tmp venv .venv \
    __pycache__ .git .omh";

/// The project's files, for evidence and staleness.
pub trait Files {
    /// The content of the file at `path`, which is named from the top of the project with `/`.
    fn read(&self, path: &str) -> Option<Vec<u8>>;

    /// Every file's path, if they can be listed. Without it, a citation that gives only a file's
    /// name is taken on trust, and one that gives only the end of its path is missing.
    fn list(&self) -> Option<Vec<String>> {
        None
    }
}

/// The files in a folder. Neither `..` nor a link leads out of it.
impl Files for Path {
    fn read(&self, path: &str) -> Option<Vec<u8>> {
        let top = self.canonicalize().ok()?;
        let path = top.join(path).canonicalize().ok();
        let file = File::open(path.filter(|it| it.starts_with(&top) && it.is_file())?).ok()?;
        let mut bytes = Vec::new();
        file.take(LARGEST_FILE).read_to_end(&mut bytes).ok().map(|_| bytes)
    }

    fn list(&self) -> Option<Vec<String>> {
        let mut walk = ignore::WalkBuilder::new(self);
        walk.hidden(false).parents(false).git_global(false).require_git(false);
        let found = walk.filter_entry(|it| it.file_name() != ".git").build().flatten();
        let names =
            found.filter_map(|it| Some(it.path().strip_prefix(self).ok()?.to_str()?.into()));
        Some(names.take(MOST_FILES).collect::<Vec<_>>()).filter(|it| it.len() < MOST_FILES)
    }
}

impl Files for PathBuf {
    fn read(&self, path: &str) -> Option<Vec<u8>> {
        self.as_path().read(path)
    }

    fn list(&self) -> Option<Vec<String>> {
        self.as_path().list()
    }
}

impl<T: Files + ?Sized> Files for &T {
    fn read(&self, path: &str) -> Option<Vec<u8>> {
        (**self).read(path)
    }

    fn list(&self) -> Option<Vec<String>> {
        (**self).list()
    }
}

/// The `path` and `path:line` citations in `text` that name no file or no line of it.
///
/// What may be something else passes: a URL, a version, a command's argument, `object.method`, a
/// file that a program writes, or one that the sentence says is gone.
#[doc(hidden)]
pub fn missing_citations(text: &str, files: &dyn Files) -> Vec<String> {
    missing(text, files).iter().map(Citation::to_string).collect()
}

#[derive(Clone, PartialEq)]
pub(crate) struct Citation {
    pub(crate) path: String,
    pub(crate) line: Option<usize>,
}

impl std::fmt::Display for Citation {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.path)?;
        self.line.map_or(Ok(()), |line| write!(f, ":{line}"))
    }
}

pub(crate) fn missing(text: &str, files: &dyn Files) -> Vec<Citation> {
    let (mut cited, listing) = (Vec::new(), OnceCell::new());
    for citation in claims(text) {
        if !cited.contains(&citation) && cited.len() < MOST_CITATIONS {
            cited.push(citation);
        }
    }
    cited.retain(|it| !it.holds(files, &listing));
    cited
}

/// Every word of `text` that may be a file's path.
pub(crate) fn mentioned(text: &str) -> impl Iterator<Item = String> {
    text.split_whitespace().filter_map(Citation::parse).map(|it| it.path).take(MOST_CITATIONS)
}

/// The citations that say that their file is there.
fn claims(text: &str) -> Vec<Citation> {
    static QUOTED: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"(?s:```.*?```)|`[^`\n]*`|"[^"\n]*"|(?m:^\s*\$ .*)"#));
    static SENTENCE_END: LazyLock<Regex> = LazyLock::new(|| pattern(r"[.;!?]\s|\n"));
    static LINE_OF: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(\.[A-Za-z]+)`?,? \(?lines? (\d+)|[Ll]ines? (\d+)(?:-\d+)? (?:of|in) `?(\S*\.[A-Za-z]+)",
        )
    });
    static GONE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?i)\b(?:remov|delet|renam|replac|dropp|moved|missing|absen|gone|former|previously|lacks|nonexist|no longer|no such|there (?:is|was) no|the old|(?:not|n't|never) (?:\w+ )?(?:exist|creat|add|found|find|present|there|contain|includ|have|written|commit)|(?:no|neither) PATH)",
        )
    });
    static NOT_YET: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?i)\b(?:should|must|would|could|need|expect|requir|e\.g|such as|for example|given|writ|wrote|generat|output|produc|sav|print|emit|import|returns?|ran|run|running|get|post|temp|ignor)|^\s*(?:add|create|put|move)\b",
        )
    });
    // In double quotes, a path without a line is more often a string of the program's.
    let is_command = |it: &str| {
        it.trim().contains(char::is_whitespace) || (it.starts_with('"') && !it.contains(':'))
    };
    let text = QUOTED.replace_all(text, |found: &regex::Captures<'_>| {
        if is_command(&found[0]) { " ".to_owned() } else { found[0].to_owned() }
    });
    let text = text.replace("e.g. ", "e.g ").replace("](", "] (");
    let text = LINE_OF.replace_all(&text, "${1}${4}:${2}${3}");
    let mut claims = Vec::new();
    for sentence in SENTENCE_END.split(&text) {
        let parsed: Vec<_> =
            sentence.split_whitespace().map(|it| (it, Citation::parse(it))).collect();
        let around = parsed.iter().map(|(word, it)| if it.is_some() { "PATH" } else { word });
        let around = around.collect::<Vec<_>>().join(" ");
        if !around.contains("PATH") || GONE.is_match(&around) {
            continue;
        }
        let (is_tentative, mut is_pointed_at) = (NOT_YET.is_match(&around), parsed.len() == 1);
        for (word, citation) in parsed {
            claims.extend(citation.filter(|it| {
                let is_framework = it.path.ends_with(".js") && !it.path.contains('/');
                let is_named = it.path.contains('/') || (is_pointed_at && !is_framework);
                it.line.is_some() || (is_named && !is_tentative)
            }));
            is_pointed_at = word.trim_start_matches('(').eq_ignore_ascii_case("see");
        }
    }
    claims.retain(|it| !GENERATED.split(' ').any(|name| it.folders().any(|it| it == name)));
    claims
}

impl Citation {
    fn parse(word: &str) -> Option<Self> {
        static SHAPE: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r#"^[(\[`'"*]*((?:[\w.@+\-]+/)*[\w.+\-]*\w\.([A-Za-z][A-Za-z0-9]{0,7}))(?:(?::L?|#L)(\d{1,18})(?:[-:,\u{2013}]L?\d+)*|::\S+)?(?:'s)?[)\]`'"*.,;:!?]*$"#,
            )
        });
        let found = SHAPE.captures(word).filter(|it| !it[1].contains(".."))?;
        let line = found.get(3).and_then(|it| it.as_str().parse().ok());
        let citation = Self { path: tidy(&found[1]), line };
        // A dot inside a folder's name marks a host, a version or a pair like `Node.js/Next.js`.
        let is_other = citation.folders().any(|it| it.trim_start_matches('.').contains('.'));
        (!is_other && ENDINGS.split(' ').any(|it| it == &found[2])).then_some(citation)
    }

    fn folders(&self) -> impl Iterator<Item = &str> {
        self.path.rsplit('/').skip(1)
    }

    fn holds(&self, files: &dyn Files, listing: &OnceCell<Option<Vec<String>>>) -> bool {
        let has_line = |bytes: Vec<u8>| {
            let count = bytes.split_inclusive(|byte| *byte == b'\n').count();
            self.line.is_none_or(|line| line <= count.max(1))
        };
        // A diff puts `a/` or `b/` before each path.
        let undiffed = self.path.strip_prefix("a/").or(self.path.strip_prefix("b/"));
        let content = files.read(&self.path).or_else(|| files.read(undiffed?));
        let is_there = content.is_some();
        if content.is_some_and(has_line) {
            return true;
        }
        let Some(all) = listing.get_or_init(|| files.list()) else {
            return !is_there && !self.path.contains('/');
        };
        let ends_so = |it: &&String| {
            it.strip_suffix(&self.path).is_some_and(|start| start.ends_with(['/', ' ']))
        };
        all.iter().filter(ends_so).any(|it| files.read(it).is_none_or(has_line))
    }
}
