"""The same pretrained models on other runtimes, each set up as its own manual advises.

`pip install openvino` adds the fastest one on most processors. Each peer is a function from inputs
to the model's own vectors.
"""

import os
import tempfile
import warnings
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from transformers import AutoModel, AutoTokenizer
from transformers.models.auto.image_processing_auto import AutoImageProcessor

TEXT_BATCH, PHOTO_BATCH = 32, 8
PLAIN = "transformers, float32"


class MeanOfTokens(torch.nn.Module):
    def __init__(self, folder):
        super().__init__()
        self.model = AutoModel.from_pretrained(folder, dtype=torch.float32)

    def forward(self, ids, mask):
        total = (self.model(ids, attention_mask=mask)[0] * mask[..., None]).sum(1)
        return torch.nn.functional.normalize(total)


class PooledPicture(torch.nn.Module):
    def __init__(self, folder):
        super().__init__()
        whole = AutoModel.from_pretrained(folder, dtype=torch.float32)
        self.model = getattr(whole, "vision_model", whole)

    def forward(self, pixels):
        return self.model(pixels).pooler_output


def text_peers(folder, device):
    tokenizer = AutoTokenizer.from_pretrained(folder).backend_tokenizer
    tokenizer.no_padding()

    def encode(run, texts):
        """Sorted by length, so that little is padded."""
        tokens = [encoding.ids for encoding in tokenizer.encode_batch_fast(texts)]
        order, vectors = np.argsort([len(text) for text in tokens]), []
        for start in range(0, len(order), TEXT_BATCH):
            batch = [tokens[i] for i in order[start : start + TEXT_BATCH]]
            ids = np.array([text + [0] * (len(batch[-1]) - len(text)) for text in batch])
            vectors.append(run(ids, (ids > 0).astype(np.int64)))
        return np.vstack(vectors)[np.argsort(order)]

    example = torch.tensor([[1, 2, 3, 4], [1, 2, 3, 0]])
    runs = runtimes(MeanOfTokens(folder), (example, (example > 0).long()), [0, 1], device)
    return {name: lambda texts, run=run: encode(run, texts) for name, run in runs.items()}


def photo_peers(folder, device):
    processor = AutoImageProcessor.from_pretrained(folder)

    def pixels(pictures):
        return processor([each.convert("RGB") for each in pictures], return_tensors="np").pixel_values

    def encode(run, paths):
        batches = (paths[start : start + PHOTO_BATCH] for start in range(0, len(paths), PHOTO_BATCH))
        return np.vstack([run(pixels(map(Image.open, batch))) for batch in batches])

    example = torch.from_numpy(pixels([Image.new("RGB", (224, 224))] * 2))
    runs = runtimes(PooledPicture(folder), (example,), [0], device)
    return {name: lambda paths, run=run: encode(run, paths) for name, run in runs.items()}


def runtimes(model, example, free_axes, device):
    @torch.inference_mode()
    def plain(*inputs):
        return model(*(torch.from_numpy(each).to(device) for each in inputs)).cpu().numpy()

    model.eval().to(device)
    runs = {PLAIN: plain}
    if device == "cpu":
        with warnings.catch_warnings(action="ignore"), torch.no_grad():
            runs["ONNX Runtime, 8 bits"] = quantised_onnx(model, example, free_axes)
            if find_spec("openvino"):
                runs["OpenVINO"] = compiled_openvino(model, example, free_axes)
    return runs


def quantised_onnx(model, example, free_axes):
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime
    from onnxruntime.quantization import quantize_dynamic

    names, options = [f"input{i}" for i in range(len(example))], onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    with tempfile.TemporaryDirectory() as scratch:
        whole, small = Path(scratch, "float32.onnx"), Path(scratch, "int8.onnx")
        axes = dict.fromkeys(names, free_axes)
        torch.onnx.export(model, example, whole, input_names=names, dynamic_axes=axes, dynamo=False)
        quantize_dynamic(whole, small, op_types_to_quantize=["MatMul"], per_channel=True)
        session = onnxruntime.InferenceSession(small, options)
    return lambda *inputs: session.run(None, dict(zip(names, inputs, strict=True)))[0]


def compiled_openvino(model, example, free_axes):
    import openvino

    shapes = [[-1 if axis in free_axes else n for axis, n in enumerate(e.shape)] for e in example]
    converted = openvino.convert_model(model, example_input=example, input=shapes)
    settings = {"INFERENCE_NUM_THREADS": torch.get_num_threads()}
    request = openvino.compile_model(converted, "CPU", settings).create_infer_request()
    return lambda *inputs: request.infer(inputs)[0]
