/* A GPU without a GPU: it has its own memory and thread, and runs the CPU loops of kernels. */
#ifndef TESTS_SUPPORT_FAKE_DEVICE_H
#define TESTS_SUPPORT_FAKE_DEVICE_H

#include "runtime/device/device.h"

/* The seed picks the order of its queues and their delays. One can be open at a time. */
slv_device *fake_device_open(uint64_t seed, bool mpi_aware);

#endif
