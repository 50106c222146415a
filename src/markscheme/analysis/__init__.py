"""Every figure that markscheme shows, computed from stored rows."""
