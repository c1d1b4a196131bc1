"""No Apple GPU is at hand, so the operators of a turn are checked against PyTorch's own list."""

from importlib.resources import files

import pytest
import yaml
from tiny import batch, replies
from torch.utils._python_dispatch import TorchDispatchMode

# The CPU's form of attention. PyTorch picks another on each device.
CHOSEN_BY_DEVICE = "_scaled_dot_product_flash_attention_for_cpu"


class Recorder(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.operators = set()

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        self.operators.add(operator.name().removeprefix("aten::"))
        return operator(*args, **(kwargs or {}))


@pytest.fixture(scope="module")
def without_mps_kernel():
    listing = files("torchgen") / "packaged/ATen/native/native_functions.yaml"
    entries = yaml.load(listing.read_text(), yaml.CSafeLoader)
    by_name = {entry["func"].partition("(")[0]: entry for entry in entries}

    def has_kernel(entry):
        backends = ", ".join(entry.get("dispatch", ())).split(", ")
        if any(name == "MPS" or name.startswith("Composite") for name in backends):
            return True
        delegate = entry.get("structured_delegate")
        return has_kernel(by_name[delegate]) if delegate else "dispatch" not in entry

    return {name for name, entry in by_name.items() if not has_kernel(entry)}


def test_every_operator_has_a_kernel_on_apple_gpus(model, dialogues, without_mps_kernel):
    with Recorder() as recorder:
        model(**batch(model, dialogues[:2])).loss.backward()
        for decoding in ({"num_beams": 2}, {"do_sample": True}):
            replies(model, ["any cheap thai place?", "hello"], max_new_tokens=4, **decoding)
    model.zero_grad()
    missing = recorder.operators & without_mps_kernel
    assert "take" in without_mps_kernel
    assert not {name for name in missing if not name.startswith(CHOSEN_BY_DEVICE)}


def test_so_has_every_operator_of_the_parser(tiny_parser, kb, without_mps_kernel):
    with Recorder() as recorder:
        logits = tiny_parser(**tiny_parser.processor(["any thai place?", "hi"], kb=kb)).logits
        sum(each.sum() for each in logits.values()).backward()
    missing = recorder.operators & without_mps_kernel
    assert not {name for name in missing if not name.startswith(CHOSEN_BY_DEVICE)}
