/* Users' words, in a form that HDF5, JSON and CSV all take for plain text. */
#ifndef SLV_DATAWAREHOUSE_FILES_NAMES_H
#define SLV_DATAWAREHOUSE_FILES_NAMES_H

#include <selvedge/core.h>

typedef struct slv_name {
    char text[1024];
} slv_name;

/* Writes as %XX each control character, each percent sign, each byte that is in `unsafe`, and all
 * that is not ASCII unless the words are UTF-8. Words that don't fit are cut, and end in the
 * CRC-32 of the whole. */
slv_name slv_escape(const char *words, const char *unsafe);

/* A variable's name as that of a dataset. VTKHDF allows neither slashes nor dots. */
static inline slv_name slv_dataset_name(const char *name)
{
    return slv_escape(name, "/.");
}

#endif
