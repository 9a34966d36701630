"""Compile the hot loops: each module that has a .pxd file beside it. With no compiler they run interpreted."""

import os
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import CCompilerError, ExecError, PlatformError

DIRECTIVES = {
    "language_level": 3,
    "annotation_typing": False,  # the annotations are for mypy; C types come from the .pxd
    "initializedcheck": False,
    "cdivision": True,
}
NATIVE = {Path("spamfilter/_primitives/native.pxd")}  # it stands in for its module, which is not compiled


class BuildAllOrNothing(build_ext):
    """Compiled modules call each other through C, so one cannot be imported unless the rest were built too."""

    def run(self):
        in_place = self.inplace
        try:
            super().run()
        except (CCompilerError, ExecError, PlatformError) as error:
            self.warn(f"could not compile, so spamfilter will run interpreted: {error}")
            self._discard([self.build_lib, "."] if in_place else [self.build_lib])

    def build_extensions(self):
        self.parallel = self.parallel or os.cpu_count()
        in_c = cythonize(self.extensions, compiler_directives=DIRECTIVES, build_dir="build", nthreads=self.parallel)
        sources = {extension.name: extension.sources for extension in in_c}
        for extension in self.extensions:
            extension.sources = sources[extension.name]
        super().build_extensions()

    def _discard(self, folders):
        for extension in self.extensions:
            for folder in folders:
                Path(folder, self.get_ext_filename(extension.name)).unlink(missing_ok=True)
        self.extensions = []


def extension_for(types):
    # Debugging information slows the build, and is most of a module's size. Some Pythons pass on -O2, with which
    # learning is about 4% slower. Whoever sets CFLAGS decides.
    flags = [] if "CFLAGS" in os.environ else ["-g0", "-O3"]
    return Extension(".".join(types.with_suffix("").parts), [str(types.with_suffix(".py"))], extra_compile_args=flags)


if __name__ == "__main__":  # on macOS, Cython's worker processes import this file
    setup(
        ext_modules=[extension_for(types) for types in sorted(set(Path("spamfilter").rglob("*.pxd")) - NATIVE)],
        cmdclass={"build_ext": BuildAllOrNothing},
    )
