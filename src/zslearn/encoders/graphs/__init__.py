"""Common encoders as ONNX graphs: written once with torch's help, and from then on run without it."""
