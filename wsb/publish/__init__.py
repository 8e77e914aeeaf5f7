"""Other people's work: checking a submission, signed bundles, and leaderboards."""
