"""Against PyTorch's own exporters. It is collected only where torch and onnxscript are."""

import numpy as np
import pytest
import torch

from foreshock_codegen.agent.float_network import run_float
from foreshock_codegen.agent.onnx_import import import_onnx


class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.lstm = torch.nn.LSTM(3, 20, num_layers=2, batch_first=True)
        self.head = torch.nn.Sequential(
            torch.nn.Linear(20, 8), torch.nn.ReLU(), torch.nn.Linear(8, 2), torch.nn.Sigmoid()
        )

    def forward(self, inputs):
        return self.head(self.lstm(inputs)[0][:, -1])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("dynamo", [False, True])
def test_import_agrees_with_torch(dynamo, tmp_path):
    torch.manual_seed(0)
    model, inputs = Model().eval(), torch.randn(2, 9, 3)
    torch.onnx.export(model, (inputs,), tmp_path / "model.onnx", dynamo=dynamo)
    network = import_onnx(tmp_path / "model.onnx").network
    ours = run_float(network, inputs.numpy().swapaxes(0, 1)).outputs[-1]
    assert np.allclose(ours, model(inputs).detach().numpy(), atol=1e-6)
