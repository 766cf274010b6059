#include "datawarehouse/files/names.h"

#include <jansson.h>
#include <libdeflate.h>
#include <stdio.h>
#include <string.h>

enum {
    ROOM_FOR_ENDING = 20
};

static bool is_utf8(const char *words)
{
    json_t *string = json_string(words);
    const bool accepted = string != NULL;
    json_decref(string);
    return accepted;
}

slv_name slv_escape(const char *words, const char *unsafe)
{
    const bool utf8 = is_utf8(words);
    slv_name name = {""};
    size_t used = 0;
    for (const char *at = words; *at; at++) {
        const unsigned char byte = (unsigned char)*at;
        const bool within_character = utf8 && (byte & 0xC0) == 0x80;
        const size_t room = sizeof name.text - used;
        if (room < ROOM_FOR_ENDING && !within_character) {
            snprintf(name.text + used, room, "~%08x", libdeflate_crc32(0, words, strlen(words)));
            break;
        }
        const bool plain =
            byte >= 0x80 ? utf8 : byte >= ' ' && byte != '%' && !strchr(unsafe, byte);
        used += (size_t)snprintf(name.text + used, room, plain ? "%c" : "%%%02X", byte);
    }
    return name;
}
