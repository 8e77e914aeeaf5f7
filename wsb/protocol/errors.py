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


class DownloadError(WsbError):
    """A package index or the Hub is down, so what a Builder needs cannot be fetched. It is not at fault."""


class TransportError(WsbError):
    """Something that the work needs, such as a model, kept failing. The result is incomplete, not lower."""


class HostError(TransportError):
    """What kept failing is this machine: it killed our processes, or ran out of disk or descriptors."""

    def __init__(self, message: str, cause: str = "") -> None:
        super().__init__(message)
        self.cause = cause or message


class CostLimitError(WsbError):
    """The user's spending limit was reached. The same command resumes the work."""
