"""Answer from one SQL table: find the candidates, link the question's words to each, and query it."""
