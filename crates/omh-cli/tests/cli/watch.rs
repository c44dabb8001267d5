//! The dashboard, the live log and the report.
