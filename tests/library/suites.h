#ifndef TESTS_SUITES_H
#define TESTS_SUITES_H

#include "support/harness.h"

extern const test property_tests[];

#endif
