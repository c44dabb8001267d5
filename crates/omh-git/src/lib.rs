//! Slots, candidates and checkpoints in a git repository whose checkout is never harmed.
