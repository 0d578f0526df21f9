"""Model runtimes. sentence-transformers is the reference; ONNX Runtime is the fast path made from it."""
