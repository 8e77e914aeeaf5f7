"""Drop earlier revisions, and then whatever only they held."""

import json
from collections.abc import Iterator
from pathlib import Path

from wsb.protocol.builds import Build, Revision
from wsb.store.paths import Store
from wsb.store.releases import content_releases
from wsb.store.servings import last_servings
from wsb.store.units import load_unit
from wsb.util.files import remove, remove_at_once
from wsb.util.progress import log


def drop_old_revisions(store: Store) -> list[str]:
    """Keep each run's current revision, and those whose scores stand in for it. Returns what is dropped."""
    content_releases(store)  # an earlier wsb kept what was released only in the builds that are about to go
    dropped = [name for run in store.run_names() for name in _drop_revisions(store, run)]
    with store.lock("import"):
        versions = [name for unit_id in store.unit_ids() for name in _drop_versions(store, unit_id)]
        files = _drop_raw_files(store)
    return [*dropped, *versions, *([f"{files:,} of the raw files, which no unit holds"] if files else [])]


def _drop_revisions(store: Store, run: str) -> list[str]:
    with store.lock("revisions", run):
        revisions = [Revision.read(store.revision(run, number)) for number in store.revision_numbers(run)]
        kept = {
            revisions[-1].number,
            *(each.number for each, _ in last_servings(store, revisions[-1]).values()),
        }
        wanted = {pair for each in revisions if each.number in kept for pair in each.builds.items()}
        old = [each for each in revisions if each.number not in kept]
        for revision in old:
            store.revision(run, revision.number).unlink()
    for unit_id in {unit_id for revision in revisions for unit_id in revision.builds}:
        if store.is_locked("builds", run, unit_id):
            log.warning("Another command is working on %s in %s, so its builds stay.", unit_id, run)
            continue
        with store.lock("builds", run, unit_id):
            _drop_builds(
                store, run, unit_id, {build for unit, build in wanted if unit == unit_id}, revisions[-1]
            )
    return [f"revision {run}@{revision.number}" for revision in old]


def _drop_builds(store: Store, run: str, unit_id: str, wanted: set[str], last: Revision) -> None:
    """Spare a build that is newer than the last revision, as it may be about to join one."""
    last_written = store.revision(run, last.number).stat().st_mtime_ns
    for build_id in set(store.build_ids(run, unit_id)) - wanted:
        is_old = store.build(run, unit_id, build_id).record.stat().st_mtime_ns <= last_written
        if is_old and not store.remove_unless_read(run, unit_id, build_id):
            log.warning(
                "`wsb mcp` or `wsb ask` has an old freeze of %s in %s open, so it stays for now.",
                unit_id,
                run,
            )


def _drop_versions(store: Store, unit_id: str) -> Iterator[str]:
    if any(store.is_locked(*lock) for lock, _ in store.work_folders() if unit_id in lock[2:3]):
        return  # work in progress has no record yet to say which version it needs
    in_use = {load_unit(store, unit_id).version}
    in_use |= {Build.read(record).unit_version for record in store.build_records(unit_id)}
    in_use |= {json.loads(record.read_bytes())["unit_version"] for record in store.study_records()}
    for version in sorted(set(store.unit_versions(unit_id)) - in_use):
        remove_at_once(store.unit_record(unit_id, version).parent)
        remove(store.sealed(unit_id, version, "gold").parent)
        yield f"version {version} of {unit_id}"


def _drop_raw_files(store: Store) -> int:
    workspaces: set[Path] = set()
    blobs: set[Path] = set()
    for record in store.unit_records():
        unit = load_unit(store, record.parts[-3], record.parts[-2])
        workspaces.add(store.workspace(unit.digest))
        blobs.update(store.blob(file.sha256) for file in unit.files)
    for workspace in set(store.workspaces()) - workspaces:
        remove_at_once(workspace)
    unused = set(store.blobs()) - blobs
    for blob in unused:
        blob.unlink()
    return len(unused)
