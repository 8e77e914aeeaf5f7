"""Write a small working Builder for a submitter to start from."""

from pathlib import Path

from wsb.protocol.errors import InputError

TEMPLATES = Path(__file__).with_name("template")


def write_starter(folder: Path) -> list[Path]:
    """Nothing is written if it would replace a file."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder.")
    targets = {folder / template.stem: template for template in sorted(TEMPLATES.glob("*.template"))}
    if taken := [target.name for target in targets if target.exists() or target.is_symlink()]:
        raise InputError(f"{folder} already has {', '.join(taken)}. Name a new folder.")
    folder.mkdir(parents=True, exist_ok=True)
    for target, template in targets.items():
        target.write_bytes(template.read_bytes())
    return list(targets)
