/* Delays the persistent messages between two ranks of one machine, through MPI's profiling
 * interface: a receive is not reported done until the delay has passed since its send began. */
#ifndef BENCH_SLOW_WIRE_H
#define BENCH_SLOW_WIRE_H

/* Both are collective. The runtime's messages must be opened and closed between them. */
void wire_open(void);
void wire_close(void);

void wire_set_delay(double seconds);

#endif
