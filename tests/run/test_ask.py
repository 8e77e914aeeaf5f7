import pytest

from tests.support.depot import builder_flags, write_depot
from tests.support.scripted import ScriptedServer, answer, by_turn, call

QUESTION = "What does crate S-300 weigh?"
SAID = "Crate S-300 weighs 58 kg."


@pytest.fixture
def drive(wsb):
    folder, questions = write_depot(wsb.folder)
    wsb("import", "folder", folder, "--name", "depot", "--questions", questions)
    wsb("build", "depot", *builder_flags(wsb))
    return folder


def asked(wsb, last_turn, *flags):
    with ScriptedServer(by_turn(call("find", text="S-300"), last_turn)) as server:
        return wsb("ask", "depot", QUESTION, "--model", "m", *flags, env=server.environment), server.requests


@pytest.mark.parametrize("flags", [[], ["--workflow", "single"]])
def test_a_model_writes_sentences_beside_the_bare_answer_in_no_more_calls(wsb, drive, flags):
    done, requests = asked(wsb, answer("58", "south.md", sentences=SAID), "--json", *flags)

    assert (done.json["answer"], done.json["sentences"], len(requests)) == ("58", SAID, 2)
    assert "sentences" in requests[0].body["tools"][-1]["function"]["parameters"]["required"]


def test_sentences_are_printed_with_their_sources_and_never_hide_the_answer(wsb, drive):
    def printed(*given, **more):
        done, _ = asked(wsb, answer(*given, **more))
        return done.stdout + done.stderr

    assert printed("58", "south.md", sentences=SAID) == f"{SAID}\n  source: south.md\n"
    assert printed("5", "south.md", sentences=[SAID]) == f"{SAID}\n  answer: 5\n  source: south.md\n"
    assert printed("58", "south.md", sentences=" ") == "58\n  source: south.md\n"
    assert printed("58", "invented.md", sentences=SAID).startswith(f"{SAID}\nThe model cited no file")
    assert printed("INSUFFICIENT_EVIDENCE", sentences="No file says.").startswith("No file says.\nNo answer")


def test_the_scored_worker_is_never_asked_for_sentences(wsb, drive):
    with ScriptedServer(answer("58")) as server:
        wsb("serve", "--frozen", "--model", "m", env=server.environment)

    assert server.requests and not any("sentences" in str(request.body) for request in server.requests)
