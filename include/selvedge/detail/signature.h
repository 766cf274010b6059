/* Names a slip in a kernel's signature, and keeps the loops from repeating it a hundred times. Not
 * for direct use. */
#ifndef SELVEDGE_DETAIL_SIGNATURE_H
#define SELVEDGE_DETAIL_SIGNATURE_H

#include <selvedge/detail/arguments.h>

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are any text */

/* A test expands to SLV_THEN_(x) if it holds. This gives the x of the first that does. */
#define SLV_FIRST_THAT_HOLDS_(tests, otherwise) SLV_SECOND_(tests, otherwise, ~)
#define SLV_SECOND_(first, second, ...) second
#define SLV_THEN_(x) , x,

#define SLV_NOTHING_(...)
#define SLV_HOLDS_(...) , SLV_THEN_,
#define SLV_IF_BRACKETED_(text) SLV_FIRST_THAT_HOLDS_(SLV_HOLDS_ text, SLV_NOTHING_)
#define SLV_IF_EMPTY_(text) SLV_FIRST_THAT_HOLDS_(text##SLV_EMPTY_, SLV_NOTHING_)
#define SLV_EMPTY_ , SLV_THEN_,

/* What is wrong with an argument: _SOUND, _PLAIN, _JOINED or _NAMELESS. */
#define SLV_STATE_OF_(a) SLV_FIRST_THAT_HOLDS_(SLV_IF_BRACKETED_(a)(SLV_STATE_OF_TUPLE_), SLV_STATE_OF_TEXT_)(a)
#define SLV_STATE_OF_TEXT_(a) _PLAIN
#define SLV_STATE_OF_TUPLE_(a) \
    SLV_FIRST_THAT_HOLDS_(SLV_IF_BRACKETED_(SLV_NOTHING_ a)(_JOINED) SLV_TEST_NAME_ a, _SOUND)
#define SLV_TEST_NAME_(kind, type, name, n) SLV_IF_EMPTY_(name)(_NAMELESS)
#define SLV_JOIN_(a, b) a##b
#define SLV_FOR_STATE_(action, state) SLV_JOIN_(action, state)

#define SLV_QUOTE_(...) #__VA_ARGS__
#define SLV_PRAGMA_(...) _Pragma(#__VA_ARGS__)
#define SLV_ERROR_WITH_(text) SLV_PRAGMA_(GCC error text)
#define SLV_ERROR_(...) SLV_ERROR_WITH_(SLV_QUOTE_(__VA_ARGS__))

#define SLV_NAME_THEN_REST_(kind, type, name, n) ~, name,
#define SLV_BLAME_(name, a) SLV_FOR_STATE_(SLV_BLAME, SLV_STATE_OF_(a))(name, a)
#define SLV_BLAME_SOUND(name, a)
#define SLV_BLAME_PLAIN(name, a) \
    SLV_ERROR_(kernel name: argument [a] must be an SLV_IN, SLV_OUT, SLV_SCALAR, SLV_CONSTANT or the like)
#define SLV_BLAME_JOINED(name, tuples) \
    SLV_ERROR_(kernel name: a comma is missing after argument SLV_FIRST_THAT_HOLDS_(SLV_NAME_THEN_REST_ tuples, ~))
#define SLV_BLAME_NAMELESS(its_name, a) SLV_ERROR_(kernel its_name: an argument has no name)

/* The body still gets what parameters it can, or each use of one would be an error too. */
#define SLV_SALVAGE_(name, a) SLV_FOR_STATE_(SLV_SALVAGE, SLV_STATE_OF_(a))(a)
#define SLV_SALVAGE_SOUND(a) SLV_PHASE_(SLV_PARAMETER, a)
#define SLV_SALVAGE_PLAIN(a) , a
#define SLV_SALVAGE_JOINED(a)
#define SLV_SALVAGE_NAMELESS(a)

#define SLV_REFUSE_ARGUMENTS_(loop, name, ...) \
    SLV_MAP_(SLV_BLAME_, name, __VA_ARGS__)    \
    SLV_BODY_WITH_(name, SLV_MAP_(SLV_SALVAGE_, name, __VA_ARGS__))
#define SLV_REFUSE_NAME_(...) \
    SLV_ERROR_(a kernel needs a name before its arguments) void slv_refused_(void)
#define SLV_REFUSE_COUNT_(loop, name, ...) \
    SLV_ERROR_(kernel name: it has more than 32 arguments) void slv_refused_(void)
#define SLV_ACCEPT_(loop, name, ...) \
    SLV_BODY_(name, __VA_ARGS__);    \
    loop(name, __VA_ARGS__)          \
    SLV_BODY_(name, __VA_ARGS__)

#define SLV_TEST_(name, a) SLV_FOR_STATE_(SLV_TEST, SLV_STATE_OF_(a))
#define SLV_TEST_SOUND
#define SLV_TEST_PLAIN    SLV_THEN_(SLV_REFUSE_ARGUMENTS_)
#define SLV_TEST_JOINED   SLV_TEST_PLAIN
#define SLV_TEST_NAMELESS SLV_TEST_PLAIN
#define SLV_TEST_EACH_(...) SLV_FIRST_THAT_HOLDS_(SLV_MAP_(SLV_TEST_, ~, __VA_ARGS__), SLV_ACCEPT_)
#define SLV_TOO_MANY_(...) SLV_REFUSE_COUNT_
#define SLV_UNNAMED_(...) SLV_REFUSE_NAME_

/* SLV_ACCEPT_, or one of the refusals. SLV_COUNT_ of too many arguments is one of them. */
#define SLV_VERDICT_(name, ...)                                                       \
    SLV_FIRST_THAT_HOLDS_(SLV_IF_BRACKETED_(name)(SLV_UNNAMED_)                       \
                          SLV_IF_BRACKETED_(SLV_COUNT_(__VA_ARGS__))(SLV_TOO_MANY_),  \
                          SLV_TEST_EACH_)(__VA_ARGS__)
/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */

#endif
