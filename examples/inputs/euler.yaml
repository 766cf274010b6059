# A blast wave in a periodic square.
problem: blast
dims: 2
cells: 128
end-time: 0.1
output-every: 50
