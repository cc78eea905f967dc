"""A masked language model with random weights, written without torch so that collecting the tests stays quick."""

import atexit
import json
import shutil
import tempfile
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file

_WIDTH, _POSITIONS = 8, 32


def tiny_model(words):
    """The folder of a one-layer DistilBERT that knows these words."""
    folder = Path(tempfile.mkdtemp(prefix="vicinal-model-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *dict.fromkeys(words)]
    (folder / "vocab.txt").write_text("\n".join(vocabulary), encoding="utf-8")
    sizes = {"dim": _WIDTH, "hidden_dim": _WIDTH, "n_layers": 1, "n_heads": 1, "max_position_embeddings": _POSITIONS}
    (folder / "config.json").write_text(
        json.dumps({"model_type": "distilbert", "vocab_size": len(vocabulary), **sizes})
    )
    layer = "distilbert.transformer.layer.0."
    shapes = {
        "distilbert.embeddings.word_embeddings.weight": (len(vocabulary), _WIDTH),
        "distilbert.embeddings.position_embeddings.weight": (_POSITIONS, _WIDTH),
        "vocab_projector.bias": (len(vocabulary),),
    }
    linear = [*(f"{layer}attention.{part}_lin" for part in ("q", "k", "v", "out")), f"{layer}ffn.lin1"]
    for name in [*linear, f"{layer}ffn.lin2", "vocab_transform"]:
        shapes |= {f"{name}.weight": (_WIDTH, _WIDTH), f"{name}.bias": (_WIDTH,)}
    norms = ["distilbert.embeddings.LayerNorm", f"{layer}sa_layer_norm", f"{layer}output_layer_norm"]
    for name in [*norms, "vocab_layer_norm"]:
        shapes |= {f"{name}.weight": (_WIDTH,), f"{name}.bias": (_WIDTH,)}
    rng = np.random.default_rng(0)
    weights = {name: rng.normal(0, 0.7, shape).astype(np.float32) for name, shape in shapes.items()}
    save_file(weights, folder / "model.safetensors", {"format": "pt"})
    return folder
