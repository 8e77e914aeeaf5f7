"""Word documents and PowerPoint decks: the zipped formats from their XML, the old ones with office-oxide."""
