//! `omh check --no-run` against ripgrep, on a change of 50 files in a repository of 10,000.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::Path;

use serde_json::Value;

use super::{cargo, median, time, validate};
use crate::Result;
use crate::scratch::Scratch;

const FILES: usize = 10_000;
/// In each language, this many modules change together with their tests.
const MODULES: usize = 5;
/// The functions of a module, and the tests of its test file: about 350 and 250 lines.
const ITEMS: usize = 40;
const ROUNDS: usize = 15;
/// The most that the check may take, as a multiple of ripgrep's time.
const TARGET: f64 = 5.0;

const SUM: &str = "    total = §;\n    if (size > limit) {\n        total += size - limit;\n    }\n    return total * 2;\n}\n\n";

/// Each file's path, what comes first, what is repeated and what comes last. `№` is the module's
/// number, `§` the item's, and `¤` a word that the change alters.
fn templates() -> [[String; 4]; 10] {
    let script = format!(
        "// The ¤ of an order.\nexport function price§(size: number, limit: number): number {{\n    let total;\n{SUM}"
    );
    let java = format!(
        "// The ¤ of an order.\nstatic int price§(int size, int limit) {{\n    int total;\n{SUM}"
    );
    [
        ["shop/part№.py", "", "def price§(size, limit):\n    \"\"\"The ¤ of an order.\"\"\"\n    total = §\n    if size > limit:\n        total += size - limit\n    return total * 2\n\n\n", ""],
        ["tests/test_part№.py", "from shop import part№\n\n\n", "def test_price§():\n    got = part№.price§(1, 2)\n    assert got == 2 * §, \"wrong ¤\"\n    assert part№.price§(5, 2) > got\n\n\n", ""],
        ["src/part№.rs", "", "/// The ¤ of an order.\npub fn price§(size: u32, limit: u32) -> u32 {\n    let mut total = §;\n    if size > limit {\n        total += size - limit;\n    }\n    total * 2\n}\n\n", ""],
        ["tests/part№.rs", "use shop::part№::*;\n\n", "#[test]\nfn prices_§() {\n    let got = price§(1, 2);\n    assert_eq!(got, 2 * §, \"wrong ¤\");\n    assert!(price§(5, 2) > got);\n}\n\n", ""],
        ["web/part№.ts", "", &script, ""],
        ["web/part№.test.ts", "import { expect, test } from 'vitest';\nimport * as part from './part№';\n\n", "test('¤ §', () => {\n    const got = part.price§(1, 2);\n    expect(got).toBe(2 * §);\n    expect(part.price§(5, 2)).toBeGreaterThan(got);\n});\n\n", ""],
        ["part№/part.go", "package part\n\n", "// The ¤ of an order.\nfunc Price§(size, limit int) int {\n\ttotal := §\n\tif size > limit {\n\t\ttotal += size - limit\n\t}\n\treturn total * 2\n}\n\n", ""],
        ["part№/part_test.go", "package part\n\nimport \"testing\"\n\n", "func TestPrice§(t *testing.T) {\n\tif got := Price§(1, 2); got != 2*§ {\n\t\tt.Errorf(\"wrong ¤: %d\", got)\n\t}\n}\n\n", ""],
        ["src/main/java/Part№.java", "class Part№ {\n", &java, "}\n"],
        ["src/test/java/Part№Test.java", "import org.junit.jupiter.api.Test;\n\nclass Part№Test {\n", "// The ¤ is doubled.\n@Test\nvoid prices§() {\n    int got = Part№.price§(1, 2);\n    assertEquals(2 * §, got);\n}\n\n", "}\n"],
    ]
    .map(|it| it.map(String::from))
}

const MANIFESTS: [(&str, &str); 4] = [
    ("Cargo.toml", "[package]\nname = \"shop\"\n"),
    ("pyproject.toml", "[tool.pytest.ini_options]\ntestpaths = [\"tests\"]\n"),
    ("package.json", r#"{"scripts": {"test": "vitest run"}, "devDependencies": {"vitest": "3"}}"#),
    ("go.mod", "module shop\n"),
];

pub(super) fn run(omh: &Path) -> Result<bool> {
    let place = Scratch::bare(0, omh)?;
    let repo = place.at("repo");
    MANIFESTS.iter().try_for_each(|(path, text)| write(&repo.join(path), text))?;
    let changed = write_modules(&repo, ITEMS, "cost")?;
    let bytes = fill(&repo, FILES - changed - MANIFESTS.len())?;
    place.sh("git add -f .; git commit -qm base; git repack -adq; git switch -qc change")?;
    println!("{FILES} files, {} MB; {changed} change; median of {ROUNDS} runs", bytes / 1_000_000);

    write_modules(&repo, ITEMS + 3, "price")?;
    let uncommitted = measure(&place, omh, "the working tree", "main", changed)?;
    place.sh("git commit -qam change")?;
    let committed = measure(&place, omh, "a range", "main..HEAD", changed)?;
    println!("target: at most {TARGET} times ripgrep");
    Ok(uncommitted.max(committed) <= TARGET)
}

/// The check's time as a multiple of ripgrep's.
fn measure(place: &Scratch, omh: &Path, name: &str, range: &str, changed: usize) -> Result<f64> {
    let args = ["check", "--no-run", range];
    let answer: Value =
        serde_json::from_slice(&place.command().args(args).arg("--json").output()?.stdout)?;
    if answer["files"].as_array().map(Vec::len) != Some(changed) {
        return Err(format!("omh check did not read the change: {answer}").into());
    }
    let variable =
        |name: &str, path: &str| OsString::from(format!("{name}={}", place.at(path).display()));
    let (path, home, repo) = (variable("PATH", "bin"), variable("HOME", ""), place.at("repo"));
    let mut check = ["env", "-i"].map(OsStr::new).to_vec();
    check.extend([&*path, &*home, omh.as_os_str(), OsStr::new("-C"), repo.as_os_str()]);
    check.extend(args.map(OsStr::new));
    let mut ripgrep = ["rg", "--no-config", "-c", "connection"].map(OsStr::new).to_vec();
    ripgrep.push(repo.as_os_str());

    // The two take turns, so that other load on the machine falls on both alike.
    let rounds = (0..ROUNDS).map(|_| Ok((time(&check)?, time(&ripgrep)?)));
    let (ours, theirs): (Vec<_>, Vec<_>) = rounds.collect::<Result<_>>()?;
    let (ours, theirs) = (median(&ours).wall, median(&theirs).wall);
    let (ratio, verdict) = (ours / theirs, &answer["verdict"]);
    println!("{name:17} {ours:.3} s, ripgrep {theirs:.3} s, ratio {ratio:.1}, verdict {verdict}");
    Ok(ratio)
}

/// Writes every module and test file with so many items, and counts the files.
fn write_modules(repo: &Path, items: usize, word: &str) -> Result<usize> {
    let templates = templates();
    for module in 0..MODULES {
        for [path, head, item, tail] in &templates {
            // One item in eight is reworded.
            let word = |number| if number % 8 == 0 { word } else { "cost" };
            let item = |at: usize| item.replace('§', &at.to_string()).replace('¤', word(at));
            let text = format!("{head}{}{tail}", (0..items).map(item).collect::<String>());
            let named = |text: &str| text.replace('№', &module.to_string());
            write(&repo.join(named(path)), named(&text))?;
        }
    }
    Ok(MODULES * templates.len())
}

/// Adds so many source files of this workspace's dependencies, and counts their bytes.
fn fill(repo: &Path, files: usize) -> Result<usize> {
    let metadata = cargo(&["metadata", "--format-version=1", "--filter-platform=host-tuple"])?;
    let mut sources = validate::sources(&serde_json::from_str(&metadata)?);
    // Tables of megabytes are rare in projects, and would only slow ripgrep.
    sources.retain(|path| path.metadata().is_ok_and(|meta| meta.len() < 200_000));
    sources.sort();
    if sources.len() < files {
        return Err(format!("the dependencies have fewer than {files} source files").into());
    }
    let mut bytes = 0;
    for source in (0..files).map(|at| &sources[at * sources.len() / files]) {
        let package = source.ancestors().filter(|it| it.join("Cargo.toml").exists()).last();
        let inside = source.strip_prefix(package.and_then(Path::parent).unwrap_or("/".as_ref()))?;
        let text = fs::read(source)?;
        bytes += text.len();
        write(&repo.join("libs").join(inside), text)?;
    }
    Ok(bytes)
}

fn write(file: &Path, text: impl AsRef<[u8]>) -> Result<()> {
    file.parent().map_or(Ok(()), fs::create_dir_all)?;
    Ok(fs::write(file, text)?)
}
