import os
import subprocess
import sys
import zipfile

from tests.support.needs import ROOT
from tests.support.provider import JUDGES, STUDENT


def test_the_wheel_does_the_main_job_elsewhere_with_its_bundled_files(workspace, provider, tmp_path):
    build = [
        sys.executable,
        "-m",
        "hatchling",
        "build",
        "--target",
        "wheel",
        "--directory",
        tmp_path / "dist",
    ]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    (wheel,) = (tmp_path / "dist").iterdir()
    with zipfile.ZipFile(wheel) as archive:
        assert {name.split("/")[0].split("-")[0] for name in archive.namelist()} == {"markscheme"}
        archive.extractall(tmp_path / "site")
    arguments = ["run", "--student-model", STUDENT, "--evaluator-models", JUDGES[0], "--limit", "2"]
    program = f"import markscheme.cli as cli; assert cli.__file__.startswith({str(tmp_path)!r}); cli.main()"
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    done = subprocess.run(
        [sys.executable, "-c", program, *arguments], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert "Class 9 maths" in done.stderr
    assert provider.sold == 4
