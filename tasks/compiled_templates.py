"""Compiled templates kept between runs, beside their source, as Python keeps its own."""

from contextlib import suppress
from pathlib import Path
from pickle import UnpicklingError
from zlib import crc32

from jinja2 import FileSystemBytecodeCache
from jinja2.bccache import Bucket


class CompiledTemplates(FileSystemBytecodeCache):
    """A file that is damaged or cannot be written only costs time."""

    def __init__(self, module_file: str) -> None:
        """Compiling bakes in the environment's options, so a change to the module that sets them starts afresh."""
        module = Path(module_file)
        super().__init__(str(module.parent / "__pycache__"), f"%s.{crc32(module.read_bytes()):08x}.jinja")

    def load_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError, EOFError, UnpicklingError):
            super().load_bytecode(bucket)

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            Path(self.directory).mkdir(exist_ok=True)
            super().dump_bytecode(bucket)
