"""Chooses the dependencies, and ships configs/ inside the package. The other metadata is in pyproject.toml.

A compiled mmcv works only with the torch and numpy that it was built for, and mmcv-lite would overwrite it. So what
is asked for depends on the environment that is installed into. docs/install.md describes the three kinds of install.
"""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from setuptools import find_namespace_packages, find_packages, setup

CHOICE = "MMSEG_MARINE_INSTALL"

STACK = ["torch>=2.1", "torchvision", "mmengine>=0.10,<1", "mmcv-lite>=2.0,<2.2", "numpy"]
MMSEG = ["mmsegmentation>=1.2.2,<1.3"]
# It imports torchvision, of which each release demands its own release of torch.
BACKBONES = ["mmpretrain>=1.2,<2"]
RUNNING = ["pillow>=9.4", "onnxruntime", "av>=14.1", "pymavlink", "pyyaml", "jinja2", "rich"]
# None of these asks for torch, mmcv or OpenCV.
LIBRARIES = [
    *RUNNING,
    *("ftfy", "regex"),  # MMSeg imports them without declaring them.
    *("huggingface_hub", "safetensors", "openvino>=2025.0", "onnx", "onnxscript"),
    *("matplotlib", "scipy", "filelock", "psutil", "pillow-heif", "pycocotools>=2.0.8"),
    *("pyxtf>=1.4", "pyproj", "rasterio", "tifffile", "shapely>=2", "gpxpy", "XStatic-Leaflet>=1.9,<2"),
]
BOAT = [*RUNNING, "numpy", "opencv-python-headless>=4.10"]

_PROBE = """
import importlib.metadata, importlib.util, json, pathlib
found = {}
for name in ("torch", "torchvision", "numpy", "mmsegmentation"):
    try:
        found[name] = importlib.metadata.version(name)
    except importlib.metadata.PackageNotFoundError:
        pass
mmcv = importlib.util.find_spec("mmcv")
folders = mmcv.submodule_search_locations if mmcv else []
compiled = any(file.suffix in (".so", ".pyd") for folder in folders for file in pathlib.Path(folder).glob("_ext.*"))
importable = [name for name in ("mmseg", "onnxruntime") if importlib.util.find_spec(name)]
print(json.dumps(dict(versions=found, compiled_mmcv=compiled, importable=importable)))
"""


def look_into(python: str) -> dict:
    """What an environment holds. pip hides that from a build with environment variables, which -E ignores."""
    return json.loads(subprocess.run([python, "-E", "-c", _PROBE], stdout=subprocess.PIPE, check=True).stdout)


def is_deployment(environment: dict) -> bool:
    """It has a compiled mmcv, or a fork of MMSeg whose files the original would overwrite."""
    has_fork = "mmseg" in environment["importable"] and "mmsegmentation" not in environment["versions"]
    return environment["compiled_mmcv"] or has_fork


def for_a_deployment(environment: dict) -> list[str]:
    """Leaves torch, mmcv, mmengine and OpenCV unnamed, and holds what the other libraries could move."""
    versions = environment["versions"]
    wanted, held = [*LIBRARIES], ["numpy"]
    if "onnxruntime" in environment["importable"]:
        wanted.remove("onnxruntime")  # It would overwrite onnxruntime-gpu.
    if "mmseg" not in environment["importable"]:
        wanted += MMSEG
    if "torchvision" in versions:
        wanted += BACKBONES
        held += ["torch", "torchvision"]
    return wanted + [f"{name}=={versions[name]}" for name in held if name in versions]


def is_target_hidden() -> bool:
    """uv, and pip's venv isolation, build in an environment of their own, and do not say which one it is for."""
    return Path(sys.prefix).name.startswith("pip-build-env-") or Path(sys.prefix).parent.name.startswith("builds-v")


def likely_targets() -> list[str]:
    """The Python that this build's was made from, the activated one, and that of a .venv here."""
    folders = [folder for folder in os.get_exec_path() if Path(folder) != Path(sys.executable).parent]
    activated = shutil.which("python", path=os.pathsep.join(folders))
    local = shutil.which("python", path=os.pathsep.join([".venv/bin", ".venv/Scripts"]))
    base = getattr(sys, "_base_executable", None)
    return [python for python in (base, activated, local) if python]


def refuse_to_guess() -> None:
    for python in likely_targets():
        try:
            environment = look_into(python)
        except subprocess.CalledProcessError:  # Python 2, or a stub that only offers to install one.
            continue
        if is_deployment(environment):
            sys.exit(
                f"Nothing was changed. {python} has an MMSeg stack which a full install would break, and this "
                "installer does not tell whether that is its target. To add to that environment, run\n\n"
                f"    {python} -m pip install .\n\n"
                f"with your own path or URL for the dot. Or repeat your command with {CHOICE}=plugin, which adds no "
                f"other package, or with {CHOICE}=full if the target is another, fresh environment."
            )


def dependencies() -> list[str]:
    kinds = {"full": [*STACK, *MMSEG, *BACKBONES, *LIBRARIES], "boat": BOAT, "plugin": []}
    if choice := os.environ.get(CHOICE):
        if choice not in kinds:
            sys.exit(f"{CHOICE} is {choice!r}. Set it to one of {', '.join(kinds)}, or leave it unset.")
        return kinds[choice]
    if is_target_hidden():
        refuse_to_guess()
        return kinds["full"]
    environment = look_into(sys.executable)
    return for_a_deployment(environment) if is_deployment(environment) else kinds["full"]


if __name__ == "__main__":
    configs = [f"mmseg_marine.configs.{name}" for name in find_namespace_packages("configs", exclude=["*__pycache__"])]
    setup(
        install_requires=dependencies(),
        packages=[*find_packages(include=["mmseg_marine*"]), "mmseg_marine.configs", *configs],
        package_dir={"mmseg_marine": "mmseg_marine", "mmseg_marine.configs": "configs"},
    )
