def test_a_shipped_workflow_is_a_start_for_ones_own(wsb, tmp_path):
    (tmp_path / "mine.md").write_text(wsb("workflow", "show", "model-analyze-verify").stdout)

    table = wsb("workflow", "check", "mine.md").stdout
    stages = wsb("workflow", "check", "mine.md", "--json").json["stages"]

    assert table.startswith("mine: no mistakes.")
    assert "the question, context.md, findings of verify" in table
    assert [(stage["name"], stage["most_runs"]) for stage in stages] == [
        ("model", 1),
        ("analyze", 3),
        ("verify", 3),
    ]


def test_each_mistake_is_printed_with_its_line(wsb, tmp_path):
    states = "  - {name: analyze, stepz: 3}\n  - {name: verify, feedback-to: analyse}\n"
    (tmp_path / "mine.md").write_text(f"---\nstages:\n  states:\n{states}---\n")

    done = wsb("workflow", "check", "mine.md", "--json", code=2)

    assert done.stderr.splitlines() == [
        "mine.md, line 4: Unknown key stepz. Did you mean steps?",
        "mine.md, line 5: Unknown stage analyse. Did you mean analyze?",
    ]
    assert [mistake["line"] for mistake in done.json["mistakes"]] == [4, 5]
