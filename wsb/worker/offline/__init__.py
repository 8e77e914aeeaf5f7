"""The Worker that needs no model. It lists, locates, fills a blank or aggregates a table, or abstains."""
