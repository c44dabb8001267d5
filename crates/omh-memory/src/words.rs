//! The words by which texts are compared.

use std::collections::{BTreeSet, HashSet};
use std::sync::LazyLock;

use omh_core::Id;
use rust_stemmers::{Algorithm, Stemmer};

use crate::text::digest;

/// A set of stems.
pub(crate) type Terms = BTreeSet<String>;

const GRAMMAR: &str = "a about after again all already also always am an and any anything are as \
    at be because been before being both but by can cannot could did do does doing don done each \
    either else every for from had has have here how i if in instead into is it its just like may \
    me might more most much must my never no nor not nothing now of off on once one only onto or \
    other our out over own per please rather s same shall should since so some something still \
    such t than that the their them then there these they this those through to too two under \
    until up us very via was we were what when whenever where whether which while who why will \
    with within without would yet you your doesn isn aren didn won";

/// Words that turn up in any task, and so say nothing of its subject.
const TRADE: &str = "add allow app attempt avoid bug build called case change check code contain \
    correct create ensure error exist fact fail failure feature file filler first fix folder \
    function get give go good handle implement improve item js json keep learn lesson lib line \
    main make md mod module need new next note number omh pass project put py rb remove rename \
    repo repository return round rs run say second set sh small src start step support sure take \
    task test text thing third time toml try ts txt update use value verify way work write yaml yml";

static STEMMER: LazyLock<Stemmer> = LazyLock::new(|| Stemmer::create(Algorithm::English));

/// The words of `text` in lower case, with identifiers taken apart.
pub(crate) fn words(text: &str) -> Vec<String> {
    let (mut spaced, mut last) = (String::new(), ' ');
    for character in text.chars() {
        if is_unspaced(character) {
            // These scripts have no spaces, so each pair of neighbours counts as a word.
            spaced.extend([character, ' ', character]);
        } else {
            if is_unspaced(last) || (last.is_lowercase() && character.is_uppercase()) {
                spaced.push(' ');
            }
            spaced.extend(character.to_lowercase());
        }
        last = character;
    }
    let parts = spaced.split(|it: char| !it.is_alphanumeric());
    parts.filter(|it| !it.is_empty()).map(str::to_owned).collect()
}

fn is_unspaced(character: char) -> bool {
    matches!(character, '\u{3040}'..='\u{9fff}')
}

pub(crate) fn stems(text: &str) -> Terms {
    words(text).iter().map(|word| STEMMER.stem(word).into_owned()).collect()
}

/// The stems of all but the words that only hold a sentence together.
pub(crate) fn content(text: &str) -> Terms {
    static SKIPPED: LazyLock<HashSet<&str>> = LazyLock::new(|| GRAMMAR.split(' ').collect());
    let kept = words(text).into_iter().filter(|word| !SKIPPED.contains(word.as_str()));
    kept.map(|word| STEMMER.stem(&word).into_owned()).collect()
}

/// The stems that tell what `text` is about.
pub(crate) fn topic(text: &str) -> Terms {
    static SKIPPED: LazyLock<Terms> = LazyLock::new(|| stems(TRADE));
    let mut terms = content(text);
    terms.retain(|it| {
        let is_number = it.len() < 4 && it.bytes().all(|byte| byte.is_ascii_digit());
        it.chars().nth(1).is_some() && !is_number && !SKIPPED.contains(it)
    });
    terms
}

/// The id of the entry that says `text`, whatever its case, spacing, articles and word endings.
pub(crate) fn entry_id(text: &str) -> Id {
    let text = text.to_lowercase();
    let bare = text.split_whitespace().map(|it| it.trim_matches(|c| ".,;:!?'\"`()".contains(c)));
    let kept = bare.filter(|word| !matches!(*word, "" | "a" | "an" | "the"));
    Id::derived('E', digest(kept.map(|word| STEMMER.stem(word)).collect::<Vec<_>>().join(" ")))
}
