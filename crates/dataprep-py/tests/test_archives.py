"""Archives as the programs `tar` and `zip` write them, in Python and in the command."""

import json
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import dataprep_rs as dp

pytestmark = pytest.mark.skipif(
    not (shutil.which("tar") and shutil.which("zip")), reason="these need tar and zip"
)


@pytest.fixture
def shell(pictures, tmp_path, monkeypatch):
    """Run a shell command in a working directory that contains the folder `photos`."""
    shutil.copytree(pictures, tmp_path / "photos")
    monkeypatch.chdir(tmp_path)
    return lambda line: subprocess.run(line, shell=True, check=True, capture_output=True)


@pytest.fixture
def shards(shell, pictures, tmp_path):
    """Three shards of 1, 9 and 3 samples, whose classes count up from 0."""
    for number, keys in enumerate([range(1), range(1, 10), range(10, 13)]):
        folder = tmp_path / f"part{number}"
        folder.mkdir()
        for key in keys:
            image = sorted(pictures.glob("*/*"))[key % 5]
            shutil.copy(image, folder / f"{key:02}{image.suffix}")
            (folder / f"{key:02}.cls").write_text(f"{key}\n")
        shell(f"cd {folder.name} && tar cf ../train-{number:03}.tar *")
    return "train-{000..002}.tar"


def loader_of(data, shard=None, **settings):
    batches = dp.BatchSampler(dp.RandomSampler(len(data)), 2, shard=shard)
    return dp.Loader(data, batches, dp.Transform(16, fit="random_crop"), **settings)


def contents(batches):
    return [{key: np.asarray(value).tolist() for key, value in it.items()} for it in batches]


def command(line):
    program = [sys.executable, "-m", "dataprep_rs", *line.split(), "--json"]
    done = subprocess.run(program, capture_output=True, text=True, check=False)
    return json.loads(done.stdout) if done.stdout else done.stderr


@pytest.mark.parametrize(
    ("line", "source"),
    [
        ("tar cf a.tar photos", "a.tar"),
        ("tar cf a.tar --format=pax -C photos .", "a.tar"),
        ('tar cf a.tar -P "$PWD/photos"', "a.tar"),
        ("tar cf a.tar photos && tar rf a.tar photos/gray", "a.tar"),
        ("mkdir x && ln photos/gray/* x && mv x .x && tar cf a.tar .x photos", "a.tar"),
        ("zip -r a.zip photos", "a.zip"),
        ("cd photos && zip -r -0 -D ../a.zip .", "a.zip"),
        ("zip -r -fz a.zip photos", "a.zip"),
        ("zip -r - photos | cat > a.zip", "a.zip"),
        ("cd photos && zip -r ../a.zip color && tar cf ../b.tar gray", ["b.tar", "*.zip"]),
    ],
)
def test_a_packed_folder_gives_the_folders_batches(shell, line, source):
    shell(line)
    packed, folder = pickle.loads(pickle.dumps(dp.ImageDataset(source))), dp.ImageDataset("photos")
    assert packed.classes == folder.classes
    assert contents(loader_of(packed)) == contents(loader_of(folder))
    assert packed.aspect_ratios().tolist() == folder.aspect_ratios().tolist()
    assert packed[3] == {"image": Path(folder.paths[3]).read_bytes(), "label": 1}


def test_ranks_get_every_sample_once_however_uneven_the_shards(shards):
    data = dp.ImageDataset(shards)
    assert data.paths == dp.ImageDataset("train-*.tar").paths
    assert data.paths[1] == str(Path.cwd() / "train-001.tar/01.jpg")
    for ranks in (1, 2, 5):
        passes = [list(loader_of(data, dp.Shard(rank, ranks))) for rank in range(ranks)]
        assert len(set(map(len, passes))) == 1
        labels = [label for batches in passes for it in batches for label in it["label"]]
        assert sorted(labels) == list(range(13))


def test_resuming_is_exact_and_knows_its_shards(shards):
    stopped, resumed = (loader_of(dp.ImageDataset(shards)) for _ in range(2))
    batches = iter(stopped)
    next(batches)
    state = stopped.state_dict()
    resumed.load_state_dict(state)
    assert contents(resumed) == contents(batches)
    with pytest.raises(ValueError, match="data"):
        loader_of(dp.ImageDataset("train-{002,001,000}.tar")).load_state_dict(state)


def test_the_cache_and_subsets_do_not_change_the_output(shards):
    data = dp.ImageDataset(shards)
    subset = data.subset([12, 0, 4])
    cached, plain = loader_of(subset, cache=1e8), loader_of([data[it] for it in (12, 0, 4)])
    for _ in range(2):
        assert contents(cached) == contents(plain)


def test_the_cache_on_disk_notices_a_changed_member(shell, tmp_path):
    seen = []
    for name in ("brick", "text"):
        shell(f"cp photos/gray/{name}.png a.png && tar cf a.tar a.png")
        data = dp.ImageDataset("a.tar")
        seen.append(contents(loader_of(data)))
        for _ in range(2):
            assert contents(loader_of(data, cache_dir="cache", cache=1e8)) == seen[-1]
    assert seen[0] != seen[1]
    assert any(file.is_file() for file in (tmp_path / "cache").rglob("*"))


@pytest.mark.skipif(sys.platform == "win32", reason="it has no such limit")
def test_more_shards_are_read_than_files_may_be_open(shell, run_python):
    shell("tar cf a.tar photos/gray/text.png && for n in $(seq 200); do ln a.tar a-$n.tar; done")
    program = """
        import resource
        import dataprep_rs as dp

        resource.setrlimit(resource.RLIMIT_NOFILE, (150, 150))
        data = dp.ImageDataset("a-*.tar")
        loader = dp.Loader(data, dp.BatchSampler(dp.RandomSampler(data), 50), dp.Transform(8))
        print(sum(len(batch["index"]) for batch in loader))
    """
    assert run_python(program) == "200"


@pytest.mark.parametrize(
    ("line", "name", "message"),
    [
        ("tar czf a.tar.gz photos", "a.tar.gz", 'a.tar.gz": it is compressed.*gzip -d'),
        ("tar czf a.tar photos", "a.tar", 'a.tar": it is compressed.*gzip -d'),
        ("tar cf - photos | head -c 20480 > a.tar", "a.tar", 'a.tar": it is cut short'),
        ("zip -r - photos | head -c 20480 > a.zip", "a.zip", 'a.zip": .*cut short'),
        ("ln -s gray photos/grey && tar cf a.tar photos", "a.tar", 'grey": it is a link'),
        (
            "cd photos/gray && touch text.jpg text.cls && tar cf ../../a.tar text.*",
            "a.tar",
            'a.tar/text.png": it has the same key as "text.jpg"',
        ),
    ],
)
def test_a_bad_archive_is_reported(shell, line, name, message):
    shell(line)
    with pytest.raises(ValueError, match=message):
        dp.ImageDataset(name)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("echo text > z.png && zip a.zip z.png", "it is not a JPEG"),
        ("cp text.png z.png && zip -P word a.zip z.png", "it is encrypted"),
        ("ln -s text.png z.png && zip -y a.zip z.png", "it is a link"),
    ],
)
def test_a_bad_member_is_reported_and_can_be_skipped(shell, line, cause):
    shell(f"cd photos/gray && zip a.zip *.png && {line} && mv a.zip ../..")
    with pytest.raises(ValueError, match=f'a.zip/z.png": {cause}'):
        list(loader_of(dp.ImageDataset("a.zip")))
    with pytest.warns(UserWarning, match=cause):
        batches = list(loader_of(dp.ImageDataset("a.zip"), on_error="skip"))
    assert sorted(index for it in batches for index in it["index"]) == [0, 1]
    [problem] = command("check a.zip")["problems"]
    assert problem["path"] == "a.zip/z.png"
    assert problem["cause"].startswith(cause)


def test_a_changed_archive_is_not_skipped(shards, shell):
    loader = loader_of(dp.ImageDataset(shards), on_error="skip")
    shell("cp train-002.tar train-001.tar")
    with pytest.raises(RuntimeError, match=r'train-001\.tar" has changed'):
        list(loader)


def test_the_command_writes_again_only_what_a_changed_shard_touches(shards, shell):
    assert command(f"check {shards}")["good"] == 13
    line = f"batches {shards} --out out --size 16 --batch-size 1 --no-shuffle"
    assert command(line)["steps"] == 13
    shell("cp photos/color/rocket.jpg part0/00.jpg && cd part0 && tar cf ../train-000.tar *")
    summary = command(line)
    assert (summary["steps"], summary["steps_kept"]) == (1, 12)


def test_the_command_writes_rows_of_floats(shell, tmp_path):
    (tmp_path / "photos/a.csv").write_text("path,x,y\ngray/text.png,1.5,2\n")
    flags = "photos/a.csv --labels float --label-column y --label-column x"
    summary = command(f"check {flags}")["labels"]
    assert summary == {"kind": "float", "columns": 2, "min": 1.5, "max": 2}
    command(f"batches {flags} --out out --size 16")
    [file] = tmp_path.glob("out/*.safetensors")
    assert dp.load(file)["label"].tolist() == [[2, 1.5]]
