#include <dwtype/status.h>

const char *dwt_status_string(enum dwt_status status)
{
	switch (status) {
	case DWT_OK:
		return "success";
	case DWT_NOT_FOUND:
		return "not found";
	case DWT_MALFORMED:
		return "malformed input";
	case DWT_UNSUPPORTED:
		return "unsupported input";
	case DWT_NO_MEMORY:
		return "out of memory";
	case DWT_INVALID_ARGUMENT:
		return "invalid argument";
	case DWT_IO_ERROR:
		return "input or output error";
	case DWT_LIMIT_EXCEEDED:
		return "limit exceeded";
	case DWT_MISMATCH:
		return "build ID mismatch";
	case DWT_STOP:
		return "stopped by a callback";
	}
	return "unknown status";
}

const char *dwt_version(void)
{
	return PACKAGE_VERSION;
}
