//! MCP servers for roles.
