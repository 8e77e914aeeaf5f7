"""The protocol's steps: import, plan, build, serve and score. `wsb.api` puts them in order."""
