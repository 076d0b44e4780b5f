"""Who takes part in a race."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import onnxruntime
import openvino
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from ..stopwatch import Call, Race

Array = NDArray[Any]
Shape = tuple[int, ...]


def checked(
    ours: Callable[..., object], peers: Mapping[str, Call], judge: str, tolerance: float
) -> Race:
    """Leave out any peer that does another job than the `judge`. They may round more coarsely."""
    expected = np.array(peers[judge]())

    def agrees(call: Call, within: float) -> bool:
        found = np.asarray(call(), np.float64)
        return bool(np.mean(abs(found.reshape(expected.shape) - expected) <= within) >= 0.999)

    into = partial(ours, out=np.empty_like(ours()))
    assert agrees(into, tolerance), f"dataprep differs from {judge}"
    return Race(into, {name: call for name, call in peers.items() if agrees(call, 4 * tolerance)})


def runtimes(
    threads: int, operator: str, feeds: dict[str, Array], **settings: Any
) -> dict[str, Call]:
    """A model of one node, compiled ahead for these shapes."""
    inputs = [
        helper.make_tensor_value_info(name, TensorProto.FLOAT, it.shape)
        for name, it in feeds.items()
    ]
    names, constants = list(feeds), []
    if "sizes" in settings:
        names += ["", "", "sizes"]
        constants.append(numpy_helper.from_array(np.array(settings.pop("sizes")), "sizes"))
    node = helper.make_node(operator, names, ["y"], **settings)
    output = helper.make_tensor_value_info("y", TensorProto.FLOAT, None)
    graph = helper.make_graph([node], operator, inputs, [output], constants)
    # OpenVINO has only the older GridSample, which is for images.
    opset = 16 if operator == "GridSample" and feeds["x"].ndim == 4 else 20
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=9)

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 3
    options.add_session_config_entry("session.force_spinning_stop", "1")
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    peers: dict[str, Call] = {"onnxruntime": lambda: session.run(None, feeds)[0]}

    config = {
        "INFERENCE_NUM_THREADS": threads,
        "INFERENCE_PRECISION_HINT": "f32",
        "ENABLE_CPU_PINNING": False,
    }
    # It also refuses some valid attributes.
    with suppress(RuntimeError):
        core = openvino.Core()
        compiled = core.compile_model(core.read_model(model.SerializeToString()), "CPU", config)
        request = compiled.create_infer_request()
        peers["OpenVINO"] = lambda: request.infer(feeds, share_inputs=True, share_outputs=True)[0]
    return peers
