//! Finds a project's checks and set-up command, and prepares a working tree for them.
