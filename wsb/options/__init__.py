"""Each command's options as one record. A field is a keyword of `Harness` and a flag of `wsb`."""
