"""Find the tables on a page, by its drawn lines and by the gaps between its words."""
