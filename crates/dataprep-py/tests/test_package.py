"""Tests of the package as a whole: stubs, docstrings, imports and the command."""

import inspect
import json
import signal
import subprocess
import sys
from importlib.metadata import requires
from pathlib import Path

import numpy as np
import pytest

import dataprep_rs as dp

COMMAND = Path(sys.executable).with_name("dataprep")
PUBLIC = {
    f"{module.__name__}.{name}": getattr(module, name)
    for module in (dp, dp.modelscope, dp.paddleocr, dp.torch)
    for name in module.__all__
    if name != "__version__"
}


def test_the_stubs_agree_with_the_module(tmp_path):
    assert Path(dp.__file__).with_name("py.typed").exists()
    # PyO3 generates `_native.__all__`, which the stubs leave out because nothing uses it.
    (tmp_path / "allow").write_text("dataprep_rs._native.__all__")
    command = [sys.executable, "-m", "mypy.stubtest", "--allowlist=allow", "dataprep_rs._native"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_everything_public_has_a_docstring():
    members = {
        f"{name}.{field}": getattr(thing, field)
        for name, thing in PUBLIC.items()
        for field in (dir(thing) if inspect.isclass(thing) else [])
        if not field.startswith("_") and not hasattr(Exception, field)
    }
    bare = [name for name, thing in PUBLIC.items() if not thing.__doc__]
    bare += [
        name
        for name, member in members.items()
        if (inspect.isroutine(member) or inspect.isdatadescriptor(member))
        and not inspect.getdoc(member)
    ]
    assert bare == []


def test_every_class_has_an_informative_repr():
    assert [
        name
        for name, thing in PUBLIC.items()
        if inspect.isclass(thing) and thing.__repr__ is object.__repr__
    ] == []
    batches = dp.BatchSampler(dp.RandomSampler(1, seed=7), 2, shard=dp.Shard(0, 1))
    loader = dp.Loader([{"image": np.zeros((2, 2), np.uint8)}], batches, dp.Transform(8, flip=0.5))
    assert repr(loader).endswith(
        "BatchSampler(RandomSampler(1, seed=7), 2, shard=Shard(0, 1)), Transform(size=8, flip=0.5))"
    )


def test_numpy_is_the_only_dependency(run_python):
    assert requires("dataprep-rs") == ["numpy>=1.23"]
    imported = run_python("""
        import sys
        before = set(sys.modules)
        import dataprep_rs.torch
        new = {name.split(".")[0] for name in set(sys.modules) - before}
        print(*sorted(new - sys.stdlib_module_names))
    """)
    assert imported == "dataprep_rs numpy"


class Place:
    def __init__(self, path):
        self.path = path

    def __fspath__(self):
        return str(self.path)


@pytest.mark.parametrize("kind", [str, np.str_, Path, Place])
def test_paths_may_be_of_any_kind(kind, pictures, tmp_path):
    listed, text = tmp_path / "list.txt", kind(pictures / "gray/text.png")
    listed.write_text("gray/text.png\tword\n")
    assert len(dp.ImageDataset(kind(pictures))) == 5
    assert len(dp.ImageDataset([kind(listed)] * 2, root=kind(pictures))) == 2

    pixels = dp.Transform(8)(dp.read_image(text))
    assert np.array_equal(dp.Transform(8)(text), pixels)
    [batch] = dp.Loader([{"image": text}], dp.BatchSampler(dp.RandomSampler(1), 1), dp.Transform(8))
    dp.save(kind(tmp_path / "batch"), batch)
    assert np.array_equal(dp.load(kind(tmp_path / "batch"))["image"], [pixels])


@pytest.mark.parametrize("command", [[COMMAND], [sys.executable, "-m", "dataprep_rs"]])
def test_the_command_is_installed(command, pictures):
    def run(*arguments):
        return subprocess.run([*command, *arguments], capture_output=True, text=True)

    assert json.loads(run("check", pictures, "--json").stdout)["good"] == 5
    assert run("check", pictures / "missing").returncode == 1
    assert run("check").returncode == 2
    assert "Usage: dataprep check" in run("check", "--help").stdout


def test_ctrl_c_stops_the_command_at_once(tmp_path):
    with subprocess.Popen(
        [COMMAND, "batches", "--out", tmp_path, "--size=1", "--epochs=100000000"],
        # A shell ignores Ctrl-C for its background jobs.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as command:
        try:
            while not any(tmp_path.glob("*.safetensors")):
                with pytest.raises(subprocess.TimeoutExpired):
                    command.wait(0.01)
            command.send_signal(signal.SIGINT)
            assert command.wait(60) == -signal.SIGINT
        finally:
            command.kill()
