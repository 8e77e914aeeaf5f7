from wsb.challenge.history import History, Sent
from wsb.challenge.submissions import MAX_ENTRANT_BYTES, Submission, find_submissions
from wsb.protocol.challenges import ChallengeWorker, Terms
from wsb.store.paths import Store


def test_long_names_fit_in_a_file_name_and_stay_apart(write, tmp_path):
    for start in ("a" * 200, "é" * 100, "𠀀" * 60):
        for ending in "12":
            write(f"{start}{ending}.py", "")

    names = {each.name for each in find_submissions(tmp_path, own=[])[0]}

    assert len(names) == 6
    assert max(len(name.encode()) for name in names) <= MAX_ENTRANT_BYTES


def test_equal_code_joins_two_names_only_if_the_first_has_used_an_attempt(tmp_path):
    terms = Terms(name="spring", units=(), worker=ChallengeWorker(kind="retrieval"))
    history = History.of(Store(tmp_path), terms)
    history.put(Sent(entrant="ann", code="empty"))
    history.put(Sent(entrant="bo", code="good", attempt=1))

    assert history.entrant_of(Submission(tmp_path, "cy", "empty"), ["cy"]) == "cy"
    assert history.entrant_of(Submission(tmp_path, "di", "good"), ["di"]) == "bo"
