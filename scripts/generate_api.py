#!/usr/bin/env python3
"""Writes the tables in shim/api/ from the headers of CUDA toolkits.

Run it through `make api`, which fetches the newest toolkit of each supported major.
"""

import argparse
import re
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from clang.cindex import Cursor, CursorKind, Diagnostic, Index, Type, TypeKind

RUNTIME_HEADERS = ["cuda_runtime_api", "cuda_profiler_api"]
RUNTIME_HEADERS += [f"cuda_{interop}_interop" for interop in ("gl", "egl", "vdpau")]
DRIVER_HEADERS = ["vdpau/vdpau", "cuda", "cudaTypedefs"]
DRIVER_HEADERS += [f"cuda{part}{end}" for part in ("Profiler", "GL", "EGL", "VDPAU") for end in ("", "Typedefs")]

# Its tables are private to NVIDIA's libraries, which check where their entries point.
LEFT_ALONE = {"cuGetExportTable"}

SIGNED = {TypeKind.INT, TypeKind.LONG, TypeKind.LONGLONG, TypeKind.SHORT, TypeKind.SCHAR, TypeKind.CHAR_S}
BANNER = "/* Written by scripts/generate_api.py; run `make api` to change it. The columns are in api.h. */\n"

Enums = dict[str, dict[int, str]]


@dataclass(frozen=True)
class Convention:
    """A struct api_args (shim/arch/) keeps the integer registers, two vector registers, then the caller's stack."""

    integer_registers: int
    refers_to_large: bool  # a struct of more than 16 bytes is passed as the address of a copy, and not on the stack
    fills_gaps: bool  # a register that was too little for a struct goes to a later argument


# In the order of BY_CONVENTION's arguments: System V for x86-64, and AAPCS64.
CONVENTIONS = (
    Convention(integer_registers=6, refers_to_large=False, fills_gaps=True),
    Convention(integer_registers=8, refers_to_large=True, fills_gaps=False),
)


@dataclass(frozen=True)
class Placement:
    params: str
    stack_words: int


@dataclass(frozen=True)
class Signature:
    placements: tuple[Placement, ...]  # for each convention
    shape: tuple[int, ...]  # the size of each parameter


@dataclass(frozen=True)
class Row:
    symbol: str
    major: int  # of the runtime; 0 for the driver
    signature: Signature
    since: int = 0  # the version from which cuGetProcAddress gives this function


def call_name(symbol: str) -> str:
    return symbol.lstrip("_").split("_")[0]


def is_per_thread(symbol: str) -> bool:
    return symbol.endswith(("_ptsz", "_ptds"))


def parse(toolkit: Path, headers: list[str]) -> list[Cursor]:
    builtin = subprocess.check_output(["gcc", "-print-file-name=include"], text=True).strip()
    folders = {path.parent for path in toolkit.rglob("include/*")}
    flags = ["-D__CUDA_API_VERSION_INTERNAL", f"-isystem{builtin}", *(f"-I{folder}" for folder in sorted(folders))]
    source = "".join(f"#include <{header}.h>\n" for header in headers)
    unit = Index.create().parse("api.c", flags, [("api.c", source)])
    for problem in unit.diagnostics:
        if problem.severity >= Diagnostic.Error:
            raise SystemExit(f"{toolkit}: {problem}")
    return list(unit.cursor.get_children())


def record_enum(type_: Type, enums: Enums) -> str:
    declaration = type_.get_canonical().get_declaration()
    name: str = declaration.spelling.replace("cudaError_enum", "CUresult").removesuffix("_enum")
    for constant in declaration.get_children():
        if constant.kind == CursorKind.ENUM_CONSTANT_DECL:
            enums[name].setdefault(constant.enum_value, constant.spelling)
    return name


def describe(name: str, type_: Type, at: int, enums: Enums) -> Iterator[tuple[str, int]]:
    """Yields `name=type` and the offset for a parameter, or for each field of a struct passed by value."""
    plain = type_.get_canonical()
    bits = plain.get_size() * 8
    is_device_pointer = "CUdeviceptr" in type_.spelling and bits == 64
    if is_device_pointer or plain.kind in (TypeKind.POINTER, TypeKind.CONSTANTARRAY, TypeKind.INCOMPLETEARRAY):
        kind = "pointer"
    elif plain.kind == TypeKind.ENUM:
        kind = record_enum(plain, enums)
    elif plain.kind == TypeKind.FLOAT:
        kind = "float"
    elif plain.kind != TypeKind.RECORD:
        kind = f"{'i' if plain.kind in SIGNED else 'u'}{bits}"
    elif plain.get_declaration().spelling == "dim3":
        kind = "dim3"
    elif plain.get_size() > 32 or any(field.type.kind == TypeKind.CONSTANTARRAY for field in plain.get_fields()):
        kind = "opaque"
    else:
        is_union = plain.get_declaration().kind == CursorKind.UNION_DECL
        for field in list(plain.get_fields())[: 1 if is_union else None]:
            label = name if field.is_anonymous() else f"{name}.{field.spelling}"
            yield from describe(label, field.type, at + field.get_field_offsetof() // 8, enums)
        return
    yield f"{name}={kind}", at


def size_of(param: Cursor) -> int:
    plain = param.type.get_canonical()
    return 8 if plain.kind in (TypeKind.CONSTANTARRAY, TypeKind.INCOMPLETEARRAY) else int(plain.get_size())


def place(function: str, params: list[Cursor], convention: Convention, enums: Enums) -> Placement:
    """No struct that CUDA passes by value holds a float or is aligned to more than 8 bytes."""
    floats_at = 8 * convention.integer_registers
    stack_at = floats_at + 16
    integers, floats, stack = 0, floats_at, stack_at
    described: list[str] = []
    for number, param in enumerate(params, 1):
        kind = param.type.get_canonical().kind
        is_reference = convention.refers_to_large and size_of(param) > 16
        room = 8 if is_reference else (size_of(param) + 7) // 8 * 8
        if kind == TypeKind.FLOAT and floats < stack_at:
            at, floats = floats, floats + 8
        elif kind in (TypeKind.FLOAT, TypeKind.DOUBLE):
            raise SystemExit(f"{function}: the gate cannot pass {param.spelling}")
        elif room <= 16 and integers + room <= floats_at:
            at, integers = integers, integers + room
        else:
            at, stack = stack, stack + room
            integers = integers if convention.fills_gaps else floats_at
        for field, offset in describe(param.spelling or f"arg{number}", param.type, 0, enums):
            described.append(f"{field}@{at}>{offset}" if is_reference else f"{field}@{at + offset}")
    return Placement(" ".join(described), (stack - stack_at) // 8)


def signature_of(declaration: Cursor, enums: Enums) -> Signature:
    params = [child for child in declaration.get_children() if child.kind == CursorKind.PARM_DECL]
    placements = tuple(place(declaration.spelling, params, convention, enums) for convention in CONVENTIONS)
    return Signature(placements, tuple(map(size_of, params)))


def functions(cursors: list[Cursor]) -> dict[str, Cursor]:
    return {cursor.spelling: cursor for cursor in cursors if cursor.kind == CursorKind.FUNCTION_DECL}


def runtime_rows(toolkit: Path, enums: Enums) -> Iterator[Row]:
    """Yields a row for each export of the toolkit's runtime that returns cudaError_t."""
    library = next(toolkit.rglob("libcudart.so.[0-9][0-9]"))
    declared = functions(parse(toolkit, RUNTIME_HEADERS))
    listing = subprocess.check_output(["nm", "-D", "--defined-only", library], text=True)
    for symbol in re.findall(r" T (cuda\w+|__cudaLaunchKernel\w*)@", listing):
        declaration = declared.get(symbol) or declared.get(re.sub(r"^__|_pt(sz|ds)$", "", symbol))
        if declaration is None:
            print(f"{library.name}: skipped {symbol}, which no header declares")
        elif declaration.result_type.spelling == "cudaError_t":
            record_enum(declaration.result_type, enums)
            yield Row(symbol, int(library.suffix[1:]), signature_of(declaration, enums))


def driver_rows(toolkit: Path, enums: Enums) -> Iterator[Row]:
    """Yields a row for each driver function, dated by the PFN_name_vVERSION type that belongs to it."""
    cursors = parse(toolkit, DRIVER_HEADERS)
    versions: dict[tuple[str, bool], list[tuple[int, Signature]]] = defaultdict(list)
    for cursor in cursors:
        if found := re.fullmatch(r"PFN_(cu[A-Za-z0-9]+)_v(\d+)(_pt..)?", cursor.spelling):
            versions[found[1], bool(found[3])].append((int(found[2]), signature_of(cursor, enums)))

    families: dict[tuple[str, bool], list[Row]] = defaultdict(list)
    for symbol, declaration in sorted(functions(cursors).items()):
        if re.match("cu[A-Z]", symbol) and declaration.result_type.spelling == "CUresult" and symbol not in LEFT_ALONE:
            record_enum(declaration.result_type, enums)
            families[call_name(symbol), is_per_thread(symbol)].append(Row(symbol, 0, signature_of(declaration, enums)))

    # The newest symbol of a family (f, f_v2, f_v3) has the newest version, and so on down.
    for family, rows in families.items():
        dated = sorted(versions[family], key=lambda entry: entry[0])
        for row in reversed(rows):
            if dated and dated[-1][1].shape == row.signature.shape:
                yield replace(row, since=dated.pop()[0])
            else:
                yield row
        if dated:
            raise SystemExit(f"{toolkit}: no function belongs to {family[0]} version {dated[-1][0]}")


def by_convention(values: list[str]) -> str:
    return values[0] if len(set(values)) == 1 else f"BY_CONVENTION({', '.join(values)})"


def format_row(row: Row) -> str:
    stack_words = by_convention([str(placement.stack_words) for placement in row.signature.placements])
    params = by_convention([f'"{placement.params}"' for placement in row.signature.placements])
    return f"FUNCTION({row.symbol}, {call_name(row.symbol)}, {row.major}, {row.since}, {stack_words}, {params})\n"


def toolkit_version(toolkit: Path) -> int:
    header = next(toolkit.rglob("include/cuda.h")).read_text()
    return int(re.findall(r"#define CUDA_VERSION (\d+)", header)[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="the folder to write to")
    parser.add_argument("toolkits", type=Path, nargs="+", help="one folder for each major, with headers and libcudart")
    args = parser.parse_args()

    enums: Enums = defaultdict(dict)
    rows: dict[tuple[str, str, int], Row] = {}
    for toolkit in sorted(args.toolkits, key=toolkit_version, reverse=True):
        for row in (*runtime_rows(toolkit, enums), *driver_rows(toolkit, enums)):
            rows.setdefault((call_name(row.symbol), row.symbol, row.major), row)

    (args.out / "newest.def").write_text(f"{BANNER}{max(map(toolkit_version, args.toolkits))}\n")
    (args.out / "functions.def").write_text(BANNER + "".join(format_row(rows[key]) for key in sorted(rows)))
    constants = (
        f"ENUM({name}, {value}, {constant})\n"
        for name, values in sorted(enums.items())
        for value, constant in sorted(values.items())
    )
    (args.out / "enums.def").write_text(BANNER + "".join(constants))


if __name__ == "__main__":
    main()
