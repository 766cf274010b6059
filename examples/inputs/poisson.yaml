# Heat from a source, in a slab that is insulated on one side and held at 1 on the other.
cells: 64
solver: multigrid
tolerance: 1e-10
bc: [x-=neumann:0, x+=dirichlet:1, y=periodic]
