"""Update a unit whenever its folder has changed and come to rest.

The folder is polled, because network drives and folders shared with a container send no events.
"""

import time
from collections.abc import Callable
from dataclasses import replace

from wsb.options.update import UpdateOptions
from wsb.protocol.errors import InputError
from wsb.run.context import Context
from wsb.run.snapshots import Snapshot, snapshot_of
from wsb.run.update import Updated, update
from wsb.store.paths import Store
from wsb.store.selection import only_unit, select_units
from wsb.store.sources import folder_source
from wsb.util.progress import log

POLL_SECONDS = 0.5
POLLING_SHARE = 0.2  # of the time, so a large folder is polled less often
RESTLESS_SECONDS = 30  # a file that never rests, such as a log, holds an update back this long
RETRY_SECONDS = 60


def watch(
    context: Context, name: str, options: UpdateOptions, on_update: Callable[[Updated], None]
) -> Updated:
    """Runs until it is interrupted, or returns the update that reached the cost limit."""
    store = context.store
    unit_id = only_unit(select_units(store, [name]), name).id
    seen = snapshot_of(folder_source(store, unit_id))
    updated, options = update(context, unit_id, options), replace(options, folder=None, questions=None)
    if not context.reached_cost_limit:
        on_update(updated)
        log.info("Watching the folder of %s. Ctrl-C stops it.", unit_id)
    while not context.reached_cost_limit:
        seen = _next_snapshot(store, unit_id, seen, retry=bool(updated.unbuilt))
        told = updated.questions_problem
        try:
            updated = update(context, unit_id, options)
        except InputError as error:  # such as a drive that is away
            log.warning("%s Still watching.", error)
            continue
        if updated.has_news and not context.reached_cost_limit:
            on_update(updated)
        elif updated.questions_problem not in (None, told):
            log.warning("%s Still watching.", updated.questions_problem)
    return updated


def _next_snapshot(store: Store, unit_id: str, seen: Snapshot, *, retry: bool) -> Snapshot:
    """Wait until the folder differs from `seen`, and looks the same twice in a row."""
    started = quiet_at = time.monotonic()
    last, pause = seen, POLL_SECONDS
    while True:
        time.sleep(pause)
        began = time.monotonic()
        now = snapshot_of(folder_source(store, unit_id))
        pause = max(POLL_SECONDS, (time.monotonic() - began) / POLLING_SHARE)
        if now == seen:
            quiet_at = began
            if retry and began - started > RETRY_SECONDS:
                return now
        elif now == last or began - quiet_at > RESTLESS_SECONDS:
            return now
        last = now
