"""The wire formats. wsb itself speaks chat completions, to and from which the other two are translated."""
