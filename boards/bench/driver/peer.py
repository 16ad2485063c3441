"""Fetches RLtools and compiles `peer.cpp` against it. Nothing of RLtools is kept in the repository."""

import hashlib
import subprocess
import sys
import zipfile
from pathlib import Path

from .targets import BENCH, OUTPUT, Target

VERSION = "2.2.1"
WHEEL = f"rltools-{VERSION}-py3-none-any.whl"
SHA256 = "d36327057d57cdc290d1342165b4240b7db007896527a50f954c6966691dd8d7"

# Each build defines one symbol. This gives their addresses in turn, and then a null pointer.
BUILDS = """
extern const char {declared};
const void *{entry}(__SIZE_TYPE__ index) {{
    static const void *const builds[] = {{{listed}, 0}};
    return builds[index];
}}
"""


def download(requirement: str, kind: str, name: str, sha256: str) -> Path:
    """One file from PyPI, which must be the one that the benchmark was written for."""
    pip = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps"]
    subprocess.run([*pip, kind, "--dest", str(OUTPUT), requirement], check=True, stdout=sys.stderr)
    if hashlib.sha256((OUTPUT / name).read_bytes()).hexdigest() != sha256:
        raise SystemExit(f"{OUTPUT / name} is not the file that the benchmark was written for")
    return OUTPUT / name


def headers() -> Path:
    """RLtools' include folder, from its wheel on PyPI."""
    folder = OUTPUT / f"rltools-{VERSION}"
    if not folder.exists():
        archive = download(f"rltools=={VERSION}", "--only-binary=:all:", WHEEL, SHA256)
        partial = OUTPUT / "unpacking"
        with zipfile.ZipFile(archive) as wheel:
            wheel.extractall(partial)
        partial.rename(folder)
    return folder / "rltools/external/rl_tools/include"


def build(target: Target) -> Path:
    options = ["-std=c++17", f"-I{headers()}"]
    return link(target, "rltools_build", "g++", BENCH / "peer.cpp", options, target.peer_builds)


def link(
    target: Target,
    entry: str,
    language: str,
    source: Path,
    options: list[str],
    builds: tuple[str, ...],
) -> Path:
    """One object file with all the `builds` of a peer. It exports only `entry`, the list of them."""
    compiler = [f"{target.gcc_prefix}{language}", *target.gcc_flags]
    recipe = repr((compiler, options, builds, source.read_text()))
    folder = OUTPUT / f"{target.name}-{hashlib.sha256(recipe.encode()).hexdigest()[:12]}"
    peer = folder / "peer.o"
    if peer.exists():
        return peer
    folder.mkdir(parents=True, exist_ok=True)

    def run(*command: str | Path) -> None:
        subprocess.run(command, check=True, cwd=folder)

    names = [f"build_{index}" for index in range(len(builds))]
    for name, flags in zip(names, builds, strict=True):
        run(*compiler, *options, f"-DBUILD={name}", *flags.split(), "-c", source, "-o", f"{name}.o")
    declared = ", ".join(f"{name}[]" for name in names)
    listing = BUILDS.format(entry=entry, declared=declared, listed=", ".join(names))
    (folder / "builds.c").write_text(listing)
    run(f"{target.gcc_prefix}gcc", *target.gcc_flags, "-c", "builds.c")
    # On a chip the peer takes newlib's and libgcc's routines with it, as in a firmware of its own.
    # Hiding their names keeps each side from running the other's.
    libraries = ["-lm", "-lc", "-lgcc"] if target.qemu else []
    objects = [f"{name}.o" for name in names]
    # RLtools' headers define a few functions that are not inline, none of them used here.
    partly = ["-r", "-nostdlib", "-Wl,--allow-multiple-definition"]
    run(*compiler, *partly, "builds.o", *objects, *libraries, "-o", "linked.o")
    run(f"{target.gcc_prefix}objcopy", f"--keep-global-symbol={entry}", "linked.o", peer)
    return peer
