import json

import pytest

from wsb.datasets.dab.answers import plain_rows

RECORDS = [{"port_name": "Gdańsk", "mean_depth": 12.25}, {"port_name": "Faro", "mean_depth": 7}]


@pytest.mark.parametrize(
    "written", [lambda value: value, json.dumps, repr, lambda v: f"```json\n{json.dumps(v)}\n```"]
)
@pytest.mark.parametrize(
    "shape",
    [
        RECORDS,
        {"results": RECORDS},
        [{"Mean depth": 12.25, "Port": "Gdańsk"}, {"Mean depth": 7, "Port": "Faro"}],
        [["Gdańsk", 12.25], ["Faro", 7]],
        [[12.25, "Gdańsk"], ["7", "Faro"]],
        [["Gdańsk", "Faro"], [12.25, 7]],
        [{"Gdańsk": 12.25}, {"Faro": 7}],
        {"Gdańsk": 12.25, "Faro": 7},
        {"answer": {"Gdańsk": 12.25, "Faro": 7}},
        {"Gdańsk": {"mean_depth": 12.25}, "Faro": {"mean_depth": 7}},
        {"ports": ["Gdańsk", "Faro"], "depths": [12.25, 7]},
    ],
)
def test_each_value_follows_its_name_whatever_the_shape(shape, written):
    assert plain_rows(written(shape)) == "Gdańsk, 12.25\nFaro, 7.0"


@pytest.mark.parametrize(
    ("answer", "rows"),
    [
        ({"depth": 7.5, "port": "Faro"}, "Faro, 7.5"),
        ({"faro": 7, "porto": 9}, "faro, 7\nporto, 9"),
        ({"faro": "PT", "vigo": "ES"}, "faro, PT\nvigo, ES"),
        ([7, "Faro", 9, "Porto"], "7, Faro, 9, Porto"),
        ([{"port": "Faro", "open": {"Monday": "9-5"}}], "Faro, Monday: 9-5"),
        (
            [{"rank": 1, "port": "Faro", "calls": 12}, {"rank": 2, "port": "Vigo", "calls": 3}],
            "Faro, 12, 1\nVigo, 3, 2",
        ),
        ([], ""),
        ("{}", ""),
        (None, ""),
        (12, "12"),
    ],
)
def test_no_name_is_lost_or_given_anothers_value(answer, rows):
    assert plain_rows(answer) == rows


@pytest.mark.parametrize("text", ["Faro, 7\nVigo, 9", "[Draft] The Tide", '["Faro"] and more', "[" * 5000])
def test_other_text_is_left_alone(text):
    assert plain_rows(text) == text
