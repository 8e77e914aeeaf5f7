import pytest

from tests.support.dab import expecting
from tests.support.needs import need_sandbox
from wsb.protocol.questions import Gold
from wsb.sandbox.on_demand import sandbox_for_code
from wsb.sandbox.process import ProcessSandbox
from wsb.scoring.validators import answer_text, validate, validator_problems

FAULTY = {
    "raises": ("def validate(answer): return 1 / 0", "raised ZeroDivisionError: division by zero"),
    "exits": ("import sys\ndef validate(answer): sys.exit(0)", "raised SystemExit: 0"),
    "dies": ("import os\ndef validate(answer): os._exit(0)", "died with exit code 0"),
    "is_not_python": ("def validate(", "raised SyntaxError"),
    "lacks_a_module": ("import no_such_module", "raised ModuleNotFoundError"),
    "says_nothing": ("def validate(answer): print('[true]')", "returned None, not (passed, reason)"),
    "says_words": ("def validate(answer): return 'False', ''", "returned ('False', ''), not"),
    "is_greedy": ("def validate(answer): return bool(bytearray(3 * 10**9))", "raised MemoryError"),
}


def gold(name, validator):
    return Gold(id=name, answer="Porto\n", validator=validator)


@pytest.mark.parametrize("sandbox", ["docker", "bubblewrap", "process"])
def test_a_faulty_validator_is_named_and_costs_the_others_nothing(sandbox):
    sound = gold("sound", expecting("Porto"))
    answers = [(gold(name, source), "Porto") for name, (source, _) in FAULTY.items()]

    verdicts = validate(
        sandbox_for_code(need_sandbox(sandbox)), [*answers, (sound, "Porto"), (sound, "Faro")]
    )

    assert verdicts["sound", "Porto"] is True and verdicts["sound", "Faro"] is False
    for message, (name, (_, fault)) in zip(
        validator_problems(verdicts, verdicts), FAULTY.items(), strict=True
    ):
        assert message.startswith(f"The validator of {name} {fault}")


def test_a_validator_that_hangs_keeps_its_earlier_verdicts():
    hanging = gold("q1", "import time\ndef validate(answer): return answer == 'a' or time.sleep(600)")
    answers = [(hanging, "a"), (hanging, "b"), (gold("q2", expecting("a")), "a")]

    verdicts = validate(ProcessSandbox(), answers, seconds=3)

    assert list(verdicts.values()) == [True, "took more than 3 s", True]


def test_a_validator_that_takes_the_job_down_is_the_one_blamed():
    fatal = gold(
        "q2", "import os, time\nopen(os.environ['WSB_OUT'] + '/log', 'w').write('x' * 10**7)\ntime.sleep(600)"
    )
    answers = [(gold("q1", expecting("a")), "a"), (fatal, "a"), (gold("q3", expecting("a")), "a")]

    assert list(validate(ProcessSandbox(), answers).values()) == [True, "passed the limit on bytes", True]


def test_a_validator_finds_its_ground_truth_and_is_not_asked_about_a_blank():
    reader = gold(
        "q1",
        "from pathlib import Path\n"
        "def validate(answer): return answer in Path(__file__).with_name('ground_truth.csv').read_text()",
    )

    assert validate(ProcessSandbox(), [(reader, "Porto"), (reader, "")]) == {
        ("q1", "Porto"): True,
        ("q1", ""): False,
    }


def test_an_answer_with_parts_is_shown_as_plain_words():
    assert answer_text([{'The "Alba"': 4.5}, ["Gdańsk", 2]]) == 'The "Alba": 4.5, Gdańsk, 2'
