"""Figures as people read them: terminal tables, CSV, Markdown, HTML. Nothing here computes one."""
