"""Strict imitations of model providers, on loopback. They play the scripts of `tests/support/scripted.py`.

    with Anthropic(by_turn(call("search", query="freight"), answer(412, "q3.xlsx"))) as provider:
        prediction = ModelWorker(provider.chat()).answer(question, toolbox, "scope")

They follow the providers' documentation, SDKs and public bug reports. None was compared with the real thing.
"""
