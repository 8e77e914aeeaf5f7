"""Show results in the terminal, and write them as Markdown, HTML, CSV and Parquet."""
