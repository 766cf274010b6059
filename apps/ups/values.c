#include "ups/values.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool take_mark(const char **text, char mark)
{
    if (**text != mark)
        return false;
    *text += 1 + strspn(*text + 1, UPS_BLANKS);
    return true;
}

/* Decimal only: strtod alone would take "nan", "inf" and "0x10" too. */
static bool take_number(const char **text, double *value)
{
    char *end = NULL;
    *value = strtod(*text, &end);
    const bool good = end != *text && end == *text + strspn(*text, "0123456789+-.eE");
    *text = end + strspn(end, UPS_BLANKS);
    return good && isfinite(*value);
}

static bool parse_one(const ups_node *node, double *value)
{
    const char *text = node->text;
    return take_number(&text, value) && !*text;
}

static bool parse_three(const ups_node *node, double values[3])
{
    const char *text = node->text;
    for (int axis = 0; axis < 3; axis++)
        if (!take_mark(&text, axis == 0 ? '[' : ',') || !take_number(&text, &values[axis]))
            return false;
    return take_mark(&text, ']') && !*text;
}

static bool has_sign(double value, ups_sign sign)
{
    return sign == UPS_ANY_SIGN || value > 0 || (sign == UPS_NOT_NEGATIVE && value == 0);
}

static const char *const sign_words[] = {
    [UPS_ANY_SIGN] = "", [UPS_NOT_NEGATIVE] = " of 0 or more", [UPS_POSITIVE] = " above 0"};

static bool is_integer(double value, int64_t min, int64_t max)
{
    return value == floor(value) && value >= (double)min && value <= (double)max;
}

double ups_real(const ups_node *node, ups_sign sign)
{
    double value = 0;
    if (node && parse_one(node, &value) && has_sign(value, sign))
        return value;
    ups_refuse_value(node, "must be a number%s, such as 0.5 or 1e-3", sign_words[sign]);
    return 0;
}

int64_t ups_integer(const ups_node *node, int64_t min, int64_t max)
{
    double value = 0;
    if (node && parse_one(node, &value) && is_integer(value, min, max))
        return (int64_t)value;
    ups_refuse_value(node, "must be a whole number from %" PRId64 " to %" PRId64, min, max);
    return 0;
}

bool ups_boolean(const ups_node *node)
{
    if (!node || strcasecmp(node->text, "false") == 0)
        return false;
    if (strcasecmp(node->text, "true") == 0)
        return true;
    ups_refuse_value(node, "must be true or false");
    return false;
}

void ups_reals(const ups_node *node, ups_sign sign, double values[3])
{
    bool good = node && parse_three(node, values);
    for (int axis = 0; axis < 3; axis++)
        good = good && has_sign(values[axis], sign);
    if (good)
        return;
    values[0] = values[1] = values[2] = 0;
    ups_refuse_value(node, "must be [x, y, z], with numbers%s", sign_words[sign]);
}

void ups_integers(const ups_node *node, int min, int max, int values[3])
{
    double reals[3] = {0};
    bool good = node && parse_three(node, reals);
    for (int axis = 0; axis < 3; axis++)
        good = good && is_integer(reals[axis], min, max);
    for (int axis = 0; axis < 3; axis++)
        values[axis] = good ? (int)reals[axis] : 0;
    if (!good)
        ups_refuse_value(node, "must be [x, y, z], with whole numbers from %d to %d", min, max);
}

void ups_indices(const ups_node *node, int count, bool listed[])
{
    if (!node)
        return;
    const char *text = node->text;
    const bool in_brackets = take_mark(&text, '[');
    bool good = true;
    for (bool more = true; more; more = good && take_mark(&text, ',')) {
        double value = 0;
        good = take_number(&text, &value) && is_integer(value, 0, count - 1);
        if (good)
            listed[(int)value] = true;
    }
    if (!good || take_mark(&text, ']') != in_brackets || *text)
        ups_refuse_value(node, "must be a list such as [0, 1], of whole numbers from 0 to %d",
                         count - 1);
}
