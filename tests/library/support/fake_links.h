/* The fake devices' links to each other, in memory that their processes share. A message holds up
 * its device until the peer has taken it, so any order that could deadlock does. */
#ifndef TESTS_SUPPORT_FAKE_LINKS_H
#define TESTS_SUPPORT_FAKE_LINKS_H

#include "runtime/device/device.h"

bool fake_name_job(slv_job_name *name, char *why_not, size_t size);
bool fake_connect(slv_device *device, const slv_job_name *name, int rank, int ranks, char *why_not,
                  size_t size);
void fake_exchange(slv_device *device, int queue, const slv_device_message *messages, int count);
void fake_add_words(slv_device *device, int queue, void *to, const void *from, size_t words);
void fake_disconnect(slv_device *device);

/* Once the device's thread has ended. */
void fake_close_links(void);

#endif
