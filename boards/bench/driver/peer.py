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

BUILDS = """
extern "C" void {declared};
extern "C" auto rltools_build(decltype(sizeof 0) index) {{
    static void (*const builds[])() = {{{listed}, nullptr}};
    return builds[index];
}}
"""


def headers() -> Path:
    """RLtools' include folder, from its wheel on PyPI."""
    folder = OUTPUT / f"rltools-{VERSION}"
    if not folder.exists():
        download = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps"]
        wanted = ["--only-binary=:all:", "--dest", str(OUTPUT), f"rltools=={VERSION}"]
        subprocess.run([*download, *wanted], check=True, stdout=sys.stderr)
        if hashlib.sha256((OUTPUT / WHEEL).read_bytes()).hexdigest() != SHA256:
            raise SystemExit(
                f"{OUTPUT / WHEEL} is not the wheel that the benchmark was written for"
            )
        partial = OUTPUT / "unpacking"
        with zipfile.ZipFile(OUTPUT / WHEEL) as wheel:
            wheel.extractall(partial)
        partial.rename(folder)
    return folder / "rltools/external/rl_tools/include"


def build(target: Target) -> Path:
    """One object file with every build of the peer, which exports only the list of them."""
    source = BENCH / "peer.cpp"
    compiler = [f"{target.gcc_prefix}g++", *target.gcc_flags]
    recipe = repr((VERSION, compiler, target.peer_builds, source.read_text()))
    folder = OUTPUT / f"{target.name}-{hashlib.sha256(recipe.encode()).hexdigest()[:12]}"
    peer = folder / "peer.o"
    if peer.exists():
        return peer
    folder.mkdir(parents=True, exist_ok=True)

    def run(*command: str | Path) -> None:
        subprocess.run(command, check=True, cwd=folder)

    names = [f"build_{index}" for index in range(len(target.peer_builds))]
    for name, flags in zip(names, target.peer_builds, strict=True):
        options = ["-std=c++17", f"-I{headers()}", f"-DBUILD={name}", *flags.split()]
        run(*compiler, *options, "-c", source, "-o", f"{name}.o")
    (folder / "builds.cpp").write_text(
        BUILDS.format(declared=", ".join(f"{name}()" for name in names), listed=", ".join(names))
    )
    # On a chip the peer takes newlib's and libgcc's routines with it, as in a C++ firmware. Hiding
    # their names keeps each side from running the other's.
    libraries = ["-lm", "-lc", "-lgcc"] if target.qemu else []
    objects = [f"{name}.o" for name in names]
    # RLtools' headers define a few functions that are not inline, none of them used here.
    link = ["-r", "-nostdlib", "-Wl,--allow-multiple-definition"]
    run(*compiler, *link, "builds.cpp", *objects, *libraries, "-o", "linked.o")
    run(f"{target.gcc_prefix}objcopy", "--keep-global-symbol=rltools_build", "linked.o", peer)
    return peer
