"""Which model is meant: its exact files, and what is known about it without its weights."""

import re
import time
import warnings
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

lazy import transformers
lazy from huggingface_hub import (
    errors,
    get_hf_file_metadata,
    hf_hub_download,
    hf_hub_url,
    try_to_load_from_cache,
)
lazy from safetensors import safe_open
lazy from transformers import MODEL_FOR_CAUSAL_LM_MAPPING, MODEL_FOR_MASKED_LM_MAPPING

from ..errors import SynergyError
from ..storage.files import digest, file_digest, read_json
from ..storage.memo import remembered

FORMAT = 3  # raise it when a change in this package changes scores or how they are stored
END_OF_TEXT = "<|endoftext|>"
SETTLE_SECONDS = 2
# A class loads without the network once one of these files is on disk.
FILES = {
    "AutoConfig": ("config.json",),
    "AutoTokenizer": ("tokenizer.json", "*.model", "merges.txt", "vocab.txt"),
}
WEIGHTS = ("*.safetensors", "pytorch_model*.bin")

# Hugging Face's libraries import tqdm.auto, which asks for ipywidgets in a notebook but works without.
warnings.filterwarnings("ignore", "IProgress not found")


@dataclass(frozen=True)
class Checkpoint:
    """A hub model at one commit, or a local folder whose `revision` is a digest of its files."""

    id: str
    revision: str
    local: bool
    trust_remote_code: bool

    @property
    def identity(self) -> str:
        """A digest of the weights, the tokenizer and the code that runs them."""
        code = (FORMAT, self.trust_remote_code, version("transformers"), version("tokenizers"))
        return digest(None if self.local else self.id, self.revision, code)

    def files(self, *patterns: str) -> list[Path]:
        """Those of its files that are on this machine."""
        config: Any = f"{self.id}/config.json"
        if not self.local:
            config = try_to_load_from_cache(self.id, "config.json", revision=self.revision)
        if not isinstance(config, str):
            return []
        return [path for pattern in patterns for path in Path(config).parent.glob(pattern)]

    def precisions(self) -> set[str]:
        """The floating-point types in its safetensors files."""
        shards = (safe_open(path, "pt") for path in self.files("*.safetensors"))
        kinds = {shard.get_slice(name).get_dtype() for shard in shards for name in shard.offset_keys()}
        return {kind for kind in kinds if "F" in kind}

    def load(self, auto_class: str, **options: Any) -> Any:
        """One of transformers' Auto classes, from exactly these files."""
        options["trust_remote_code"] = self.trust_remote_code
        options["revision"] = None if self.local else self.revision
        if auto_class not in FILES:  # on CUDA, transformers may otherwise fetch and run code from the hub
            options["use_kernels"] = False
        read = partial(getattr(transformers, auto_class).from_pretrained, self.id, **options)
        hook = transformers.logging.set_tqdm_hook(
            lambda bar, given, how: bar(*given, **how | {"disable": True})
        )
        try:
            if not self.local and self.files(*FILES.get(auto_class, WEIGHTS)):
                with suppress(OSError):  # a download that was cut short goes on below
                    return read(local_files_only=True)
            return read()
        except Exception as error:  # each file format has its own exception for a damaged file
            raise SynergyError(f"Model {self.id!r} cannot be loaded: {error}") from error
        finally:
            transformers.logging.set_tqdm_hook(hook)


def resolve(model: str, revision: str | None, trust_remote_code: bool, cache: bool) -> Checkpoint:
    """Pin a hub id or a folder to its content. A hub model seen before needs no network."""
    folder = Path(model).expanduser()
    # A folder that merely shares a hub id's name, such as one of results, does not hide that model.
    if (folder / "config.json").is_file():
        if revision is not None:
            raise SynergyError(f"Model {model!r} is a local folder, which has no revision {revision!r}.")
        return Checkpoint(str(folder.resolve()), folder_digest(folder, cache), True, trust_remote_code)
    if not re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)?", model):
        raise SynergyError(
            f"Unknown model {model!r}: not a Hugging Face id, nor a folder with a config.json."
        )
    pinned = revision is not None and re.fullmatch("[0-9a-f]{40}", revision)
    return Checkpoint(model, str(revision) if pinned else _commit(model, revision), False, trust_remote_code)


def _commit(model: str, revision: str | None) -> str:
    try:
        config = try_to_load_from_cache(model, "config.json", revision=revision)
        if not isinstance(config, str):
            config = hf_hub_download(model, "config.json", revision=revision)
    except errors.GatedRepoError as error:
        raise _gated(model) from error
    except (OSError, ValueError) as error:
        cause = str(error.__cause__ or error).strip().partition("\n")[0]
        named = revision and not isinstance(error, errors.RepositoryNotFoundError)
        what = f"revision {revision!r} of model {model!r}" if named else f"model {model!r}"
        raise SynergyError(
            f"Unknown {what}: it is not on this disk, and Hugging Face does not supply it ({cause}). "
            "Check the spelling and the network; if the model is private or gated, run `hf auth login`."
        ) from error
    return Path(config).parent.name


def _gated(model: str) -> SynergyError:
    page = f"https://huggingface.co/{model}"
    return SynergyError(f"Model {model!r} is gated. Accept its licence at {page}, then run `hf auth login`.")


def _check_weights(checkpoint: Checkpoint) -> None:
    """Refuse gated weights now rather than hours into a sweep: a config may be public, or already on disk."""
    model, revision = checkpoint.id, _commit(checkpoint.id, checkpoint.revision)
    try:
        get_hf_file_metadata(hf_hub_url(model, "model.safetensors", revision=revision))
    except errors.GatedRepoError as error:
        raise _gated(model) from error
    except Exception:  # the weights may have another name, or be meant for workers that have a network
        return


def model_files(folder: Path) -> list[Path]:
    """The files of a local model, less its notes and its training state."""
    files = (path for path in folder.iterdir() if path.is_file() and path.name[0] != ".")
    return [path for path in files if path.suffix not in {".md", ".log", ".pt", ".pth"}]


def folder_digest(folder: Path, cache: bool = True) -> str:
    """A digest of a local model's content. Only touched files are read again."""
    digests = {}
    for path in model_files(folder):
        stat = path.stat()
        stamp = (str(path.resolve()), stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
        # Timestamps are coarse: a file written just now can change again and keep its stamp.
        settled = time.time() - stat.st_ctime > SETTLE_SECONDS
        digests[path.name] = _stamped_digest(stamp, cache) if settled else file_digest(path)
    return digest(digests)


@lru_cache(maxsize=100_000)  # a model may have hundreds of files, and each call looks at them all
def _stamped_digest(stamp: tuple, cache: bool) -> str:
    return remembered(stamp, partial(file_digest, Path(stamp[0])), cache)


@lru_cache(maxsize=1)
def tokenizer(checkpoint: Checkpoint) -> Any:
    """The model's tokenizer."""
    return checkpoint.load("AutoTokenizer")


def conventions(checkpoint: Checkpoint) -> dict[str, Any]:
    """Refuse a model that is not causal. Of any other, give its `window`, its `depth` and these token ids:

    `added`, which its tokenizer puts before a text; `bos`, for when a BOS is forced; and `opener`, which
    goes before a sentence that has no BOS and whose first token must be scored.
    """
    if not checkpoint.local and not checkpoint.files(*WEIGHTS):
        _check_weights(checkpoint)
    config = checkpoint.load("AutoConfig")
    name = f"Model {checkpoint.id!r} ({config.model_type})"
    need = "Scoring needs a causal language model, such as gpt2."
    if config.is_encoder_decoder:
        raise SynergyError(f"{name} is an encoder-decoder model. {need}")
    decoder = getattr(config, "is_decoder", False) or getattr(config, "causal", False)
    if type(config) in MODEL_FOR_MASKED_LM_MAPPING and not decoder:
        raise SynergyError(f"{name} is a masked language model. {need}")
    if type(config) not in MODEL_FOR_CAUSAL_LM_MAPPING and not hasattr(config, "auto_map"):
        raise SynergyError(f"{name} does not predict the next token. {need}")

    tokens = tokenizer(checkpoint)
    bare, full = tokens.encode("a b", add_special_tokens=False), tokens.encode("a b")
    if not (tokens.is_fast and bare):
        raise SynergyError(f"{name} needs a tokenizer.json, to tell which characters each token covers.")
    added = next(full[:start] for start in range(len(full)) if full[start : start + len(bare)] == bare)
    bos = [] if tokens.bos_token_id is None else [tokens.bos_token_id]
    # transformers 5 drops this setting, on which older models rely.
    if any(read_json(path).get("add_bos_token") for path in checkpoint.files("tokenizer_config.json")):
        added = added or bos
    # A chat model's EOS ends a turn, whereas the documents it was trained on follow END_OF_TEXT.
    end = tokens.get_added_vocab().get(END_OF_TEXT, tokens.eos_token_id)
    text = config.get_text_config()
    # Some tokenizers have gained a token that their weights lack.
    ends, bos = ([i] if i is not None and i < text.vocab_size else [] for i in (end, *(bos or [None])))
    return {
        "window": window_of(config),
        "depth": getattr(text, "num_hidden_layers", None),
        "added": added,
        "bos": added or bos or ends,
        "opener": ends if added else ends or bos,
    }


def window_of(config: Any) -> int | None:
    """The most tokens that a model can read at once, if it has a limit."""
    text = config.get_text_config()
    window = getattr(text, "max_position_embeddings", None) or getattr(text, "max_seq_len", None)
    return window if window and window > 0 else None
