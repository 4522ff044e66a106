"""Parity with each model's own forward pass, on tiny random models with large weights."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch
import yaml
from accelerate import dispatch_model
from tiny import own_distributions, own_token_logp, save_tiny_model
from transformers import AutoModelForCausalLM

from synergy_lib.scoring import Scorer, arithmetic, engine, forward, precision

WINDOW = {"sliding_window": 24}
GEMMA = {"attn_logit_softcapping": 2.0, "final_logit_softcapping": 4.0, "query_pre_attn_scalar": 16, **WINDOW}
BARE = {"head_dim": None, "num_key_value_heads": None}
LONGROPE = {
    "rope_type": "longrope",
    "short_factor": [1.0] * 8,
    "long_factor": [4.0] * 8,
    "original_max_position_embeddings": 64,
}
LLAMA4 = {"intermediate_size_mlp": 48, "num_local_experts": 2, "no_rope_layers": [1, 0]}

# name: (model type, settings, the path it must take)
MODELS = {
    "gpt2": ("gpt2", BARE, "packed"),
    "gpt-neox": ("gpt_neox", BARE, "packed"),
    "llama": ("llama", {"num_key_value_heads": 1, "bos": True}, "packed"),
    "llama-wide": ("llama", {"intermediate_size": 1601, "mlp_bias": True}, "packed"),
    "smollm3": ("smollm3", {"no_rope_layer_interval": 2}, "packed"),
    "qwen3": ("qwen3", {"num_key_value_heads": 1}, "packed"),
    "gemma2": ("gemma2", GEMMA | {"bos": True}, "packed"),
    "gemma3": ("gemma3_text", WINDOW, "packed"),
    "mistral": ("mistral", WINDOW, "packed"),
    "mixtral": ("mixtral", {"num_local_experts": 4}, "packed"),
    "gpt-oss-sinks": ("gpt_oss", {"num_local_experts": 4, **WINDOW}, "packed"),
    "opt": ("opt", {"ffn_dim": 48, "word_embed_proj_dim": 16}, "packed"),
    "phi-biased-head": ("phi", {}, "packed"),
    "llama4-chunks": ("llama4_text", LLAMA4 | {"attention_chunk_size": 24}, "packed"),
    "llama4-scaled-by-place-in-row": ("llama4_text", LLAMA4 | {"floor_scale": 400}, "plain"),
    "phi3-longrope": ("phi3", {"rope_parameters": LONGROPE, "original_max_position_embeddings": 64}, "plain"),
    "granite-scaled-logits": ("granite", {"logits_scaling": 1.05}, "plain"),
    "cohere-scaled-logits": ("cohere", {}, "plain"),
    "gpt-neo-local": ("gpt_neo", {"attention_types": [[["global", "local"], 1]], "window_size": 24}, "plain"),
    "mpt-alibi": ("mpt", {"max_seq_len": 512}, "plain"),
    "bloom-alibi": ("bloom", {}, "plain"),
    "lfm2-convolution": ("lfm2", {"layer_types": ["conv", "full_attention"]}, "plain"),
    "mamba": ("mamba", {}, "plain"),
}

# Over 2,000 distinct prefixes, in sentences of 2 to 200 tokens; some are prefixes of others.
SENTENCES = ["Go", "Go on", "Go on and on"] + [
    f"{left} {slot}{right}"
    for left in ("She", "They said that he", "On the far side of the river, past the mill, " * 3 + "we")
    for slot in ("spilled the beans", "spilled the tea", "ate the beans", "naïvely left 😀")
    for right in (".", " at the party.", ", and then, " + "after a long and awkward wait, " * 3 + "went.")
]
SENTENCES += [
    f"{number} was the number that the clerk had written on the back of it." for number in range(20)
]


@pytest.fixture(autouse=True)
def no_collection(monkeypatch):
    """Collecting garbage before each load takes longer than loading a tiny model."""
    monkeypatch.setattr(engine, "_release", lambda: None)


def build(folder, name, **more):
    model_type, settings, _ = MODELS[name]
    return save_tiny_model(folder, model_type=model_type, **settings | more)


def gaps(scores, expected):
    return np.array([abs(logp - own.sum()) for logp, own in zip(scores.logp, expected, strict=True)])


@pytest.mark.parametrize(
    ("name", "stored"),
    [
        *((name, "bfloat16") for name in MODELS),
        ("gpt2", "float32"),
        ("gemma2", "float32"),
        ("opt", "float16"),
    ],
)
def test_scores_and_distributions_equal_the_models_own_float32_pass(tmp_path, name, stored):
    scorer = Scorer(build(tmp_path, name, stored=stored), cache=False)
    scores, expected = scorer.score(SENTENCES), own_token_logp(tmp_path, SENTENCES)
    assert gaps(scores, expected).max() < 1e-3
    np.testing.assert_allclose(np.concatenate(scores.token_logp), np.concatenate(expected), atol=2e-4)
    assert scorer.describe()["path"] == MODELS[name][2]
    own, prompts = own_distributions(tmp_path), SENTENCES[:5]
    after = [own(scorer.tokenizer.encode(prompt))[-1] for prompt in prompts]
    np.testing.assert_allclose(scorer.next_logp(prompts), after, atol=2e-4)
    weight = scorer._runner().model.get_input_embeddings().weight
    assert getattr(weight, "held", weight).dtype == getattr(torch, stored)


@pytest.mark.parametrize(
    "name", ["gpt2", "gpt-neox", "llama", "smollm3", "qwen3", "gemma2", "mixtral", "bloom-alibi", "mpt-alibi"]
)
def test_layers_equal_the_models_own_hidden_states_and_those_above_do_not_run(tmp_path, name):
    scorer = Scorer(build(tmp_path, name, stored="bfloat16", num_hidden_layers=4), cache=False)
    own = AutoModelForCausalLM.from_pretrained(tmp_path, dtype="float32", attn_implementation="eager")
    prompts, ran = SENTENCES[:12], set()
    for prompt, read in zip(prompts, scorer.layers(prompts, [1, 3]), strict=True):
        tokens = scorer.tokenizer(prompt, return_offsets_mapping=True)
        with torch.no_grad():
            states = own(torch.tensor([tokens.input_ids]), output_hidden_states=True).hidden_states
        is_text = [end > 0 for _, end in tokens.offset_mapping]
        expected = torch.stack([states[1][0], states[3][0]], 1)[is_text].numpy()
        np.testing.assert_allclose(read.states, expected, atol=1e-4 * abs(expected).max())
        assert read.starts.tolist() == [start for start, end in tokens.offset_mapping if end]
    assert scorer.describe()["path"] == MODELS[name][2]

    for part, module in scorer._runner().model.named_modules():
        module.register_forward_pre_hook(lambda *_, part=part: ran.update(part.split(".")))
    scorer.layers(prompts, [2])
    assert ran & {"0", "1", "2", "3", "lm_head", "embed_out"} == {"0", "1"}


@pytest.mark.parametrize("fewest", [1, 10_000], ids=["convolution", "product"])
def test_weights_too_large_to_widen_at_once_give_the_same_scores(tmp_path, monkeypatch, fewest):
    monkeypatch.setattr(arithmetic, "FEWEST_TOKENS", fewest)
    for module in (arithmetic, precision):
        monkeypatch.setattr(module, "MOST_WIDENED", 5000)
    monkeypatch.setattr(forward, "WORDS", 200)
    scorer = Scorer(build(tmp_path, "llama-wide", stored="bfloat16"), cache=False)
    assert gaps(scorer.score(SENTENCES[:6]), own_token_logp(tmp_path, SENTENCES[:6])).max() < 1e-3
    assert scorer.describe()["path"] == "packed"


def test_a_config_that_understates_the_precision_of_its_files_rounds_nothing(tmp_path):
    path = Path(build(tmp_path, "llama"), "config.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | {"dtype": "bfloat16"}))
    scores = Scorer(tmp_path, cache=False).score(SENTENCES[:6])
    assert gaps(scores, own_token_logp(tmp_path, SENTENCES[:6])).max() < 1e-3


def test_the_shipped_study_computes_in_float32():
    models = yaml.safe_load((Path(__file__).parents[1] / "params/study.yml").read_text())["models"]
    assert {model.get("dtype", "float32") for model in models if isinstance(model, dict)} == {"float32"}


def test_half_precision_states_its_measured_error(tmp_path):
    scorer = Scorer(build(tmp_path, "llama", stored="bfloat16"), dtype="bfloat16")
    error = gaps(scorer.score(SENTENCES[:20]), own_token_logp(tmp_path, SENTENCES[:20]))
    expected = f"{error.mean():.2g} nats from float32 on average, {error.max():.2g} at most (n = 20)"
    assert scorer.describe()["dtype_error"] == expected
    assert Scorer(tmp_path, dtype="bfloat16").describe()["dtype_error"] == expected


@pytest.mark.parametrize(
    "change", [{"attn_logit_softcapping": None}, {"final_logit_softcapping": None}, {"sliding_window": 512}]
)
def test_these_weights_would_expose_a_missed_cap_or_window(tmp_path, change):
    scores = Scorer(build(tmp_path, "gemma2"), cache=False).score(SENTENCES)
    assert gaps(scores, own_token_logp(tmp_path, SENTENCES, **change)).max() > 0.1


@pytest.mark.parametrize("name", ["gemma2", "qwen3", "llama"])
def test_the_study_architectures_are_packed_in_bfloat16_with_no_more_than_its_own_rounding(tmp_path, name):
    scorer = Scorer(build(tmp_path, name), cache=False, dtype="bfloat16")
    ours = np.concatenate(scorer.score(SENTENCES).token_logp)
    own, exact = (
        np.concatenate(own_token_logp(tmp_path, SENTENCES, dtype=d)) for d in ("bfloat16", "float32")
    )
    assert scorer._ran["path"] == {"packed"}
    assert abs(ours - own).mean() < abs(own - exact).mean()


@pytest.mark.parametrize("name", ["llama4-scaled-by-place-in-row", "phi3-longrope", "granite-scaled-logits"])
def test_bfloat16_rounding_does_not_hide_a_fault_from_the_guard(tmp_path, name):
    scorer = Scorer(build(tmp_path, name), cache=False, dtype="bfloat16")
    scorer.score(SENTENCES)
    assert scorer._ran["path"] == {"plain"}


@pytest.mark.parametrize("name", ["phi3-longrope", "llama4-scaled-by-place-in-row"])
def test_a_model_packed_on_a_few_short_sentences_is_tried_again_on_more(tmp_path, name):
    scorer = Scorer(build(tmp_path, name), cache=False)
    scorer.score(SENTENCES[:5])
    assert scorer.describe()["path"] == "packed"
    assert gaps(scorer.score(SENTENCES), own_token_logp(tmp_path, SENTENCES)).max() < 1e-3
    assert scorer.describe()["path"] == "packed+plain"


def test_a_score_depends_on_neither_order_nor_neighbours(tmp_path):
    scorer = Scorer(build(tmp_path, "gemma2"), cache=False)
    together = scorer.score(SENTENCES).logp
    np.testing.assert_allclose(scorer.score(SENTENCES[::-1]).logp[::-1], together, atol=1e-3)
    np.testing.assert_allclose([scorer.score([s]).logp[0] for s in SENTENCES[::5]], together[::5], atol=1e-3)


def test_a_shared_prefix_runs_once_and_a_last_token_never(tiny_model):
    scorer = Scorer(tiny_model, cache=False)
    scorer.score(SENTENCES)
    widths = []
    embeddings = scorer._runner().model.get_input_embeddings()
    with embeddings.register_forward_pre_hook(lambda _, ids: widths.append(ids[0].numel())):
        scorer.score(["12345", "12399", "123", "77"])
    assert widths == [len(["1", "12", "123", "1234", "1239", "7"])]


@pytest.mark.parametrize(("name", "step"), [("llama", "packed"), ("bloom-alibi", "plain")])
def test_batches_shrink_after_running_out_of_memory(tmp_path, monkeypatch, name, step):
    real, refused = getattr(forward, step), []

    def cramped(model, sentences, *rest):
        if len(sentences) > 2:
            refused.append(len(sentences))
            raise torch.OutOfMemoryError("CUDA out of memory")
        return real(model, sentences, *rest)

    monkeypatch.setattr(forward, step, cramped)
    scores = Scorer(build(tmp_path, name), cache=False).score(SENTENCES)
    assert refused
    assert gaps(scores, own_token_logp(tmp_path, SENTENCES)).max() < 1e-3


@pytest.mark.parametrize(
    ("gpus", "mps", "asked", "chosen"),
    [
        (0, False, None, "cpu"),
        (0, True, None, "mps"),
        (1, False, None, "cuda:0"),
        (4, False, None, "auto"),
        (4, False, "cuda", "auto"),
        (4, False, "cuda:2", "cuda:2"),
        (4, False, "cpu", "cpu"),
    ],
)
def test_the_best_device_present_is_chosen_and_several_gpus_share_a_model(
    monkeypatch, gpus, mps, asked, chosen
):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: gpus)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: gpus > 0)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
    assert engine.placement(asked) == chosen


def test_gpus_that_the_driver_cannot_start_are_not_chosen(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    assert engine.placement(None) == "cpu"


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_a_model_with_a_layer_offloaded_to_disk_scores_as_it_does_in_memory(tmp_path, monkeypatch, dtype):
    model = build(tmp_path / "model", "gemma2", stored="bfloat16")
    expected = Scorer(model, cache=False, dtype=dtype).score(SENTENCES[:9]).logp
    engine._loaded.clear()
    parts = ("model.embed_tokens", "model.layers.0", "model.norm", "model.rotary_emb", "lm_head")
    monkeypatch.setattr(
        engine, "placement", lambda _: dict.fromkeys(parts, "cpu") | {"model.layers.1": "disk"}
    )
    scorer = Scorer(model, cache=False, dtype=dtype)
    np.testing.assert_allclose(scorer.score(SENTENCES[:9]).logp, expected, atol=1e-3)
    assert scorer._runner().model.model.layers[1].mlp.up_proj.weight.is_meta
    assert scorer._ran["path"] == {"packed"}


def test_a_model_whose_layers_accelerate_moves_between_devices_is_still_packed(tmp_path):
    scorer = Scorer(build(tmp_path, "gemma2"), cache=False, device="cpu")
    model = scorer._runner().model
    dispatch_model(model, {"model": "cpu", "lm_head": "cpu"}, force_hooks=True)
    assert gaps(scorer.score(SENTENCES), own_token_logp(tmp_path, SENTENCES)).max() < 1e-3
    assert scorer.describe()["path"] == "packed"
