# The two elastic spheres, on a coarse grid. rings.ups is a problem of its own.
cells: 16
output-every: 20
