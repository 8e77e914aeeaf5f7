from wsb.protocol.builds import BuildBudget
from wsb.sandbox.process import ProcessSandbox
from wsb.sandbox.script import run_script


def test_the_host_compiles_the_packages_that_a_script_imports_and_no_others(tmp_path, monkeypatch):
    packages = tmp_path / "site-packages"
    for name in ("used", "unused"):
        (packages / name).mkdir(parents=True)
        (packages / name / "__init__.py").touch()
    monkeypatch.syspath_prepend(packages)

    run_script(ProcessSandbox(), "def never_called():\n    import used", budget=BuildBudget())

    assert [path.parent.name for path in packages.glob("*/__pycache__")] == ["used"]
