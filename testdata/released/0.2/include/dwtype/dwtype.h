/* Everything in libdwtype that needs no libdw type. The DWARF helpers are in dwtype/die.h. */
#ifndef DWTYPE_DWTYPE_H
#define DWTYPE_DWTYPE_H

#include <dwtype/access.h>
#include <dwtype/advice.h>
#include <dwtype/backtrack.h>
#include <dwtype/commentary.h>
#include <dwtype/context.h>
#include <dwtype/heap.h>
#include <dwtype/jit.h>
#include <dwtype/module.h>
#include <dwtype/process.h>
#include <dwtype/profile.h>
#include <dwtype/recording.h>
#include <dwtype/sample.h>
#include <dwtype/sharing.h>
#include <dwtype/status.h>
#include <dwtype/text.h>
#include <dwtype/type.h>

#endif
