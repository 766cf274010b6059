#include "ups/xml.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <libxml/parser.h>

#include "ups/tree.h"

#if LIBXML_VERSION >= 21200
typedef const xmlError reported_error;
#else
typedef xmlError reported_error;
#endif

typedef struct error_sink {
    const char *path;
    char *refusal;
} error_sink;

/* Later errors only follow from the first. */
static void keep_first_error(void *user, reported_error *error)
{
    const error_sink *sink = user;
    const bool loses_text = error->code == XML_WAR_UNDECLARED_ENTITY;
    if (sink->refusal[0] || (error->level < XML_ERR_ERROR && !loses_text))
        return;
    const char *message = error->message ? error->message : "";
    ups_append(sink->refusal, "%s:%d: invalid XML: %.*s", sink->path,
               error->line > 0 ? error->line : 1, (int)strcspn(message, "\n"), message);
}

static bool may_read(int file, const char *path, int64_t *total_bytes, char *refusal)
{
    struct stat status;
    if (file < 0 || fstat(file, &status) != 0) {
        ups_append(refusal, "cannot read %s: %s", path, strerror(errno));
        return false;
    }
    *total_bytes += status.st_size;
    if (!S_ISREG(status.st_mode))
        ups_append(refusal, "%s is not a regular file", path);
    else if (status.st_size == 0)
        ups_append(refusal, "%s is empty", path);
    else if (status.st_size > UPS_MAX_FILE_BYTES)
        ups_append(refusal, "%s has %lld bytes, and the limit for a file is %d MiB", path,
                   (long long)status.st_size, UPS_MAX_FILE_BYTES >> 20);
    else if (*total_bytes > UPS_MAX_TOTAL_BYTES)
        ups_append(refusal, "%s takes the input past its limit of %d MiB in all", path,
                   UPS_MAX_TOTAL_BYTES >> 20);
    return !refusal[0];
}

static xmlDoc *parse(int file, const char *path, char *refusal)
{
    /* Without XML_PARSE_NOENT and XML_PARSE_DTDLOAD, no other file is opened. */
    error_sink sink = {path, refusal};
    xmlSetStructuredErrorFunc(&sink, keep_first_error);
    xmlDoc *document = xmlReadFd(file, NULL, NULL, XML_PARSE_NONET | XML_PARSE_BIG_LINES);
    xmlSetStructuredErrorFunc(NULL, NULL);
    if (!document && !refusal[0])
        ups_append(refusal, "%s cannot be parsed as XML", path);
    if (!refusal[0])
        return document;
    xmlFreeDoc(document);
    return NULL;
}

xmlDoc *ups_parse_xml(const char *path, int64_t *total_bytes, char refusal[UPS_TEXT_SIZE])
{
    refusal[0] = '\0';
    const int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC); /* a FIFO would block */
    xmlDoc *document =
        may_read(file, path, total_bytes, refusal) ? parse(file, path, refusal) : NULL;
    if (file >= 0)
        close(file);
    return document;
}
