"""The web app: one file a page in `pages`, and no figure computed here."""
