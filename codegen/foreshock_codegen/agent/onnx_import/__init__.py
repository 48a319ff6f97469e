"""Import LSTMs from ONNX. This package loads onnx, so import it only when a file needs it."""

from foreshock_codegen.agent.onnx_import.importer import ImportedModel, import_onnx
from foreshock_codegen.agent.onnx_import.runtime import has_onnxruntime, run_onnx

__all__ = ["ImportedModel", "has_onnxruntime", "import_onnx", "run_onnx"]
