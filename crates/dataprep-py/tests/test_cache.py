"""Tests the disk cache when several processes share it, and when some of them fail."""

import hashlib
import inspect
import pickle
import random
import shutil
import subprocess
import sys
import textwrap

import pytest

import dataprep_rs as dp

EPOCHS = 3


def make_loader(**settings):
    data = dp.ImageDataset("many")
    sampler = dp.BatchSampler(dp.RandomSampler(data), 4)
    return dp.Loader(data, sampler, dp.Transform(48, fit="random_crop", flip=0.5), **settings)


def digests(loader, epochs):
    for _ in range(epochs):
        for batch in loader:
            yield hashlib.sha256(batch["image"].tobytes() + batch["box"].tobytes()).hexdigest()


@pytest.fixture
def expected(pictures, tmp_path, monkeypatch):
    """The digests of the uncached batches of 60 files."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "many").mkdir()
    for number, file in enumerate(12 * sorted(pictures.glob("*/*"))):
        shutil.copy(file, f"many/{number}{file.suffix}")
    return list(digests(make_loader(), EPOCHS))


def start(before="", **settings):
    """Start a process that prints a batch's digest for each line that it is sent."""
    program = "import hashlib, sys, dataprep_rs as dp\n" + textwrap.dedent(before)
    program += inspect.getsource(make_loader) + inspect.getsource(digests)
    program += f"for _, it in zip(sys.stdin, digests(make_loader(**{settings}), {EPOCHS})):\n"
    program += "    print(it, flush=True)"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    return subprocess.Popen([sys.executable, "-c", program], **pipes)


def step(*processes):
    for process in processes:
        process.stdin.write("\n")
    return [process.stdout.readline().strip() for process in processes]


def test_two_processes_fill_one_cache_while_one_is_killed_and_files_are_damaged(expected, tmp_path):
    generator = random.Random(0)
    settings = {"cache_dir": "cache", "threads": 2, "prefetch": 4}
    with start(**settings) as survivor, start(**settings) as victim:
        for digest in expected[:3]:
            assert step(survivor, victim) == [digest, digest]
        victim.kill()
        for number, digest in enumerate(expected[3:]):
            files = sorted(tmp_path.glob("cache/*/*"))
            for file in files if number == 0 else generator.sample(files, 5):
                with file.open("r+b") as opened:
                    opened.seek(generator.randint(0, file.stat().st_size))
                    opened.truncate() if generator.random() < 0.5 else opened.write(b"damage")
            assert step(survivor) == [digest]
    assert survivor.returncode == 0
    assert list(digests(make_loader(cache_dir="cache"), EPOCHS)) == expected
    assert len(list(tmp_path.glob("cache/*/*.pixels"))) == 60


def test_two_processes_keep_to_one_limit(expected, tmp_path):
    with start(cache_dir="cache", cache=2e6) as one, start(cache_dir="cache", cache=2e6) as other:
        assert [step(one, other) for _ in expected] == [[digest] * 2 for digest in expected]
    assert 1.5e6 < sum(file.stat().st_size for file in tmp_path.glob("cache/*/*")) <= 2e6


@pytest.mark.skipif(sys.platform == "win32", reason="it has no limit on the size of files")
def test_writes_that_fail_halfway_as_on_a_full_disk_cost_only_time(expected, tmp_path):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))\n"
    with start(limit, cache_dir="cache") as process:
        assert [step(process)[0] for _ in expected] == expected
    assert {file.stat().st_size for file in tmp_path.glob("cache/*/*.pixels")} == {5000}
    assert list(digests(make_loader(cache_dir="cache"), EPOCHS)) == expected


def test_images_given_as_bytes_are_cached_by_content(pictures, tmp_path):
    contents = [file.read_bytes() for file in sorted(pictures.glob("color/*"))]
    transform = dp.recipe("imagenet-eval")
    for order in (contents, contents[::-1]):
        sampler = dp.BatchSampler(dp.SequentialSampler(3), 3)
        loader = dp.Loader([{"image": it} for it in order], sampler, transform, cache_dir=tmp_path)
        [batch] = pickle.loads(pickle.dumps(loader))
        assert (batch["image"] == [transform(it) for it in order]).all()
    sizes = [file.stat().st_size for file in tmp_path.glob("*/*.pixels")]
    assert sizes == [16 + 224 * 224 * 3] * 3
