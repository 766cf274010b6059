# A sharp front, with a finer level that follows it.
cells: 32
levels: 2
viscosity: 0.01
end-time: 0.25
output-every: 25
