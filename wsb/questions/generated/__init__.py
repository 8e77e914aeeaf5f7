"""Generate questions from a workspace's own files, for users who have none."""
