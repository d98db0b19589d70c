"""A fitted model: its head, predictor, file, explanations and ONNX graph. Needs only numpy."""
