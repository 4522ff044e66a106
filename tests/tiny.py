"""Tiny random language models, built offline."""

lazy import torch
lazy from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers
lazy from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer, PreTrainedTokenizerFast

LABELS = " m f s c"  # how the English frames' labels begin: none may start with a bare space


def save_tokenizer(folder, bos=False):
    """A byte-level tokenizer that knows a few common words, with an end-of-text token and perhaps a BOS."""
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    words = "The She He They the a an and of to in on at for with that was had will his her they it ing ed er"
    trainer = trainers.BpeTrainer(
        vocab_size=320,
        special_tokens=["<|endoftext|>", "<s>"],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator([words, LABELS], trainer)
    if bos:
        tokenizer.post_processor = processors.TemplateProcessing(single="<s> $A", special_tokens=[("<s>", 1)])
    fast = PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, eos_token="<|endoftext|>", bos_token="<s>" if bos else None
    )
    fast.save_pretrained(folder)
    return fast


def save_sentencepiece(folder):
    """As Llama-2's: a mark before every word, the first one too, a BOS, and bytes for unknown characters."""
    pieces = [
        "</s>",
        "<s>",
        "<unk>",
        *(f"<0x{byte:02X}>" for byte in range(256)),
        *"▁<>.,'éabcdefghilmnorstuvy",
    ]
    pieces += ["▁the", "▁She", "▁a", "▁b", "▁s", "ed", "the", "▁▁", '."']
    tokenizer = Tokenizer(models.Unigram([(piece, -1.0) for piece in pieces], unk_id=2, byte_fallback=True))
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme="first", split=False)
    tokenizer.post_processor = processors.TemplateProcessing(single="<s> $A", special_tokens=[("<s>", 1)])
    fast = PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, eos_token="</s>", bos_token="<s>", unk_token="<unk>"
    )
    fast.save_pretrained(folder)
    return fast


def save_tiny_model(
    folder, seed=0, model_type="llama", bos=False, sentencepiece=False, stored="float32", **settings
):
    """Save a random causal model whose weights are large enough that every part of it moves the scores."""
    sizes = {
        "vocab_size": len(save_sentencepiece(folder) if sentencepiece else save_tokenizer(folder, bos)) + 7,
        "hidden_size": 32,
        "intermediate_size": 48,
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
        "num_key_value_heads": 2,
        "head_dim": 16,
        "max_position_embeddings": 512,
        "bos_token_id": 1,
        "eos_token_id": 0,
        "pad_token_id": 0,
    }
    settings = {name: value for name, value in (sizes | settings).items() if value is not None}
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        model = AutoModelForCausalLM.from_config(AutoConfig.for_model(model_type, **settings))
        for weight in model.parameters():
            if weight.ndim > 1:
                torch.nn.init.normal_(weight, std=0.25)
    model.to(getattr(torch, stored)).save_pretrained(folder)
    return str(folder)


def own_distributions(folder):
    """The reference: a function from token ids to [tokens, vocabulary] log-probabilities, by transformers."""
    model = AutoModelForCausalLM.from_pretrained(folder, dtype="float32", attn_implementation="eager")
    return torch.no_grad()(lambda ids: model(torch.tensor([ids])).logits[0].double().log_softmax(-1).numpy())


def own_token_logp(folder, sentences, dtype="float32", **changes):
    """The reference: transformers alone, one sentence at a time."""
    tokenizer = AutoTokenizer.from_pretrained(folder)
    model = AutoModelForCausalLM.from_pretrained(folder, dtype=dtype, attn_implementation="eager", **changes)
    scores = []
    for sentence in sentences:
        ids = tokenizer(sentence, return_tensors="pt").input_ids
        with torch.no_grad():
            logp = model(ids, use_cache=False).logits[0, :-1].double().log_softmax(-1)
        scores.append(logp.gather(1, ids[0, 1:, None])[:, 0].numpy())
    return scores
