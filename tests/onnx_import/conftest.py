from importlib.util import find_spec

collect_ignore = [] if find_spec("torch") and find_spec("onnxscript") else ["test_torch.py"]
