"""ONNX runtimes as peers, and a check that the contenders compute the same thing."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import onnxruntime
import openvino
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from ..stopwatch import Benchmark, Call

Array = NDArray[Any]
Shape = tuple[int, ...]


def checked(
    ours: Callable[..., object], peers: Mapping[str, Call], reference: str, tolerance: float
) -> Benchmark:
    """Check dataprep against the peer named `reference`, and drop the peers that disagree with it.

    Peers get four times the tolerance, because some of them round more coarsely.
    """
    expected = np.array(peers[reference]())

    def agrees(call: Call, within: float) -> bool:
        found = np.asarray(call(), np.float64)
        return bool(np.mean(abs(found.reshape(expected.shape) - expected) <= within) >= 0.999)

    into = partial(ours, out=np.empty_like(ours()))
    assert agrees(into, tolerance), f"dataprep differs from {reference}"
    return Benchmark(
        into, {name: call for name, call in peers.items() if agrees(call, 4 * tolerance)}
    )


def runtimes(
    threads: int, operator: str, feeds: dict[str, Array], **settings: Any
) -> dict[str, Call]:
    """Compile an ONNX model of one node for these input shapes, in each runtime that accepts it."""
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
    # OpenVINO supports only opset 16's GridSample, which is limited to 2D images.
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
    # OpenVINO rejects some valid models, and is then left out.
    with suppress(RuntimeError):
        core = openvino.Core()
        compiled = core.compile_model(core.read_model(model.SerializeToString()), "CPU", config)
        request = compiled.create_infer_request()
        peers["OpenVINO"] = lambda: request.infer(feeds, share_inputs=True, share_outputs=True)[0]
    return peers
