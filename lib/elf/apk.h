/*
 * Android runs an app's libraries from within its APK, which is a zip archive. Its tools name one
 * as "base.apk!/lib/arm64-v8a/libgame.so".
 */
#ifndef DWT_ELF_APK_H
#define DWT_ELF_APK_H

#include <limits.h>

#include "base/environment.h"

#define APK_SEPARATOR "!/"

/* Reads the library that such a path names. The caller frees *bytes. */
enum dwt_status dwi_apk_read(struct environment *env, const char *path, void **bytes, size_t *size);

/*
 * Turns the path of a mapped APK into that of the library at *offset, and makes the offset one in
 * that library. It leaves both alone for any other file, and if the APK is not at hand.
 */
void dwi_apk_enter(struct environment *env, char path[PATH_MAX], uint64_t *offset);

#endif
