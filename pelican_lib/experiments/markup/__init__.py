"""Prompt a local model or a server with rationales, markup, both or neither."""
