# For gdb: checks the resolver's answers in the file $CLAIMS against gdb's own reading of the DWARF.
import os
import re

import gdb

# The values of enum dwt_type_kind, for what is not an integer.
KINDS = {
    gdb.TYPE_CODE_FLT: 2,
    gdb.TYPE_CODE_PTR: 3,
    gdb.TYPE_CODE_REF: 3,
    gdb.TYPE_CODE_RVALUE_REF: 3,
    gdb.TYPE_CODE_STRUCT: 5,
    gdb.TYPE_CODE_UNION: 6,
}


def fields_named(holder, name, start):
    """Yields (field, first bit), through bases and anonymous members."""
    base, _, plain = name.rpartition("::")
    for field in holder.strip_typedefs().fields():
        if getattr(field, "bitpos", None) is None:
            continue
        if field.is_base_class or not field.name:
            is_it = re.sub("<.*", "", field.name or "").split("::")[-1] == base
            yield from fields_named(field.type, plain if is_it else name, start + field.bitpos)
        elif re.sub("^_vptr.", "_vptr$", field.name) == name:
            yield field, start + field.bitpos


def places(holder, steps, start, bits, wanted):
    """Yields (first bit, bit-field width, size). An empty index is the one nearest to `wanted`."""
    holder = holder.strip_typedefs()
    if not steps:
        yield start, bits, holder.sizeof
    elif steps[0].startswith("["):
        stride = holder.target().sizeof * 8
        index = int(steps[0][1:-1] or (wanted - start) // max(stride, 1))
        yield from places(holder.target(), steps[1:], start + index * stride, 0, wanted)
    else:
        for field, first in fields_named(holder, steps[0], start):
            yield from places(field.type, steps[1:], first, field.bitsize, wanted)


def member(_pc, name, path, *numbers):
    offset, size, bit_offset, bit_size, is_wide = map(int, numbers)
    # Of arms that cannot be told apart, the first will do.
    steps = re.findall(r"\[\d*\]|[^.[]+", path.split("|")[0].replace("_vptr.", "_vptr$"))
    wanted = offset * 8 + bit_offset
    for first, bits, whole in places(gdb.lookup_type(name), steps, 0, 0, wanted):
        if is_wide and first < wanted + size * 8 and wanted < first + (bits or whole * 8):
            return True
        if bits == bit_size and first == wanted:
            return True
        if not bits and not bit_size and first < wanted <= first + (whole - size) * 8:
            return True
    return False


def variables_around(pc):
    """A spilled variable may be stored just outside its scope, so look through the function."""
    for near in sorted(range(pc - 256, pc + 256), key=lambda address: abs(address - pc)):
        block = gdb.block_for_pc(near)
        while block and not block.is_static and not block.is_global:
            yield from block
            block = block.superblock


def local(pc, name, kind, size):
    for symbol in variables_around(int(pc)):
        if symbol.name == name:
            found = symbol.type.strip_typedefs()
            while found.code == gdb.TYPE_CODE_ARRAY:
                found = found.target().strip_typedefs()
            if (KINDS.get(found.code, 1), found.sizeof) == (int(kind), int(size)):
                return True
    return False


def main():
    path, faults = "", 0
    gdb.execute("set auto-load python-scripts off")
    gdb.execute("set auto-load gdb-scripts off")
    with open(os.environ["CLAIMS"], encoding="utf-8") as claims:
        for line in claims:
            what, *words = line.rstrip("\n").split("\t")
            if what == "file":
                path = words[0]
                gdb.execute(f"file {path}")
                continue
            try:
                fault = "" if {"member": member, "local": local}[what](*words) else "denied"
            except (gdb.error, RuntimeError, TypeError) as error:
                fault = str(error)
            if fault:
                faults += 1
                print(f"{os.path.basename(path)}: {int(words[0]):#x} {words[1:]}: {fault}")
    print(f"{faults} faults" if faults else "all confirmed")


main()
