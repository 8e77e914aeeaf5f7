"""The tools: from checked arguments to the text that a Worker reads."""
