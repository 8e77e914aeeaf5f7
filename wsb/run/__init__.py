"""The protocol's steps: importing.py, plan.py, build.py, serve.py and score.py. `wsb.api` orders them."""
