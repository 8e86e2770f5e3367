"""Ships the top-level configs/ folder inside the package. Metadata is in pyproject.toml."""

from setuptools import find_namespace_packages, find_packages, setup

configs = [f"mmseg_marine.configs.{name}" for name in find_namespace_packages("configs", exclude=["*__pycache__"])]

setup(
    packages=[*find_packages(include=["mmseg_marine*"]), "mmseg_marine.configs", *configs],
    package_dir={"mmseg_marine": "mmseg_marine", "mmseg_marine.configs": "configs"},
)
