//! Finds hidden Unicode, look-alike words and secrets in text.
