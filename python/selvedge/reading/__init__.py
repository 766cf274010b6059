"""The formats of a run's files. These modules need only NumPy and h5py."""
