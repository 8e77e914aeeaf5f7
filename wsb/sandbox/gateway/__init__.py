"""The only way from a sandbox to a model. The key stays on the host, which counts the tokens."""
