"""Prints the option that tells pip which versions to install here, or says why none can be."""

import platform
import sys

PINNED, NEWEST_WITH_WHEELS = "--constraint=constraints.txt", "--prefer-binary"
MACOS, GLIBC, GLIBC_ON_ARM = (14,), (2, 34), (2, 39)
"""The oldest for which all of constraints.txt has wheels."""
OLDEST_MACOS, OLDEST_GLIBC = (12,), (2, 28)


def option() -> str:
    is_arm = platform.machine().lower() in ("arm64", "aarch64")
    if platform.system() == "Darwin":
        if not is_arm:
            sys.exit(
                "setup: PyTorch is no longer built for Intel Macs, so Asymmetry Lab needs Apple silicon. If "
                "this Mac has that, its Python is for Intel: delete .venv, and name a native one in PYTHON."
            )
        return _for("macOS", platform.mac_ver()[0], OLDEST_MACOS, MACOS)
    if platform.system() == "Windows" and is_arm:
        sys.exit("setup: PyPI has no PyTorch for Windows on Arm, so Asymmetry Lab needs an x64 computer.")
    library, version = platform.libc_ver()
    if library == "glibc":
        return _for(library, version, OLDEST_GLIBC, GLIBC_ON_ARM if is_arm else GLIBC)
    return PINNED


def _for(name: str, version: str, oldest: tuple[int, ...], pinned_from: tuple[int, ...]) -> str:
    found = tuple(map(int, version.split(".")[:2]))
    if found >= pinned_from:
        return PINNED
    if found < oldest:
        sys.exit(f"setup: {name} {'.'.join(map(str, oldest))} or later is needed, and this is {version}.")
    print(
        f"The tested versions are not built for {name} {version}, so others are installed.", file=sys.stderr
    )
    return NEWEST_WITH_WHEELS


if __name__ == "__main__":
    print(option(), end="")  # Windows would add a carriage return.
