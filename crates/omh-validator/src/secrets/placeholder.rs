//! Values that have the shape of a secret and are none.

/// Whether a value says that it is not real, or is one character over and over.
pub(super) fn is_placeholder(value: &str) -> bool {
    const WORDS: &str = "example EXAMPLE Example your YOUR placeholder PLACEHOLDER dummy DUMMY fake FAKE \
        redacted REDACTED changeme CHANGEME sample SAMPLE xxxxx XXXXX *****";
    let last = value.bytes().next_back();
    WORDS.split(' ').any(|word| value.contains(word))
        || value.len() >= 8
            && value.bytes().rev().take_while(|&b| Some(b) == last).count() * 4 >= value.len() * 3
}

/// Whether `password`, which follows the text `before`, is its user's name or one that everybody knows.
pub(super) fn is_stock_password(before: &str, password: &str) -> bool {
    const STOCK: &str = "admin dev guest mysql pass password postgres root test";
    let user = before.strip_suffix(':').and_then(|it| it.rsplit('/').next());
    user.is_some_and(|user| user == password || STOCK.split(' ').any(|it| it == password))
}

/// Whether a value is short words with separators between them, as names in code are.
pub(super) fn is_words(value: &str) -> bool {
    let is_one_case = !value.contains(char::is_uppercase) || !value.contains(char::is_lowercase);
    let parts = || value.split(['-', '_', '.']);
    let is_word = |part: &&str| part.len() < 16 && part.chars().all(char::is_alphabetic);
    is_one_case && parts().all(|part| part.len() < 16) && parts().filter(is_word).count() >= 2
}
