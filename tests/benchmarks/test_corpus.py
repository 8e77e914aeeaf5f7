from benchmarks.scale import corpus
from wsb.datasets.worksurface import worksurface_drafts

SMALL = corpus.Size(units=2, files=6, questions=12)


def generated(monkeypatch, cache):
    monkeypatch.setattr(corpus, "CACHE", cache)
    return corpus.corpus(SMALL)


def test_the_kinds_add_up_to_the_release():
    assert sum(kind.count for kind in corpus.KINDS.values()) == corpus.RELEASE.files


def test_a_corpus_imports_at_its_size_with_all_its_evidence_mapped(monkeypatch, tmp_path):
    folder = generated(monkeypatch, tmp_path)

    drafts = [draft for draft in worksurface_drafts(folder, folder / "tasks.jsonl") if draft.track == "task"]

    gold = [item for draft in drafts for item in draft.gold]
    assert corpus.Size(len(drafts), sum(len(draft.files) for draft in drafts), len(gold)) == SMALL
    assert all(item.files and not item.unmapped for item in gold)


def test_the_same_size_gives_the_same_questions(monkeypatch, tmp_path):
    first, second = (generated(monkeypatch, tmp_path / name) / "tasks.jsonl" for name in "ab")

    assert first.read_bytes() == second.read_bytes()
