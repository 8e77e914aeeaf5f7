"""Read a PDF as a person sees it."""
