//! The manual's links and its length.

use std::fs;
use std::path::{Path, PathBuf};

const MOST_WORDS: usize = 20_000;

fn pages() -> Vec<(PathBuf, String)> {
    let top = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let files = fs::read_dir(top.join("docs")).unwrap().map(|it| it.unwrap().path());
    let files = files.chain(["README.md", "CHANGELOG.md"].map(|it| top.join(it)));
    let pages = files.filter(|it| it.extension().unwrap() == "md");
    pages.map(|it| (it.clone(), fs::read_to_string(it).unwrap())).collect()
}

fn anchor(heading: &str) -> String {
    let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
    words.chars().filter(|it| it.is_alphanumeric() || *it == '-').collect()
}

#[test]
fn every_link_leads_to_a_file_and_to_its_heading() {
    let mut broken = Vec::new();
    for (page, text) in pages() {
        let links = text.split("](").skip(1).filter_map(|it| it.split(')').next());
        for link in links.filter(|it| !it.contains("://")) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let file = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let target = fs::read_to_string(&file).unwrap_or_default();
            let mut anchors = target.lines().filter(|it| it.starts_with('#')).map(anchor);
            if !file.exists() || !heading.is_empty() && !anchors.any(|it| it == heading) {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn the_written_pages_stay_short() {
    let mut written = pages();
    written
        .retain(|it| !it.0.ends_with("CHANGELOG.md") && !it.1.contains("This page is generated"));
    let words: usize = written.iter().map(|it| it.1.split_whitespace().count()).sum();
    assert!(words <= MOST_WORDS, "{words} words");
}
