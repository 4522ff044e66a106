"""What a Scorer returns, refuses and remembers."""

import json
import math
import os
import re
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file
from tiny import own_distributions, own_token_logp, save_tiny_model, save_tokenizer

from synergy_lib.errors import SynergyError
from synergy_lib.scoring import Scorer, cache, checkpoint, engine, forward, guard
from synergy_lib.scoring.scorer import SCORES
from synergy_lib.storage import progress
from synergy_lib.storage.memo import cache_folder

SENTENCES = ["She spilled the beans.", "She spilled the tea.", "A naïve 😀 | smile."]
MANY = [f"{number} was the number on the door." for number in range(200)]


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SYNERGY_CACHE", str(tmp_path / "cache"))


@pytest.fixture(autouse=True)
def no_collection(monkeypatch):
    """Collecting garbage before each load takes longer than loading a tiny model."""
    monkeypatch.setattr(engine, "_release", lambda: None)


@pytest.fixture
def computed(monkeypatch):
    """The size of each batch that reaches the model."""
    sizes, real = [], forward.packed

    def counting(model, sentences, *rest):
        sizes.append(len(sentences))
        return real(model, sentences, *rest)

    monkeypatch.setattr(forward, "packed", counting)
    return sizes


def python(code, **environment):
    command = [sys.executable, "-c", f"import sys; from synergy_lib import Scorer\n{code}"]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)


def edit_weights(folder, edit):
    weights = {name: x.clone() for name, x in load_file(folder / "model.safetensors").items()}
    edit(weights)
    save_file(weights, folder / "model.safetensors", {"format": "pt"})


def test_gpt2_gives_the_known_answer():
    scorer = Scorer("gpt2")
    [row] = scorer.score(["The cat sat on the mat."]).itertuples()
    assert (row.logp, row.n_scored) == (pytest.approx(-27.0150, abs=1e-3), 6)
    assert row.geo == pytest.approx(1.108e-2, rel=1e-3)
    assert scorer.reference_loss(row.sentence) == pytest.approx(27.0150 / 6, abs=1e-4)
    assert scorer.describe()["path"] == "packed"


def test_rows_keep_their_order_and_a_duplicate_is_scored_once(tiny_model, computed):
    sentences = [*SENTENCES, SENTENCES[0]]
    scores = Scorer(tiny_model).score(pd.Series(sentences, index=[9, 3, 5, 1]))
    expected = own_token_logp(tiny_model, sentences)
    assert scores.sentence.tolist() == sentences
    assert scores.n_scored.tolist() == [len(x) for x in expected]
    np.testing.assert_allclose(scores.joint, [math.exp(x.sum()) for x in expected], rtol=1e-3)
    np.testing.assert_allclose(scores.geo, [math.exp(x.mean()) for x in expected], rtol=1e-4)
    assert sum(computed) == 3


def test_no_sentences_give_no_rows(tiny_model):
    scores = Scorer(tiny_model).score([])
    assert scores.empty and "logp" in scores


def test_offsets_count_characters_of_the_sentence_as_written(tiny_model):
    sentence = " é😀 the"
    [row] = Scorer(tiny_model).score([sentence], score_first=True).itertuples()
    covered = [sentence[start:end] for start, end in zip(row.token_start, row.token_end, strict=True)]
    assert covered == [" ", *"é" * 2, *"😀" * 4, " the"]


@pytest.mark.parametrize(
    ("adds_bos", "bos", "score_first", "lead"),
    [
        (False, None, False, ""),
        (False, None, True, "<|endoftext|>"),
        (False, True, False, "<|endoftext|>"),
        (True, None, False, "<s>"),
        (True, None, True, "<s>"),
        (True, True, True, "<s>"),
        (True, False, False, ""),
        (True, False, True, "<|endoftext|>"),
    ],
)
def test_at_most_one_token_goes_in_front(tmp_path, adds_bos, bos, score_first, lead):
    model = save_tiny_model(tmp_path / "model", bos=adds_bos)
    [expected] = own_token_logp(save_tiny_model(tmp_path / "twin"), [lead + SENTENCES[0]])
    scores = Scorer(model, bos=bos).score(SENTENCES[:1], score_first)
    np.testing.assert_allclose(scores.token_logp[0], expected, atol=1e-4)


@pytest.mark.parametrize("text", ["<s>She left.", "She <s>left</s> <|endoftext|> early."])
def test_text_that_spells_a_control_token_stays_text(tmp_path, text):
    model = save_tiny_model(tmp_path / "model", bos=True)
    backend = transformers.AutoTokenizer.from_pretrained(model).backend_tokenizer
    pieces = [piece for piece, _ in backend.pre_tokenizer.pre_tokenize_str(text)]
    ids = [1] + [token.id for piece in pieces for token in backend.model.tokenize(piece)]
    expected = own_distributions(model)(ids)[np.arange(len(ids) - 1), ids[1:]]
    np.testing.assert_allclose(Scorer(model).score(text).token_logp[0], expected, atol=1e-4)


def test_text_that_a_vocabulary_can_only_spell_as_a_control_token_is_refused(tmp_path):
    with pytest.raises(SynergyError, match="control token"):
        Scorer(save_tiny_model(tmp_path / "model", sentencepiece=True)).score("She <s> left.")


def test_a_bos_that_only_the_tokenizers_config_declares_is_added(tmp_path):
    path = Path(save_tiny_model(tmp_path / "model"), "tokenizer_config.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | {"add_bos_token": True, "bos_token": "<s>"}))
    [expected] = own_token_logp(save_tiny_model(tmp_path / "twin", bos=True), SENTENCES[:1])
    np.testing.assert_allclose(Scorer(path.parent).score(SENTENCES[:1]).token_logp[0], expected, atol=1e-4)


def test_the_progress_bar_names_the_device(tiny_model, capsys, monkeypatch):
    monkeypatch.setattr(progress, "DELAY", 0)
    Scorer(tiny_model, device="cpu").score(SENTENCES)
    assert "Scoring on cpu" in capsys.readouterr().err


def test_a_prompt_runs_once_across_calls(tiny_model, computed):
    first = Scorer(tiny_model).next_logp(SENTENCES[:2])
    second = Scorer(tiny_model).next_logp([SENTENCES[1], "x", SENTENCES[1]])
    assert computed == [2, 1]
    np.testing.assert_allclose(second[[0, 2]], first[[1, 1]], atol=1e-6)
    assert len(Scorer(tiny_model).next_logp([])) == 0


def test_derived_values_are_kept_by_name_model_and_key(tiny_model):
    asked = []

    def lengths(keys):
        asked.append(keys)
        return [{"n": len(key)} for key in keys]

    assert Scorer(tiny_model).remembered("n", ["ab", "c", "ab"], lengths) == [{"n": 2}, {"n": 1}, {"n": 2}]
    assert Scorer(tiny_model).remembered("n", ["def", "c"], lengths) == [{"n": 3}, {"n": 1}]
    Scorer(tiny_model).remembered("other", ["c"], lengths)
    Scorer(tiny_model, bos=True).remembered("n", ["c"], lengths)
    assert asked == [["ab", "c"], ["def"], ["c"], ["c"]]


def test_the_guards_verdict_outlives_the_engine_and_covers_no_longer_sentence(tiny_model, monkeypatch):
    engine._loaded.clear()
    Scorer(tiny_model).score(SENTENCES)
    engine._loaded.clear()
    monkeypatch.setattr(engine.guard, "packs_exactly", lambda *_: False)
    scorer = Scorer(tiny_model)
    scorer.score(["Something new."])
    assert scorer.describe()["path"] == "packed"
    scorer.score(["Something new. " * 9])
    engine._loaded.clear()
    assert scorer.describe()["path"] == "packed+plain"


def test_score_first_may_differ_between_copies_of_a_sentence(tiny_model):
    without, with_first = Scorer(tiny_model).score(["She left."] * 2, [False, True]).n_scored
    assert with_first == without + 1


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "2 is empty"),
        ("  ", "2 is empty"),
        (None, "not text"),
        ("x", "one token"),
        ("1" * 513, "513 tokens"),
    ],
)
def test_unscorable_text_is_refused_with_its_cause(tiny_model, text, cause):
    with pytest.raises(SynergyError, match=cause):
        Scorer(tiny_model).score(["She left.", text])


def test_text_that_just_fills_the_window_is_scored_whole(tiny_model):
    assert Scorer(tiny_model).score(["1" * 512]).n_scored[0] == 511


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"dtype": "int8"}, "dtype"), ({"device": "gpu"}, "device"), ({"revision": "v2"}, "local folder")],
)
def test_a_bad_option_is_refused_at_once(tiny_model, options, cause):
    with pytest.raises(SynergyError, match=cause):
        Scorer(tiny_model, **options)


def test_an_absent_device_is_named(tiny_model):
    with pytest.raises(SynergyError, match="'cuda:99' is not available"):
        Scorer(tiny_model, device="cuda:99").score(SENTENCES)


@pytest.mark.parametrize(
    ("model_type", "cause"), [("bert", "masked"), ("t5", "encoder-decoder"), ("vit", "next token")]
)
def test_a_model_that_is_not_causal_is_refused_before_its_weights_are_read(tmp_path, model_type, cause):
    transformers.AutoConfig.for_model(model_type).save_pretrained(tmp_path)
    save_tokenizer(tmp_path)
    with pytest.raises(SynergyError, match=cause):
        Scorer(tmp_path)


def test_a_causal_architecture_set_to_look_ahead_is_refused(tmp_path):
    with pytest.raises(SynergyError, match="looks ahead"):
        Scorer(save_tiny_model(tmp_path / "model", is_causal=False)).score(SENTENCES)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (
            lambda folder: edit_weights(folder, lambda w: w["model.norm.weight"].fill_(torch.nan)),
            "non-finite",
        ),
        (lambda folder: edit_weights(folder, lambda w: w.pop("lm_head.weight")), "lacks weights"),
        (lambda folder: os.truncate(folder / "model.safetensors", 5000), "cannot be loaded"),
        (lambda folder: [path.unlink() for path in folder.glob("tokenizer*")], "tokenizer"),
        (lambda folder: shutil.rmtree(folder), "Unknown model"),
    ],
)
def test_a_damaged_model_is_refused_and_nothing_is_cached(tiny_model, tmp_path, damage, cause):
    damage(folder := Path(shutil.copytree(tiny_model, tmp_path / "model")))
    with pytest.raises(SynergyError, match=cause):
        Scorer(folder).score(SENTENCES)
    assert not list(cache_folder().rglob("*.arrow"))


def test_a_models_own_code_is_not_run_unasked(tmp_path):
    config = {"model_type": "homemade", "auto_map": {"AutoConfig": "homemade.Config"}}
    (tmp_path / "config.json").write_text(json.dumps(config))
    (tmp_path / "homemade.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(SynergyError, match="trust_remote_code"):
        Scorer(tmp_path)
    assert not (tmp_path / "ran").exists()


class Hub(BaseHTTPRequestHandler):
    """Answers as Hugging Face does. Of the model org/half-gated, the config is public."""

    def do_HEAD(self):
        self.server.asked.append(self.path)
        if "half-gated" in self.path and self.path.endswith("config.json"):
            status, headers = 200, {"X-Repo-Commit": "a" * 40, "ETag": '"config"'}
        elif "org/tiny" in self.path:  # as a proxy refuses
            status, headers = 404 if "resolve/v9" in self.path else 403, {}
        else:
            status, headers = 401, {"X-Error-Code": "GatedRepo" if "gated" in self.path else "RepoNotFound"}
        self.send_response(status)
        for header in (headers | {"Content-Length": "2"}).items():
            self.send_header(*header)
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(b"{}")


@contextmanager
def hub(folder):
    """Yields the environment for a local stand-in for Hugging Face, and the paths that it is asked for."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.asked = []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        places = {"HF_HOME": str(folder), "HF_HUB_CACHE": str(folder), "HF_HUB_OFFLINE": "0", "HF_TOKEN": ""}
        yield places | {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}"}, server.asked
        server.shutdown()


def test_a_gated_or_unknown_model_or_revision_is_refused_by_the_constructor(tmp_path):
    causes = {
        ("org/gated", None): "is gated. Accept",
        ("org/half-gated", None): "is gated. Accept",
        ("org/typo", "v9"): "Unknown model 'org/typo'",
        ("org/tiny", "v9"): "Unknown revision 'v9'",
        ("org/tiny", "b" * 40): "Unknown revision 'bbbb",
    }
    code = f"""from synergy_lib import SynergyError
for model, revision in {list(causes)}:
    try:
        Scorer(model, revision=revision)
    except SynergyError as error:
        print(error)"""
    with hub(tmp_path) as (environment, _):
        messages = python(code, **environment).stdout.splitlines()
    for message, cause in zip(messages, causes.values(), strict=True):
        assert cause in message


def test_only_new_sentences_are_scored(tiny_model, computed):
    first = Scorer(tiny_model).score(SENTENCES)
    second = Scorer(tiny_model).score([*SENTENCES[:2], "An edited row."])
    assert computed == [3, 1]
    pd.testing.assert_frame_equal(first[:2], second[:2], check_exact=True)


def test_a_downloaded_model_needs_no_network_and_its_cached_results_no_weights_or_torch(tiny_model, tmp_path):
    repository = tmp_path / "hub/models--org--tiny"
    snapshot = shutil.copytree(tiny_model, repository / "snapshots" / ("a" * 40))
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text("a" * 40)
    code = f"""s = Scorer("org/tiny")
print(s.score({SENTENCES}).logp.tolist(), s.reference_loss("She left."), Scorer("org/tiny").describe())
print(s.words("She left.").surprisal.sum(), s.remembered("n", ["She"], lambda x: s.next_logp(x).tolist()))
print({{"torch", "transformers", "distributed"}} & set(sys.modules))"""
    with hub(tmp_path / "hub") as (environment, asked):
        first = python(code, **environment)
        (snapshot / "model.safetensors").unlink()
        second = python(code, **environment)
    assert [path for path in asked if "tiny" in path] == []
    assert "'path': 'packed'" in first.stdout
    assert second.stdout.splitlines() == [*first.stdout.splitlines()[:2], "set()"]
    assert second.stderr == ""


def test_without_the_cache_nothing_is_written(tiny_model):
    Scorer(tiny_model, cache=False).score(SENTENCES)
    assert not cache_folder().exists()


def test_a_folder_retrained_in_place_is_a_new_model_even_with_its_old_timestamps(tmp_path, monkeypatch):
    monkeypatch.setattr("synergy_lib.scoring.checkpoint.SETTLE_SECONDS", -1)
    folder = tmp_path / "model"
    old = Scorer(save_tiny_model(folder))
    old.score(SENTENCES)
    times = {path: path.stat().st_mtime_ns for path in folder.iterdir()}
    save_tiny_model(folder, seed=1)
    for path, time in times.items():
        os.utime(path, ns=(time, time))
    expected = [x.sum() for x in own_token_logp(folder, SENTENCES)]
    np.testing.assert_allclose(Scorer(folder).score(SENTENCES).logp, expected, atol=1e-3)
    with pytest.raises(SynergyError, match="has changed"):
        old.score(["Something new."])


def test_dtype_bos_and_tokenizer_each_have_scores_of_their_own(tiny_model, tmp_path):
    save_tokenizer(other := shutil.copytree(tiny_model, tmp_path / "model"), bos=True)
    scorers = [Scorer(tiny_model, **options) for options in ({}, {"dtype": "bfloat16"}, {"bos": True})]
    scorers.append(Scorer(other))
    assert len({scorer.fingerprint for scorer in scorers}) == 4
    assert len({scorer.score(SENTENCES).logp[0] for scorer in scorers}) == 4


def test_a_cache_that_cannot_be_written_is_named_and_stops_nothing(tiny_model, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("SYNERGY_CACHE", str(tmp_path / "file/cache"))
    engine._loaded.clear()
    with pytest.warns(UserWarning, match=re.escape(str(tmp_path / "file/cache"))) as said:
        scores = Scorer(tiny_model).score(SENTENCES)
    assert sum("SYNERGY_CACHE" in str(warning.message) for warning in said) == 1
    np.testing.assert_allclose(
        scores.logp, [x.sum() for x in own_token_logp(tiny_model, SENTENCES)], atol=1e-3
    )


def test_paths_in_the_cache_leave_room_under_windows_limit(tiny_model):
    engine._loaded.clear()
    Scorer(tiny_model).score(SENTENCES)
    lengths = [len(str(path.relative_to(cache_folder()))) for path in cache_folder().rglob("*")]
    assert 50 < max(lengths) < 120


def test_the_files_of_a_model_are_read_once_however_many_they_are(tmp_path, monkeypatch):
    for number in range(200):
        (tmp_path / f"{number}.safetensors").touch()
    monkeypatch.setattr(checkpoint, "SETTLE_SECONDS", -1)
    first = checkpoint.folder_digest(tmp_path, cache=False)
    monkeypatch.delattr(checkpoint, "file_digest")
    assert checkpoint.folder_digest(tmp_path, cache=False) == first


def test_no_kernels_are_fetched_from_the_hub(tiny_model, monkeypatch):
    monkeypatch.setattr(transformers.AutoModelForCausalLM, "from_pretrained", lambda _, **options: options)
    assert Scorer(tiny_model)._checkpoint.load("AutoModelForCausalLM")["use_kernels"] is False


def test_tf32_is_off_while_the_model_runs_and_as_it_was_afterwards(tiny_model, request):
    matmul, seen = torch.backends.cuda.matmul, set()
    request.addfinalizer(partial(setattr, matmul, "fp32_precision", matmul.fp32_precision))
    matmul.fp32_precision = "tf32"
    scorer = Scorer(tiny_model)
    embeddings = scorer._runner().model.get_input_embeddings()
    with embeddings.register_forward_pre_hook(lambda *_: seen.add(matmul.fp32_precision)):
        scorer.score(SENTENCES), scorer.next_logp(SENTENCES), scorer.reference_loss(SENTENCES[0])
    assert (seen, matmul.fp32_precision) == ({"ieee"}, "tf32")


def test_the_guard_stays_within_a_window_that_is_no_multiple_of_its_step(tmp_path):
    bare = {"head_dim": None, "num_key_value_heads": None}
    scorer = Scorer(save_tiny_model(tmp_path, model_type="gpt2", max_position_embeddings=40, **bare))
    scorer.score(["1" * 35])
    assert scorer.describe()["path"] == "packed"


def test_each_systems_way_to_say_out_of_memory_is_known():
    messages = [
        "DefaultCPUAllocator: can't allocate memory: you tried to allocate 8 bytes.",
        "DefaultCPUAllocator: not enough memory: you tried to allocate 8 bytes.",
        "MPS backend out of memory",
        "index out of range",
    ]
    assert [guard.out_of_memory(RuntimeError(text)) for text in messages] == [True, True, True, False]


def test_curly_quotation_marks_count_as_plain_ones_unless_they_are_kept(tiny_model):
    curly, plain = "“She didn’t.”", '"She didn\'t."'
    expected = [x.sum() for x in own_token_logp(tiny_model, [plain, curly])]
    scores = pd.concat([Scorer(tiny_model, keep_quotes=keep).score(curly) for keep in (False, True)])
    np.testing.assert_allclose(scores.logp, expected, atol=1e-3)
    assert scores.sentence.tolist() == [curly] * 2


def test_layers_are_cached_apart_by_layer_and_start_unless_they_are_not_kept(tiny_model, computed):
    first = Scorer(tiny_model).layers(SENTENCES, [1, 2])
    again = Scorer(tiny_model).layers(SENTENCES[::-1], [1, 2])[::-1]
    assert all(np.array_equal(a.states, b.states) for a, b in zip(first, again, strict=True))
    assert computed == [3]
    [late] = Scorer(tiny_model).layers(SENTENCES[:1], [2], start=3)
    assert late.starts.tolist() == first[0].starts[1:].tolist()
    np.testing.assert_allclose(late.states[:, 0], first[0].states[1:, 1], atol=1e-4)
    for _ in range(2):
        Scorer(tiny_model).layers(SENTENCES[:2], [1], keep=False)
    assert computed == [3, 1, 2, 2]


@pytest.mark.parametrize("layers", [[], [0], [3], [2, 1], [1, 1]])
def test_layers_that_the_model_lacks_are_refused(tiny_model, layers):
    with pytest.raises(SynergyError, match="from 1 to 2"):
        Scorer(tiny_model).layers(SENTENCES, layers)


def test_truncated_entries_are_recomputed(tiny_model, computed):
    first = Scorer(tiny_model).score(SENTENCES)
    for path in cache_folder().rglob("*.*"):
        path.write_bytes(path.read_bytes()[:-9])
    pd.testing.assert_frame_equal(Scorer(tiny_model).score(SENTENCES), first)
    Scorer(tiny_model).score(SENTENCES)
    assert computed == [3, 3]


def test_one_changed_score_in_a_well_formed_file_is_noticed(tiny_model):
    first = Scorer(tiny_model).score(SENTENCES)
    [path] = cache_folder().rglob("*.arrow")
    score = np.float32(first.token_logp[0][-1]).tobytes()
    assert score in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(score, np.float32(-1).tobytes()))
    pd.testing.assert_frame_equal(Scorer(tiny_model).score(SENTENCES), first)


def test_two_processes_can_add_and_merge_at_once_and_lose_nothing(tmp_path):
    code = f"""import sys, pathlib, pyarrow
from synergy_lib.scoring import cache
cache.MOST_SMALL_FILES = 3
for i in range(40):
    table = pyarrow.Table.from_pylist([{{"key": sys.argv[1] + str(i)}}])
    cache.add(pathlib.Path({str(tmp_path)!r}), table)"""
    writers = [subprocess.Popen([sys.executable, "-c", code, name]) for name in "ab"]
    assert [writer.wait() for writer in writers] == [0, 0]
    keys = {key for table in cache.read(tmp_path) for key in table["key"].to_pylist()}
    assert keys == {f"{name}{i}" for name in "ab" for i in range(40)}
    assert len(list(tmp_path.glob("*.arrow"))) < 8


def test_ctrl_c_keeps_the_batches_already_scored(tiny_model, computed, monkeypatch):
    counting = forward.packed

    def interrupted(*arguments):
        if len(computed) == 2:
            monkeypatch.setattr(forward, "packed", counting)
            raise KeyboardInterrupt
        return counting(*arguments)

    monkeypatch.setattr(forward, "packed", interrupted)
    with pytest.raises(KeyboardInterrupt):
        Scorer(tiny_model).score(MANY)
    Scorer(tiny_model).score(MANY)
    assert sum(computed) == len(MANY)


def test_scores_reach_the_disk_while_scoring_goes_on(tiny_model, computed, monkeypatch):
    monkeypatch.setattr("synergy_lib.scoring.cache.SAVE_SECONDS", -1)
    scorer, on_disk, real = Scorer(tiny_model), [], forward.packed

    def count(*arguments):
        on_disk.append(sum(map(len, cache.read(scorer._folder(SCORES)))))
        return real(*arguments)

    monkeypatch.setattr(forward, "packed", count)
    scorer.score(MANY[:70])
    assert on_disk == [0, computed[0]]


def test_a_sentence_that_can_never_fit_in_memory_is_an_error(tmp_path, monkeypatch):
    def full(*_):
        raise torch.OutOfMemoryError

    monkeypatch.setattr(forward, "packed", full)
    monkeypatch.setattr(engine, "CPU_TOKENS", 4)
    with pytest.raises(SynergyError, match="out of memory"):
        Scorer(save_tiny_model(tmp_path / "model")).score(SENTENCES)


def test_the_last_model_stays_loaded_and_no_other(tiny_model, tmp_path):
    Scorer(save_tiny_model(tmp_path / "model", seed=2)).score(SENTENCES)
    assert Scorer(tiny_model)._runner() is Scorer(tiny_model, bos=True)._runner()
    assert len(engine._loaded) == 1
