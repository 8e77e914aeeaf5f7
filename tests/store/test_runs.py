import pytest

from tests.support.depot import BUILDER, builder_flags, import_depot


@pytest.fixture(autouse=True)
def units(wsb):
    import_depot(wsb)
    import_depot(wsb, "annex")


def builds_by_unit(done):
    return {build["unit"]: build for build in done.json["builds"]}


def test_a_changed_unit_starts_a_revision_that_keeps_the_other_builds(wsb):
    flags = [*builder_flags(wsb), "--json"]
    first = wsb("run", "all", *flags)
    (wsb.folder / "annex" / "late.md").write_text("Crate L-500 weighs 1 kg.")
    wsb("import", "folder", "annex", "--name", "annex")

    second = wsb("run", "all", *flags)

    before, after = builds_by_unit(first), builds_by_unit(second)
    assert after["depot"] == before["depot"]
    assert after["annex"]["digest"] != before["annex"]["digest"]
    assert (first.result["revision"], first.result["post_release"]) == (1, False)
    assert (second.result["revision"], second.result["post_release"], second.result["questions"]) == (
        2,
        True,
        8,
    )
    assert wsb("score", "--run", "lines@1", "--json").result == first.result | {
        "files_changed": True,
        "is_earlier": True,
    }
    wsb("verify", "--run", "lines@1")


def test_one_command_starts_one_revision(wsb):
    wsb("build", "all", *builder_flags(wsb))

    assert wsb("run", "all", *builder_flags(wsb), "--rebuild", "--json").result["revision"] == 2
    assert wsb("run", "all", *builder_flags(wsb), "--builder-option", "a=1", "--json").result["revision"] == 3


def test_run_freezes_every_builder_before_it_releases(wsb):
    results = wsb("run", "all", *builder_flags(wsb), "--builder", "raw", "--json").json["results"]

    assert [(result["run"], result["post_release"]) for result in results] == [
        ("lines", False),
        ("raw", False),
    ]
    assert not any(result["isolated"] for result in results)


def test_frozen_never_builds_and_plain_serve_builds_what_is_missing(wsb):
    wsb("build", "depot", *builder_flags(wsb))

    assert "annex is not frozen" in wsb("serve", "annex", "--frozen", code=2).stderr
    assert wsb("serve", "--frozen", "--json").result["questions"] == 4
    assert wsb("serve", "all", "--run", "lines", "--sandbox", "process", "--json").result["questions"] == 8


def test_a_frozen_run_is_served_as_it_was_after_another_import(wsb):
    wsb("build", "depot", *builder_flags(wsb))
    (wsb.folder / "one.csv").write_text("question,answer\nWhich crate?,N-100\n")
    (wsb.folder / "depot" / "late.md").write_text("Crate L-500 weighs 1 kg.")
    wsb("import", "folder", "depot", "--name", "depot", "--questions", "one.csv")

    frozen = wsb("serve", "depot", "--frozen", "--json")
    assert frozen.result["questions"] == 4
    assert "imported again" in frozen.stderr
    assert wsb("serve", "depot", "--sandbox", "process", "--json").result["questions"] == 1


def test_one_frozen_run_is_served_by_several_workers(wsb):
    wsb("run", "depot", *builder_flags(wsb))
    wsb("serve", "--frozen", "--fallback", "deny")

    results = wsb("score", "--json").json["results"]
    assert [result["worker_label"] for result in results] == ["offline", "offline (no fallback)"]
    assert results[0]["fingerprint"] != results[1]["fingerprint"]
    assert wsb("score", "--run", "lines:offline", "--json").result == results[0]
    assert "These have: offline" in wsb("score", "--run", "lines:staged", code=2).stderr


def test_a_crash_is_tried_again_but_a_verdict_against_the_budget_stands(wsb):
    def logs_of_two_tries(source, status, *more):
        flags = [*builder_flags(wsb, source), *more, "--json"]
        builds = [wsb("build", "depot", *flags, code=1).build for _ in range(2)]
        assert [build["status"] for build in builds] == [status, status]
        return {build["log"] for build in builds}

    assert len(logs_of_two_tries("def build(*_): 1 / 0", "failed")) == 2
    assert len(logs_of_two_tries(BUILDER, "over_budget", "--build-bytes", "10")) == 1
