//! Settings as people type them, and as omh prints them.

use std::fmt;
use std::marker::PhantomData;

use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{
    Deserialize, Deserializer, Error, IntoDeserializer, MapAccess, SeqAccess, Visitor,
};

const WHOLE: &str = "a whole number, such as 30, 200k or 500M";
const DOLLARS: &str = "US dollars, such as 25 or $2.50";

/// A count such as `30`, `30 rounds`, `70%`, `1,500` or `2.5M tokens`.
pub fn whole(text: &str) -> Result<u64, String> {
    let lower = text.trim().to_lowercase();
    let bare = ["tokens", "rounds", "round", "%"].iter().find_map(|it| lower.strip_suffix(it));
    let bare = bare.unwrap_or(&lower).trim_end();
    let mut scales = [('k', 1e3), ('m', 1e6), ('b', 1e9), ('g', 1e9)].into_iter();
    let scaled = scales.find_map(|(unit, scale)| Some(number(bare.strip_suffix(unit)?)? * scale));
    let count = scaled.map(f64::round).or_else(|| number(bare).filter(|it| it.fract() == 0.0));
    (bare.parse().ok().or(count.map(|it| it as u64))).ok_or(format!("`{text}` is not {WHOLE}"))
}

/// An amount such as `25`, `$2.50` or `10 USD`.
pub fn dollars(text: &str) -> Result<f64, String> {
    let bare = text.to_lowercase().replace("usd", "").replace("us$", "").replace('$', "");
    number(&bare).ok_or(format!("`{text}` is not {DOLLARS}"))
}

/// A comma parts thousands only. In `2,50` it may be a decimal point, so that is no number.
fn number(text: &str) -> Option<f64> {
    let text = text.trim();
    let is_grouped = text.split('.').next()?.split(',').skip(1).all(|it| it.len() == 3);
    let number = text.replace([',', '_'], "").parse::<f64>().ok();
    number.filter(|it| is_grouped && it.is_finite() && *it >= 0.0)
}

/// Reads a number, or text that `parse` makes one of.
struct Number<T> {
    expected: &'static str,
    parse: fn(&str) -> Result<T, String>,
}

impl<T> Visitor<'_> for Number<T> {
    type Value = Option<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.expected)
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(None)
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Self::Value, E> {
        (self.parse)(text).map(Some).map_err(E::custom)
    }

    fn visit_u64<E: Error>(self, number: u64) -> Result<Self::Value, E> {
        self.visit_str(&number.to_string())
    }

    fn visit_i64<E: Error>(self, number: i64) -> Result<Self::Value, E> {
        self.visit_str(&number.to_string())
    }

    fn visit_f64<E: Error>(self, number: f64) -> Result<Self::Value, E> {
        self.visit_str(&number.to_string())
    }
}

pub(crate) fn count<'de, D: Deserializer<'de>, T: TryFrom<u64>>(
    from: D,
) -> Result<Option<T>, D::Error> {
    let parse = |text: &str| whole(text)?.try_into().map_err(|_| format!("`{text}` is too large"));
    from.deserialize_any(Number { expected: WHOLE, parse })
}

pub(crate) fn money<'de, D: Deserializer<'de>>(from: D) -> Result<Option<f64>, D::Error> {
    from.deserialize_any(Number { expected: DOLLARS, parse: dollars })
}

/// Reads a list, its only item, or a text that the separator parts into items.
struct List<T>(PhantomData<T>, Option<&'static str>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for List<T> {
    type Value = Option<Vec<T>>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("one value, or a list with a `- ` before each")
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(None)
    }

    fn visit_str<E: Error>(self, only: &str) -> Result<Self::Value, E> {
        let items = self.1.map_or(vec![only], |it| only.split(it).collect()).into_iter();
        items.map(|it| T::deserialize(it.into_deserializer())).collect::<Result<_, _>>().map(Some)
    }

    fn visit_map<A: MapAccess<'de>>(self, only: A) -> Result<Self::Value, A::Error> {
        Ok(Some(vec![T::deserialize(MapAccessDeserializer::new(only))?]))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Self::Value, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(items)).map(Some)
    }
}

pub(crate) fn list<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    from: D,
) -> Result<Option<Vec<T>>, D::Error> {
    from.deserialize_any(List(PhantomData, None))
}

/// A list of files or the like, which may also be one text with `, ` between them.
pub(crate) fn names<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Vec<String>>, D::Error> {
    from.deserialize_any(List(PhantomData, Some(", ")))
}

pub(crate) fn texts<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<String>, D::Error> {
    names(from).map(Option::unwrap_or_default)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amounts_read_as_typed_and_as_printed() {
        let counts = [("30 rounds", 30), ("2.4M tokens", 2_400_000), ("1,500", 1500), ("70%", 70)];
        counts.into_iter().for_each(|(text, count)| assert_eq!(whole(text), Ok(count)));
        let sums = [("$10", 10.0), ("2.50 USD", 2.5), ("$1,000.5", 1000.5)];
        sums.into_iter().for_each(|(text, sum)| assert_eq!(dollars(text), Ok(sum)));
        for text in ["", "-1", "2,50", "inf", "lots", "10 EUR"] {
            assert!(whole(text).is_err() && dollars(text).is_err(), "{text}");
        }
        assert!(whole("2.5").is_err());
    }
}
