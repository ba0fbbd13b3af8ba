import enum
import json
import pickle
import random
import shutil
import zipfile
from collections import Counter
from pathlib import Path

import pytest

import eitherway as ew
from eitherway._learning import offline, training_data
from eitherway._learning.logged_answers import Answer
from eitherway._store import feedback
from eitherway.testing import force_answer
from tests.support.decisions import on_store, records
from tests.support.processes import eitherway, run_quietly

pytest.importorskip("onnxruntime")

ENCODER = "Xenova/all-MiniLM-L6-v2"


class Queue(enum.Enum):
    BILLING = "billing"
    TECHNICAL = "technical"
    DELIVERY = "delivery"


TOPICS = {
    Queue.BILLING: ["refund", "invoice", "payment", "double charge"],
    Queue.TECHNICAL: ["crash", "blank screen", "software bug", "frozen app"],
    Queue.DELIVERY: ["parcel", "courier", "lost package", "late shipment"],
}
FILLERS = "please hello my the today again help urgent about with thanks still why yesterday"


@ew.decision(prompt="Route it.", name="queue")
def queue(text: str, plan: int = 0) -> Queue:
    return Queue.BILLING


def log_answers(count, label=lambda right, chance: right, repeats=1):
    chance, ids = random.Random(0), {}
    for _ in range(count):
        right = chance.choice(list(TOPICS))
        words = [*chance.sample(FILLERS.split(), 4), chance.choice(TOPICS[right])]
        with force_answer(label(right, chance)):
            for _ in range(repeats):
                ids[queue(" ".join(words)).id] = words[-1]
    assert ew.flush()
    return ids


def learn(file, *options, encoder="none"):
    options = ("-o", file, "--encoder", encoder, "--json", *options)
    return eitherway("learn", "queue", "--max-disagreement", 0.05, *options)


def test_a_learned_rule_skips_the_model_and_is_audited(store, tmp_path):
    log_answers(400)
    report = json.loads(learn(file := tmp_path / "queue.learned").stdout)
    assert (report["choices"], report["held_out"], report["sure_differed"]) == (
        3,
        report["fitted_on"],
        0,
    )
    guess = ew.learned(file, choices=Queue)

    @ew.decision(prompt="Route it.", max_disagreement=0.05, audit=1)
    def route(text: str) -> ew.Ruling[Queue]:
        return guess(text)

    with force_answer(Queue.TECHNICAL):
        outcome = route("hello the urgent help lost package")
        assert (outcome.value, outcome.reason) == (Queue.DELIVERY, "sure")
        assert records()[-1]["divergence"]["agrees"] is False
    assert not any(guess(text).sure for text in ("", "天气", "\0\ud83d", "zzz " * 10**6))
    assert ew.learned(file)("refund").value == "billing"
    with pytest.raises(ValueError, match="'billing', which is not one of the choices"):
        ew.learned(file, choices=bool)


def test_the_encoder_knows_other_words_from_a_folder_and_after_a_fork(tmp_path):
    from huggingface_hub import hf_hub_download

    (tmp_path / "minilm/onnx").mkdir(parents=True)
    for name in ("tokenizer.json", "onnx/model.onnx"):
        try:
            (tmp_path / "minilm" / name).symlink_to(hf_hub_download(ENCODER, name))
        except OSError as error:
            pytest.skip(f"{ENCODER} could not be downloaded: {error}")
    log_answers(300)
    file = tmp_path / "queue.learned"
    assert learn(file, encoder="minilm").returncode == 0
    code = f"""
    guess = ew.learned({str(file)!r})
    print(guess("postman").value, flush=True)
    guess("word " * 5000)
    if not os.fork():
        print(guess("money " * 5000).value, flush=True)
        os._exit(0)
    os.wait()
    """
    assert run_quietly(tmp_path, code) == "delivery\nbilling\n"
    tokenizer = tmp_path / "minilm/tokenizer.json"
    changed = tokenizer.read_text().replace('"this":', '"thisss":')
    tokenizer.unlink()
    tokenizer.write_text(changed)
    with pytest.raises(ValueError, match="has changed since"):
        ew.learned(file)


def test_corrections_are_learned_only_with_labels(tmp_path):
    file, topics = tmp_path / "queue.learned", log_answers(400)
    before = json.loads(learn(file).stdout)
    assert "has no labels" in learn(file, "--from", "labels").stderr
    for record_id, topic in topics.items():
        if topic == "courier":
            on_store(lambda sql, one=record_id: feedback.set_verdict(sql, one, "rule"))
        elif topic == "crash":
            queue.override(record_id, Queue.DELIVERY)
        else:
            queue.label(record_id, Queue.BILLING if topic == "parcel" else Queue.TECHNICAL)
    after = json.loads(learn(file).stdout)
    assert (after["corrected"] > 40, after | {"corrected": 0}) == (True, before)
    assert json.loads(learn(file, "--from", "labels").stdout)["sure"] > 200
    guesses = map(ew.learned(file), ("courier", "crash", "parcel", "invoice"))
    assert [ruling.value for ruling in guesses] == ["billing", "delivery", "billing", "technical"]


def test_a_stray_call_to_another_model_is_left_out(tmp_path, server):
    log_answers(150)
    queue("hello")
    ew.flush()
    report = json.loads(learn(file := tmp_path / "queue.learned").stdout)
    assert (report["model"], report["answers"], report["outdated"]) == ("testing", 150, 1)
    assert "too few answers: 1 distinct" in learn(file, "--model", "openai:test").stderr
    assert "Did you mean 'testing'" in learn(file, "--model", "testin").stderr


def test_noise_is_never_sure_however_often_it_is_repeated(tmp_path):
    log_answers(300, lambda _, chance: chance.choice(list(Queue)[:2]), repeats=8)
    report = json.loads(learn(file := tmp_path / "queue.learned").stdout)
    assert (report["threshold"], report["held_out"]) == (None, 300)
    assert not ew.learned(file)("refund").sure


def examples_of(newest_first):
    selection = offline.select(newest_first, None)
    thinned = list(offline.thinned(newest_first[::-1], selection))[::-1]
    return training_data.build(thinned, selection, offline.MAX_EXAMPLES)


def test_only_a_fair_sample_of_what_gets_past_the_sure_rules_is_held_out():
    kinds = {
        "asked": (2000, "auto", "learned-1", "unsure", 1),
        "audited": (200, "auto", "learned-1", "sure", 0.1),
        "before audits": (100, "auto", "learned-1", "unsure", 1),
        "in shadow": (300, "shadow", "learned-1", "unsure", 1),
        "a keyword's": (300, "shadow", "refund", "sure", 1),
    }
    chance = random.Random(0)
    logged = [
        Answer(
            *(f"{chance.getrandbits(128):032x}", kind, "answered", asked),
            *(json.dumps({"text": f"{kind} {number}"}), None, rule, trust, "", mode, "a-b", ""),
        )
        for kind, (count, mode, rule, trust, asked) in kinds.items()
        for number in range(count)
    ]
    texts = examples_of(logged)
    fair = Counter(one.answers[0] for one in texts if one.chance)
    assert fair.pop("asked") == pytest.approx(200, abs=40)
    assert fair == {"audited": 200, "before audits": 100, "in shadow": 300}
    texts = examples_of(logged[-300:])
    assert all(one.chance for one in texts)


def test_what_cannot_be_learned(tmp_path):
    def complaint(*options, file=tmp_path / "queue.learned", **encoder):
        done = learn(file, *options, **encoder)
        assert done.returncode == 2
        return done.stderr

    log_answers(100, lambda *_: Queue.BILLING)
    assert "too few answers: 100 distinct" in complaint()
    log_answers(200, lambda *_: Queue.BILLING)
    assert "all the same" in complaint()
    assert "No text argument is named 'plan'" in complaint("--argument", "plan")
    (precious := tmp_path / "rules.py").write_text("keep")
    assert "is not a learned file" in complaint(file=precious)
    assert (precious.read_text(), list(tmp_path.glob("*.learned*"))) == ("keep", [])


def test_a_file_that_is_not_ours_or_is_newer_is_refused(tmp_path):
    log_answers(150)
    learn(whole := tmp_path / "whole")
    (tmp_path / "cut").write_bytes(whole.read_bytes()[:-200])
    (tmp_path / "pickle").write_bytes(pickle.dumps(Path.cwd))
    shutil.copy(whole, tmp_path / "copy")
    with zipfile.ZipFile(tmp_path / "newer", "w") as archive:
        archive.writestr("eitherway.json", '{"format": 4}')
    for name, fix in {"cut": "learn`", "pickle": "learn`", "newer": "Upgrade eitherway"}.items():
        with pytest.raises(ValueError, match=fix):
            ew.learned(tmp_path / name)
    assert ew.learned(tmp_path / "copy")("a").rule == ew.learned(whole)("a").rule
