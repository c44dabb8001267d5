//! Properties of the parsers that omh wrote. `cargo xtask fuzz` runs each under libFuzzer.

#![no_main]
#![expect(clippy::unwrap_used, clippy::panic, reason = "a panic is how a finding is reported")]

mod queue;
mod replies;
mod streams;
mod test_output;

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::sync::LazyLock;

/// One input in this many is also tried at [`SWOLLEN`] bytes.
const SWELL_EVERY: u64 = 300;
/// A size at which quadratic work runs into the time limit, and recursion out of stack.
const SWOLLEN: usize = 300_000;

struct Target {
    seeds: fn() -> Vec<Vec<u8>>,
    /// Panics if a property does not hold.
    check: fn(&[u8]),
}

static TARGET: LazyLock<Target> = LazyLock::new(|| match &*std::env::var("OMH_FUZZ").unwrap() {
    "queue" => Target { seeds: queue::seeds, check: queue::check },
    "replies" => Target { seeds: replies::seeds, check: replies::check },
    "streams" => Target { seeds: streams::seeds, check: streams::check },
    "test-output" => Target { seeds: test_output::seeds, check: test_output::check },
    other => panic!("there is no target {other}"),
});

libfuzzer_sys::fuzz_target!(init: sow(), |input: &[u8]| {
    (TARGET.check)(input);
    swollen(input).inspect(|it| (TARGET.check)(it));
});

/// Puts the seeds in the current folder, which is the corpus.
fn sow() {
    for (number, seed) in (TARGET.seeds)().iter().enumerate() {
        fs::write(format!("seed-{number}"), seed).unwrap();
    }
}

/// For some inputs, the same with one stretch repeated many times.
fn swollen(input: &[u8]) -> Option<Vec<u8>> {
    let mut hasher = DefaultHasher::new();
    input.hash(&mut hasher);
    let hash = hasher.finish();
    if input.is_empty() || !hash.is_multiple_of(SWELL_EVERY) {
        return None;
    }
    let (head, rest) = input.split_at((hash >> 16) as usize % input.len());
    let (stretch, tail) = rest.split_at(rest.len().min(1 + (hash >> 48) as usize % 64));
    Some([head, &stretch.repeat(SWOLLEN / stretch.len()), tail].concat())
}

/// The files in a folder of `fixtures`.
fn fixtures(folder: &str) -> Vec<Vec<u8>> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures").join(folder);
    folder.read_dir().unwrap().map(|entry| fs::read(entry.unwrap().path()).unwrap()).collect()
}
