/* Parses one XML file, within the limits on size. */
#ifndef APPS_UPS_XML_H
#define APPS_UPS_XML_H

#include <libxml/tree.h>

#include "ups/ups.h"

/* Adds the file's size to *total_bytes. Returns NULL with the reason in `refusal`. */
xmlDoc *ups_parse_xml(const char *path, int64_t *total_bytes, char refusal[UPS_TEXT_SIZE]);

#endif
