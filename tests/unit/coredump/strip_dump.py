"""`strip_dump.py DUMP KERNEL OUTPUT` makes a GPU core dump fit for the repository, and compresses it with gzip.

A dump holds the cubins of the driver's own modules, which are NVIDIA's. This empties each cubin but the one that has
the KERNEL symbol, and changes no other section. It refuses a dump with an absolute path or a GPU's UUID as text.

wild_write.nvcudmp.gz is a lightweight dump of samples/wild_write.cu, which nvcc 13.0 built with -lineinfo for sm_90,
from an H100 with driver 580.178.04. The cubin names its source by a relative path. KERNEL was _Z7scatterPfm.
"""

import gzip
import re
import struct
import sys
from pathlib import Path

HEADER = struct.Struct("<40sQ12sHH")
SECTION = struct.Struct("<II16sQQ24s")
SECTION_CUBIN = 0x80000007
PRIVATE_TEXT = re.compile(rb"(?<![\w.])/[\w.-]+/[\w./-]+|GPU-[0-9a-f]{8}")


def without_other_cubins(dump: bytes, kernel: bytes) -> bytes:
    """Sections refer to each other by index, so each keeps its entry in the table."""
    start, table_at, middle, count, names_index = HEADER.unpack_from(dump)
    contents = table = b""
    for name, kind, before, at, size, after in SECTION.iter_unpack(dump[table_at:][: count * SECTION.size]):
        section = dump[at : at + size]
        if kind == SECTION_CUBIN and kernel not in section:
            section = b""
        table += SECTION.pack(name, kind, before, HEADER.size + len(contents) if kind else 0, len(section), after)
        contents += section
    return HEADER.pack(start, HEADER.size + len(contents), middle, count, names_index) + contents + table


def main(dump: str, kernel: str, output: str) -> None:
    stripped = without_other_cubins(Path(dump).read_bytes(), kernel.encode())
    if found := PRIVATE_TEXT.search(stripped):
        sys.exit(f"{dump} holds {found[0].decode()}")
    Path(output).write_bytes(gzip.compress(stripped, mtime=0))


if __name__ == "__main__":
    main(*sys.argv[1:])
