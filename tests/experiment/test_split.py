import pytest

from wsb.experiment.split import split_units
from wsb.protocol.digests import sha256
from wsb.protocol.errors import InputError
from wsb.protocol.units import HashedFile, Unit, Workspace


def unit(name, *contents, questions=4, track="task"):
    files = tuple(HashedFile(path=text, sha256=sha256(text.encode()), size=1) for text in (name, *contents))
    return Unit.model_construct(
        id=name, track=track, files=files, workspaces=(Workspace(id=name),), questions=questions
    )


def names(units):
    return {each.id for each in units}


def test_units_that_share_a_file_are_held_out_together():
    units = [unit("a", "x"), unit("b", "x", "y"), unit("c", "y"), unit("large", questions=50)]
    split = split_units(units, 0.25)
    assert (names(split.held_out), names(split.loop), split.groups) == ({"a", "b", "c"}, {"large"}, 2)


def test_nothing_is_held_out_of_one_group():
    assert split_units([unit("a", "x"), unit("b", "x")], 0.5).held_out == []


@pytest.mark.parametrize(("share", "count"), [(0, 0), (0.01, 1), (0.25, 3), (0.9, 11)])
def test_the_split_follows_the_share_and_not_the_order_given(share, count):
    units = [unit(f"u{number}") for number in range(12)]
    split = split_units(units, share)
    assert len(split.held_out) == count
    assert names(split_units(units[::-1], share).held_out) == names(split.held_out)


def test_tracks_are_not_mixed():
    with pytest.raises(InputError, match="dab, task"):
        split_units([unit("a"), unit("b", track="dab")], 0.25)
