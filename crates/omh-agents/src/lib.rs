//! Speaks to coding-agent CLIs through one trait.
