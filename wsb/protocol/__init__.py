"""Records, the store's paths, freeze, seal and ledger."""
