"""Tables, pages and leaderboards."""
