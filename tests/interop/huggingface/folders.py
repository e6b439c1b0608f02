"""Small models with random weights, saved with the tokenizers of published ones."""

import io
import json
import shutil

import numpy as np
import torch
import transformers
from huggingface_hub import hf_hub_download
from PIL import Image

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()

TOKENIZERS = {
    "bert": "google-bert/bert-base-uncased",
    "distilbert": "distilbert/distilbert-base-uncased",
    "roberta": "FacebookAI/roberta-base",
    "xlm-roberta": "FacebookAI/xlm-roberta-base",
}
VOCABULARIES = {"bert": 30522, "distilbert": 30522, "roberta": 50265, "xlm-roberta": 250002}
TEXTS = [
    "A chess engine",
    "",
    "Ünïcödé, 中文 and emoji 🙂 don't break it.",
    "far too long " * 40,
    "  leading and trailing  ",
]


def config_of(kind, **settings):
    sizes = {"num_hidden_layers": 2, "hidden_size": 16, "num_attention_heads": 4}
    if kind == "vit":
        sizes |= {"intermediate_size": 24, "image_size": 24, "patch_size": 8}
    else:
        sizes |= {"vocab_size": VOCABULARIES[kind], "max_position_embeddings": 40}
        sizes |= {"hidden_dim" if kind == "distilbert" else "intermediate_size": 24}
    return transformers.AutoConfig.for_model(kind, **sizes, **settings)


def save_model(folder, kind, auto_class=None, max_shard_size="1GB", **settings):
    """Saves a classifier, or a model of `auto_class`, and returns it."""
    if auto_class is None and kind == "vit":
        auto_class = transformers.AutoModelForImageClassification
    auto_class = auto_class or transformers.AutoModelForSequenceClassification
    torch.manual_seed(0)
    model = auto_class.from_config(config_of(kind, **settings)).eval()
    # Biases start as zeros and scales as ones, which would hide a mix-up.
    for parameter in model.parameters():
        parameter.data += 0.3 * torch.randn_like(parameter)
    model.save_pretrained(folder, max_shard_size=max_shard_size)
    if kind == "vit":
        write_json(folder / "preprocessor_config.json", size=24, image_std=[0.2, 0.3, 0.4])
    else:
        shutil.copy(hf_hub_download(TOKENIZERS[kind], "tokenizer.json"), folder)
        # RoBERTa's first two positions are not for tokens.
        write_json(folder / "tokenizer_config.json", model_max_length=38)
    return model


def write_json(path, **settings):
    path.write_text(json.dumps(settings))


def tokenize(folder, *texts):
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    return tokenizer(*texts, padding=True, truncation=True, return_tensors="pt")


def picture_file(width, height, mode="RGB", kind="PNG"):
    noise = np.random.default_rng([width, height]).integers(256, size=(height, width, 4))
    file = io.BytesIO()
    picture = Image.frombytes(
        "CMYK" if mode == "CMYK" else "RGBA", (width, height), noise.astype("uint8")
    )
    picture.convert(mode).save(file, kind)
    return file.getvalue()


def pixel_values(folder, files):
    processor = transformers.ViTImageProcessorPil.from_pretrained(folder)
    pictures = [Image.open(io.BytesIO(file)).convert("RGB") for file in files]
    # Pillow 13 sometimes resizes the height first, which rounds otherwise than all before it.
    pictures = [x.resize((processor.size["width"], x.height), processor.resample) for x in pictures]
    return processor(pictures, return_tensors="pt")


def strings(items):
    return np.array(items, object)


def assert_close(got, want, tolerance=1e-4):
    want = want.detach().numpy() if isinstance(want, torch.Tensor) else np.asarray(want)
    assert got.shape == want.shape
    np.testing.assert_allclose(got, want, tolerance, tolerance)
