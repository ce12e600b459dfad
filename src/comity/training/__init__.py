"""All that needs PyTorch: the network, the training loop, its recipes, and export."""

from comity.errors import needs_extra

with needs_extra("train"):
    import onnx  # noqa: F401
    import torch  # noqa: F401
