"""One reader for each kind of file. `wsb.readers.read` chooses among them."""
