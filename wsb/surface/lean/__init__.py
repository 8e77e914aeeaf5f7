"""The few tools and the first look that the model Worker gets, whatever was built."""
