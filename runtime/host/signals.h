/* SIGUSR1 and SIGTERM as requests to stop. Handlers belong to the process, so all the runtimes that
 * ask for them share one. */
#ifndef SLV_RUNTIME_HOST_SIGNALS_H
#define SLV_RUNTIME_HOST_SIGNALS_H

#include <selvedge/core.h>

/* Does nothing if the runtime catches them already. */
void slv_signals_catch(slv_runtime *rt);

/* The same, for those that the program neither handles nor ignores. */
void slv_signals_catch_fatal(slv_runtime *rt);

/* The last runtime to let go puts the earlier handlers back. */
void slv_signals_release(slv_runtime *rt);

bool slv_signal_arrived(const slv_runtime *rt);

#endif
