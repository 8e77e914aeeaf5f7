import base64
import json
import random
import shutil
import subprocess

import pytest

from tests.support.cli import Wsb
from tests.support.depot import CLERK_MARKS, builder_flags, clerk, import_depot
from tests.support.needs import need_program
from tests.support.scripted import KEY, ScriptedServer
from wsb import Harness
from wsb.protocol.digests import sha256
from wsb.protocol.errors import IntegrityError
from wsb.protocol.ledger import Ledger
from wsb.publish.envelope import Envelope, create_private_key, public_pem, read_private_key


@pytest.fixture(scope="module")
def organiser(tmp_path_factory):
    wsb = Wsb(tmp_path_factory.mktemp("organiser"))
    import_depot(wsb)
    with ScriptedServer(clerk) as server:
        wsb.result = wsb(
            "run", "depot", *builder_flags(wsb), "--model", "m", "--json", env=server.environment
        ).result
    wsb.exported = wsb("export", "lines", "plain.json", "--json").json
    wsb("export", "lines", "gold.json", "--with-gold")
    wsb("export", "lines", "whole.json", "--with-gold", "--with-questions", "--with-traces")
    return wsb


def payload_of(path):
    return base64.b64decode(json.loads(path.read_text())["payload"])


def test_a_third_person_gets_the_same_result_with_no_store(wsb, organiser):
    shutil.copy(organiser.folder / "plain.json", wsb.folder)

    done = wsb("verify", "--bundle", "plain.json", "--key", organiser.exported["public_key"], "--json")

    assert done.result == organiser.result
    assert (done.json["signer"], done.json["trusted"]) == (organiser.exported["signer"], True)
    assert not wsb.home.exists()


def test_with_no_key_the_signer_is_shown_and_said_not_to_be_trusted(wsb, organiser):
    shown = wsb("verify", "--bundle", organiser.folder / "plain.json").stdout

    assert organiser.exported["signer"] in shown
    assert "No trusted key was given" in shown


def test_another_signer_than_the_trusted_one_gives_exit_3(wsb, organiser):
    create_private_key(wsb.folder / "other.key")
    (wsb.folder / "other.pem").write_bytes(
        public_pem(read_private_key(wsb.folder / "other.key").public_key())
    )
    bundle = organiser.folder / "plain.json"

    assert "not a key that you gave" in wsb("verify", "--bundle", bundle, "--key", "other.pem", code=3).stderr
    assert (
        "not an Ed25519 public key" in wsb("verify", "--bundle", bundle, "--key", "other.key", code=2).stderr
    )


def test_secrets_stay_out_unless_they_are_asked_for(organiser):
    plain, whole = (payload_of(organiser.folder / name) for name in ("plain.json", "whole.json"))

    for secret in (b"What does crate", b"budget_tokens", b"weighs 412"):
        assert secret in whole
        assert secret not in plain
    assert KEY.encode() not in whole


def test_any_changed_byte_is_an_integrity_violation(organiser, tmp_path):
    data = (organiser.folder / "plain.json").read_bytes()
    around_the_payload = [*range(70), *range(len(data) - 210, len(data))]
    for place in around_the_payload + random.Random(4).sample(range(len(data)), 200):
        changed = bytearray(data)
        changed[place] ^= 1
        (tmp_path / "changed.json").write_bytes(changed)
        with pytest.raises(IntegrityError):
            Harness().verify(bundle=tmp_path / "changed.json")


def test_openssl_agrees_with_the_signature_and_the_fingerprint(organiser, tmp_path):
    openssl, public_key = need_program("openssl"), organiser.exported["public_key"]
    envelope, payload = (
        json.loads((organiser.folder / "plain.json").read_text()),
        payload_of(organiser.folder / "plain.json"),
    )
    (tmp_path / "signed").write_bytes(b"DSSEv1 28 application/vnd.in-toto+json %d " % len(payload) + payload)
    (tmp_path / "sig").write_bytes(base64.b64decode(envelope["signatures"][0]["sig"]))

    check = [
        "pkeyutl",
        "-verify",
        "-pubin",
        "-inkey",
        public_key,
        "-rawin",
        "-in",
        "signed",
        "-sigfile",
        "sig",
    ]
    subprocess.run([openssl, *check], cwd=tmp_path, check=True)
    der = subprocess.check_output([openssl, "pkey", "-pubin", "-in", public_key, "-outform", "DER"])
    assert sha256(der) == organiser.exported["signer"]
    assert json.loads(payload)["_type"] == "https://in-toto.io/Statement/v1"


def resigned_with_better_scores(
    organiser, name, folder, *, mend_ledger, change=('"efficiency": 0.8', '"efficiency": 0.9')
):
    """What a dishonest signer could publish."""
    statement = json.loads(payload_of(organiser.folder / name))
    (unit,) = statement["predicate"]["units"]
    (trial,) = unit["trials"]
    trial["scores"] = trial["scores"].replace(*change)
    if mend_ledger:
        (folder / "ledger").write_text(unit["ledger"])
        Ledger.read(folder / "ledger").record(
            "scored", worker=trial["worker"], trial=1, scores=sha256(trial["scores"].encode())
        )
        unit["ledger"] = (folder / "ledger").read_text()
    return signed(organiser, statement, folder / name)


def signed(organiser, statement, path):
    key = read_private_key(organiser.home / "private" / "signing.pem")
    path.write_text(Envelope.sign(json.dumps(statement).encode(), key).model_dump_json())
    return path


def test_a_signed_bundle_with_a_malformed_opening_is_an_integrity_violation(organiser, tmp_path):
    statement = json.loads(payload_of(organiser.folder / "gold.json"))
    statement["predicate"]["units"][0]["gold"]["salt"] = "pepper"

    with pytest.raises(IntegrityError, match="does not verify"):
        Harness().verify(bundle=signed(organiser, statement, tmp_path / "odd.json"))


def test_scores_that_the_ledger_does_not_hold_are_refused(organiser, tmp_path):
    with pytest.raises(IntegrityError, match="scorecard of depot"):
        Harness().verify(
            bundle=resigned_with_better_scores(organiser, "plain.json", tmp_path, mend_ledger=False)
        )


@pytest.mark.parametrize(
    "change",
    [('"budgeted": true', '"budgeted": false'), ('"budgeted"', '"token_split": {"notes": 1}, "budgeted"')],
    ids=["budget", "split"],
)
def test_with_gold_a_changed_budget_or_split_is_refused(organiser, tmp_path, change):
    forged = resigned_with_better_scores(organiser, "gold.json", tmp_path, mend_ledger=True, change=change)

    with pytest.raises(IntegrityError, match="does not follow from the gold"):
        Harness().verify(bundle=forged)


def test_with_gold_the_scores_are_recomputed(organiser, tmp_path):
    for name in ("gold.json", "whole.json"):
        honest = Harness().verify(bundle=organiser.folder / name)
        assert honest.recomputed
        assert honest[0].micro.efficiency == pytest.approx(CLERK_MARKS["efficiency"])

    with pytest.raises(IntegrityError, match="does not follow from the gold"):
        Harness().verify(
            bundle=resigned_with_better_scores(organiser, "gold.json", tmp_path, mend_ledger=True)
        )


@pytest.mark.parametrize(
    "content", [b"", b"{}", b"[" * 100_000, b"\xff\xfe"], ids=["empty", "bare", "deep", "binary"]
)
def test_a_file_that_is_no_bundle_gives_exit_3(wsb, content):
    (wsb.folder / "odd.json").write_bytes(content)

    assert "odd.json is not a valid bundle" in wsb("verify", "--bundle", "odd.json", code=3).stderr
