"""Tokenising 200,000 short lines, and padding them in batches of 256. Every pass tokenises them again."""

import json
import os
from itertools import islice
from pathlib import Path

import numpy as np

from benchmarks.race import Contender, Epoch, Race

os.environ["HF_HUB_OFFLINE"] = "1"

LINES = 200_000
BATCH = 256
THEIRS = ("datasets", "tokenizers")


def read_lines(folder: Path) -> tuple[list[str], list[int]]:
    lines = (line for path in sorted(folder.glob("*.jsonl")) for line in path.read_bytes().splitlines())
    records = list(map(json.loads, islice(lines, LINES)))
    return [record["text"] for record in records], [record["label"] for record in records]


def make_tokenizer(texts: list[str]):
    """Return BERT's pipeline, with each character of the texts as a word piece."""
    from tokenizers import Tokenizer

    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", *sorted(set("".join(texts)))]
    description = {
        "version": "1.0",
        "added_tokens": [],
        "normalizer": {
            "type": "BertNormalizer",
            "clean_text": True,
            "handle_chinese_chars": True,
            "strip_accents": None,
            "lowercase": True,
        },
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 2], "sep": ["[SEP]", 3]},
        "model": {
            "type": "WordPiece",
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
            "vocab": {piece: number for number, piece in enumerate(pieces)},
        },
    }
    tokenizer = Tokenizer.from_str(json.dumps(description))
    return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer  # From 1.0 on, only that can encode.


def pad_table(table):
    """Pad straight from Arrow's buffers, with no Python loop over rows."""
    rows = table["input_ids"].combine_chunks()
    lengths = rows.value_lengths().to_numpy()
    ids = np.zeros((len(rows), lengths.max()), np.int64)
    ids[np.arange(ids.shape[1]) < lengths[:, None]] = rows.flatten().to_numpy()
    return ids, table["label"].to_numpy(), lengths


def hugging_face(folder: Path) -> Epoch:
    import datasets

    datasets.disable_caching()
    datasets.disable_progress_bars()
    texts, labels = read_lines(folder)
    tokenizer = make_tokenizer(texts)
    dataset = datasets.Dataset.from_dict({"text": texts, "label": labels})

    def epoch():
        tokenised = dataset.map(
            lambda texts: {"input_ids": [e.ids for e in tokenizer.encode_batch(texts)]},
            input_columns="text",
            remove_columns="text",
            batched=True,
            keep_in_memory=True,
            new_fingerprint="tokenised",  # Saves hashing the tokenizer.
        )
        return map(pad_table, tokenised.with_format("arrow").iter(BATCH))

    return epoch


def tokenizer_alone(folder: Path) -> Epoch:
    texts, _ = read_lines(folder)
    tokenizer = make_tokenizer(texts)
    return lambda: ([[len(tokenizer.encode_batch(texts[start : start + BATCH]))]] for start in range(0, LINES, BATCH))


def ours(folder: Path) -> Epoch:
    import paddle_readers as pr

    texts, labels = read_lines(folder)
    tokenizer = make_tokenizer(texts)
    dataset = pr.Dataset({"text": texts, "label": labels})
    tokenised = dataset.map(lambda texts: [e.ids for e in tokenizer.encode_batch(texts)], "text", batched=True)
    return pr.DataLoader(tokenised, batch_size=BATCH, collate_fn=pr.pad_collate)


RACES = [
    Race(
        "Text: tokenising and padding",
        "lines",
        [
            Contender("Hugging Face, batched `map` and padding", hugging_face, THEIRS),
            Contender("Batched `map`, `pr.pad_collate`", ours, ("paddle", "tokenizers"), ours=True),
            Contender("Floor: the tokenizer alone", tokenizer_alone, ("tokenizers",), partial=True),
        ],
    )
]
