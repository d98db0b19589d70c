"""ONNX graphs: writing one node by node, and opening one in ONNX Runtime."""

import os
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

End: TypeAlias = tuple[Any, list[int | str]]
"""The dtype and the shape of a graph's input or output."""

_RUNTIME_DOMAIN = "com.microsoft"
_IR_VERSIONS = {18: 8, 20: 9}
_SLOWER_FUSED = ["BiasGeluFusion", "SkipLayerNormFusion"]
_FATAL_ONLY = 4  # errors are raised as well as logged


def open_session(graph: Path | bytes, threads: int = 1) -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # or it reports its use to its maker
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, _FATAL_ONLY
    options.enable_mem_pattern = False  # shapes seldom repeat
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(
        graph, options, ["CPUExecutionProvider"], disabled_optimizers=_SLOWER_FUSED
    )


class Graph:
    """A value is the name of a node's output or of an input. Anything else becomes a constant."""

    def __init__(self, opset: int = 20) -> None:
        import onnx

        self._onnx, self._opset = onnx, opset
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def add(self, operator: str, *inputs: Any, name: str = "", **attributes: Any) -> str:
        name = name or f"{operator}{len(self._nodes)}"
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        self._nodes.append(self._onnx.helper.make_node(operator, names, [name], **attributes))
        return name

    def add_fused(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """One of ONNX Runtime's own operators."""
        return self.add(operator, *inputs, domain=_RUNTIME_DOMAIN, **attributes)

    def constant(self, value: Any) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(self._onnx.numpy_helper.from_array(np.asarray(value), name))
        return name

    @property
    def size(self) -> int:
        """Of its constants, in bytes."""
        return sum(constant.ByteSize() for constant in self._constants)

    def cast(self, value: str, dtype: Any = np.float32) -> str:
        return self.add("Cast", value, to=self._type(dtype))

    def lengths(self, rows: str) -> str:
        return self.add("Sqrt", self.add("ReduceSumSquare", rows, [1]))

    def unit(self, rows: str, real: type[np.floating] = np.float32) -> str:
        return self.add("Div", rows, self.add("Max", self.lengths(rows), np.finfo(real).tiny))

    def columns(self, values: str, start: int, stop: int) -> str:
        return self.add("Slice", values, [start], [stop], [1])

    def model(
        self, inputs: dict[str, End], outputs: dict[str, End], metadata: dict[str, str] | None = None
    ) -> Any:
        helper = self._onnx.helper
        ends = [
            [
                helper.make_tensor_value_info(name, self._type(t), shape)
                for name, (t, shape) in e.items()
            ]
            for e in (inputs, outputs)
        ]
        versions = {node.domain: 1 for node in self._nodes} | {"": self._opset}
        model = helper.make_model(
            helper.make_graph(self._nodes, "zslearn", *ends, self._constants),
            opset_imports=[helper.make_opsetid(*version) for version in versions.items()],
            ir_version=_IR_VERSIONS[self._opset],
            producer_name="zslearn",
        )
        helper.set_model_props(model, metadata or {})
        return model

    def _type(self, dtype: Any) -> int:
        return int(self._onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))
