//! Numbers of bytes as people type them.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A number of bytes, such as `300M` or `1.5G`. Each unit is 1,024 of the last.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(try_from = "String", into = "String")]
#[schemars(with = "String")]
pub struct Size(u64);

/// Text that is not a size.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is not a size of at least 1M with its unit, such as 300M or 8G")]
pub struct InvalidSize(String);

impl Size {
    /// The number of bytes.
    pub fn bytes(self) -> u64 {
        self.0
    }
}

impl From<u64> for Size {
    fn from(bytes: u64) -> Self {
        Self(bytes)
    }
}

impl std::str::FromStr for Size {
    type Err = InvalidSize;

    fn from_str(text: &str) -> Result<Self, InvalidSize> {
        let parse = |text: String| {
            let text = text.strip_suffix("ib").or(text.strip_suffix('b')).unwrap_or(&text);
            let (power, number) = (1..)
                .zip("kmgt".chars())
                .find_map(|(power, unit)| Some((power, text.strip_suffix(unit)?)))?;
            let megabytes = number.trim().parse::<f64>().ok()? * 1024_f64.powi(power - 2);
            (1.0..1e12).contains(&megabytes).then_some(Self((megabytes as u64) << 20))
        };
        parse(text.trim().to_ascii_lowercase()).ok_or_else(|| InvalidSize(text.to_owned()))
    }
}

impl TryFrom<String> for Size {
    type Error = InvalidSize;

    fn try_from(text: String) -> Result<Self, InvalidSize> {
        text.parse()
    }
}

impl From<Size> for String {
    fn from(size: Size) -> Self {
        size.to_string()
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 >> 20 {
            megabytes if megabytes % 1024 == 0 => write!(f, "{}G", megabytes >> 10),
            megabytes => write!(f, "{megabytes}M"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_read_as_typed_and_as_printed() {
        for (text, printed) in
            [("300M", "300M"), ("1.5 GB", "1536M"), ("2gib", "2G"), ("2048k", "2M")]
        {
            assert_eq!(text.parse::<Size>().unwrap().to_string(), printed);
        }
        for text in ["", "300", "0M", "-1G", "nanG", "1k", "lots", "9999999999T"] {
            assert!(text.parse::<Size>().is_err(), "{text}");
        }
    }
}
