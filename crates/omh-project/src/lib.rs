//! The .omh folder: set-up, manifest, queue and records.
