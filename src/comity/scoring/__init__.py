"""The model folder, the network on ONNX Runtime, and verdicts."""
