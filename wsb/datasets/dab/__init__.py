"""The Data Agent Benchmark: its checkout as units, and the submissions of its leaderboard."""
