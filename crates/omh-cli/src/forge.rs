//! The flags for work that ends in a pull request.

use clap::Args;
use omh_core::{ForgeKind, Manifest, MergePolicy};

use crate::values::word;

#[derive(Args)]
pub(crate) struct ForgeArgs {
    /// The remote's kind of forge, where its address does not tell: github, gitlab or gitea
    #[arg(long, value_name = "KIND", value_parser = word::<ForgeKind>)]
    forge: Option<ForgeKind>,
    /// Merge a pull request once its checks have settled: auto, merge, rebase, squash or never
    #[arg(long, value_name = "HOW", value_parser = word::<MergePolicy>, num_args = 0..=1, default_missing_value = "auto")]
    merge: Option<MergePolicy>,
}

impl ForgeArgs {
    pub(crate) fn add_to(&self, settings: &mut Manifest) {
        (settings.forge, settings.merge) = (self.forge, self.merge);
    }
}
