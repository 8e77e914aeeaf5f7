"""The explorer: a model that investigates a workspace with no question, and the insights that it writes."""
