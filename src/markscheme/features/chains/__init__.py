"""Chains of tool calls. docs/tool-calls.md describes their files."""
