//! Runs a child under a watchdog, confined, and ends all its descendants.
