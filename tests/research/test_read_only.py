import shutil


def test_research_is_read_from_a_read_only_store(wsb, server, command):
    wsb(*command, "--run", "study")
    wsb("export", "study", "first.wsb")
    shutil.rmtree(wsb.home / "locks")
    wsb.home.chmod(0o555)

    wsb("verify")
    wsb("report", "--html", "study.html")
    wsb("export", "study", "second.wsb")

    assert "is read-only" in wsb(*command, code=2).stderr
    wsb.home.chmod(0o755)
    assert not (wsb.home / "locks").exists()
