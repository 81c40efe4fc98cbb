import pytest
import torch
from hypothesis import HealthCheck, settings

from unmt.models.architecture import Architecture
from unmt.models.transformer import Transformer

pytest_plugins = ["tests.tiny_hub"]

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--accelerator", default="cpu", help="on which the tests of the commands train")


@pytest.fixture(params=[True, False], ids=["pre-norm", "post-norm"])
def model(request):
    """A small random Transformer over 24 pieces whose outputs vary in content and length."""
    torch.manual_seed(0)
    model = Transformer(Architecture(16, 2, 32, 2, 2, request.param), 24, 2).eval()
    for name, parameter in model.named_parameters():
        if parameter.dim() > 1:
            torch.nn.init.normal_(parameter, std=0.3 if "embeddings" in name else 0.5)
    model.output_bias.data[2] = 1.0
    return model
