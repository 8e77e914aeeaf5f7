"""Write-ahead logs that a Builder left beside a database."""

from pathlib import Path

from wsb.protocol.errors import ArtifactError


def check_log(log: Path, *headers: bytes) -> None:
    """Refuse a log of another format, which the database would silently skip."""
    if not log.is_file():
        return
    with log.open("rb") as stream:
        start = stream.read(8)
    if start and not start.startswith(headers):
        raise ArtifactError(
            f"its log {log.name} cannot be replayed. Close the database before the Builder ends"
        )
