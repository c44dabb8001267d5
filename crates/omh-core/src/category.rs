//! The kinds of work, each of which earns trust by itself.

use crate::words::words;

words! {
    /// The kind of work.
    #[derive(Default)]
    Category {
        /// User interface.
        Ui = "ui",
        /// Application logic.
        Backend = "backend",
        /// Build, CI and deployment.
        Infra = "infra",
        /// Data and schemas.
        Data = "data",
        /// Documentation.
        Docs = "docs",
        /// Investigation.
        Research = "research",
        /// Runbooks and procedures.
        Operations = "operations",
        /// Tests.
        Test = "test",
        /// Anything else.
        #[default]
        Other = "other",
    }
}
