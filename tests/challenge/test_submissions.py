from wsb.challenge.submissions import MAX_ENTRANT_BYTES, find_submissions


def test_long_names_fit_in_a_file_name_and_stay_apart(write, tmp_path):
    for start in ("a" * 200, "é" * 100, "𠀀" * 60):
        for ending in "12":
            write(f"{start}{ending}.py", "")

    names = {each.name for each in find_submissions(tmp_path, own=[])[0]}

    assert len(names) == 6
    assert max(len(name.encode()) for name in names) <= MAX_ENTRANT_BYTES
