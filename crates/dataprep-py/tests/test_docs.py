"""The Python samples in the README and the manual run, and their assertions hold."""

import re
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[3]
SAMPLES = [
    pytest.param(code, id=page.name)
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    for code in re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
]


@pytest.mark.parametrize("code", SAMPLES)
def test_sample(code, pictures, tmp_path, run_python):
    shutil.copytree(pictures, tmp_path / "photos")
    assert run_python(code + "print('reached the end')").endswith("reached the end")
