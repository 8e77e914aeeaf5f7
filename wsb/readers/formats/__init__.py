"""One reader for each kind of file. `wsb.readers.choice` chooses among them."""
