"""A vision transformer as a graph, from one decoded picture of any size to its vector."""

from functools import partial
from typing import Any, ClassVar

import numpy as np
import torch
from PIL import Image
from sklearn.datasets import load_sample_images

from zslearn.core.graph import End, Graph
from zslearn.core.types import Array, Arrays, Json
from zslearn.encoders.graphs.attention import attend_in_one_input
from zslearn.encoders.graphs.products import Weights
from zslearn.encoders.graphs.tracing import Linear, Unsupported, tracing, values
from zslearn.encoders.graphs.transformer import Transformer, activated, normalised
from zslearn.encoders.torch_images import TorchImageEncoder

# With these settings ONNX resizes as Pillow does.
_RESIZING: Json = {"antialias": 1, "cubic_coeff_a": -0.5, "exclude_outside": 1}
_FILTERS = {Image.Resampling.BILINEAR: "linear", Image.Resampling.BICUBIC: "cubic"}
_DETAIL = np.s_[100:331, 200:360]


class ImageGraph:
    """`probes` are inputs of the graph, and `expected` holds the torch model's own vectors of them."""

    INPUTS: ClassVar[dict[str, End]] = {"picture": (np.uint8, ["height", "width", 3])}
    ROUNDING: ClassVar[float] = 0.02  # a resized pixel may be one level off

    def __init__(self, model: TorchImageEncoder) -> None:
        whole = model.network.model
        self._model, self._tower = model, getattr(whole, "vision_model", whole)
        self._config, self._processor = self._tower.config, model.processor
        if self._processor.resample not in _FILTERS or not self._processor.do_resize:
            raise Unsupported
        photos = load_sample_images().images
        photos += [np.ascontiguousarray(photo[_DETAIL]) for photo in photos]
        inputs = [model.inputs(Image.fromarray(photo)) for photo in photos]
        if len({each["pixel_values"].shape for each in inputs}) > 1:
            raise Unsupported
        with tracing(whole, self._config.num_hidden_layers) as self._trace:
            self.expected = model.vectors(inputs)
        self.probes: list[Arrays] = [{"picture": photo} for photo in photos]
        self._shape = inputs[0]["pixel_values"].shape[2:]
        self._black = model.inputs(Image.new("RGB", self._shape))["pixel_values"].astype(np.float32)
        white = model.inputs(Image.new("RGB", self._shape, "white"))["pixel_values"]
        self._gains = ((white - self._black)[0, :, 0, 0] / 255).astype(np.float32)

    @property
    def facts(self) -> Json:
        return {"width": self._model.width, "side": self._model.side, "recipe": self._model.recipe}

    def write(self, graph: Graph, weights: Weights) -> str:
        config, trace, head = self._config, self._trace, getattr(self._tower, "head", None)
        rows, norms = self._tokens(graph, self._resized(graph)), trace.norms
        if hasattr(self._tower, "pre_layrnorm"):  # CLIP's spelling
            rows, norms = normalised(graph, rows, norms[0]), norms[1:]
        heads = config.num_attention_heads
        stack = Transformer(
            graph, weights, heads, config.hidden_act, partial(attend_in_one_input, graph, heads)
        )
        states = stack.pre_norm(rows, trace.blocks, norms, first_only=head is None)
        if head is not None:
            pooled = self._attention_pooled(graph, states, head.attention, values(head.probe)[0, 0])
            hidden = _linear(graph, normalised(graph, pooled, norms[-1]), trace.later[0])
            hidden = activated(graph, hidden, config.hidden_act)
            return graph.add("Add", pooled, _linear(graph, hidden, trace.later[1]))
        if not trace.later or not self._model.network.has_trained_pooler:
            return states
        projected = _linear(graph, states, trace.later[0])
        return graph.add("Tanh", projected) if config.model_type == "vit" else projected

    def _resized(self, graph: Graph) -> str:
        """To the processor's size, and cut to the middle."""
        add, size = graph.add, self._processor.size
        sides: Any = np.array([size.get("height"), size.get("width")])
        if shortest := size.get("shortest_edge"):
            given = add("Shape", "picture", end=2)
            sides = add("Div", add("Mul", given, np.int64(shortest)), add("ReduceMin", given))
        elif None in sides:
            raise Unsupported
        picture, sizes = add("Unsqueeze", "picture", [0]), add("Concat", [1], sides, [3], axis=0)
        picture = add(
            "Resize", picture, "", "", sizes, mode=_FILTERS[self._processor.resample], **_RESIZING
        )
        starts = add("Div", add("Sub", sides, self._shape), np.int64(2))
        return add("Slice", picture, starts, add("Add", starts, self._shape), [1, 2])

    def _tokens(self, graph: Graph, picture: str) -> str:
        """Tokens are those of a black picture, plus a linear function of the pixels."""
        add, embeddings = graph.add, self._tower.embeddings
        kernel = next(values(m.weight) for m in embeddings.modules() if isinstance(m, torch.nn.Conv2d))
        side = kernel.shape[-1]
        (down, across), left_over = np.divmod(self._shape, side)
        if left_over.any():
            raise Unsupported
        patches = add(
            "Transpose", add("Reshape", picture, [down, side, across, side * 3]), perm=[0, 2, 1, 3]
        )
        weight = (kernel * self._gains[:, None, None]).transpose(2, 3, 1, 0).reshape(-1, len(kernel))
        rows = add("MatMul", graph.cast(add("Reshape", patches, [down * across, -1])), weight)
        black = values(embeddings(torch.from_numpy(self._black)))[0]
        return add("Add", add("Pad", rows, [len(black) - down * across, 0, 0, 0]), black)

    def _attention_pooled(self, graph: Graph, states: str, attention: Any, probe: Array) -> str:
        """SigLIP's one fixed query. Folded into the keys' weights, it needs no key or value a token."""
        add, heads, width = graph.add, attention.num_heads, len(probe)
        query, key, value = values(attention.in_proj_weight).reshape(3, heads, -1, width)
        query_bias, _, value_bias = values(attention.in_proj_bias).reshape(3, heads, -1)
        directions = np.einsum("hd,hdw->hw", query @ probe + query_bias, key) * (heads / width) ** 0.5
        shares = add("Softmax", add("Gemm", directions, states, transB=1), axis=1)
        means = add("Unsqueeze", add("MatMul", shares, states), [1])
        mixed = add("Reshape", add("MatMul", means, value.transpose(0, 2, 1)), [1, width])
        weight, bias = values(attention.out_proj.weight).T, values(attention.out_proj.bias)
        return add("Gemm", mixed, weight, bias + value_bias.ravel() @ weight)


def _linear(graph: Graph, rows: str, layer: Linear) -> str:
    return graph.add("Gemm", rows, layer.weight, layer.bias)
