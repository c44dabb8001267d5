//! What an agent can do by itself, and what is done for one that cannot.

use std::fmt;

/// Something that not every agent can do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Capability {
    /// Holding its model to the reply's schema.
    StructuredReplies,
    /// Keeping the tools that write from a role that only reads.
    ReadOnly,
    /// Saying what a call cost.
    Cost,
    /// Saying how full its context is, so that [`rotate_at`](crate::Call::rotate_at) binds.
    ContextFill,
    /// Showing each shell command to the [`guard`](crate::Call::guard) first.
    PermissionHook,
    /// Telling what it does while it works, so that silence means a stall.
    Progress,
}

impl Capability {
    /// Every capability.
    pub const ALL: &[Self] = &[
        Self::StructuredReplies,
        Self::ReadOnly,
        Self::Cost,
        Self::ContextFill,
        Self::PermissionHook,
        Self::Progress,
    ];

    /// What omh does for an agent that lacks it.
    pub fn remedy(self) -> &'static str {
        match self {
            Self::StructuredReplies => "omh validates each reply, and asks once more",
            Self::ReadOnly => "omh write-protects the tree, or compares it afterwards",
            Self::Cost => "omh estimates it from the tokens",
            Self::ContextFill => "a fresh context takes over on overflow",
            Self::PermissionHook => "only the prompt and confinement hold it back",
            Self::Progress => "the limit on a call's whole time ends a stall",
        }
    }
}

impl fmt::Display for Capability {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::StructuredReplies => "structured replies",
            Self::ReadOnly => "read-only mode",
            Self::Cost => "cost",
            Self::ContextFill => "context fill",
            Self::PermissionHook => "permission hook",
            Self::Progress => "progress",
        })
    }
}

/// Whether an agent has a [`Capability`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(clippy::exhaustive_enums, reason = "there is no fourth answer")]
pub enum Support {
    /// Always.
    Yes,
    /// Never.
    No,
    /// That depends on the model, the settings or the program behind the adapter.
    Depends,
}
