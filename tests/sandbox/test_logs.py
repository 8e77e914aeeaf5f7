from wsb.sandbox.logs import LONGEST_HELD_LINE, whole_lines


def test_lines_whose_ends_arrive_late_stay_whole():
    frames = [(b"to stdout", None), (None, b"to stderr"), (b"\n", None), (None, b"\n")]

    assert list(whole_lines(frames)) == [b"to stdout\n", b"to stderr\n"]


def test_the_unfinished_lines_of_both_streams_are_kept_apart():
    frames = [(b"one\ntw", None), (None, b"Killed"), (b"o", None)]

    assert b"".join(whole_lines(frames)) == b"one\ntwo\nKilled"


def test_a_line_with_no_end_is_not_held_back_for_long():
    frames = iter([(b"x" * 1024, None)] * 1000)

    assert len(next(whole_lines(frames))) == LONGEST_HELD_LINE + 1024
