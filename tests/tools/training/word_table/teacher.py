"""The model whose vectors the table imitates: all-MiniLM-L6-v2, in its 8-bit ONNX form."""

import hashlib
import json
import re

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

MODEL = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
CHUNK = 2048  # texts that are saved together, so that a stopped run can go on
BATCH = 32
MOST_TOKENS = 48


class Teacher:
    def __init__(self, work):
        self.saved = work / "vectors"
        self.saved.mkdir(exist_ok=True)
        self.tokenizer = Tokenizer.from_file(download("tokenizer.json"))
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(MOST_TOKENS)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.model = onnxruntime.InferenceSession(download("onnx/model_quantized.onnx"), options)

    def vectors(self, texts):
        """Return each text's unit vector."""
        chunks = [texts[at : at + CHUNK] for at in range(0, len(texts), CHUNK)]
        return np.concatenate([self.chunk_vectors(chunk) for chunk in chunks]).astype(np.float32)

    def path_of(self, chunk):
        return self.saved / f"{hashlib.sha256(json.dumps(chunk).encode()).hexdigest()}.npy"

    def chunk_vectors(self, chunk):
        if not (path := self.path_of(chunk)).exists():
            ids = [self.tokenizer.encode(spaced(text)).ids for text in chunk]
            vectors = np.zeros((len(chunk), 384), np.float16)
            for length in set(map(len, ids)):  # texts of one length need no padding
                alike = [at for at in range(len(ids)) if len(ids[at]) == length]
                for start in range(0, len(alike), BATCH):
                    batch = alike[start : start + BATCH]
                    vectors[batch] = self.embedded(np.array([ids[at] for at in batch]))
            np.save(path, vectors)
        return np.load(path)

    def embedded(self, ids):
        ones = np.ones_like(ids)
        given = {"input_ids": ids, "attention_mask": ones, "token_type_ids": 0 * ones}
        means = self.model.run(None, given)[0].mean(axis=1)
        return means / np.linalg.norm(means, axis=1, keepdims=True)


def download(name):
    return hf_hub_download(MODEL, name, revision=REVISION)


def spaced(text):
    """Split identifiers, which the model understands better as words."""
    return re.sub(r"_+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", text)
