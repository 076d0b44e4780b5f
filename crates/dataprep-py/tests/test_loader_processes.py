"""Ctrl-C, `break`, `fork` and exit, each in a process of its own."""

import os
import sys

import pytest

LOADER = """
    import os, signal, threading, time, dataprep_rs as dp
    files = dp.ImageDataset({source!r})
    sampler = dp.BatchSampler(dp.SequentialSampler(files), 1)
    data, settings = {data}
    loader = dp.Loader(data, sampler, dp.Transform(8), prefetch=2, **settings)
    steps = iter(loader)
"""
ITEMS = "[{'image': open(path, 'rb').read()} for path in files.paths]"
FILES = "files, dict(cache=1e8)"
SOURCES = pytest.mark.parametrize(
    "data",
    [
        FILES,
        "files, dict(cache_dir='cache')",
        f"{ITEMS}, dict(cache=1e8)",
        f"{ITEMS}, dict(fetch_threads=3)",
    ],
)


@SOURCES
def test_a_fork_in_mid_epoch_and_an_early_exit_do_not_hang(pictures, run_python, data):
    program = """
    next(steps)
    if os.fork() == 0:
        print([batch["index"].item() for batch in steps], len(list(loader)), flush=True)
        os._exit(0)
    os.wait()
    print(next(steps)["index"])
    """
    setup = LOADER.format(source=str(pictures), data=data)
    assert run_python(setup + program) == "[1, 2, 3, 4] 5\n[1]"


@pytest.mark.parametrize("delay", [0, 0.2])
def test_ctrl_c_interrupts_the_wait_and_loses_no_batch(pictures, tmp_path, run_python, delay):
    os.mkfifo(tmp_path / "slow.png")
    (tmp_path / "list.txt").write_text("slow.png\n")
    program = f"""
    def interrupt_and_then_deliver():
        with open("slow.png", "wb") as pipe:  # This returns once a worker is reading.
            os.kill(os.getpid(), signal.SIGINT)
            time.sleep({delay})
            pipe.write(open({str(pictures / "gray/text.png")!r}, "rb").read())

    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt_and_then_deliver).start()
    try:
        next(steps)
    except KeyboardInterrupt:
        print(next(steps)["image"].shape)
    """
    setup = LOADER.format(source="list.txt", data=FILES)
    assert run_python(setup + program) == "(1, 3, 8, 8)"


@SOURCES
@pytest.mark.skipif(sys.platform != "linux", reason="threads are counted through /proc")
def test_break_leaves_no_thread_behind(pictures, run_python, data):
    program = """
    before = len(os.listdir("/proc/self/task"))
    for _ in range(50):
        for batch in loader:
            break
    while len(os.listdir("/proc/self/task")) > before:
        time.sleep(0.01)
    print(len(list(loader)))
    """
    assert run_python(LOADER.format(source=str(pictures), data=data) + program) == "5"


@SOURCES
def test_exit_waits_for_no_thread_that_is_still_loading(pictures, run_python, data):
    program = """
    def load_for_ever():
        while True:
            for batch in loader:
                begun.set()

    begun = threading.Event()
    threading.Thread(target=load_for_ever, daemon=True).start()
    print(begun.wait())
    """
    assert run_python(LOADER.format(source=str(pictures), data=data) + program) == "True"


def test_break_and_exit_do_not_wait_for_a_read_that_never_ends(pictures, tmp_path, run_python):
    os.mkfifo(tmp_path / "stuck.png")
    (tmp_path / "list.txt").write_text(f"{pictures}/gray/text.png\nstuck.png\n")
    program = """
    print(next(steps)["index"])
    pipe = open("stuck.png", "wb")  # This returns once a worker is reading.
    del steps
    """
    assert run_python(LOADER.format(source="list.txt", data=FILES) + program) == "[0]"
