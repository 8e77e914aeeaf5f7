"""Records, freeze, seal, ledger and errors."""
