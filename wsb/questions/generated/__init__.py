"""Questions made from a workspace's own files, for those who have none."""
