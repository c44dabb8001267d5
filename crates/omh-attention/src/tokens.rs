//! The estimate of size that every budget uses.

/// Estimates how many tokens a model makes of this text, without any model's vocabulary.
///
/// Four ASCII characters count as one token, as do two letters of alphabets such as Cyrillic or
/// Arabic. A Chinese, Japanese or Korean character counts as one, and an emoji as two. Joining two
/// texts never costs more than the two did apart.
pub fn tokens(text: &str) -> usize {
    let quarters = text.chars().map(|character| 1_usize << (character.len_utf8() - 1));
    quarters.sum::<usize>().div_ceil(4)
}
