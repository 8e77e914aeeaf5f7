"""A challenge: fixed terms, counted attempts, and a public folder from which anyone can rebuild the board."""
