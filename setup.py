"""Compile the hot loops: each module that has a .pxd file beside it. With no compiler they run interpreted."""

from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

DIRECTIVES = {
    "language_level": 3,
    "annotation_typing": False,  # the annotations are for mypy; C types come from the .pxd
    "initializedcheck": False,
    "cdivision": True,
}

sources = [types.with_suffix(".py") for types in sorted(Path("spamfilter").rglob("*.pxd"))]
extensions = cythonize(
    [Extension(".".join(source.with_suffix("").parts), [str(source)]) for source in sources],
    compiler_directives=DIRECTIVES,
    build_dir="build",
)
for extension in extensions:
    extension.optional = True

setup(ext_modules=extensions)
