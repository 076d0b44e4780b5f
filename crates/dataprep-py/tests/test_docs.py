"""The code samples in the README and the manual run, their assertions hold, and links resolve."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import sample_data

ROOT = Path(__file__).resolve().parents[3]
TUTORIAL = ROOT / "docs/tutorial.md"
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]
BLOCK = re.compile(r"```(.*)\n((?s:.*?))```")


def blocks(page, language):
    return [code for found, code in BLOCK.findall(page.read_text("utf-8")) if found == language]


def samples(language, pages=PAGES):
    # The README's commands build the project, so tests/installs and .ci/run run those.
    found = [
        pytest.param(code, id=page.stem)
        for page in pages
        for code in blocks(page, language)
        if "cargo xtask" not in code
    ]
    assert found
    return pytest.mark.parametrize("code", found)


@pytest.fixture(autouse=True)
def _data(pictures, tmp_path):
    sample_data.write(pictures, tmp_path)


def test_every_language_is_tested():
    # Samples in `diff` are applied by tests/peers. Those in `text` and `json` cannot be run.
    found = {language for page in PAGES for language, _ in BLOCK.findall(page.read_text("utf-8"))}
    assert found == {"python", "sh", "rust", "diff", "text", "json"}


@samples("python", [page for page in PAGES if page != TUTORIAL])
def test_python(code, run_python, tmp_path):
    optional = "PIL|torch|torchvision|timm|lightning|accelerate|transformers|datasets|lmdb|fsspec"
    for module in re.findall(rf"^(?:import|from) ({optional})\b", code, re.MULTILINE):
        pytest.importorskip(module)
        if write := sample_data.FOR_LIBRARY.get(module):
            write(tmp_path)
    assert run_python(code + "print('reached the end')").endswith("reached the end")


def test_the_tutorial_resumes_to_the_weights_of_an_uninterrupted_run(run_python, tmp_path):
    torch = pytest.importorskip("torch")
    program, checkpoint = "".join(blocks(TUTORIAL, "python")), tmp_path / "checkpoint.pt"
    assert len(run_python(program).splitlines()) == 3
    expected = torch.load(checkpoint)["model"]
    checkpoint.unlink()

    run_python("import sys\nprint = lambda report: sys.exit()\n" + program)
    assert run_python(program).startswith("epoch 1:")
    torch.testing.assert_close(torch.load(checkpoint)["model"], expected, rtol=0, atol=0)


@samples("sh")
def test_shell(code, tmp_path):
    if "torchrun" in code:
        pytest.importorskip("torch")
        shutil.copy(ROOT / "crates/dataprep-py/examples/train_ddp.py", tmp_path)
    programs = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"PATH": programs, "GLOO_SOCKET_IFNAME": "lo"}
    subprocess.run(["sh", "-e", "-c", code], cwd=tmp_path, env=environment, check=True, timeout=300)


@samples("rust")
def test_rust(code, tmp_path):
    """Each Rust sample is copied from one of the crates' examples, which this runs."""
    [example] = (it for it in ROOT.glob("crates/*/examples/*.rs") if code in it.read_text("utf-8"))
    command = ["cargo", "run", "--quiet", "--locked", "--example", example.stem]
    subprocess.run([*command, "--manifest-path", ROOT / "Cargo.toml"], cwd=tmp_path, check=True)


def prose(page):
    return BLOCK.sub("", page.read_text("utf-8"))


def anchors(page):
    """The anchors that GitHub gives the page's headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    links = [
        (page, *link)
        for page in PAGES
        for link in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose(page))
    ]
    broken = [
        (page.name, path, anchor)
        for page, path, anchor in links
        for target in [page.parent / path if path else page]
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert links
    assert not broken
