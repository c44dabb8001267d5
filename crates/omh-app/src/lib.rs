//! The operations that every omh front offers, on the default parts.
