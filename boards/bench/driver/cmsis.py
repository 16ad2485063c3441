"""Fetches CMSIS-DSP and compiles `rls.c` against it. Nothing of CMSIS is kept in the repository."""

import tarfile
from pathlib import Path

from .peer import download, link
from .targets import BENCH, OUTPUT, Target

VERSION = "1.10.3"
ARCHIVE = f"cmsisdsp-{VERSION}.tar.gz"
SHA256 = "307d32298faa7c58db912851027fce35f886fec7eb1a27c4b309ce1a97f47519"
FOLDERS = ("Include", "PrivateInclude", "Source")


def sources() -> Path:
    """CMSIS-DSP's folder, from the source of Arm's package on PyPI."""
    folder = OUTPUT / f"cmsisdsp-{VERSION}"
    if not folder.exists():
        archive = download(f"cmsisdsp=={VERSION}", "--no-binary=cmsisdsp", ARCHIVE, SHA256)
        partial = OUTPUT / "unpacking"
        with tarfile.open(archive) as files:
            files.extractall(partial)
        (partial / folder.name).rename(folder)
    return folder


def build(target: Target) -> Path:
    """One object file with every build of the peer, which exports only the list of them."""
    includes = [f"-I{sources() / name}" for name in FOLDERS]
    # That macro lets it build without CMSIS-Core, of which its floats need nothing.
    options = ["-D__GNUC_PYTHON__", "-fwhole-program", "-ffunction-sections", *includes]
    return link(target, "cmsis_build", "gcc", BENCH / "rls.c", options, target.cmsis_builds)
