"""Tell the files that programs leave beside a person's own."""

_SYSTEM_NAMES = {"thumbs.db", "desktop.ini", "__macosx", "__pycache__"}


def clutter_kind(name: str) -> str | None:
    if name.startswith("."):
        return "hidden"
    if name.startswith("~$"):
        return "Office lock file"
    return "system file" if name.casefold() in _SYSTEM_NAMES else None
