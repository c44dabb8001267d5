//! The gate: mechanical verification of a candidate commit.
