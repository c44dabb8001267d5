//! The one place that reads YAML. It refuses what the parser would take silently or slowly.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::fmt;

use serde::de::{self, DeserializeOwned, DeserializeSeed, Deserializer, Visitor};

use crate::Error;
use crate::spelling::nearest;

const LARGEST: usize = 256 << 10;
/// The parser's time grows with the square of the depth of brackets.
const MOST_BRACKETS: usize = 2000;
/// What aliases may expand to, in bytes.
const LARGEST_EXPANDED: usize = 2 * LARGEST;
const TOO_MANY_ALIASES: &str = "aliases (`*name`) expand to more than omh reads";

/// YAML, and where it stands.
pub(super) struct Source<'a> {
    pub(super) file: &'a str,
    /// The lines of the file that come before the YAML.
    pub(super) skipped: usize,
    pub(super) text: &'a str,
}

impl Source<'_> {
    pub(super) fn read<T: DeserializeOwned>(&self) -> Result<T, Error> {
        if self.text.len() > LARGEST || self.text.matches(['[', '{']).count() > MOST_BRACKETS {
            let problem = format!(
                "the settings are longer than {} KB or open more than {MOST_BRACKETS} brackets",
                LARGEST >> 10
            );
            return Err(self.error(1, &problem, "Move long commands into scripts."));
        }
        self.walk(None)
            .and_then(|()| serde_yaml::from_str(self.text))
            .map_err(|error| self.explain(&error))
    }

    /// An error at the value that the JSON pointer names.
    pub(super) fn error_at(&self, pointer: &str, problem: &str, cure: &str) -> Error {
        let place = self.walk(Some(pointer)).err().and_then(|it| it.location());
        self.error(place.map_or(1, |it| it.line()), problem, cure)
    }

    fn error(&self, line: usize, problem: &str, cure: &str) -> Error {
        Error::at(self.file, self.skipped + line, problem, cure)
    }

    fn walk(&self, stop_at: Option<&str>) -> Result<(), serde_yaml::Error> {
        let walk = Walk { pointer: String::new(), stop_at, size: &Cell::new(0) };
        walk.deserialize(serde_yaml::Deserializer::from_str(self.text))
    }

    fn explain(&self, error: &serde_yaml::Error) -> Error {
        let line = error.location().map_or(1, |it| it.line());
        let message = error.to_string();
        // The parser counts lines from the start of the YAML, not of the file.
        let message = message.split(" at line ").next().unwrap_or_default();
        let message = message.replace("unknown field", "unknown key");
        let message = message.replace("repetition limit exceeded", TOO_MANY_ALIASES);
        let mut message = message.replace("unknown variant", "unknown word");
        if let Some((problem, expected)) = message.split_once(", expected ") {
            let form = match expected {
                "f64" => "a number",
                "u8" | "u32" | "u64" | "usize" => "a whole number",
                "a boolean" => "true or false",
                "a sequence" => "a list, with a `- ` before each item",
                it if it == "a map" || it.starts_with("struct ") => "keys, indented on lines below",
                other => other,
            };
            message = format!("{problem}, expected {form}");
        }
        let Some((problem, expected)) =
            message.split_once(", expected ").filter(|(it, _)| it.contains("unknown "))
        else {
            let cure = match message.contains(", expected ") || message.contains("` is not ") {
                true => "Write it in that form. `omh schema manifest` describes every key.",
                false => "Correct the YAML there. Put quotes around text that holds `: ` or ` #`.",
            };
            return self.error(line, &message, cure);
        };
        let given = problem.split('`').nth(1).unwrap_or_default();
        match nearest(given, expected.split('`').skip(1).step_by(2)) {
            Some(near) => {
                let problem = format!("{problem}; did you mean `{near}`?");
                self.error(line, &problem, "Correct it, or delete it.")
            }
            None => self.error(line, problem, &format!("Use {expected}.")),
        }
    }
}

/// Visits every node without keeping any, so that the parser gives the line of the one at fault.
struct Walk<'a> {
    pointer: String,
    stop_at: Option<&'a str>,
    size: &'a Cell<usize>,
}

impl Walk<'_> {
    fn enter<E: de::Error>(&self, bytes: usize) -> Result<(), E> {
        self.size.set(self.size.get() + 2 + bytes);
        if self.size.get() > LARGEST_EXPANDED {
            return Err(E::custom(TOO_MANY_ALIASES));
        }
        if self.stop_at == Some(&self.pointer) { Err(E::custom("here")) } else { Ok(()) }
    }

    fn child(&self, name: impl fmt::Display) -> Self {
        Self { pointer: format!("{}/{name}", self.pointer), ..*self }
    }
}

impl<'de> DeserializeSeed<'de> for Walk<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

macro_rules! scalars {
    ($($visit:ident($($kind:ty)?)),+) => {$(
        fn $visit<E: de::Error>(self $(, _: $kind)?) -> Result<(), E> {
            self.enter(0)
        }
    )+};
}

impl<'de> Visitor<'de> for Walk<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value with no tag (quote text that starts with `!`)")
    }

    scalars!(visit_unit(), visit_none(), visit_bool(bool), visit_f64(f64));
    scalars!(visit_i64(i64), visit_u64(u64), visit_i128(i128), visit_u128(u128));

    fn visit_str<E: de::Error>(self, text: &str) -> Result<(), E> {
        self.enter(text.len())
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        self.enter(0)?;
        let mut index = 0;
        while items.next_element_seed(self.child(index))?.is_some() {
            index += 1;
        }
        Ok(())
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        self.enter(0)?;
        let mut seen = BTreeSet::new();
        while let Some(key) = entries.next_key_seed(NewKey(&mut seen))? {
            self.enter(key.len())?;
            entries.next_value_seed(self.child(key))?;
        }
        Ok(())
    }
}

struct NewKey<'a>(&'a mut BTreeSet<String>);

impl<'de> DeserializeSeed<'de> for NewKey<'_> {
    type Value = String;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<String, D::Error> {
        deserializer.deserialize_str(self)
    }
}

impl Visitor<'_> for NewKey<'_> {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a key")
    }

    fn visit_str<E: de::Error>(self, key: &str) -> Result<String, E> {
        if self.0.insert(key.to_owned()) {
            Ok(key.to_owned())
        } else {
            Err(E::custom(format!("duplicate key `{key}`")))
        }
    }
}
