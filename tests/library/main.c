#include "suites.h"

int main(int argc, char **argv)
{
    static const suite suites[] = {
        {"property", property_tests},
    };
    return run_suites(argc, argv, suites, SLV_LENGTH(suites));
}
