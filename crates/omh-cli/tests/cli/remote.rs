//! Pushing, the pull-request policy and the remote receipt.
