# The order of the pages on the site.
root: README
subtrees:
  - caption: Getting started
    entries:
      - file: docs/start/install
      - file: docs/start/tutorial
      - file: docs/start/amrex
      - file: docs/start/uintah
  - caption: Writing a program
    entries:
      - file: docs/guides/tasks
      - file: docs/guides/kernels
      - file: docs/guides/walls
      - file: docs/guides/runs
      - file: docs/guides/python
      - file: docs/guides/fortran
  - caption: Running it
    entries:
      - file: docs/guides/config
      - file: docs/guides/checking
      - file: docs/guides/output
      - file: docs/guides/diagnostics
      - file: docs/guides/analysis
      - file: docs/guides/restart
  - caption: Further methods
    entries:
      - file: docs/guides/solvers
      - file: docs/guides/refinement
      - file: docs/guides/transfers
      - file: docs/guides/particles
      - file: docs/guides/scatter
      - file: docs/guides/families
      - file: docs/guides/collectives
  - caption: Large runs
    entries:
      - file: docs/guides/profiling
      - file: docs/guides/fusion
      - file: docs/guides/cluster
      - file: docs/guides/resilience
  - caption: Reference
    entries:
      - file: docs/reference/api
        entries:
          - glob: include/selvedge/*
      - file: docs/reference/flags
      - file: docs/reference/combinations
      - file: docs/reference/formats
      - file: docs/reference/apps
      - file: docs/reference/mpm
      - file: docs/reference/ups
      - file: docs/reference/performance
      - file: docs/reference/glossary
      - file: CHANGELOG
  - caption: Internals
    entries:
      - file: docs/internals/architecture
      - file: docs/internals/methods
      - file: bench/README
      - file: CONTRIBUTING
