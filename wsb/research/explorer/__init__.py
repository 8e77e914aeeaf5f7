"""The explorer: a model that investigates tables with no question, and the insights that it writes."""
