# A beam in a slab that scatters more than it absorbs.
particles: 2e5
absorption: 0.5
scattering: 4
seed: 1
