"""Errors that a user can act on. The command line prints them without a traceback."""


class WsbError(Exception):
    """The work failed or is incomplete."""

    exit_code = 1


class InputError(WsbError):
    """Bad usage or bad input."""

    exit_code = 2


class IntegrityError(WsbError):
    """Something frozen, sealed or signed has changed."""

    exit_code = 3


class ArtifactError(WsbError):
    """A Builder's output breaks the contract. It costs that build its score and nothing else."""


class TransportError(WsbError):
    """A model endpoint stayed unreachable or kept refusing. The result is incomplete, not lower."""


class CostLimitError(WsbError):
    """The user's spending limit was reached. The same command resumes the work."""
