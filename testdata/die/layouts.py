# For gdb: prints the layout of each type named on a line of the file $TYPE_NAMES, or "?".
import os

import gdb


def layout(name):
    try:
        found = gdb.lookup_type(name).strip_typedefs()
        # A static member has no bitpos, and a virtual base has None.
        places = [
            f" {'' if field.is_base_class else field.name or ''}:{field.bitpos}:{field.bitsize}"
            for field in found.fields()
            if getattr(field, "bitpos", None) is not None
        ]
        return f"{found.sizeof}{''.join(places)}"
    except (gdb.error, TypeError):
        return "?"


with open(os.environ["TYPE_NAMES"], encoding="utf-8") as names:
    for line in names:
        print(layout(line.rstrip("\n")))
