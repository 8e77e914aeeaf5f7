"""`wsb challenge`: read the terms, take what is new, and write the public folder."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from wsb.challenge.entries import Entries
from wsb.challenge.file import STARTER, naming_keys, read_challenge
from wsb.challenge.history import History
from wsb.challenge.public import PublicFolder
from wsb.challenge.report import ChallengeReport, ChallengeStarter
from wsb.challenge.submissions import find_submissions
from wsb.challenge.terms import differences, terms_of, units_of
from wsb.options.challenge import ChallengeOptions
from wsb.protocol.digests import key_of
from wsb.protocol.errors import InputError
from wsb.publish.signing import Signer
from wsb.publish.terms import DIGEST_SHOWN
from wsb.run.context import Context
from wsb.run.estimate import estimate, require_a_price
from wsb.run.serve import WorkerRunner
from wsb.sandbox.choice import choose
from wsb.sandbox.scratch import scratch_folder
from wsb.store.paths import Store
from wsb.util.files import write_atomically
from wsb.util.progress import log


def write_starter(path: Path) -> ChallengeStarter:
    if path.exists() or path.is_symlink():
        raise InputError(f"{path} is there already. Name a new file.")
    write_atomically(path, STARTER.read_bytes())
    return ChallengeStarter(str(path))


def run_challenge(store: Store, path: Path, folder: Path, options: ChallengeOptions) -> ChallengeReport:
    file = read_challenge(path, options)
    with naming_keys(path):
        units, context = units_of(store, file), Context.of(store, file)
        runner = WorkerRunner(context, file)
        terms = terms_of(file, units, runner)
    context.in_private_challenge = terms.private
    submissions, ignored = find_submissions(folder, own=[path, options.out, store.home])
    with store.lock("challenges", key_of(terms.name)), scratch_folder() as scratch:
        history = History.of(store, terms)
        namesakes = [
            each for each in History.all_named(store, terms.name) if each.terms.digest != terms.digest
        ]
        public = PublicFolder(options.out, history, namesakes)
        _warn_of_changed_terms(history, namesakes)
        entries = Entries(history, runner, units)
        entries.plan(submissions, scratch)
        report = ChallengeReport(entries.outcomes, ignored, terms, terms.digest)
        if entries.pending:
            require_a_price(runner, entries.run_plan)
            context.require_prices(entries.run_plan.builders)
        if options.dry_run:
            return replace(report, dry_run=estimate(runner, entries.run_plan.to_build))
        if entries.pending:
            _settle_sandbox(context)
        _settle_signer(store, history, options.key)
        history.save()
        if entries.build():
            entries.serve(options.key)
        return replace(report, public=str(public.path), leaderboard=public.write(entries.outcomes))


def _warn_of_changed_terms(history: History, namesakes: Sequence[History]) -> None:
    if history.is_new and namesakes:
        terms, last = history.terms, namesakes[-1].terms
        log.warning(
            "The terms of %s have changed (%s), so this is a new challenge: every submission is taken again, "
            "and attempts start at 0. The store keeps the earlier challenge, %s, which its terms bring back.",
            terms.name,
            ", ".join(differences(last, terms)),
            last.digest[:DIGEST_SHOWN],
        )


def _settle_sandbox(context: Context) -> None:
    """Name one sandbox for all, since a build left at `auto` could fall back to running unisolated."""
    name = context.code_sandbox().name if context.sandbox == "auto" else choose(context.sandbox).name
    context.sandbox = name  # type: ignore[assignment]


def _settle_signer(store: Store, history: History, key: Path | None) -> None:
    """Keep to one key, since the public folder has one."""
    signer = Signer(store, key).origin["signer"]
    if history.attempts() and signer != history.record.signer:
        raise InputError(
            "The entries so far are signed with another key. Give the same --key as before, or none."
        )
    history.record = history.record.but(signer=signer)
