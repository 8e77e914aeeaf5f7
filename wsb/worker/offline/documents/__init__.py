"""Operations on files' names and text."""
