"""One attempt at a model call, for every provider, through one client. It knows no database."""
