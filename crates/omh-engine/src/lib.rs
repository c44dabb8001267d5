//! The loop: roles, prompts, budgets and the journal.
